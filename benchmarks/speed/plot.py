"""Draws each measured ratio against its target."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure


def draw(rows: list[dict[str, Any]], path: Path) -> None:
    rows = [row for row in rows if (row["least"] or row["most"]) and not row["what"].startswith("fleet")]
    margins = [row["ratio"] / row["least"] if row["least"] else row["most"] / row["ratio"] for row in rows]
    figure = Figure(figsize=(8, 0.2 * len(rows) + 0.8), dpi=90, layout="constrained")
    axes = figure.subplots()
    colours = ["#2a7d5f" if margin >= 1 else "#c0503c" for margin in margins]
    axes.barh([row["what"] for row in rows], [margin - 1 for margin in margins], left=1, color=colours)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="times better than the target", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xticks([0.25, 0.5, 1, 2, 4, 8], ["0.25", "0.5", "target", "2", "4", "8"])
    axes.minorticks_off()
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
