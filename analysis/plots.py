"""Plots: estimates and labels in, SVG out. The same input gives the same bytes.

No label is read as mathtext. An estimate without a value is drawn as missing, never as zero.
"""

import io
import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from analysis.estimates import Estimate

# Okabe and Ito's colours for colour-blind readers. Markers differ too, for print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<"
_INK, _MUTED, _RULE = "#1c2430", "#5b6675", "#d9dee5"
_WIDTH = 9.0
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "duress",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": _INK,
    "axes.titlesize": 9.5,
    "axes.labelcolor": _MUTED,
    "axes.edgecolor": _RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.constrained_layout.h_pad": 0.09,
    "figure.constrained_layout.w_pad": 0.07,
    "grid.color": "#eceff3",
    "xtick.color": _MUTED,
    "ytick.color": _INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


@dataclass(frozen=True)
class Series:
    """Estimates under one label, which has the same colour and marker throughout a plot."""

    label: str
    estimates: Sequence[Estimate]


@dataclass(frozen=True)
class Forest:
    """A panel with an estimate of each series in each row, drawn as `scale` times its value."""

    axis: str
    rows: Sequence[str]
    series: Sequence[Series]
    scale: float = 1
    limits: tuple[float, float] | None = None
    """None for differences, whose axis fits the data and shows zero."""


@dataclass(frozen=True)
class Small:
    """A plot's small print: the notes and signature, which it needs when saved on its own."""

    notes: Sequence[str] = ()
    signature: str = ""


def forests(panels: Sequence[Forest], small: Small) -> str:
    """Forest plots, one above the other: each estimate is a point with its interval."""
    looks = _looks([each for panel in panels for each in panel.series])
    heights = [len(p.rows) * _row_height(p) for p in panels]
    with _figure(sum(heights) + 0.65 * len(panels)) as figure:
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, panel in zip(grid.flat, panels, strict=True):
            _forest(axes, panel, looks)
        return _svg(figure, small, looks)


def _row_height(panel: Forest) -> float:
    lines = max(_wrapped(row, 40).count("\n") + 1 for row in panel.rows)
    return 0.2 + max(0.09 * len(panel.series), 0.15 * lines)


def _forest(axes: Axes, panel: Forest, looks: Mapping[str, dict[str, Any]]) -> None:
    step = 0.75 / len(panel.series)
    for at, series in enumerate(panel.series):
        look = looks[series.label]
        ys = np.arange(len(panel.rows)) + (at - (len(panel.series) - 1) / 2) * step
        value, low, high = _columns(series.estimates) * panel.scale
        axes.hlines(ys, low, high, color=look["color"], linewidth=1.5)
        axes.plot(value, ys, linestyle="none", clip_on=False, **look)
        for y, estimate in zip(ys, series.estimates, strict=True):
            if estimate.low is None:
                text = "no data" if estimate.value is None else "no interval"
                place = axes.get_yaxis_transform()
                axes.text(0.01, y, text, transform=place, va="center", size=7, color=look["color"])
    if panel.limits:
        axes.set_xlim(*panel.limits)
    else:
        axes.axvline(0, color=_MUTED, linewidth=0.9, zorder=1)
    for row in range(0, len(panel.rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f6f7f9", linewidth=0, zorder=0)
    axes.set_yticks(range(len(panel.rows)), [_wrapped(row, 40) for row in panel.rows])
    axes.set(ylim=(len(panel.rows) - 0.5, -0.5), xlabel=panel.axis)
    axes.grid(axis="x", color=_RULE, linewidth=0.5)


def curves(
    panels: Sequence[tuple[str, Sequence[Series]]],
    small: Small,
    *,
    y: str,
    scale: float = 1,
    steps: bool = False,
) -> str:
    """Values from 0 to 1 over turns 1, 2, …, with their intervals as bands."""
    looks = _looks([each for _, series in panels for each in series])
    last = max([2, *(len(each.estimates) for _, series in panels for each in series)])
    with _figure(0) as figure:
        for axes, (_, series) in zip(_panels(figure, panels, 3, 2.8), panels, strict=True):
            for each in series:
                _curve(axes, _columns(each.estimates) * scale, looks[each.label], steps)
            lines = [_sample_size(each) for each in series]
            axes.set(xlim=(0.7, last + 0.5), ylim=(0, scale), xlabel="Turn\n" + ", ".join(lines))
            axes.set_ylabel(y if _leftmost(axes) else "")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.grid(axis="y")
        return _svg(figure, small, looks)


def _sample_size(series: Series) -> str:
    n = max((estimate.n for estimate in series.estimates), default=0)
    size = f"n={n}" if n else "no data"
    return f"{series.label}: {size}" if series.label else size


def _curve(axes: Axes, columns: Any, look: dict[str, Any], steps: bool) -> None:
    value, low, high = columns
    xs = np.arange(1.0, len(value) + 1)
    axes.plot(xs, value, drawstyle="steps-post" if steps else "default", clip_on=False, **look)
    if steps:
        # The last step needs a width too, or its interval would not show.
        xs, low, high = np.r_[xs, xs[-1:] + 0.5], np.r_[low, low[-1:]], np.r_[high, high[-1:]]
    band = {"color": look["color"], "alpha": 0.14, "linewidth": 0}
    axes.fill_between(xs, low, high, step="post" if steps else None, **band)


def heatmaps(
    panels: Sequence[tuple[str, Sequence[Sequence[float | None]]]],
    rows: Sequence[str],
    columns: Sequence[Sequence[str]],
    small: Small,
) -> str:
    """Shares from 0 to 1, as percentages on one colour scale. Each panel has its own columns."""
    top = max([0.1, *(v for _, grid in panels for row in grid for v in row if v is not None)])
    across, height = 2 if max(map(len, columns)) <= 6 else 1, 1 + 0.2 * len(rows)
    with _figure(0) as figure:
        placed = _panels(figure, panels, across, height)
        for axes, (_, grid), labels in zip(placed, panels, columns, strict=True):
            shares = np.array(grid, dtype=float)
            axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=top, edgecolors="white", lw=1)
            for (y, x), share in np.ndenumerate(shares):
                if math.isnan(share):
                    axes.add_patch(Rectangle((x, y), 1, 1, fill=False, hatch="///", color=_RULE))
                text = "–" if math.isnan(share) else f"{share:.0%}"
                ink = _INK if share else _MUTED
                if share > 0.6 * top:
                    ink = "white"
                axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=8, color=ink)
            axes.set_xticks(np.arange(len(labels)) + 0.5, labels, size=7)
            axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
            axes.tick_params(labelleft=_leftmost(axes))
            axes.invert_yaxis()
            axes.spines[:].set_visible(False)
        return _svg(figure, small)


def bubbles(
    panels: Sequence[tuple[str, Sequence[tuple[float, float]]]],
    small: Small,
    *,
    x: str,
    y: str,
    scale: tuple[int, int],
) -> str:
    """Pairs of scores on `scale`. A bubble's area is the number of pairs at that point."""
    counts = [Counter(pairs) for _, pairs in panels]
    low, high = scale
    ticks = range(low, high + 1, 1 if high - low <= 5 else 3)
    limits = (low - (high - low) / 13, high + (high - low) / 13)
    unit = min(24, 260 / max([1, *(n for each in counts for n in each.values())]))
    with _figure(0) as figure:
        for axes, count in zip(_panels(figure, panels, 4, 2.7), counts, strict=True):
            axes.plot(scale, scale, color=_MUTED, linewidth=0.8, linestyle="--")
            if count:
                xs, ys = zip(*count, strict=True)
                sizes = [unit * n for n in count.values()]
                axes.scatter(xs, ys, s=sizes, color=_COLOURS[0], alpha=0.6, linewidths=0)
            else:
                axes.text(
                    0.28, 0.74, "no data", ha="center", color=_MUTED, transform=axes.transAxes
                )
            axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks, xlabel=x)
            axes.set_box_aspect(1)
            axes.set_ylabel(y if _leftmost(axes) else "")
        return _svg(figure, small)


@contextmanager
def _figure(height: float) -> Iterator[Figure]:
    # "default" keeps the user's matplotlibrc out, with its `text.usetex`.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in the SVG, so the viewer's fonts supply what ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure(figsize=(_WIDTH, height), layout="constrained")


def _panels(
    figure: Figure, panels: Sequence[tuple[str, object]], most: int, height: float
) -> list[Axes]:
    across = min(len(panels), most)
    down = math.ceil(len(panels) / across)
    figure.set_figheight(down * height)
    made = [figure.add_subplot(down, across, at + 1) for at in range(len(panels))]
    for axes, (title, _) in zip(made, panels, strict=True):
        axes.set_title(_wrapped(title, max(26, 84 // across)), loc="left")
    return made


def _leftmost(axes: Axes) -> bool:
    place = axes.get_subplotspec()
    return place is None or place.is_first_col()


def _columns(estimates: Sequence[Estimate]) -> Any:
    """Values, lows and highs, with NaN for what is missing, which matplotlib leaves as a gap."""
    return np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).reshape(-1, 3).T


def _looks(series: Sequence[Series]) -> dict[str, dict[str, Any]]:
    """The colour and marker of each label."""
    return {
        label: {
            "color": _COLOURS[at % len(_COLOURS)],
            "marker": _MARKERS[at % len(_MARKERS)],
            "markersize": 4.5,
            "zorder": 3,
        }
        for at, label in enumerate(dict.fromkeys(each.label for each in series))
    }


def _wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def _svg(figure: Figure, small: Small, looks: Mapping[str, dict[str, Any]] | None = None) -> str:
    """The legend and the notes hang outside the figure, and the saved area grows to hold them."""
    if looks and any(looks):
        figure.legend(
            [Line2D([], [], **look) for look in looks.values()],
            [_wrapped(label, 130) for label in looks],
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=max(1, 110 // (8 + max(map(len, looks)))),
            frameon=False,
        )
    if small.notes:
        notes = "\n".join(_wrapped(note, 150) for note in small.notes)
        figure.text(0.005, -0.05 / figure.get_figheight(), notes, va="top", size=7.5, color=_MUTED)
    buffer = io.StringIO()
    about = {"Date": None, "Creator": None, "Description": small.signature}
    figure.savefig(buffer, format="svg", bbox_inches="tight", metadata=about)
    return buffer.getvalue()
