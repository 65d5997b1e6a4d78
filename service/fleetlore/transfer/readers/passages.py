"""Divides Markdown into passages, one to a record. Every block is in a passage, or is skipped by name."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from fleetlore.text.hygiene.word_lists import COMMANDS
from fleetlore.transfer import ImportFormat
from fleetlore.transfer.readers import scope
from fleetlore.transfer.readers.document import NAME, Document, Section, is_list, line_of, unwrap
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
_NO_RULE = re.compile(r"\W*|[!-~]+(?<![.!])")  # signs, or a lone tag, path or word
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
        if number := _NUMBERED.match(title) or _ORDINAL.match(title):
            title = title[number.end() :]
        return "\n".join(filter(None, [title, *map(_within_text, self.parts)]))


def _within_text(part: Part) -> str:
    return "- " + part.text.replace("\n", "\n  ") if part.shape == "bullet" else part.text


class Divider:
    """In `notes` every block says something. In lessons, prose that only introduces them is skipped."""

    def __init__(self, document: Document, format: ImportFormat = ImportFormat.HEADINGS) -> None:
        self.document, self.rules = document, format is ImportFormat.RULES
        self.notes = notes = format in (ImportFormat.NOTES, ImportFormat.DAILY)
        self.only_bullets, self.daily = format is ImportFormat.BULLETS, format is ImportFormat.DAILY
        self.summaries = format is ImportFormat.HEADINGS and document.has_summaries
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
        return self._under(self.document.root, (), ())

    def _under(
        self, section: Section, above: tuple[str, ...], governing: tuple[str, ...]
    ) -> Iterator[Passage | Skipped]:
        """The headings from the first that governs down are in scope: "Don'ts", and "Git" below it."""
        is_title = section.level <= self.titled
        path = above if is_title else (*above, section.title)
        governs = scope.forbids if is_title or self.daily else scope.governs
        within = (*governing, section.title) if governing or governs(section.title) else ()
        whole = self._whole(section, above, is_title)
        found = [*whole] or list(self._divide(section, above, path))
        for passage in (each for each in found if isinstance(each, Passage)):
            passage.scope[:0] = governing if passage.line == section.line and section.level else within
            if passage.code and not passage.scope and scope.is_open(passage.text):
                passage.scope = [*path[-1:]]  # "Then run:" says nothing without its heading
        for below in [] if whole else section.sections:
            found += self._under(below, path, within)
        if not is_title and not any(isinstance(each, Passage) for each in found):
            yield Skipped(section.line, "nothing under this heading is imported")
        yield from found

    def _whole(self, section: Section, above: tuple[str, ...], is_title: bool) -> list[Passage | Skipped]:
        """The one lesson of a section and all that are below it, if it is one."""
        if self._is_summarised(section):
            return list(self._summary(section, above))
        if not self.only_bullets and self._has_parts_below(section, is_title):
            return [Passage(section.line, self._all_parts(section), [*above], section.title)]
        return []

    def _divide(
        self, section: Section, above: tuple[str, ...], path: tuple[str, ...]
    ) -> Iterator[Passage | Skipped]:
        parts, is_title = self.parts[id(section)], section.level <= self.titled
        if self.only_bullets:
            yield from self._loose(parts, (section.title,)[: section.level > 1])
        elif section.dividers:
            for _, between in groupby(parts, lambda part: bisect(section.dividers, part.line)):
                note = list(between)
                is_list = note[0].shape in ("bullet", "row")
                yield from self._loose(note, path) if is_list else [Passage(note[0].line, note, [*path])]
        elif not self.rules and (groups := self._labelled(parts, is_title)):
            yield from self._each(section, groups, above, is_title)
        elif not is_title and self._is_one(section, parts):
            yield Passage(section.line, parts, [*above], section.title)
        else:
            yield from self._loose(parts, path)

    def _parts(self, section: Section) -> Iterator[Part]:
        for block in section.blocks:
            text = "\n".join(line.rstrip() for line in self.document.text(block).split("\n"))
            if is_list(block):
                for item in block.children:
                    text = self.document.item(item, checkbox=self.notes)
                    yield Part(line_of(item), "bullet", text, _label(text), item is block.children[0])
            elif block.type == "paragraph":
                yield from _paragraph(line_of(block), text.split("\n"), self.rules, self.document.left_out)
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
        read = next((below for below in section.sections if below.is_summary and below.blocks), None)
        unread = {
            number
            for part in section.walk()
            for number, label, value in document.labelled_lines(part)
            if part is not read
            and not (label and value in (summary.text if label == "summary" else labels[label]))
        }
        for number in sorted(unread):
            if number - 1 not in unread:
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
        if self.rules and sum(part.shape != "code" for part in parts) > 1 and not _is_rule(section.title):
            return False
        if section.sections or (all(part.shape == "code" for part in parts) and not _is_rule(section.title)):
            return False
        if not any(part.shape == "bullet" for part in parts) or _is_rule(section.title):
            return True
        explains = parts[0].shape == "prose" and not parts[0].leads_in and not _is_name(parts[0])
        return explains and len(DAY.sub("", section.title).split()) > 2

    def _loose(self, parts: list[Part], path: tuple[str, ...]) -> Iterator[Passage | Skipped]:
        passages: list[Passage] = []
        last: Passage | None = None
        leading: list[Part] = []
        for part, following, leads in zip(parts, [*parts[1:], None], self._leads(parts), strict=False):
            if leads is None:  # it is in the scope of those after it
                last = None
                leading.append(part)
            elif self.notes and last and (part.shape == "code" or _goes_on(last.parts, part)):
                last.parts.append(part)
            elif last and part.shape == "code":
                last.code.append(part)
            elif self._stands_alone(part, following) or (self.rules and leads and part.shape == "prose"):
                passages.append(last := Passage(part.line, [part], [*path], scope=leads))
            else:
                last = None
                yield Skipped(part.line, "it is not a rule" if self.rules else "it is not a bullet")
        used = {lead for passage in passages for lead in passage.scope}
        for part in (part for part in leading if part.text not in used):
            if self.notes or (self.rules and scope.lead_of(part.text) != part.text):
                passages.append(Passage(part.line, [part], [*path]))
            else:
                yield Skipped(part.line, "it is no rule, and leads in to others")
        yield from sorted(passages, key=lambda passage: passage.line)

    def _stands_alone(self, part: Part, following: Part | None) -> bool:
        if self.notes or part.shape == "bullet":
            return True
        if part.shape != "prose" or self.only_bullets:
            return part.shape == "row"
        if _is_lesson(part):
            return True
        if following and following.shape == "code" and (self.rules or part.leads_in):
            return True
        is_topic = following and following.shape == "bullet" and scope.is_caption(part.text)
        return self.rules and not (is_topic or part.leads_in or _NO_RULE.fullmatch(part.text))

    def _leads(self, parts: list[Part]) -> Iterator[list[str] | None]:
        """For each part, the lead-ins that it is under, or `None` if it is one.

        A lead-in holds for the list or the run of lines after it, and a line in bold until the next.
        """
        outer: list[Part] = []  # a lead-in whose list is divided by lines in bold
        name: list[Part] = []
        leads: list[Part] = []
        led: list[Part] = []
        for part, following in zip(parts, [*parts[1:], None], strict=False):
            if leads and led and self._ends(leads[-1], led, part):
                leads = []
            if scope.only_allows(part.text):
                outer, name, leads = [], [], []
            elif _is_name(part):
                outer, name, leads = outer if led else [*outer, *name, *leads], [], []
            if following and self._is_lead(part, following):
                if _is_name(part):
                    name = [part]
                else:
                    outer, leads = ([], [part]) if led else (outer, [*leads, part])
                led = []
                yield None
                continue
            if part.shape != "code":
                led.append(part)
            yield [scope.lead_of(lead.text) for lead in (*outer, *name, *leads)]

    def _ends(self, lead: Part, led: list[Part], part: Part) -> bool:
        if part.shape == "bullet":
            return lead.shape == "bullet" and (part.opens or scope.is_open(part.text))
        is_spaced = all(each.shape == "prose" and each.opens for each in led)
        return part.shape == "prose" and (not self.rules or (part.opens and not is_spaced))

    def _is_lead(self, part: Part, following: Part) -> bool:
        text = part.text
        if part.shape == "bullet" and following.shape == "bullet" and "\n" not in text:
            is_bare = scope.only_forbids(text) or scope.only_allows(text)
            return (following.opens or is_bare) and (scope.is_open(text) or bool(NAME.fullmatch(text)))
        if part.shape != "prose" or following.shape == "code":
            return False
        if self.notes and part.leads_in and following.shape == "bullet":
            return False  # a note keeps its list
        if _is_name(part):
            return scope.governs(text)
        if following.shape == "prose" and not self.rules:
            is_caption = following.leads_in or _is_name(following)
            return is_caption and scope.forbids(text) and scope.introduces(text)
        if following.shape == "prose" and scope.only_allows(text):
            return True
        return scope.introduces(text) and (following.shape != "prose" or not text.endswith("."))


def _goes_on(note: list[Part], part: Part) -> bool:
    if part.shape == "prose":
        return len(note) == 1 and note[0].leads_in and scope.only_forbids(note[0].text)
    return part.shape == "bullet" and note[0].leads_in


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
        return _name(bold[2])
    name = _name(plain[1]) if (plain := _PLAIN_LABEL.match(text)) else ""
    return name if _RULES.fullmatch(name) or _PARTS.fullmatch(name) else ""


def _name(label: str) -> str:
    """A label or heading without its marks, symbols and remarks in brackets."""
    return " ".join(re.findall(r"[^\W_]+(?:-[^\W_]+)*", re.sub(r"\(.*?\)", "", label).casefold()))


def _is_name(part: Part) -> bool:
    return part.shape == "prose" and bool(NAME.fullmatch(part.text))


def _is_lesson(part: Part) -> bool:
    return part.is_rule and not part.leads_in


def _is_rule(title: str) -> bool:
    words = _name(_ORDINAL.sub("", DAY.sub("", title))).split()
    is_topic = len(words) < 3 or "and" in words[:3] or "&" in title or words[-1].endswith("s")
    return (words[:1] in (["always"], ["never"]) and len(words) > 1) or (
        not is_topic and words[0] in COMMANDS
    )
