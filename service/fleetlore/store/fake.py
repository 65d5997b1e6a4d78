"""A fakeredis server with a clock of its own, for tests and for `serve --ephemeral`.

fakeredis has no setting for its time, and patching `time` would move every other clock in the process. So the
shift is a key that scripts add to TIME, and moving it shortens each key's lifetime by as much.
"""

from fleetlore.contract.extras import needs
from fleetlore.store.address import Address

with needs("A store on fakeredis", "the extra `fake` or `testing`, as in pip install '.[fake]'"):
    from fakeredis import FakeAsyncRedis, FakeRedis, FakeServer

_SHIFT = "fleetlore-clock-shift"
_SHIFTED_TIME = f"""
local redis = {{ pcall = redis.pcall, call = function(command, ...)
  local reply = redis.call(command, ...)
  if command ~= 'TIME' then return reply end
  local now = reply[1] * 1e6 + reply[2] + (redis.call('GET', '{_SHIFT}') or 0)
  return {{ math.floor(now / 1e6), now % 1e6 }}
end }}
"""
_ADVANCE = """
redis.call('INCRBY', KEYS[1], ARGV[1])
for _, key in ipairs(redis.call('KEYS', '*')) do
  local left = redis.call('PTTL', key)
  if left >= 0 then
    redis.call('PEXPIRE', key, string.format('%d', left - math.floor(ARGV[1] / 1000)))
  end
end
"""


class FakeStorage:
    """An empty server in this process, which clients on any thread or event loop may reach."""

    def __init__(self) -> None:
        server = FakeServer(version=(7,))
        self.client = FakeRedis(server=server)
        pool = FakeAsyncRedis(server=server, protocol=2).connection_pool
        options = {**pool.connection_kwargs, "connection_class": pool.connection_class}
        # On one line, so that errors in the script after it keep their line numbers.
        prelude = _SHIFTED_TIME.replace("\n", " ").encode()
        self.address = Address("fakeredis", options, is_fake=True, prelude=prelude)

    def advance(self, seconds: float) -> None:
        self.client.eval(_ADVANCE, 1, _SHIFT, str(round(seconds * 1_000_000)))
