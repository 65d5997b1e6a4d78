"""What a model that embeds must do."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class ModelUnavailable(Exception):
    """The model cannot be loaded or did not answer. The message holds no text and no secret."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, if it is known how long to leave the model alone


class RequestFailed(ModelUnavailable):
    """One request failed, though the model had answered the last. Its texts may be the cause."""


class Throttled(ModelUnavailable):
    """The model asks for fewer requests. That says nothing of the texts."""


class Model(Protocol):
    is_fixed: bool  # False where the name may come to mean another model at any time

    def embed(self, texts: list[str], timeout: float) -> Vectors:
        """A row for each text, of any length; zeros for a text that the model declines. Blocks."""
