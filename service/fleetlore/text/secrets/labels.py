"""Secrets that are known by what stands before them: a setting's name, a header or a command's option."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

_QUOTE = r"""\\?["'`“”]?"""
# What lies between a label and its value, in Markdown, settings and code; and with " is ", in prose.
_EQUALS = rf"{_QUOTE}[\]*]{{0,2}}[ \t]{{0,20}}(?:: str =|=>|:=|[:=：])(?:\*\*(?= ))?[ \t]{{0,20}}"
_IS = rf"(?:{_QUOTE}[\]*]{{0,2}} is |{_EQUALS})"
_AUTHORIZATION = rf"authorization{_QUOTE}[:=, ]{{1,4}}{_QUOTE}"
_KEYS = "api|access|account|admin|auth|client|encryption|hmac|jwt|master|private|secret|signing|subscription"
_TOKENS = "api|access|auth|bearer|bot|private|refresh|session"
# Keys and tokens of these sorts open nothing.
_HARMLESS = """
    cache column continuation csrf cursor dedup dedupe foreign group hash idempotency issue lock lookup next
    object page pagination partition primary project pub public publishable range redis routing row s3 shard
    site sort sync unique
"""
_NOT_HARMLESS = "".join(f"(?<!{word}[ _-])" for word in _HARMLESS.split())
_OPTIONS = r"[^\n|;]{0,300}?"  # of one command

# A quoted value ends at its quote. A bare one ends at a space, an escape or the next setting.
_VALUE = (
    r"""\\?(?:"((?:[^\s"\\]|\\[^\s"]){1,512}+)\\?"|'([^\s'"]{1,512}+)'|`([^\s`"]{1,512}+)`|“([^\s”]{1,512}+)”)"""
    r"""|\\?["'`“]?((?:[!#-&(-+\--:<-\[\]-_a-~]|[,;](?!\w{1,40}=))(?:(?!&\w{1,40}=)[!#-&(-+\--:<-\[\]-_a-~]"""
    r"""|[,;](?!\w{1,40}=))*+)"""
)
_STAND_IN = (
    r"(?i)\[redacted.*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)|\$[{(].*|\$env:.*|#?\{.*\}|<.*>|%\w+%|%(?:\(\w+\))?s"
    r"|[*x.…•]+|true|false|none|null|redacted|required|optional|string|hidden|changeme"
    r"|(?:sha|md|aes|base|utf|argon|pbkdf|rsa)-?\d+(?:id)?"
    r"|[\[(]?(?:my|your|new|old)?[_-]?(?:db[_-]?)?(?:pass(?:word|wd)?|token|secret)(?:[_-]here)?[\])]?"
)
# The name of a variable, a file or a vault's entry, which says where a secret is and gives none away.
_WORDS = (
    r"(?:(?:projects/\d+|[A-Z]{0,2}[a-z]{2,19}(?:(?:AI|O)?[A-Z][a-z]{2,19}){0,5}(?:Id|\d?\d?)"
    r"|[A-Z]{1,15}|[A-Z]{3,8}\d{1,3}|[A-Za-z]?\d{0,4}|[a-z]\d\d?[a-z]{1,8})(?:[~_./:-]|$))++"
)
_CALLED = r"[A-Za-z_][\w.]*(?=[(\[<])"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """On first use, which most commands never reach."""
    return re.compile(pattern, re.ASCII)


def is_stand_in(value: str) -> bool:
    """Whether it is a variable or a placeholder, as manuals and templates write them."""
    return compiled(_STAND_IN).fullmatch(value) is not None


def _is_name(value: str) -> bool:
    """Whether it is made of words, or is code that fetches the secret."""
    called = compiled(_CALLED).match(value)
    words = called[0] if called else value.lstrip("@")
    is_elsewhere = "://" in value or "PrivateKey" in value or (called and "." in called[0])
    return bool(is_elsewhere or compiled(_WORDS).fullmatch(words))


def _is_key(value: str, is_certain: bool) -> bool:
    is_random = len(value) >= 16 and len(set(value)) > 4 and not value.startswith("0x")
    return is_random and not _is_name(value)


def _is_password(value: str, is_certain: bool) -> bool:
    """People choose short ones, of words. Where its place is not certain, it needs a digit or a sign."""
    if len(value) < 6:
        return False
    if compiled(r"[A-Za-z]{3,}\d+").fullmatch(value) or (is_certain and value.isalnum()):
        return True
    return not _is_name(value.rstrip("!?")) or compiled(r"\w*\d\w*[!?]+").fullmatch(value) is not None


def _is_login(value: str, is_certain: bool) -> bool:
    return len(value) >= 4 and not compiled(r"[A-Z_]+").fullmatch(value)


def _is_login_in_base64(value: str, is_certain: bool) -> bool:
    try:
        return b":" in b64decode(value, validate=True) and len(value) >= 12
    except ValueError:
        return False


class Label(NamedTuple):
    sort: str
    word: str  # one that the pattern needs, which spares most texts its run
    pattern: str  # it ends where the value begins
    accepts: Callable[[str, bool], bool]


_LABELS = [
    Label("bearer token", "bearer", r"bearer(?::? {1,3}|%20)", _is_key),
    Label("bearer token", "authorization", rf"{_AUTHORIZATION}(?:token|apikey) ", _is_key),
    Label("password", "basic", rf"{_AUTHORIZATION}basic ", _is_password),
    Label("password", '"auth', r'"auth\\?": ?', _is_login_in_base64),
    Label("password", "pass", rf"(?:pass(?:w(?:or)?d|phrase)|(?-i:_PASS)){_IS}", _is_password),
    Label("password", "pwd", rf"_pwd{_EQUALS}", _is_password),
    Label("password", "pass", r"(?:--[a-z-]{0,20}pass(?:w(?:or)?d|phrase)?|sshpass -p) ", _is_password),
    Label(
        "password",
        "curl",
        rf"curl{_OPTIONS} (?:-u ?|--(?:proxy-)?user[ =]){_QUOTE}[^\s:]{{1,100}}:",
        _is_login,
    ),
    Label("password", "mysql", rf"mysql{_OPTIONS} (?-i:-p)(?=\S)", _is_login),
    Label("password", "mariadb", rf"mariadb{_OPTIONS} (?-i:-p)(?=\S)", _is_login),
    Label("password", "redis-cli", rf"redis-cli{_OPTIONS} -a ", _is_password),
    Label(
        "API key", "key", rf"(?:(?:{_KEYS})[ _-]?key(?:_base|-data)?|_{_NOT_HARMLESS}(?-i:KEY)){_IS}", _is_key
    ),
    Label("API key", "key", rf"--(?:{_KEYS})-?key ", _is_key),
    Label("API key", "secret", rf"secret{_IS}|--[a-z-]{{0,20}}secret ", _is_key),
    Label("API key", "token", rf"(?:(?:{_TOKENS})[ _-]?token|_{_NOT_HARMLESS}(?-i:TOKEN)){_IS}", _is_key),
    Label("API key", "token", rf"(?<![a-z]){_NOT_HARMLESS}token{_EQUALS}", _is_key),
    Label("API key", "token", rf"--(?:[a-z]{{1,20}}-)?{_NOT_HARMLESS}token ", _is_key),
    Label("signature in a URL", "sig=", r"[?&;]sig=", _is_key),
]
_LABEL_WORDS = tuple(dict.fromkeys(label.word for label in _LABELS))


def has_label(lowered: str) -> bool:
    return any(map(lowered.__contains__, _LABEL_WORDS))


def labelled(text: str, lowered: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and sort of each. Each label reads a stretch of text once."""
    for label in _LABELS:
        pattern, position = compiled(f"(?i){label.pattern}"), 0
        while label.word in lowered and (found := pattern.search(text, position)):
            position = found.end()
            if value := compiled(_VALUE).match(text, position):
                part, position = value.lastindex or 0, value.end()
                is_quoted = part < value.re.groups
                secret = value[part] if is_quoted else _without_punctuation(value[part])
                if not is_stand_in(secret) and label.accepts(secret, is_quoted):
                    yield value.start(part), value.start(part) + len(secret), label.sort


def _without_punctuation(value: str) -> str:
    """A bare value, less the marks of the sentence or the brackets around it."""
    value = value.rstrip(".,;:")
    for opening, closing in ("{}", "[]", "()"):
        if opening not in value:
            value = value.rstrip(closing)
    return value
