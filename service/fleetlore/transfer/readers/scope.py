"""How far a rule reaches: which headings and lead-ins it needs for its meaning, and where it ends."""

import re

from fleetlore.text.hygiene.word_lists import COMMANDS

_FORBIDS = re.compile(
    r"\b(?:never|not|no|no-nos|nothing|cannot|donts?|\w+n['’]t(?:['’]?s)?|avoid\w*|refrain|stop"
    r"|forbid\w*|prohibit\w*|ban|banned|disallow\w*|discouraged?|deprecated|obsolete|outdated|rejected|denied"
    r"|deny\w*|b(?:lack|lock)list\w*|exclu(?:ded?|sions?)|unsupported|unsafe|unacceptable|dangerous|harmful"
    r"|anti[- ]?patterns?|non-goals?|bad|worst|poor|(?<!went )wrong|incorrect|mistakes|pitfalls?|traps|smells"
    r"|taboos?|violations|restrict(?:ed|ions)|off[- ]limits|out[- ]of[- ]scope|red (?:flags|lines)"
    r"|(?:stay|keep) away|steer clear"
    r"|nie|niemals|nicht|kein\w*|verbot\w*|vermeid\w*|jamais|pas|interdi\w*|[eé]vit\w*|nunca|jam[aá]s|não"
    r"|proib\w*|prohib\w*|mai|non(?!-)|vietat\w*|nooit|niet|vermijd\w*|verboden|aldri\w?|inte|ikke|undvik\w*"
    r"|unngå|undgå|förbjud\w*|älä|nigdy|unikaj|nikdy|asla|yasak\w*|jangan|hindari|dilarang|không|tránh|cấm"
    r"|никогда|не|нельзя|запре\w*|избега\w*|ніколи|заборон\w*|لا|ممنوع|تجنب|אסור)\b"
    r"|禁|不[要得可能许許准应應该該做]|[绝絕决永从]不|[切请請]勿|避[免けく]|反模式|反例|[红紅]线|ない|ダメ|いけません"
    r"|금지|하지 ?[마말]|피해야|नहीं|मत |न करें|[❌🚫⛔✗✘❎🛑👎🙅]",
    re.IGNORECASE,
)
_LIMITS = re.compile(
    r"^\W*(?:when(?:ever)?|if|unless|before|after|while|until|during)\b"
    r"|\b(?:only|except\w*|optional|ask (?:first|before)|approval|permission|confirmation)\b",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"\b(?:things?|what|to|do|you|we|must|should|ever|list|rules?|these|this|common|strictly)\b",
    re.IGNORECASE,
)
_OWN_BAN = re.compile(r"\W*(?:never|do not|don['’]?t|avoid|no) ", re.IGNORECASE)
_ALLOWS = re.compile(r"\W*(?:do|do['’]?s|always|prefer(?:red)?|good|allowed|instead|best practices)\W*", re.I)
_STOP = re.compile(r"[.!?:;。！？：；][\"'”*_)`]*$")
_DANGLING = re.compile(r"(?:,|\b(?:a|an|the|and|or|of|to|in|for|with|from|than|not|never))$")
_WRAPPED = 60  # no editor wraps a shorter line
_LONG_LEAD = 200
_POINTS_ON = re.compile(r"\b(?:following|follows?|these|below)\b", re.IGNORECASE)


def _spaced(text: str) -> str:
    """Underscores are emphasis."""
    return " ".join(text.replace("_", " ").split())


def forbids(heading: str) -> bool:
    return bool(_FORBIDS.search(_spaced(heading)))


def governs(heading: str) -> bool:
    """Whether it forbids, sets a condition, or is a sentence that the rules under it finish."""
    return forbids(heading) or bool(_LIMITS.search(_spaced(heading))) or is_open(heading)


def is_open(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "：", "...", "…"))


def only_forbids(text: str) -> bool:
    """Such as "Never" or "Things to avoid", which do not say what."""
    rest, bans = _FORBIDS.subn("", _spaced(text))
    return bool(bans) and not re.search(r"\w", _FILLER.sub("", rest))


def only_allows(text: str) -> bool:
    """Such as "Always", which ends a list of prohibitions."""
    return bool(_ALLOWS.fullmatch(text))


def is_caption(line: str) -> bool:
    """A few words that stand for a heading, in a file that does not mark its headings."""
    words = re.findall(r"[\w'’-]+", line.casefold())
    is_rule = len(words) > 1 and (words[0] in COMMANDS or words[0] == "always" or _OWN_BAN.match(line))
    return 0 < len(words) <= 4 and len(line) < 60 and not is_rule and not line.endswith((*".!。！`",))


def introduces(prose: str) -> bool:
    """Whether the rules right after some prose depend on it."""
    if is_open(prose) or only_forbids(prose):
        return True
    return governs(prose) and bool(is_caption(prose) or _POINTS_ON.search(prose))


def starts_a_rule(lines: list[str], n: int) -> bool:
    """Tells a paragraph's line that is a rule of its own from the rest of a sentence that was wrapped."""
    before, line = lines[n - 1].strip(), lines[n].strip()
    if _STOP.search(before) or (only_forbids(before) and not before.islower()):
        return True
    if line[:1].islower() and not lines[0].lstrip()[:1].islower():
        return False
    is_cut = len(before) >= _WRAPPED and (line[:1].islower() or _STOP.search(lines[-1].rstrip()))
    return not (is_cut or _DANGLING.search(before))


def lead_of(prose: str) -> str:
    """Each rule repeats its lead-in, so of a long paragraph that is the last sentence."""
    return re.split(r"(?<=[.!?]) (?=[A-Z])", prose)[-1] if len(prose) > _LONG_LEAD else prose


def scoped(text: str, scope: list[str]) -> str:
    """A text after its headings and lead-in. One that forbids by itself needs no second "Never"."""
    if _OWN_BAN.match(text) and all(map(only_forbids, scope)):
        return text
    plain = (re.sub(r"^(\*\*|__)(.*)\1(?=[:：]?$)", r"\2", each).rstrip(":：.…= ") for each in scope)
    return ": ".join([*filter(None, plain), text])
