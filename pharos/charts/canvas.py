"""Drawing with matplotlib so that the same data gives the same bytes, from any thread."""

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, BLUE, MID, PALE, GREY, RULE = "#1b2430", "#1f5a96", "#5f93c9", "#a9c4e0", "#5b6673", "#d5dae0"
WIDE, NARROW = 6.6, 3.6  # Inches: a page or a mail, and a phone.
_LETTER = 0.08  # Inches.

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "pharos",
}
_CJK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "MS Gothic", "IPAGothic")
# matplotlib keeps its style and its fonts in globals.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Chart:
    description: str
    height: float
    draw: Callable[["Figure"], None]
    # A chart may go both into a PDF and into a file of its own.
    _svgs: dict[bool, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    def svg(self, *, narrow: bool = False) -> str:
        """A whole file, for an `<img>`. `narrow` lays it out for a phone."""
        if narrow not in self._svgs:
            metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            self._svgs[narrow] = self._save("svg", narrow, metadata).decode()
        return self._svgs[narrow]

    def png(self, *, narrow: bool = False) -> bytes:
        return self._save("png", narrow, {"Software": None})

    def _save(self, format: str, narrow: bool, metadata: dict[str, None]) -> bytes:
        with _drawing, warnings.catch_warnings():
            from matplotlib import rc_context
            from matplotlib.figure import Figure

            if format == "svg":
                # The viewer's fonts draw the text of an SVG.
                warnings.filterwarnings("ignore", "Glyph .* missing from font")
            with rc_context(_style()):
                figure = Figure(figsize=(NARROW if narrow else WIDE, self.height))
                self.draw(figure)
                file = io.BytesIO()
                figure.savefig(file, format=format, dpi=180, metadata=metadata)
        return file.getvalue()


@cache
def _style() -> dict[Any, Any]:
    """A complete set of matplotlib settings, so that a user's own matplotlibrc changes nothing."""
    from matplotlib import font_manager, rcParamsDefault

    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed), "sans-serif"]
    return dict(rcParamsDefault) | _STYLE | {"font.family": fonts}


def blank(message: str) -> Chart:
    """A chart that only says why there is nothing to draw, since empty axes would read as zero."""

    def draw(figure: "Figure") -> None:
        figure.text(0.5, 0.5, message, ha="center", va="center", color=GREY)

    return Chart(message, 0.6, draw)


def is_narrow(figure: "Figure") -> bool:
    return figure.get_figwidth() < WIDE


def framed(figure: "Figure", highest: float, *, top: float = 0.3, bottom: float = 0.28) -> "Axes":
    """Axes with room for figures up to `highest` on their left. Margins are in inches.

    They are computed here, since matplotlib's own layout takes longer than the drawing.
    """
    (width, height), left = figure.get_size_inches(), 0.36 + _LETTER * len(f"{highest:,.0f}")
    axes = figure.add_axes((left / width, bottom / height, 1 - (left + 0.2) / width, 1 - (top + bottom) / height))
    axes.yaxis.set_label_coords((0.2 - left) / (width - left - 0.2), 0.5)
    axes.xaxis.set_label_coords(0.5, (0.2 - bottom) / (height - top - bottom))
    axes.set_title("", y=1)
    return axes


def count_axis(axes: "Axes", label: str) -> None:
    """Give the y axis whole-number ticks. Call it after setting the limits."""
    from matplotlib.ticker import MaxNLocator

    top = axes.get_ylim()[1]
    ticks = [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10], integer=True).tick_values(0, top) if tick <= top]
    axes.set_yticks(ticks, [f"{tick:,.0f}" for tick in ticks])
    axes.set_ylabel(label)
    axes.grid(axis="y")


def date_axis(axes: "Axes") -> None:
    """Give the x axis fixed date ticks, which is faster than a locator. Call it after drawing the data."""
    from matplotlib.dates import AutoDateLocator, num2date

    (first, last), inches = axes.get_xlim(), axes.bbox.width / axes.figure.dpi
    locator: Any = AutoDateLocator(minticks=2, maxticks=9)  # type: ignore[no-untyped-call]
    locator.set_axis(axes.xaxis)
    # A label at the very end would be cut off.
    ticks = [tick for tick in locator() if first <= tick <= last - (last - first) * 0.2 / inches]
    days = num2date(ticks)  # type: ignore[no-untyped-call]
    labels = [f"{day:{'%b %Y' if all(each.day == 1 for each in days) else '%d %b %Y'}}" for day in days]
    step = 1 + int(sum(len(label) + 2 for label in labels) * _LETTER / inches)
    axes.set_xticks(ticks[::step], labels[::step])


def legend(figure: "Figure", *, reverse: bool = False, columns: int = 3) -> None:
    figure.legend(loc="upper left", ncols=columns, borderaxespad=0.2, columnspacing=1, reverse=reverse)
