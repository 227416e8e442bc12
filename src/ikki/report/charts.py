"""Line charts, as SVG."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

Points = Sequence[tuple[float | str, float]]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"
_STYLE: Any = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    "grid.alpha": 0.3,
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "ikki",
    "text.parse_math": False,  # labels hold users' text
}


@dataclass(frozen=True)
class Line:
    name: str
    points: Points
    colour: int | None = None  # the number of a line whose colour it shares; it is then dashed


@dataclass(frozen=True)
class Chart:
    title: str
    across: str
    up: str
    lines: list[Line]
    from_zero: bool = False  # on both axes, so that a tie looks like one

    def svg(self) -> bytes:
        with mpl.rc_context(_STYLE):
            figure, written = Figure(figsize=(5.4, 3.6), layout="constrained"), io.BytesIO()
            axes = figure.add_subplot(xlabel=self.across, ylabel=self.up, title=self.title)
            for number, line in enumerate(self.lines):
                colour = _COLOURS[(number if line.colour is None else line.colour) % len(_COLOURS)]
                style, size = "o-" if line.colour is None else "o--", 4 if len(line.points) > 1 else 9
                axes.plot(*zip(*line.points, strict=True), style, color=colour, markersize=size)
            if self.from_zero:
                axes.set(xlim=(0, 1.05 * axes.get_xlim()[1]), ylim=(0, 1.15 * axes.get_ylim()[1]))
            if len(self.lines) > 1:
                axes.legend(axes.get_lines(), [line.name for line in self.lines], fontsize="small")
            figure.savefig(
                written, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
            )
        return written.getvalue()

    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg()).decode()}"


def length_points(groups: Sequence[tuple[str, int, float]]) -> Points:
    return [(f"{name}\n({size})", score) for name, size, score in groups]
