"""Divides Markdown into passages, one to a record. Every block is in a passage, or is skipped by name."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from fleetlore.text.hygiene.word_lists import COMMANDS
from fleetlore.transfer import ImportFormat
from fleetlore.transfer.readers import scope
from fleetlore.transfer.readers.document import Document, Section, is_list
from fleetlore.transfer.readers.entries import Skipped
from fleetlore.transfer.readers.lists import ListDivider
from fleetlore.transfer.readers.parts import (
    DAY,
    NUMBERED,
    ORDINAL,
    Part,
    Passage,
    is_usual,
    name_of,
    parts_of,
)

_PLACEHOLDER = re.compile(r"[*_]*(\(.*\)|(none|nothing)( yet)?\.?|tbd|todo)[*_]*", re.IGNORECASE)


class Divider:
    """In `notes` every block says something. In lessons, prose that only introduces them is skipped."""

    def __init__(self, document: Document, format: ImportFormat = ImportFormat.HEADINGS) -> None:
        self.document, self.rules = document, format is ImportFormat.RULES
        self.notes = notes = format in (ImportFormat.NOTES, ImportFormat.DAILY)
        self.only_bullets, self.daily = format is ImportFormat.BULLETS, format is ImportFormat.DAILY
        self._loose = ListDivider(notes, self.rules, self.only_bullets).passages
        self.summaries = format is ImportFormat.HEADINGS and document.has_summaries
        sections = list(document.root.walk())
        self.parts = {
            id(section): list(parts_of(document, section, notes=notes, rules=self.rules))
            for section in sections
        }
        self.titled = (
            sum(section.level == 1 and bool(section.blocks or section.sections) for section in sections) <= 1
        )
        # In any language, the labels that section after section has are the parts of a lesson.
        labels = Counter(name for parts in self.parts.values() for name in {part.label for part in parts})
        titles = Counter(name_of(section.title) for section in sections if not section.sections)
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

    def _all_parts(self, section: Section) -> list[Part]:
        parts = [*self.parts[id(section)]]
        for below in list(section.walk())[1:]:
            heading = Part(below.line, "prose", f"{below.title.rstrip(':：')}:", name_of(below.title))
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
        return bool(name and (name in self.recurring or is_usual(name)))

    def _has_parts_below(self, section: Section, is_title: bool) -> bool:
        """Such as the headings Problem, Cause and Fix."""
        names = [name_of(below.title) for below in section.sections]
        if not names or len(set(names)) < len(names) or any(below.sections for below in section.sections):
            return False
        if self.notes and is_title:
            return False
        known = sum(map(is_usual, names))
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
        if all(part.shape == "bullet" for part in fields):
            # A few labelled bullets do not make a list of lessons into the parts of one.
            if len(names) < 2 or 2 * len(fields) <= len(bullets):
                return []
        elif len(names) < 2 and (is_title or self.notes or not (fields[0].is_rule or fields[0] is parts[0])):
            return []
        groups: list[list[Part]] = [[]]
        for part in parts:
            seen = {each.label for each in groups[-1]} & names if part.label == fields[0].label else set()
            if part.label in seen and (len(seen) > 1 or len(names) == 1):
                has_name = groups[-1][-1].is_name and not self._is_field(groups[-1][-1].label)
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
        start -= start > 0 and first[start - 1].is_name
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
        if NUMBERED.match(section.title):
            return True
        if self.rules and sum(part.shape != "code" for part in parts) > 1 and not _is_rule(section.title):
            return False
        if section.sections or (all(part.shape == "code" for part in parts) and not _is_rule(section.title)):
            return False
        if not any(part.shape == "bullet" for part in parts) or _is_rule(section.title):
            return True
        explains = parts[0].shape == "prose" and not parts[0].leads_in and not parts[0].is_name
        return explains and len(DAY.sub("", section.title).split()) > 2


def _is_rule(title: str) -> bool:
    words = name_of(ORDINAL.sub("", DAY.sub("", title))).split()
    is_topic = len(words) < 3 or "and" in words[:3] or "&" in title or words[-1].endswith("s")
    return (words[:1] in (["always"], ["never"]) and len(words) > 1) or (
        not is_topic and words[0] in COMMANDS
    )
