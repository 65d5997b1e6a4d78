"""The private Redis: a local server that any number of fleetlore processes share and none owns.

They agree through four file locks, which the kernel releases however a process ends:

    users.lock    shared by every user; whoever can take it alone is the last one
    server.lock   inherited by the server, so it is held for exactly as long as the server lives
    control.lock  held to join, to leave and to start the server
    scrub.lock    held to rewrite the append-only file
"""

import fcntl
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import redis

from fleetlore.errors import Unavailable
from fleetlore.store.keys import Keys
from fleetlore.store.programs import Program, choose, find_server, install_hint

__all__ = ["PrivateRedis", "find_server", "install_hint"]

_SOCKET = "redis.sock"
_LOG = "server.log"
_MANIFEST = "appendonlydir/appendonly.aof.manifest"
_CONFIG = f"""
port 0
unixsocket {_SOCKET}
unixsocketperm 600
daemonize yes
pidfile server.pid
logfile {_LOG}
loglevel warning
maxmemory-policy noeviction
save ""
appendonly yes
appendfsync always
aof-load-truncated yes
# Uncompressed files let anyone check an erasure with grep.
rdbcompression no
# A crash report would copy stored text into the log.
crash-log-enabled no
# So would the slow log, into memory.
slowlog-log-slower-than -1
"""
_LONGEST_SOCKET_PATH = 103  # Bytes, on macOS. Linux allows 107.
_PATIENCE = 30.0  # Seconds for a server that neither answers nor exits.
_POLL = 0.01
_REST_PER_REWRITE = 9  # Scrubbing takes a tenth of the time at most.
_REST_AFTER_FAILURE = 5.0  # Seconds. Each try leaves a file, and fills the disk for a moment.


class PrivateRedis:
    """A context manager that joins the server of `folder`, starting it if need be.

    The server listens at `url` and keeps its files in `folder`/redis. Scripts count their erasures under
    `key_prefix`. Methods may be called from any thread, and fail with `Unavailable`.
    """

    url: str

    def __init__(self, folder: Path, key_prefix: str) -> None:
        self._folder = folder.expanduser().resolve() / "redis"
        self._key_prefix = key_prefix
        self._joined = False
        self._retry_at = 0.0

    def __enter__(self) -> Self:
        with self._as_unavailable(), ExitStack() as stack:
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            self._folder.chmod(0o700)
            socket = str(stack.enter_context(_short_path(self._folder / _SOCKET)))
            self.url = f"unix://{quote(socket)}"
            self._redis: Any = stack.enter_context(redis.Redis(unix_socket_path=socket, socket_timeout=5))
            self._membership = stack.enter_context((self._folder / "users.lock").open("a"))
            with self._lock("control"):
                self._start()
                fcntl.flock(self._membership, fcntl.LOCK_SH)
                # Users with other key prefixes count elsewhere, and the last one scrubs for all.
                self._write("prefixes", prefixes := sorted({self._key_prefix, *self._read("prefixes", [])}))
                # These keys tell scripts that a receipt has to wait for a scrub.
                counts = self._read("scrubbed", {})
                for prefix in prefixes:
                    self._redis.msetnx(
                        {key: counts.get(key, 0) for key in Keys(prefix).of_shards("scrubbed")}
                    )
            self._cleanup = stack.pop_all()
            self._joined = True
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._joined = False
        with self._as_unavailable(), self._cleanup, self._lock("control"):
            fcntl.flock(self._membership, fcntl.LOCK_UN)
            if self._is_held("users"):
                return
            self._start()  # Even a server that has died may have left erased text on disk.
            try:
                with self._lock("scrub"):
                    if self._has_erased():
                        self._rewrite()
                    # Another Redis may load these files. Nothing scrubs there, so its receipts must not wait.
                    keys = self._shard_keys("scrubbed")
                    self._write("scrubbed", dict(zip(keys, self._counts("scrubbed"), strict=True)))
                    self._redis.delete(*keys)
            finally:
                self._stop()

    def ensure_running(self) -> None:
        """Restart the server if it has died. While it runs, this costs one PING."""
        with self._as_unavailable():
            if self._joined and self._state() != "ready":
                with self._lock("control"):
                    if self._joined:  # Another thread may have left in the meantime.
                        self._start()

    def scrub(self) -> None:
        """Rewrite the server's files. On return, they hold nothing that was erased before the call."""
        with self._as_unavailable(), self._lock("scrub"):
            self._rewrite()

    def scrub_if_needed(self) -> bool:
        """Scrub if something was erased since the last scrub, and say whether this call did.

        It leaves the work for a later call while another process is scrubbing, and for nine times
        as long as the last scrub took.
        """
        with self._as_unavailable(), suppress(BlockingIOError), self._lock("scrub", wait=False):
            rest_from, rest_until = self._read("rest", (0, 0))
            rests = rest_from <= time.time() < rest_until or time.monotonic() < self._retry_at
            if self._joined and not rests and self._has_erased():
                self._rewrite()
                return True
        return False

    def _start(self) -> None:
        """Return once the server answers, launching it if none is alive. Needs the control lock."""
        launched = False
        deadline = time.monotonic() + _PATIENCE
        while (state := self._state()) != "ready":
            if state == "loading":
                deadline = time.monotonic() + _PATIENCE
            elif not self._is_held("server"):
                if launched:
                    raise Unavailable(f"The private Redis in {self._folder} did not start. {self._log()}")
                self._launch()
                launched = True
            elif time.monotonic() > deadline:
                raise Unavailable(f"The private Redis in {self._folder} runs but does not answer.")
            time.sleep(_POLL)
        for log in ("request", "reply") if launched else ():
            with suppress(redis.ResponseError):  # Only Valkey 8.1 and later log large commands.
                self._redis.config_set(f"commandlog-{log}-larger-than", -1)

    def _launch(self) -> None:
        maker = self._read("program", None) if (self._folder / _MANIFEST).exists() else None
        program = choose(self._folder, Program.model_validate(maker) if maker else None)
        self._write("program", program.model_dump())
        (self._folder / _LOG).write_bytes(b"")
        with (self._folder / "server.lock").open("a") as lock, (self._folder / _LOG).open("a") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run(
                [program.path, "-"],
                input=_CONFIG.encode(),
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=os.environ | {"LC_ALL": "C"},  # Redis refuses to start under a missing locale.
                umask=0o077,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )

    def _stop(self) -> None:
        self._redis.shutdown()
        deadline = time.monotonic() + _PATIENCE
        while self._is_held("server"):
            if time.monotonic() > deadline:
                raise Unavailable(f"The private Redis in {self._folder} did not stop. {self._log()}")
            time.sleep(_POLL)

    def _state(self) -> str:
        try:
            self._redis.ping()
        except redis.BusyLoadingError:
            return "loading"
        except (redis.ConnectionError, redis.TimeoutError):
            return "silent"
        except redis.ResponseError:
            pass  # It is busy with a script, and tells its callers so.
        return "ready"

    def _shard_keys(self, part: str) -> list[str]:
        prefixes = self._read("prefixes", [self._key_prefix])
        return [key for prefix in prefixes for key in Keys(prefix).of_shards(part)]

    def _counts(self, part: str) -> list[int]:
        return [int(count or 0) for count in self._redis.mget(self._shard_keys(part))]

    def _has_erased(self) -> bool:
        """Each shard counts its erasures, and beside that lies how many had been made at the last scrub."""
        is_failing = self._redis.exists(*self._shard_keys("unscrubbed"))
        return self._counts("erasures") != self._counts("scrubbed") or bool(is_failing)

    def _rewrite(self) -> None:
        """Needs the scrub lock."""
        scrubbed = dict(zip(self._shard_keys("scrubbed"), self._counts("erasures"), strict=True))
        try:
            self._replace_files()
        except (Unavailable, OSError):
            self._retry_at = time.monotonic() + _REST_AFTER_FAILURE
            self._redis.mset(dict.fromkeys(self._shard_keys("unscrubbed"), 1))
            raise
        self._redis.mset(scrubbed)
        self._redis.delete(*self._shard_keys("unscrubbed"))

    def _replace_files(self) -> None:
        self._await_rewrite()  # One that is under way may have begun before the erasure.
        # The manifest begins "file NAME", naming the base file. A rewrite deletes it with all the rest.
        manifest = self._folder / _MANIFEST
        old_base = manifest.with_name(manifest.read_text().split()[1])
        for leftover in self._folder.glob("temp-*"):  # From rewrites that were killed.
            leftover.unlink(missing_ok=True)
        began = time.monotonic()
        with suppress(redis.ResponseError):  # The server may just have begun one itself, which will do.
            self._redis.bgrewriteaof()
        self._await_rewrite()
        now = time.time()
        self._write("rest", (now, now + _REST_PER_REWRITE * (time.monotonic() - began)))
        if old_base.exists():
            raise Unavailable(f"The private Redis could not rewrite {self._folder}. {self._log()}")

    def _await_rewrite(self) -> None:
        while True:
            info = self._redis.info("persistence")
            if not (info["aof_rewrite_in_progress"] or info["aof_rewrite_scheduled"]):
                return
            time.sleep(_POLL)

    @contextmanager
    def _lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        with (self._folder / f"{name}.lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            try:
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # Closing is not enough if the process has forked.

    def _is_held(self, name: str) -> bool:
        with suppress(BlockingIOError), self._lock(name, wait=False):
            return False
        return True

    def _read(self, name: str, default: Any) -> Any:
        try:
            return json.loads((self._folder / f"{name}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # A power cut can leave it empty.
            return default

    def _write(self, name: str, value: object) -> None:
        draft = self._folder / f"{name}.draft"
        draft.write_text(json.dumps(value))
        draft.replace(draft.with_suffix(".json"))

    def _log(self) -> str:
        lines = (self._folder / _LOG).read_text(errors="replace").strip().splitlines()
        return "\n".join(["Its log ends:", *lines[-4:]])

    @contextmanager
    def _as_unavailable(self) -> Iterator[None]:
        try:
            yield
        except (OSError, redis.RedisError) as error:
            raise Unavailable(f"The private Redis in {self._folder} cannot be used: {error}") from error


@contextmanager
def _short_path(socket: Path) -> Iterator[Path]:
    """A path to `socket` that fits in a socket address and survives a URL: itself, or else a link."""
    if len(os.fsencode(socket)) <= _LONGEST_SOCKET_PATH and str(socket).isprintable():
        yield socket
        return
    # Not $TMPDIR, which may be too long as well.
    with tempfile.TemporaryDirectory(prefix="fleetlore-", dir="/tmp") as folder:
        link = Path(folder, socket.name)
        link.symlink_to(socket)
        yield link
