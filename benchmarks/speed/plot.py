"""Draws a read's time against the size of its space."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def draw(rows: list[tuple[int, Any, Any]], path: Path) -> None:
    sizes = sorted({size for size, *_ in rows})
    figure = Figure(figsize=(7, 3.8), dpi=100, layout="constrained")
    axes = figure.subplots()
    for name, colour in (("get_context", "#9a9a9a"), ("recall", "#2a7d5f")):
        for measure, style in (("p99", "--"), ("p50", "-")):
            times = [getattr(cost, measure) for _, operation, cost in rows if operation == name]
            axes.plot(sizes, times, f"o{style}", color=colour, ms=4, label=f"{name}, {measure}")
    axes.set(xscale="log", yscale="log", xlabel="records in the space", ylabel="one call, ms")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.set_yticks(ticks := [1, 2, 5, 10, 20, 50], map(str, ticks))
    axes.minorticks_off()
    axes.grid(axis="y", color="#e8e8e8")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path)
