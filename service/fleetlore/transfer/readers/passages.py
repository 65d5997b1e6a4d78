"""Divides Markdown into passages, one to a record. Every block is in a passage, or is skipped by name."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from fleetlore.text.hygiene.word_lists import COMMANDS
from fleetlore.transfer.readers.document import Document, Section, is_list, line_of, unwrap
from fleetlore.transfer.readers.entries import Skipped

DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_./](0[1-9]|1[0-2])[-_./](0[1-9]|[12]\d|3[01])(?!\d)")
_BOLD_LABEL = re.compile(r"(?:[^\w\s*]+ ?)?(\*\*|__)([^*\n]{1,60}?)(?:[:：]\s*\1|\1\s*(?:[:：]|[—–-] |$))")
_PLAIN_LABEL = re.compile(r"(?:[^\w\s*]+ ?)?([^\W\d][\w ]{0,24})(?::(?!\S)|：)")
_NUMBERED = re.compile(
    r"\[?(?:lesson|learning|rule|mistake|entry|教训|l|lrn)[ #-]*\d+\]?(?:[ .:：)—–-]+|$)", re.I
)
_ORDINAL = re.compile(r"#?\d{1,3}[.:)]\s+")
_PLACEHOLDER = re.compile(r"[*_]*(\(.*\)|(none|nothing)( yet)?\.?|tbd|todo)[*_]*", re.IGNORECASE)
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

    @property
    def is_rule(self) -> bool:
        return bool(_RULES.fullmatch(self.label))

    @property
    def leads_in(self) -> bool:
        return self.shape == "prose" and self.text.rstrip("*_ ").endswith((":", "："))


@dataclass
class Passage:
    """`headings` are those above it, outermost first. It has a `title` if it is a whole section."""

    line: int
    parts: list[Part]
    headings: list[str]
    title: str = ""
    labels: dict[str, str] = field(default_factory=dict)

    @property
    def is_bullet(self) -> bool:
        return not self.title and [part.shape for part in self.parts] == ["bullet"]

    @property
    def text(self) -> str:
        if len(self.parts) == 1 and not self.title:
            return self.parts[0].text
        title = DAY.sub("", self.title, count=1) if DAY.match(self.title.lstrip("[(")) else self.title
        title = title if title == self.title else re.sub(r"^(\[\]|\(\))?[\s:：|—–-]*", "", title)
        if number := _NUMBERED.match(title) or _ORDINAL.match(title):
            title = title[number.end() :]
        return "\n".join(filter(None, [title, *map(_within_text, self.parts)]))


def _within_text(part: Part) -> str:
    return "- " + part.text.replace("\n", "\n  ") if part.shape == "bullet" else part.text


class Divider:
    """In `notes` every block says something. In lessons, prose that only introduces them is skipped."""

    def __init__(self, document: Document, *, notes: bool = False) -> None:
        self.document, self.notes = document, notes
        self.summaries = not notes and document.has_summaries
        sections = list(document.root.walk())
        self.parts = {id(section): list(self._parts(section)) for section in sections}
        self.titled = (
            sum(section.level == 1 and bool(section.blocks or section.sections) for section in sections) <= 1
        )
        # In any language, the labels that section after section has are the parts of a lesson.
        labels = Counter(name for parts in self.parts.values() for name in {part.label for part in parts})
        titles = Counter(_name(section.title) for section in sections if not section.sections)
        labelled = sum(any(part.label for part in parts) for parts in self.parts.values())
        usual = {name for name, count in labels.items() if name and count > max(1, labelled / 2)}
        self.recurring = set() if notes else usual
        self.subtitles = {name for name, count in titles.items() if name and count > 1 and not notes}

    def passages(self) -> Iterator[Passage | Skipped]:
        return self._under(self.document.root, ())

    def _under(self, section: Section, above: tuple[str, ...]) -> Iterator[Passage | Skipped]:
        found = list(self._divide(section, above))
        if section.level > self.titled and not any(isinstance(each, Passage) for each in found):
            yield Skipped(section.line, "nothing under this heading is imported")
        yield from found

    def _divide(self, section: Section, above: tuple[str, ...]) -> Iterator[Passage | Skipped]:
        parts, is_title = self.parts[id(section)], section.level <= self.titled
        path = above if is_title else (*above, section.title)
        if self._is_summarised(section):
            yield from self._summary(section, above)
            return
        if self._has_parts_below(section, is_title):
            yield Passage(section.line, self._all_parts(section), [*above], section.title)
            return
        if groups := self._labelled(parts, is_title):
            yield from self._each(section, groups, above, is_title)
        elif not is_title and self._is_one(section, parts):
            yield Passage(section.line, parts, [*above], section.title)
        else:
            yield from self._loose(parts, path)
        for below in section.sections:
            yield from self._under(below, path)

    def _parts(self, section: Section) -> Iterator[Part]:
        for block in section.blocks:
            text = "\n".join(line.rstrip() for line in self.document.text(block).split("\n"))
            if is_list(block):
                for item in block.children:
                    text = self.document.item(item, checkbox=self.notes)
                    yield Part(line_of(item), "bullet", text, _label(text))
            elif block.type == "paragraph":
                yield from _paragraph(line_of(block), text.split("\n"))
            else:
                yield Part(line_of(block), "code" if block.type in ("fence", "code_block") else "prose", text)

    def _all_parts(self, section: Section) -> list[Part]:
        parts = [*self.parts[id(section)]]
        for below in list(section.walk())[1:]:
            heading = Part(below.line, "prose", f"{below.title.rstrip(':：')}:", _name(below.title))
            parts += [heading, *self.parts[id(below)]]
        return parts

    def _is_summarised(self, section: Section) -> bool:
        has = (self.document.summary(each) is not None for each in section.walk())
        return self.summaries and next(has) and not any(has)

    def _summary(self, section: Section, above: tuple[str, ...]) -> Iterator[Passage | Skipped]:
        document = self.document
        labels = {name: value for part in section.walk() for name, value in document.labels(part).items()}
        summary = Part(section.line, "prose", document.summary(section) or "")
        yield Passage(
            section.line, [summary], [*above], labels=labels | {"summary": "", "title": section.title}
        )
        read = next((below for below in section.sections if below.is_summary), None)
        for part in section.walk():
            unread = (number for number, label, _ in document.labelled_lines(part) if not label)
            if part is not read and (number := next(unread, None)):
                yield Skipped(number, "its entry has a Summary, and only that is the lesson")

    def _is_field(self, name: str) -> bool:
        return bool(name and (name in self.recurring or _RULES.fullmatch(name) or _PARTS.fullmatch(name)))

    def _has_parts_below(self, section: Section, is_title: bool) -> bool:
        """Such as the headings Problem, Cause and Fix."""
        names = [_name(below.title) for below in section.sections]
        if not names or len(set(names)) < len(names) or any(below.sections for below in section.sections):
            return False
        if self.notes and is_title:
            return False
        known = sum(bool(_RULES.fullmatch(name) or _PARTS.fullmatch(name)) for name in names)
        has_prose = any(
            self.parts[id(below)][:1] and not is_list(below.blocks[0]) for below in section.sections
        )
        if not has_prose and (is_title or any(len(self.parts[id(below)]) > 2 for below in section.sections)):
            return False  # lists of lessons, by topic
        recur = len(names) > 1 and has_prose and self.subtitles.issuperset(names)
        return section.level > 0 and (recur or (2 * known > len(names) and (known > 1 or not is_title)))

    def _labelled(self, parts: list[Part], is_title: bool) -> list[list[Part]]:
        """The lessons written as labelled parts. The next begins where the first label comes again."""
        fields = [part for part in parts if self._is_field(part.label)]
        bullets = [part for part in parts if part.shape == "bullet"]
        names = {part.label for part in fields}
        distinct = {part.label for part in parts} - {""}
        if not is_title and 1 < len(distinct) == len(parts) <= 6 and any(part.is_rule for part in parts):
            return [parts]
        if all(
            part.shape == "bullet" for part in fields
        ):  # a list of lessons may have a label here and there
            if len(names) < 2 or 2 * len(fields) <= len(bullets):
                return []
        elif len(names) < 2 and (is_title or self.notes or not (fields[0].is_rule or fields[0] is parts[0])):
            return []
        groups: list[list[Part]] = [[]]
        for part in parts:
            seen = {each.label for each in groups[-1]} & names if part.label == fields[0].label else set()
            if part.label in seen and (len(seen) > 1 or len(names) == 1):
                has_name = _is_name(groups[-1][-1]) and not self._is_field(groups[-1][-1].label)
                groups.append([groups[-1].pop()] if has_name else [])
            groups[-1].append(part)
        return groups

    def _each(
        self, section: Section, groups: list[list[Part]], above: tuple[str, ...], is_title: bool
    ) -> Iterator[Passage | Skipped]:
        if len(groups) == 1 and not is_title:
            yield Passage(section.line, groups[0], [*above], section.title)
            return
        path = above if is_title else (*above, section.title)
        first = groups[0]
        start = next(n for n, part in enumerate(first) if self._is_field(part.label))
        start -= start > 0 and _is_name(first[start - 1])
        yield from self._loose(first[:start], path)
        yield from (Passage(group[0].line, group, [*path]) for group in [first[start:], *groups[1:]])

    def _is_one(self, section: Section, parts: list[Part]) -> bool:
        """Whether a section without labelled parts is one lesson, and not a topic with a list of them."""
        if not parts:
            return not section.sections and (_is_rule(section.title) or len(section.title.split()) > 4)
        if self.notes or any(part.shape == "row" for part in parts):
            return False
        if len(parts) == 1 and _PLACEHOLDER.fullmatch(parts[0].text):
            return False
        if _NUMBERED.match(section.title):
            return True
        if section.sections or (all(part.shape == "code" for part in parts) and not _is_rule(section.title)):
            return False
        if not any(part.shape == "bullet" for part in parts) or _is_rule(section.title):
            return True
        explains = parts[0].shape == "prose" and not parts[0].leads_in and not _is_name(parts[0])
        return explains and len(DAY.sub("", section.title).split()) > 2

    def _loose(self, parts: list[Part], path: tuple[str, ...]) -> Iterator[Passage | Skipped]:
        passages: list[Passage] = []
        for part in parts:
            last = passages[-1].parts if passages else []
            goes_on = last and part.shape == "bullet" and last[0].leads_in and last[-1].shape != "code"
            if self.notes and last and (part.shape == "code" or goes_on):
                last.append(part)
            elif self.notes or part.shape in ("bullet", "row") or _is_lesson(part):
                passages.append(Passage(part.line, [part], [*path]))
            else:
                yield Skipped(part.line, "it is not a bullet")
        yield from passages


def _paragraph(line: int, lines: list[str]) -> Iterator[Part]:
    rule = next((n for n, text in enumerate(lines) if n and _TABLE_RULE.fullmatch(text.strip())), None)
    prose = lines if rule is None else lines[: rule - 1]
    starts = [n for n, text in enumerate(prose) if not n or _label(text.strip())]
    for start, stop in zip(starts, [*starts[1:], len(prose)], strict=False):
        yield Part(line + start, "prose", unwrap("\n".join(prose[start:stop])), _label(prose[start].strip()))
    if rule is not None:
        names = _cells(lines[rule - 1])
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
        return _name(bold[2])
    name = _name(plain[1]) if (plain := _PLAIN_LABEL.match(text)) else ""
    return name if _RULES.fullmatch(name) or _PARTS.fullmatch(name) else ""


def _name(label: str) -> str:
    """A label or heading without its marks, symbols and remarks in brackets."""
    return " ".join(re.findall(r"[^\W_]+(?:-[^\W_]+)*", re.sub(r"\(.*?\)", "", label).casefold()))


def _is_name(part: Part) -> bool:
    """A line in bold, which stands for a heading."""
    return part.shape == "prose" and bool(re.fullmatch(r"\*\*[^*]+\*\*:?", part.text))


def _is_lesson(part: Part) -> bool:
    return part.is_rule and not part.leads_in


def _is_rule(title: str) -> bool:
    words = _name(_ORDINAL.sub("", DAY.sub("", title))).split()
    is_topic = len(words) < 3 or "and" in words[:3] or "&" in title or words[-1].endswith("s")
    return (words[:1] in (["always"], ["never"]) and len(words) > 1) or (
        not is_topic and words[0] in COMMANDS
    )
