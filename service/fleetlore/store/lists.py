"""The long parts of a policy: whose verdicts count, and who is in which team. A process reads them once."""

import re
from dataclasses import dataclass
from fnmatch import translate
from functools import cached_property, reduce

import orjson

from fleetlore.contract.policy import Policy
from fleetlore.store.credit import Sorts, Tallies, Tally
from fleetlore.store.root import LISTS, Root
from fleetlore.store.scripts import script
from fleetlore.store.space import Space

_SPACES_KEPT = 1024


@script
def _read_lists(names: list[str]) -> list[bytes | None]: ...


@dataclass
class Rules:
    """A whole policy, and what follows from its lists."""

    policy: Policy

    @cached_property
    def is_selective(self) -> bool:
        """Whether some verdicts do not move the ranking."""
        return bool(self.policy.credit_requires_warrant or self._trusted or self._distrusted)

    def trusts(self, grader: str | None) -> bool:
        return grader not in self._distrusted and (not self._trusted or grader in self._trusted)

    def counted(self, credit: Tallies) -> Sorts:
        """The verdicts that move the ranking."""
        if not self.is_selective:
            return credit.totals()
        graders = credit.graders()
        if self._trusted:
            start, sign, parts = Sorts(), 1, [sorts for who, sorts in graders.items() if self.trusts(who)]
        else:  # the totals also hold graders who are not named
            start, sign, parts = (
                credit.totals(),
                -1,
                [graders[who] for who in self._distrusted & graders.keys()],
            )
        sums = (reduce(lambda a, b: a.plus(b, sign), sort) for sort in zip(start, *parts, strict=True))
        needs_warrant = self.policy.credit_requires_warrant
        return Sorts(*[Tally(t.warranted if needs_warrant else t.good, t.bad, t.warranted) for t in sums])

    def teams_of(self, agent: str | None) -> list[str]:
        return [team for team, members in self._members.items() if agent and members.match(agent)]

    @cached_property
    def _trusted(self) -> frozenset[str | None]:
        return frozenset(self.policy.trusted_graders)

    @cached_property
    def _distrusted(self) -> frozenset[str | None]:
        return frozenset(self.policy.distrusted_graders)

    @cached_property
    def _members(self) -> dict[str, re.Pattern[str]]:
        return {
            team: re.compile("|".join(translate(each.replace("[", "[[]")) for each in patterns))
            for team, patterns in self.policy.teams.items()
            if patterns
        }


class _Known(dict[str, tuple[object, Rules]]):
    """Each space's cached rules, by its root, with the values that show whether they are still current."""


async def rules_of(space: Space, root: Root) -> Rules:
    known, basis = space.store.state(_Known), (root.epoch, root.lists, root.policy)
    if (kept := known.get(space.root)) and kept[0] == basis:
        return kept[1]
    values = await space.run(_read_lists([*LISTS])) if root.lists else [None] * len(LISTS)
    lists = {name: orjson.loads(value) for name, value in zip(LISTS, values, strict=True) if value}
    if len(known) >= _SPACES_KEPT:
        del known[next(iter(known))]
    known[space.root] = basis, (rules := Rules(root.policy.model_copy(update=lists)))
    return rules


def likely_teams(space: Space, agent: str | None) -> list[str]:
    """An agent's teams by the policy that this process last saw, which may be out of date."""
    kept = space.store.state(_Known).get(space.root)
    return kept[1].teams_of(agent) if kept else []
