"""Divides a list of rules or notes, and gives each the lead-ins that it is under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fleetlore.transfer.readers import scope
from fleetlore.transfer.readers.document import NAME
from fleetlore.transfer.readers.entries import Skipped
from fleetlore.transfer.readers.parts import (
    Part,
    Passage,
)

_NO_RULE = re.compile(r"\W*|[!-~]+(?<![.!])")  # signs, or a lone tag, path or word


@dataclass
class ListDivider:
    notes: bool
    rules: bool
    only_bullets: bool

    def passages(self, parts: list[Part], path: tuple[str, ...]) -> Iterator[Passage | Skipped]:
        passages: list[Passage] = []
        last: Passage | None = None
        leading: list[Part] = []
        for part, following, leads in zip(parts, [*parts[1:], None], self._leads(parts), strict=False):
            if leads is None:  # it is a lead-in to the parts after it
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
        if part.is_rule and not part.leads_in:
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
            elif part.is_name:
                outer, name, leads = outer if led else [*outer, *name, *leads], [], []
            if following and self._is_lead(part, following):
                if part.is_name:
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
        if part.is_name:
            return scope.governs(text)
        if following.shape == "prose" and not self.rules:
            is_caption = following.leads_in or following.is_name
            return is_caption and scope.forbids(text) and scope.introduces(text)
        if following.shape == "prose" and scope.only_allows(text):
            return True
        return scope.introduces(text) and (following.shape != "prose" or not text.endswith("."))


def _goes_on(note: list[Part], part: Part) -> bool:
    if part.shape == "prose":
        return len(note) == 1 and note[0].leads_in and scope.only_forbids(note[0].text)
    return part.shape == "bullet" and note[0].leads_in
