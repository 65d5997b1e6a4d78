"""Which model a process embeds with. Only its own settings say so: a space's policy names none."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

Vectors = NDArray[np.float32]


class EmbeddingSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FLEETLORE_", env_ignore_empty=True, frozen=True)

    embedding_model: str = Field(
        "Xenova/all-MiniLM-L6-v2",
        description="For semantic recall: an ONNX model's name or folder, or a model at the endpoint.",
    )
    embedding_url: SecretStr | None = Field(
        None, description="The base URL of an OpenAI-compatible embeddings endpoint."
    )
    embedding_key: SecretStr | None = Field(None, description="The API key for that endpoint.")

    @field_validator("embedding_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("give an http:// or https:// address")
        return url


class ModelUnavailable(Exception):
    """The model cannot be loaded or did not answer. The message holds no text and no secret."""


class Model(Protocol):
    is_fixed: bool  # False where the name may come to mean another model at any time

    def embed(self, texts: list[str], timeout: float) -> Vectors:
        """A row for each text, of any length; zeros for a text that the model declines. Blocks."""
