"""A TCP proxy on loopback that can lose a reply after the server has done the work."""

import asyncio
from contextlib import suppress
from itertools import count, cycle

from tests.servers import HOST


class Proxy:
    """Listens at `port`, and links each connection to the next of `targets`, as a load balancer does.

    While `drop_every` is set, every so many replies one is discarded, and its connection cut. A request
    for which `blocks(request)` is true never arrives, and its connection is cut too.
    """

    def __init__(self, *targets):
        self.dropped = 0
        self.drop_every = None
        self.blocks = None
        self.blocked = 0
        self._targets = cycle(targets)
        self._replies = count(1)
        self._links = set()

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._accept, HOST, 0)
        self.port = self._listener.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *exception):
        self._listener.close()
        for link in self._links:
            link.cancel()
        await asyncio.gather(*self._links, return_exceptions=True)

    def _accept(self, reader, writer):
        link = asyncio.create_task(self._link(reader, writer))
        self._links.add(link)
        link.add_done_callback(self._links.discard)

    async def _link(self, from_client, to_client):
        try:
            with suppress(OSError):
                from_server, to_server = await asyncio.open_connection(HOST, next(self._targets))
                await asyncio.gather(
                    self._copy(from_client, to_server, replies=False),
                    self._copy(from_server, to_client, replies=True),
                )
        finally:
            to_client.close()

    async def _copy(self, reader, writer, replies):
        try:
            with suppress(OSError):
                while (data := await reader.read(65536)) and not writer.is_closing():
                    if replies and self.drop_every and next(self._replies) % self.drop_every == 0:
                        self.dropped += 1
                        return
                    if not replies and self.blocks and self.blocks(data):
                        self.blocked += 1
                        return
                    writer.write(data)
        finally:
            writer.close()
