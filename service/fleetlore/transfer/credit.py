"""A record's credit, between Redis and a backup's line."""

from typing import Any

from fleetlore.store.credit import Cited, OwnCredit, Sorts, Tallies, Tally, Warrant, Warrants
from fleetlore.store.ledger import ONE, Ledger, Verdict
from fleetlore.store.records import microseconds, moment
from fleetlore.transfer import lines


def to_line(credit: OwnCredit, folded: Ledger) -> lines.Credit:
    return lines.Credit(
        **_counts(credit.tallies.totals()),
        graders=[
            lines.Grader(agent_id=name, **_counts(each)) for name, each in credit.tallies.graders().items()
        ],
        warrants=[
            lines.Warrant(
                text=w.text, at=moment(w.at), grader=w.grader, digest=w.digest or None, warranted=w.counted
            )
            for w in credit.warrants.listed()
        ],
        cited=credit.cited.listed(),
        verdicts=[*map(_verdict_line, credit.verdicts.listed())],
        folded=[*map(_verdict_line, folded.listed())],
    )


def from_line(credit: lines.Credit) -> OwnCredit:
    return OwnCredit(
        Tallies.of(_sorts(credit), {grader.agent_id: _sorts(grader) for grader in credit.graders}),
        Warrants.of(
            Warrant(microseconds(w.at), w.text, w.grader, w.digest or "", w.warranted)
            for w in credit.warrants
        ),
        Cited.of(credit.cited),
        ledger_of(credit.verdicts),
    )


def ledger_of(verdicts: list[lines.Verdict]) -> Ledger:
    return Ledger.of(map(_verdict, verdicts))


def _counts(sorts: Sorts) -> dict[str, Any]:
    return {**sorts.both.in_verdicts(), "with_query": sorts.asked.in_verdicts() if any(sorts.asked) else None}


def _sorts(counts: lines.Counts) -> Sorts:
    both, asked = (
        Tally(round(each.good * ONE), round(each.bad * ONE), round(each.good_warranted * ONE))
        for each in (counts, counts.with_query or lines.Verdicts())
    )
    return Sorts(both.plus(asked, -1), asked)


def _verdict_line(verdict: Verdict) -> lines.Verdict:
    return lines.Verdict(
        verdict_id=verdict.id,
        grader=verdict.grader,
        outcome="good" if verdict.good else "bad",
        weight=verdict.amount / ONE,
        warranted=verdict.counted,
        warrant_digest=verdict.warrant or None,
        user_digest=verdict.user or None,
        query_hashes=verdict.terms or None,
        query_sketch=verdict.sketch or None,
    )


def _verdict(line: lines.Verdict) -> Verdict:
    digests = (line.warrant_digest, line.user_digest, line.query_hashes, line.query_sketch)
    amount, good = round(line.weight * ONE), line.outcome == "good"
    return Verdict(
        line.verdict_id, line.grader, good, amount, line.warranted, *(each or "" for each in digests)
    )
