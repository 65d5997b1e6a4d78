"""What this process has seen of runs, for its metrics. Plain numbers, so that the SDK loads no exporter."""

from dataclasses import dataclass, field


def _by_status() -> dict[str, float]:
    return {"added": 0, "replaced": 0}


@dataclass
class Counts:
    runs: dict[str, float] = field(default_factory=lambda: {"shown": 0, "held_out": 0})
    outcomes: dict[str, float] = field(default_factory=_by_status)
    success: dict[str, float] = field(default_factory=_by_status)
    rules_withheld: int = 0

    def add_run(self, is_held_out: bool) -> None:
        self.runs["held_out" if is_held_out else "shown"] += 1

    def add_outcome(self, status: str, outcome: float) -> None:
        if status in self.outcomes:  # a report that changed nothing is a repeat
            self.outcomes[status] += 1
            self.success[status] += outcome


COUNTS = Counts()
