"""Logs on stderr that hold no user's text and no secret.

Libraries quote requests, URLs and job arguments in their messages, and exceptions quote their input.
So only the messages of known loggers are written out, and of an exception only its type and frames.
"""

import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from json import dumps

from fleetlore.errors import FleetloreError

_OWN = ("fleetlore", "fleetlore_workers")
_SERVER = "uvicorn.error"  # start-up and shutdown


def configure_logging(level: str, json: bool) -> None:
    """Replaces the process's log handlers. Give uvicorn `log_config=None`, so that it adds none."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Json() if json else _Plain())
    handler.setLevel(level.upper())
    handler.addFilter(lambda record: record.levelno >= logging.WARNING or _is_known(record))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in _OWN:
        logging.getLogger(name).setLevel(level.upper())
    logging.getLogger(_SERVER).setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").propagate = False
    # Its own report of a bad log call would print the call's arguments.
    logging.raiseExceptions = False


def _is_known(record: logging.LogRecord) -> bool:
    if record.name == _SERVER:
        return "WebSocket %s" not in str(record.msg)  # it logs their URLs too
    return record.name.partition(".")[0] in _OWN


def _message(record: logging.LogRecord) -> str:
    if not _is_known(record):
        return f"(a library's message, withheld; see {record.pathname}:{record.lineno})"
    message = record.getMessage().strip()
    if "Traceback (most recent call last)" in message:  # a failed lifespan comes as text
        return "\n".join(["Failed at:", *re.findall(r'File ".*", line \d+, in \S+', message)])
    return message


def _fields(record: logging.LogRecord) -> dict[str, str]:
    fields = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
    }
    if record.exc_info and record.exc_info[1]:
        fields["exception"] = _describe(record.exc_info[1], set())
    return fields


def _describe(error: BaseException, seen: set[int]) -> str:
    """The frames and types of an exception and of those behind it."""
    seen.add(id(error))
    behind = [error.__cause__ or error.__context__]
    if isinstance(error, BaseExceptionGroup):
        behind += error.exceptions
    earlier = [_describe(each, seen) + "\n" for each in behind if each and id(each) not in seen]
    name = type(error).__name__ + (f" ({error.code})" if isinstance(error, FleetloreError) else "")
    return "".join([*earlier, *traceback.format_tb(error.__traceback__), name])


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return dumps(_fields(record))


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        line = "{time} {level} {logger}: {message}".format_map(fields)
        return f"{line}\n{fields['exception']}" if "exception" in fields else line
