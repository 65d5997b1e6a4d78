"""Reads a file as people save them: with any line ends, and in the encoding that is given or detected."""

import codecs
import io
import json
import re
import shutil
import sys
import tempfile
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fleetlore.errors import InvalidArgument

Progress = Callable[[str, int, int], None]  # what is going on, how much is done, and of how much

_CONTAINERS = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"\x28\xb5\x2f\xfd": "zstd"}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NO_BREAK = re.compile("[\xa0\u2007\u202f]")
_NEEDLESS_ESCAPE = re.compile(r"\\\\|\\u(001b(?=\[[\d;]*m)|(?!00[0-7]|d[89a-f])[\da-f]{4})", re.IGNORECASE)
_ESCAPE = re.compile(r"(\\u.{4}|\\.)")
_UNDECODED = re.compile("[\ud800-\udfff]")
codecs.register_error("fleetlore.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def no_progress(stage: str, done: int, total: int) -> None:
    """Shows nothing."""


def plain(text: str) -> str:
    """As people type it: without colour codes or no-break spaces, and with accents composed."""
    return unicodedata.normalize("NFC", _NO_BREAK.sub(" ", _COLOUR.sub("", text)))


def plain_json(text: str) -> str:
    """As `plain`, also where JSON has them as escapes."""
    text = _NEEDLESS_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[0], text)
    return "".join(map(plain, _ESCAPE.split(text)))  # an accent must not join an escape's letter


def is_garbled(line: str) -> bool:
    """Whether a line had bytes that are not text in its file's encoding."""
    return not line.isascii() and _UNDECODED.search(line) is not None


@dataclass
class Source:
    """An open file that can be read any number of times, by one reader at a time."""

    path: Path
    file: IO[bytes]
    size: int
    head: bytes
    encoding: str

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, and without its line end."""
        self.file.seek(0)
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self.encoding)("fleetlore.mark"), translate=True
        )
        number, rest, more = 0, "", True
        while more:
            more = bool(chunk := self.file.read(max(1 << 16, len(rest))))
            try:
                *whole, rest = (rest + decoder.decode(chunk, final=not more)).split("\n")
            except UnicodeError as error:  # as for utf-16 without its mark
                raise InvalidArgument(f"Cannot read {self.path} as {self.encoding}: {error}.") from None
            for line in whole if more or not rest else [*whole, rest]:
                number += 1
                yield number, line.lstrip("\ufeff")  # joined files have byte-order marks midway

    @property
    def garbled(self) -> str:
        return f"it is not {self.encoding.upper()} text. Save the file as UTF-8, or give --encoding"


@contextmanager
def open_source(path: Path, encoding: str | None = None) -> Iterator[Source]:
    """Opens a file, or standard input for `-`. A pipe is first copied to a file that has no name."""
    with ExitStack() as stack:
        try:
            file: IO[bytes] = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, file)
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            head = file.read(4096)
        except OSError as error:
            raise InvalidArgument(f"Cannot read {path}: {error.strerror}.") from None
        for start, name in _CONTAINERS.items():
            if head.startswith(start):
                raise InvalidArgument(f"{path} is a {name} file. Unpack it first.")
        try:
            "".encode(encoding := encoding or json.detect_encoding(head))
        except (LookupError, UnicodeError):
            raise InvalidArgument(f"--encoding: {encoding!r} is unknown. Try cp1252 or gb18030.") from None
        yield Source(path, file, size, head, encoding)
