"""Settings, from arguments or `FLEETLORE_*` variables."""

from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError

from fleetlore.embedding import embedder
from fleetlore.embedding.source import EmbeddingSettings
from fleetlore.memory.arguments import Name
from fleetlore.memory.operation import explain
from fleetlore.store.address import Address
from fleetlore.store.connection import MAX_TIMEOUT, Durability, Store


def _default_folder() -> Path:
    try:
        return user_data_path("fleetlore")
    except RuntimeError:  # a service account may have no home
        return Path("/var/lib/fleetlore")


class Settings(EmbeddingSettings):
    url: SecretStr | None = Field(None, description="Redis, or a fleetlore server.")
    queue_url: SecretStr | None = Field(
        None, description="The Redis that holds arq's queue. Default: the URL."
    )
    space: Name = Field("default", description="The space to use.")
    agent_id: Name | None = Field(None, description="The calling agent.")
    user_id: Name | None = Field(None, description="The person whose logbook calls reach.")
    token: SecretStr | None = Field(None, description="The token for a fleetlore server.")
    data_dir: Path = Field(
        default_factory=_default_folder,
        description="Where the private Redis keeps its data.",
    )
    key_prefix: str = Field("fleetlore", description="The start of every data key.")
    timeout: float = Field(5.0, gt=0, le=MAX_TIMEOUT, description="Seconds that a call is retried for.")
    wait_replicas: int = Field(
        0, ge=0, description="Replicas that must have a write before it is acknowledged."
    )
    wait_fsync: bool = Field(False, description="Wait for the append-only file too (Redis 7.2 or later).")

    @classmethod
    def load(cls, **given: Any) -> "Settings":
        """Arguments that are not None win over the environment."""
        chosen: dict[str, Any] = {
            k: str(v) if k.endswith("_id") else v for k, v in given.items() if v is not None
        }
        try:
            return cls(**chosen)
        except ValidationError as error:
            raise explain(error, list(cls.model_fields)) from None

    @property
    def is_remote(self) -> bool:
        """Whether the URL is a fleetlore server's."""
        return self.url is not None and self.url.get_secret_value().startswith(("http://", "https://"))

    def store(self, address: Address) -> Store:
        durability = Durability(self.wait_replicas, self.wait_fsync)
        store = Store(address, key_prefix=self.key_prefix, timeout=self.timeout, durability=durability)
        embedder.choose(store, self)
        return store
