"""Drawing one plot for a wide page, for a phone and as PDF. The same input gives the same bytes."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

INK, MUTED, RULE = "#1c2430", "#5b6675", "#d9dee5"
SMALLEST_TEXT = 8
"""In points."""
_PIXELS_PER_INCH = 96
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "duress",
    "pdf.fonttype": 42,  # Many publishers refuse the default, Type 3.
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.constrained_layout.h_pad": 0.09,
    "figure.constrained_layout.w_pad": 0.07,
    "grid.color": "#eceff3",
    "xtick.color": MUTED,
    "ytick.color": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}
Looks = Mapping[str, dict[str, Any]]
"""The colour and marker of each label in the legend."""


@dataclass(frozen=True)
class Small:
    """A plot's small print: the notes and signature, which it needs when saved on its own."""

    notes: Sequence[str] = ()
    signature: str = ""


@dataclass(frozen=True)
class Layout:
    """A width in inches, and how many characters fit on a line of each kind of text."""

    width: float
    row_label: int
    axis_label: int
    title: int
    note: int
    is_narrow: bool


_WIDE = Layout(width=9.0, row_label=40, axis_label=90, title=84, note=140, is_narrow=False)
_NARROW = Layout(width=3.6, row_label=17, axis_label=30, title=30, note=54, is_narrow=True)


@dataclass(frozen=True)
class Image:
    svg: str
    width: int
    """In CSS pixels, so that a page can keep room for it."""
    height: int


@dataclass(frozen=True)
class Plot:
    wide: Image
    narrow: Image
    """Laid out anew for a phone, where the wide one's text would be too small to read."""
    pdf: bytes


def drawn(draw: Callable[[Figure, Layout], None], small: Small, looks: Looks | None = None) -> Plot:
    """`draw` sets the figure's height and fills it. It is called once for each layout."""
    with _style():
        wide, area = _laid_out(draw, _WIDE, small, looks or {})
        pdf = io.BytesIO()
        about = {"CreationDate": None, "Creator": None, "Subject": small.signature}
        wide.savefig(pdf, format="pdf", bbox_inches=area, metadata=about)
        return Plot(
            wide=_image(wide, area, small),
            narrow=_image(*_laid_out(draw, _NARROW, small, looks or {}), small),
            pdf=pdf.getvalue(),
        )


def wrapped(text: str, width: int) -> str:
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


@contextmanager
def _style() -> Iterator[None]:
    # "default" keeps the user's matplotlibrc out, with its `text.usetex`.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text in the SVG, so the viewer's fonts supply what ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _laid_out(
    draw: Callable[[Figure, Layout], None], layout: Layout, small: Small, looks: Looks
) -> tuple[Figure, Bbox]:
    """The legend and the notes hang outside the figure, and the area to save holds them too."""
    figure = Figure(figsize=(layout.width, 1), layout="constrained")
    draw(figure, layout)
    # Laying out is the slow part, so it is done once here and not again for each format.
    engine = figure.get_layout_engine()
    assert engine
    engine.execute(figure)
    figure.set_layout_engine(None)
    if any(looks):
        line = layout.note * 3 // 4
        figure.legend(
            [Line2D([], [], **look) for look in looks.values()],
            [wrapped(label, line) for label in looks],
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=max(1, line // (8 + max(map(len, looks)))),
            frameon=False,
        )
    if small.notes:
        notes = "\n".join(wrapped(note, layout.note) for note in small.notes)
        below = -0.05 / figure.get_figheight()
        figure.text(0.005, below, notes, va="top", size=SMALLEST_TEXT, color=MUTED)
    return figure, figure.get_tightbbox().padded(0.1)


def _image(figure: Figure, area: Bbox, small: Small) -> Image:
    buffer = io.StringIO()
    about = {"Date": None, "Creator": None, "Description": small.signature}
    figure.savefig(buffer, format="svg", bbox_inches=area, metadata=about)
    width, height = (math.ceil(inches * _PIXELS_PER_INCH) for inches in area.size)
    return Image(buffer.getvalue(), width, height)
