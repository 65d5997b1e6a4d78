"""The smallest pieces of a Markdown section, their labels, and the passages that they make up."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fleetlore.transfer.readers import scope
from fleetlore.transfer.readers.document import NAME, Document, Section, is_list, line_of, unwrap

DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./](0[1-9]|1[0-2])[-_./](0[1-9]|[12]\d|3[01])(?!\d)")
_BOLD_LABEL = re.compile(r"(?:[^\w\s*]+ ?)?(\*\*|__)([^*\n]{1,60}?)(?:[:：]\s*\1|\1\s*(?:[:：]|[—–-] |$))")
_PLAIN_LABEL = re.compile(r"(?:[^\w\s*]+ ?)?([^\W\d][\w ]{0,24})(?::(?!\S)|：)")
NUMBERED = re.compile(
    r"\[?(?:lesson|learning|rule|mistake|entry|教训|l|lrn)[ #-]*\d+\]?(?:[ .:：)—–-]+|$)", re.I
)
ORDINAL = re.compile(r"#?\d{1,3}[.:)]\s+")
_TABLE_RULE = re.compile(r"\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?")
# The names of a lesson's parts: those that say what to do, and the rest.
_RULES = re.compile(
    r"(the |new |key |prevention )?(rule|lesson( learned)?|learning|takeaway|fix( applied)?|solution"
    r"|resolution|prevention|correction|correct approach|do instead|instead|next time"
    r"|how to (apply|avoid|prevent)"
    r"|(suggested )?action|规则|教训|解决(方案)?|修复)"
)
_PARTS = re.compile(
    r"(the )?(what (went wrong|happened|broke|(i|we) learned)|problem|issue|mistake|error|bug"
    r"|symptom|(root )?cause|why|reason|context|situation|trigger|(anti-)?pattern|failure( mode)?|impact"
    r"|details|example|date|task|outcome|result|decision|问题|原因|错误|背景|现象)"
)


class Part(NamedTuple):
    """A bullet, a block, a table's row, or the lines of a paragraph that go with one label."""

    line: int
    shape: Literal["bullet", "row", "prose", "code"]
    text: str
    label: str = ""
    opens: bool = True  # whether it is the first of its block

    @property
    def is_rule(self) -> bool:
        return bool(_RULES.fullmatch(self.label))

    @property
    def is_name(self) -> bool:
        return self.shape == "prose" and bool(NAME.fullmatch(self.text))

    @property
    def leads_in(self) -> bool:
        return self.shape == "prose" and self.text.rstrip("*_ ").endswith((":", "："))


@dataclass
class Passage:
    """`headings` are those above it, outermost first. It has a `title` if it is a whole section.

    Its `scope` is the headings and the lead-in that it needs for its meaning.
    """

    line: int
    parts: list[Part]
    headings: list[str]
    title: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    scope: list[str] = field(default_factory=list)
    code: list[Part] = field(default_factory=list)  # the blocks under a rule

    @property
    def is_bullet(self) -> bool:
        return not self.title and [part.shape for part in self.parts] == ["bullet"]

    @property
    def text(self) -> str:
        if len(self.parts) == 1 and not self.title:
            return self.parts[0].text
        title = DAY.sub("", self.title, count=1) if DAY.match(self.title.lstrip("[(")) else self.title
        title = title if title == self.title else re.sub(r"^(\[\]|\(\))?[\s:：|—–-]*", "", title)
        if number := NUMBERED.match(title) or ORDINAL.match(title):
            title = title[number.end() :]
        return "\n".join(filter(None, [title, *map(_within_text, self.parts)]))


def _within_text(part: Part) -> str:
    return "- " + part.text.replace("\n", "\n  ") if part.shape == "bullet" else part.text


def parts_of(document: Document, section: Section, *, notes: bool, rules: bool) -> Iterator[Part]:
    for block in section.blocks:
        text = "\n".join(line.rstrip() for line in document.text(block).split("\n"))
        if is_list(block):
            for item in block.children:
                text = document.item(item, checkbox=notes)
                yield Part(line_of(item), "bullet", text, _label(text), item is block.children[0])
        elif block.type == "paragraph":
            yield from _paragraph(line_of(block), text.split("\n"), rules, document.left_out)
        else:
            yield Part(line_of(block), "code" if block.type in ("fence", "code_block") else "prose", text)


def _paragraph(line: int, lines: list[str], by_line: bool, left_out: Counter[str]) -> Iterator[Part]:
    rule = next((n for n, text in enumerate(lines[:-1]) if n and _TABLE_RULE.fullmatch(text.strip())), None)
    prose = lines if rule is None else lines[: rule - 1]
    starts = [
        n
        for n, text in enumerate(prose)
        if not n or _label(text.strip()) or (by_line and scope.starts_a_rule(prose, n))
    ]
    for start, stop in zip(starts, [*starts[1:], len(prose)], strict=False):
        text = unwrap("\n".join(prose[start:stop]))
        yield Part(line + start, "prose", text, _label(prose[start].strip()), opens=not start)
    if rule is not None:
        names = _cells(lines[rule - 1])
        rows = [cells for cells in map(_cells, lines[rule + 1 :]) if len(cells) <= len(names)]
        filled = {n for cells in rows for n, cell in enumerate(cells) if cell}
        left_out.update(
            "Names of empty columns, which are left out"
            for n, name in enumerate(names)
            if name and n not in filled
        )
        for number, row in enumerate(lines[rule + 1 :], line + rule + 1):
            cells = _cells(row)
            said = (
                f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=False) if cell
            )
            yield Part(number, "row", "; ".join(said) if len(cells) <= len(names) else row.strip())


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]


def _label(text: str) -> str:
    if bold := _BOLD_LABEL.match(text.partition("\n")[0]):
        return name_of(bold[2])
    name = name_of(plain[1]) if (plain := _PLAIN_LABEL.match(text)) else ""
    return name if is_usual(name) else ""


def name_of(label: str) -> str:
    """A label or heading without its marks, symbols and remarks in brackets."""
    return " ".join(re.findall(r"[^\W_]+(?:-[^\W_]+)*", re.sub(r"\(.*?\)", "", label).casefold()))


def is_usual(label: str) -> bool:
    return bool(_RULES.fullmatch(label) or _PARTS.fullmatch(label))
