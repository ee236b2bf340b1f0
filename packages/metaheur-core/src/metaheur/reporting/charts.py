"""Draws curves and rank diagrams. matplotlib loads on first use, and pyplot never."""

import contextlib
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metaheur.contracts.document import Plot
from metaheur.contracts.optimizer import Array
from metaheur.reporting.tables import printable

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#222222", "#56b4e9")
_DASHES = ("-", "--", "-.", ":")
_STYLE = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
    "text.parse_math": False,  # A label with dollar signs stays text.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "metaheur",
    "pdf.fonttype": 42,
}


class Line(NamedTuple):
    label: str
    x: Array
    y: Array
    band: tuple[Array, Array] | None = None


def figure_of(plot: Plot) -> Any:
    from matplotlib.figure import Figure

    with _styled():
        figure = Figure(layout="constrained")
        plot.draw(figure)
    return figure


def save_plot(plot: Plot, targets: Mapping[str, Any]) -> None:
    """Write the plot to a path or a file for each format."""
    figure = figure_of(plot)
    with _styled():
        for kind, target in targets.items():
            figure.savefig(
                target, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None
            )
            figure.set_layout_engine("none")  # Laying out takes most of the time, and is done.


def line_style(index: int) -> dict[str, Any]:
    """Colour and dashes both differ, so that lines survive overlap and grey printing."""
    return {"color": _COLOURS[index % 7], "linestyle": _DASHES[index % 4], "linewidth": 1.6}


def draw_panels(
    figure: Any, panels: Mapping[str, Sequence[Line]], x_label: str, y_label: str
) -> None:
    """A grid of falling curves, each panel on a logarithmic axis if its values need one."""
    count = len(panels)
    columns = count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4
    rows = math.ceil(count / columns)
    labels = [printable(line.label) for line in next(iter(panels.values()))]
    width = min(10.8, 3.8 + 2.6 * columns)
    across = max(1, min(len(labels), int(width / (0.6 + 0.08 * max(map(len, labels))))))
    height = rows * min(3.4, 0.8 * width / columns) + 0.4 + 0.22 * math.ceil(len(labels) / across)
    figure.set_size_inches(width, height)
    for index, (title, lines) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, index + 1, title=printable(title))
        handles = _draw_falling(axes, lines)
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium")
    figure.legend(handles, labels, loc="outside upper center", ncols=across)


def draw_shares(figure: Any, lines: Sequence[Line], x_label: str, y_label: str) -> None:
    """Rising shares over a logarithmic axis. The legend follows the order at the right edge."""
    figure.set_size_inches(7.5, max(3.8, 0.22 * len(lines)))
    axes = figure.add_subplot(xscale="log", xlabel=x_label, ylabel=y_label)
    handles = [axes.plot(one.x, one.y, **line_style(i))[0] for i, one in enumerate(lines)]
    axes.set_ylim(0, min(1.02, max(0.05, 1.1 * max(line.y.max() for line in lines))))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(x=0)
    axes.grid()
    order = np.argsort([-line.y[-1] for line in lines], kind="stable")
    figure.legend(
        [handles[i] for i in order],
        [printable(lines[i].label) for i in order],
        loc="outside right upper",
    )


def draw_ranks(figure: Any, ranks: Mapping[str, float], difference: float) -> None:
    """Mean ranks, best at the top, with a bar over each group closer than `difference`."""
    ordered = sorted(ranks, key=ranks.__getitem__)
    values = np.array([ranks[label] for label in ordered])
    reach = np.searchsorted(values, values + np.nan_to_num(difference), "right") - 1
    groups = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    top = -0.5 * len(groups) - 1.6
    figure.set_size_inches(7.5, 0.8 + 0.28 * (len(values) - top))
    axes = figure.add_subplot(xlabel="mean rank (1 is best)")
    for row, label in enumerate(ordered):
        colour = line_style(list(ranks).index(label))["color"]
        axes.plot(
            [values[row]] * 2, [-0.5 * len(groups) - 0.3, row], color="#aab2bd", linewidth=0.8
        )
        axes.plot(values[row], row, "o", color=colour)
        axes.annotate(f"{values[row]:.2f}", (values[row], row), (6, -3), textcoords="offset points")
    for level, (first, last) in enumerate(groups):
        ends = [values[first] - 0.02, values[last] + 0.02]
        axes.plot(ends, [-0.5 * (len(groups) - level) - 0.1] * 2, color="#222222", linewidth=3)
    if not math.isnan(difference):
        axes.plot([1, 1 + difference], [top + 0.7] * 2, "|-", color="#525d6b", linewidth=1)
        axes.text(1, top + 0.4, f"critical difference {difference:.2f}", color="#525d6b")
    right = max(len(values), 1 + np.nan_to_num(difference))
    axes.set(xlim=(1 - 0.04 * right, 1.08 * right), ylim=(len(values) - 0.4, top - 0.2))
    axes.set_xticks(range(1, len(values) + 1))
    axes.set_yticks(range(len(values)), map(printable, ordered))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A browser has more fonts.
        yield


def _draw_falling(axes: Any, lines: Sequence[Line]) -> list[Any]:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    # The first few evaluations are left out of the range: they would flatten all the rest.
    shown = np.concatenate([line.y[line.x >= 0.005 * line.x[-1]] for line in lines])
    shown = shown[np.isfinite(shown)]
    positive = shown[shown > 0]
    is_log = len(positive) and positive.max() > 30 * max(shown.min(), 0)
    is_log = is_log and shown.min() > -1e-9 * positive.max()
    floor = -math.inf
    if is_log:  # Logarithms by hand: matplotlib's axis has no zero, and overflows near 1e-308.
        low, high = np.log10([positive.min(), positive.max()])
        floor = low - 0.1 * max(high - low, 1)
        ticks = MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(low, high)
        marks = {tick: f"1e{tick:.0f}" for tick in ticks if tick > low - 0.03 * (high - low)}
        marks |= {floor: "0"} if shown.min() <= 0 else {}
        axes.set_yticks(list(marks), marks.values())

    def place(y: Array) -> Array:
        y = np.where(np.isfinite(y), y, np.nan)
        with np.errstate(divide="ignore"):
            return np.maximum(np.log10(np.maximum(y, 0)), floor) if is_log else y

    handles = []
    for index, line in enumerate(lines):
        style = line_style(index)
        handles += axes.plot(line.x, place(line.y), **style)
        if line.band is not None:
            band = map(place, line.band)
            axes.fill_between(line.x, *band, color=style["color"], alpha=0.13, linewidth=0)
    if len(shown) and (span := np.ptp(place(shown))):
        axes.set_ylim(place(shown).min() - 0.06 * span, place(shown).max() + 0.05 * span)
    if not len(shown):
        axes.text(0.5, 0.5, "no valid value", ha="center", transform=axes.transAxes)
        axes.set_yticks([])
    axes.set_xlim(0, 1.03 * max(line.x[-1] for line in lines))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    if max(line.x[-1] for line in lines) >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid()
    return handles
