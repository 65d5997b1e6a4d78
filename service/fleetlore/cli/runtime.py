"""The store that a command runs on: the Redis that it was given, the private one, or fakeredis."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from fleetlore.client.direct import store_at
from fleetlore.contract.settings import Settings
from fleetlore.errors import InvalidArgument, Unavailable
from fleetlore.store.address import Address
from fleetlore.store.connection import Store

if TYPE_CHECKING:
    from fleetlore.store.private import PrivateRedis

_KEEPING_SECONDS = 0.25  # a receipt waits this long for a scrub to begin
_log = logging.getLogger("fleetlore")


@asynccontextmanager
async def open_store(settings: Settings, *, ephemeral: bool = False) -> AsyncIterator[Store]:
    """A Redis that was given is not dialled here, so a server can start while it is down."""
    async with AsyncExitStack() as stack:
        if ephemeral:
            address = _fake_address()
        elif settings.is_remote:
            raise InvalidArgument(
                "url: this command needs Redis itself, not a fleetlore server. Give the server's Redis URL, "
                "or no URL for this machine's private Redis."
            )
        elif settings.url:
            address = Address.parse(settings.url.get_secret_value())
        else:
            address = Address.parse(await stack.enter_async_context(_private_url(settings)))
        store = store_at(address, settings)
        stack.push_async_callback(store.close)
        yield store


def _fake_address() -> Address:
    try:
        from fleetlore.store.fake import FakeStorage
    except ModuleNotFoundError as error:
        raise Unavailable(str(error)) from None
    return FakeStorage().address


def data_folder(settings: Settings) -> Path:
    try:
        return settings.data_dir or user_data_path("fleetlore")
    except RuntimeError:  # a service account may have no home
        return Path("/var/lib/fleetlore")


def queue_address(settings: Settings, store: Store) -> Address | None:
    """Where arq's queue is. A Cluster cannot hold it, and has none unless `queue_url` is set."""
    address = Address.parse(settings.queue_url.get_secret_value()) if settings.queue_url else store.address
    if address.cluster and settings.queue_url:
        raise InvalidArgument("queue_url: arq does not run on a Cluster. Give a plain or Sentinel Redis.")
    return None if address.cluster else address


@asynccontextmanager
async def _private_url(settings: Settings) -> AsyncIterator[str]:
    from fleetlore.store.private import PrivateRedis  # POSIX only

    with PrivateRedis(data_folder(settings), settings.key_prefix) as private:
        leaving = asyncio.Event()
        keeper = asyncio.create_task(_keep(private, leaving))
        try:
            yield private.url
        finally:
            leaving.set()
            await keeper


async def _keep(private: "PrivateRedis", leaving: asyncio.Event) -> None:
    """Restarts the server if it dies, and rids its files of erased text."""
    while not leaving.is_set():
        try:
            await asyncio.wait_for(leaving.wait(), _KEEPING_SECONDS)
        except TimeoutError:
            try:
                await asyncio.to_thread(private.ensure_running)
                await asyncio.to_thread(private.scrub_if_needed)
            except Unavailable as error:
                _log.warning("%s", error.message)
