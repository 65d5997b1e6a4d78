"""Shares the block's tokens between its sections."""

from itertools import accumulate
from typing import NamedTuple

from fleetlore.memory.context.lines import Line, tokens

_FIRST_SHARE = 8  # until all have had a turn, a record takes at most one part in this many
_SMALLEST_SHARE, _LARGEST_SHARE = 80, 300
_LEAST_EXCERPT, _LEAST_OF_BEST = 20, 8


class Section(NamedTuple):
    headings: tuple[str, ...]  # one that several sections have is paid for once
    lines: list[Line]  # the most wanted first
    weight: int = 1


def whole(sections: list[Section], room: int) -> dict[Line, str] | None:
    """Every line in full, if there is room for that."""
    lines = [line for section in sections for line in section.lines]
    headings = {heading for section in sections if section.lines for heading in section.headings}
    fits = sum([line.cost for line in lines]) + sum(map(tokens, headings)) <= room
    return {line: line.whole for line in lines} if fits else None


def share(sections: list[Section], best: Line | None, room: int) -> dict[Line, str]:
    """The lines that fit, each as it is to be shown.

    The best hit comes first. Then sections advance together, by weight, so that what one leaves goes to the
    others. What is over at the end lengthens the excerpts.
    """
    cap = min(max(room // _FIRST_SHARE, _SMALLEST_SHARE), _LARGEST_SHARE, room // 2)

    def first_cost(line: Line) -> int:
        return line.cost if line.record.kind == "learning" else min(cap, line.cost)

    turns = [
        (-1 if line is best else spent / section.weight, line, section)
        for section in sections
        for line, spent in zip(section.lines, accumulate(map(first_cost, section.lines)), strict=True)
    ]
    shown: dict[Line, str] = {}
    paid: set[str] = set()
    for _, line, section in sorted(turns, key=lambda turn: turn[0]):
        left = room - sum([tokens(heading) for heading in section.headings if heading not in paid])
        least = _LEAST_OF_BEST if line is best else _LEAST_EXCERPT
        text = line.within(min(first_cost(line), left), least)
        if text := text or line.within(min(_LARGEST_SHARE, left), least):  # its labels may be long
            shown[line], room = text, left - tokens(text)
            paid.update(section.headings)

    cut = [line for line, text in shown.items() if text != line.whole]
    for place, line in enumerate(cut, 1):
        had, more = tokens(shown[line]), room if place == len(cut) else room // 2
        if line.cost - had <= room:
            shown[line] = line.whole
        elif more >= _LEAST_EXCERPT:
            shown[line] = line.within(had + more, _LEAST_OF_BEST) or shown[line]
        room -= tokens(shown[line]) - had
    return shown
