"""Plots: estimates and labels in, a `Plot` out.

No label is read as mathtext. An estimate without a value is drawn as missing, never as zero.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from analysis.drawing import INK, MUTED, RULE, SMALLEST_TEXT, Layout, Looks, drawn, wrapped
from analysis.drawing import Plot as Plot
from analysis.drawing import Small as Small
from analysis.estimates import Estimate

# Okabe and Ito's colours for colour-blind readers. Markers differ too, for print.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<"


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


def forests(panels: Sequence[Forest], small: Small) -> Plot:
    """Forest plots, one above the other: each estimate is a point with its interval."""
    looks = _looks([each for panel in panels for each in panel.series])

    def draw(figure: Figure, layout: Layout) -> None:
        heights = [len(panel.rows) * _row_height(panel, layout) for panel in panels]
        axis_lines = sum(_lines(panel.axis, layout.axis_label) for panel in panels)
        figure.set_figheight(sum(heights) + 0.5 * len(panels) + 0.15 * axis_lines)
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
        for axes, panel in zip(grid.flat, panels, strict=True):
            _forest(axes, panel, looks, layout)

    return drawn(draw, small, looks)


def _lines(text: str, width: int) -> int:
    return wrapped(text, width).count("\n") + 1


def _row_height(panel: Forest, layout: Layout) -> float:
    lines = max(_lines(row, layout.row_label) for row in panel.rows)
    return 0.2 + max(0.1 * len(panel.series), 0.15 * lines)


def _forest(axes: Axes, panel: Forest, looks: Looks, layout: Layout) -> None:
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
                style = {"size": SMALLEST_TEXT, "color": look["color"]}
                axes.text(0.01, y, text, transform=place, va="center", **style)
    if panel.limits:
        axes.set_xlim(*panel.limits)
    else:
        axes.axvline(0, color=MUTED, linewidth=0.9, zorder=1)
    for row in range(0, len(panel.rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f6f7f9", linewidth=0, zorder=0)
    axes.set_yticks(range(len(panel.rows)), [wrapped(row, layout.row_label) for row in panel.rows])
    axes.set(ylim=(len(panel.rows) - 0.5, -0.5), xlabel=wrapped(panel.axis, layout.axis_label))
    axes.grid(axis="x", color=RULE, linewidth=0.5)


def curves(
    panels: Sequence[tuple[str, Sequence[Series]]],
    small: Small,
    *,
    y: str,
    scale: float = 1,
    steps: bool = False,
) -> Plot:
    """Values from 0 to 1 over turns 1, 2, …, with their intervals as bands."""
    looks = _looks([each for _, series in panels for each in series])
    last = max([2, *(len(each.estimates) for _, series in panels for each in series)])

    def draw(figure: Figure, layout: Layout) -> None:
        grid = _panels(figure, layout, panels, 3, 2.8)
        for axes, (_, series) in zip(grid, panels, strict=True):
            for each in series:
                _curve(axes, _columns(each.estimates) * scale, looks[each.label], steps)
            sizes = wrapped(", ".join(map(_sample_size, series)), layout.title + 10)
            axes.set(xlim=(0.7, last + 0.5), ylim=(0, scale), xlabel=f"Turn\n{sizes}")
            axes.set_ylabel(y if _leftmost(axes) else "")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.grid(axis="y")

    return drawn(draw, small, looks)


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
) -> Plot:
    """Shares from 0 to 1, as percentages on one colour scale. Each panel has its own columns."""
    top = max([0.1, *(v for _, grid in panels for row in grid for v in row if v is not None)])

    def draw(figure: Figure, layout: Layout) -> None:
        names = [wrapped(row, layout.row_label) for row in rows]
        tallest = max(_lines(row, layout.row_label) for row in rows)
        height = 1 + (0.05 + 0.15 * tallest) * len(rows) + 0.6 * layout.is_narrow
        grid = _panels(figure, layout, panels, 2 if max(map(len, columns)) <= 6 else 1, height)
        for axes, (_, shares), labels in zip(grid, panels, columns, strict=True):
            _cells(axes, np.array(shares, dtype=float), top)
            turned = 90 if layout.is_narrow else 0
            axes.set_xticks(np.arange(len(labels)) + 0.5, labels, rotation=turned)
            axes.set_yticks(np.arange(len(rows)) + 0.5, names)
            axes.tick_params(labelleft=_leftmost(axes))
            axes.tick_params("x", labelsize=SMALLEST_TEXT if layout.is_narrow else 7)
            axes.invert_yaxis()
            axes.spines[:].set_visible(False)

    return drawn(draw, small)


def _cells(axes: Axes, shares: Any, top: float) -> None:
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=top, edgecolors="white", lw=1)
    for (y, x), share in np.ndenumerate(shares):
        if math.isnan(share):
            axes.add_patch(Rectangle((x, y), 1, 1, fill=False, hatch="///", color=RULE))
        text = "–" if math.isnan(share) else f"{share:.0%}"
        ink = INK if share else MUTED
        if share > 0.6 * top:
            ink = "white"
        style: dict[str, Any] = {"size": SMALLEST_TEXT, "color": ink, "in_layout": False}
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", **style)


def bubbles(
    panels: Sequence[tuple[str, Sequence[tuple[float, float]]]],
    small: Small,
    *,
    x: str,
    y: str,
    scale: tuple[int, int],
) -> Plot:
    """Pairs of scores on `scale`. A bubble's area is the number of pairs at that point."""
    counts = [Counter(pairs) for _, pairs in panels]
    low, high = scale
    ticks = range(low, high + 1, 1 if high - low <= 5 else 3)
    limits = (low - (high - low) / 13, high + (high - low) / 13)
    unit = min(24, 260 / max([1, *(n for each in counts for n in each.values())]))

    def draw(figure: Figure, layout: Layout) -> None:
        for axes, count in zip(_panels(figure, layout, panels, 4, 2.7), counts, strict=True):
            axes.plot(scale, scale, color=MUTED, linewidth=0.8, linestyle="--")
            if count:
                xs, ys = zip(*count, strict=True)
                sizes = [unit * n for n in count.values()]
                axes.scatter(xs, ys, s=sizes, color=_COLOURS[0], alpha=0.6, linewidths=0)
            else:
                axes.text(0.28, 0.74, "no data", ha="center", color=MUTED, transform=axes.transAxes)
            axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks, xlabel=x)
            axes.set_box_aspect(1)
            axes.set_ylabel(y if _leftmost(axes) else "")

    return drawn(draw, small)


def _panels(
    figure: Figure, layout: Layout, panels: Sequence[tuple[str, object]], most: int, height: float
) -> list[Axes]:
    across = 1 if layout.is_narrow else min(len(panels), most)
    down = math.ceil(len(panels) / across)
    figure.set_figheight(down * height)
    made = [figure.add_subplot(down, across, at + 1) for at in range(len(panels))]
    for axes, (title, _) in zip(made, panels, strict=True):
        axes.set_title(wrapped(title, max(26, layout.title // across)), loc="left")
    return made


def _leftmost(axes: Axes) -> bool:
    place = axes.get_subplotspec()
    return place is None or place.is_first_col()


def _columns(estimates: Sequence[Estimate]) -> Any:
    """Values, lows and highs, with NaN for what is missing, which matplotlib leaves as a gap."""
    return np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).reshape(-1, 3).T


def _looks(series: Sequence[Series]) -> Looks:
    return {
        label: {
            "color": _COLOURS[at % len(_COLOURS)],
            "marker": _MARKERS[at % len(_MARKERS)],
            "markersize": 4.5,
            "zorder": 3,
        }
        for at, label in enumerate(dict.fromkeys(each.label for each in series))
    }
