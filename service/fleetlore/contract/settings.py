"""Settings, from arguments or `FLEETLORE_*` variables."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, SecretStr, ValidationError, field_validator

from fleetlore.contract.arguments import Name
from fleetlore.contract.operation import explain

# Scripts keep a call's own key for a minute, so every retry must start well within it.
MAX_TIMEOUT = 30.0


class ModelSettings(BaseModel, frozen=True, extra="forbid"):
    """Which models a process embeds and reranks with. A space's policy names none."""

    embedding_model: str = Field(
        "Xenova/all-MiniLM-L6-v2",
        description="For semantic recall: an ONNX model's name or folder, or a model at the endpoint.",
    )
    embedding_url: SecretStr | None = Field(
        None, description="The base URL of an OpenAI-compatible embeddings endpoint."
    )
    embedding_key: SecretStr | None = Field(None, description="The API key for that endpoint.")
    rerank_model: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        description="For reranking: an ONNX cross-encoder's name or folder, or a model at the endpoint.",
    )
    rerank_url: SecretStr | None = Field(None, description="The URL of a /rerank endpoint.")
    rerank_key: SecretStr | None = Field(None, description="The API key for that endpoint.")

    @field_validator("embedding_url", "rerank_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("give an http:// or https:// address")
        return url

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Arguments that are not None win over the environment."""
        variables = {name.lower(): value for name, value in os.environ.items()}
        chosen: dict[str, Any] = {
            n: value for n in cls.model_fields if (value := variables.get(f"fleetlore_{n}"))
        }
        chosen |= {k: str(v) if k.endswith("_id") else v for k, v in given.items() if v is not None}
        try:
            return cls(**chosen)
        except ValidationError as error:
            raise explain(error, list(cls.model_fields)) from None


class ProcessSettings(ModelSettings, frozen=True):
    cache_mb: float = Field(
        256,
        ge=0,
        le=2**20,
        description="MiB of the index that a process keeps, for all its spaces. 0 is none.",
    )


class Settings(ProcessSettings, frozen=True):
    url: SecretStr | None = Field(None, description="Redis, or a fleetlore server.")
    queue_url: SecretStr | None = Field(
        None, description="The Redis that holds arq's queue. Default: the URL."
    )
    space: Name = Field("default", description="The space to use.")
    agent_id: Name | None = Field(None, description="The calling agent.")
    user_id: Name | None = Field(None, description="The person whose logbook calls reach.")
    run: Name | None = Field(None, description="The run that reads belong to, unless they name one.")
    token: SecretStr | None = Field(None, description="The token for a fleetlore server.")
    data_dir: Path | None = Field(None, description="Where the private Redis keeps its data.")
    key_prefix: str = Field("fleetlore", description="The start of every data key.")
    timeout: float = Field(5.0, gt=0, le=MAX_TIMEOUT, description="Seconds that a call is retried for.")
    wait_replicas: int = Field(
        0, ge=0, description="Replicas that must have a write before it is acknowledged."
    )
    wait_fsync: bool = Field(False, description="Wait for the append-only file too (Redis 7.2 or later).")

    @property
    def is_remote(self) -> bool:
        """Whether the URL is a fleetlore server's."""
        return self.url is not None and self.url.get_secret_value().startswith(("http://", "https://"))
