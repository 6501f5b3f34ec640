"""The kinds of chart, drawn with Altair. They know nothing of results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import orjson
import vl_convert

from unghost.corpus.files import to_json
from unghost.report.cells import inert

Rows = Sequence[Mapping[str, Any]]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each means one thing in every chart.
COLOURS = {
    "correct": "#009E73", "ghost": "#D55E00", "flickering": "#0072B2", "abstained": "#E69F00", "excluded": "#BBBBBB",
    "matched ghost": "#7A3500", "chance gap": "#888888",
}  # fmt: skip
INK = "#333333"
_OTHERS = (INK, "#CC79A7", "#56B4E9", "#888888")
_SHAPES = {"flickering": "square", "matched ghost": "diamond", "chance gap": "triangle"}
_WIDTH, _HEIGHT = 330, 220


@dataclass(frozen=True)
class Figure:
    """A chart, drawn ahead of time so that a page needs no script or network to show it."""

    name: str
    title: str
    caption: str
    chart: Any

    def svg(self) -> str:
        return str(vl_convert.vegalite_to_svg(self._spec()))

    def png(self) -> bytes:
        return bytes(vl_convert.vegalite_to_png(self._spec(), scale=3))

    def _spec(self) -> Any:
        styled = (
            self.chart.configure(font="Helvetica, Arial, sans-serif")
            .configure_view(stroke=None)
            .configure_axis(
                labelFontSize=11, titleFontSize=11, titleFontWeight="normal", gridColor="#eeeeee", labelLimit=190
            )
            .configure_legend(orient="top", title=None, labelFontSize=11, columns=4)
        )
        return _inert(styled.to_dict(validate=False))


def stacked(rows: Rows) -> Any:
    """Rows of `label`, `series` and `value`, as shares of each label."""
    ordered = [{**row, "order": i} for i, row in enumerate(rows)]
    return (
        _chart(ordered, alt.Step(30))
        .mark_bar()
        .encode(
            x=alt.X("value:Q", stack="normalize", title="Share of questions"),
            y=_labels(rows),
            color=_colour(rows),
            order="order:Q",
        )
    )


def bars(rows: Rows, title: str, percent: bool = False) -> Any:
    """Rows of `label` and `value`."""
    axis = alt.Axis(format="%" if percent else ",~r", tickCount=5)
    return (
        _chart(rows, alt.Step(24))
        .mark_bar(color=INK)
        .encode(x=alt.X("value:Q", title=title, axis=axis), y=_labels(rows))
    )


def intervals(rows: Rows, title: str, reference: float, domain: Sequence[float] | None = None) -> Any:
    """Rows of `label`, `series`, `value` and optionally `low` and `high`, beside a reference line."""
    series = _series(rows)
    base = _chart(rows, {"step": 10 * len(series) + 8, "for": "position"}).encode(
        y=_labels(rows), yOffset=alt.YOffset("series:N", sort=series), color=_colour(rows)
    )
    x = {"title": title, "scale": alt.Scale(domain=domain) if domain else alt.Scale(), "axis": alt.Axis(tickCount=6)}
    shapes = alt.Scale(domain=series, range=[_SHAPES.get(name, "circle") for name in series])
    return alt.layer(
        _chart([{"value": reference}], None)
        .mark_rule(strokeDash=[4, 3], color="#888888")
        .encode(x=alt.X("value:Q", **x)),
        base.mark_rule(strokeWidth=1.5).encode(x=alt.X("low:Q", **x), x2="high:Q"),
        base.mark_point(size=60, opacity=1, filled=True).encode(
            x=alt.X("value:Q", **x), shape=alt.Shape("series:N", scale=shapes)
        ),
    )


def lines(rows: Rows, x: str, y: str, *, unit: bool = False, points: bool = True) -> Any:
    """Rows of `x`, `y`, `series` and optionally `dash`. A `unit` chart spans 0 to 1 and shows its diagonal."""
    scale = alt.Scale(domain=[0, 1]) if unit else alt.Scale(zero=False)
    across, up = (
        alt.X("x:Q", title=x, scale=scale, axis=alt.Axis(tickCount=6)),
        alt.Y("y:Q", title=y, scale=scale if unit else alt.Scale()),
    )
    dashes = {"strokeDash": alt.StrokeDash("dash:N", sort=None)} if "dash" in rows[0] else {}
    drawn = _chart(rows, _HEIGHT).mark_line(point=points).encode(x=across, y=up, color=_colour(rows), **dashes)
    diagonal = (
        _chart([{"x": 0, "y": 0}, {"x": 1, "y": 1}], _HEIGHT)
        .mark_line(color="#cccccc", strokeWidth=1)
        .encode(x=across, y=up)
    )
    return diagonal + drawn if unit else drawn


def histograms(rows: Rows, title: str) -> Any:
    """Rows of `low`, `high`, `value` and `series`, one panel for each series."""
    return (
        _chart(rows, 58)
        .mark_bar()
        .encode(
            x=alt.X("low:Q", bin="binned", title=title, axis=alt.Axis(tickCount=6, format=",~r")),
            x2="high:Q",
            y=alt.Y("value:Q", title=None, axis=alt.Axis(format="%", tickCount=2)),
            color=_colour(rows, legend=None),
            row=alt.Row("series:N", title=None, sort=_series(rows), spacing=16),
        )
    )


def scatter(rows: Rows, x: str, y: str) -> Any:
    """Rows of `x`, `y` and `label`."""
    base = _chart(rows, _HEIGHT).encode(
        x=alt.X("x:Q", title=x, axis=alt.Axis(tickCount=5)), y=alt.Y("y:Q", title=y, axis=alt.Axis(format="%"))
    )
    return base.mark_circle(size=70, color=COLOURS["ghost"], opacity=1) + base.mark_text(
        align="left", dx=7, fontSize=11
    ).encode(text="label:N")


def heat(rows: Rows, x: str, y: str, legend: str | None) -> Any:
    """Rows of `x`, `y`, `value` and the `text` written on the cell."""
    base = _chart(rows, alt.Step(min(34, max(6, 300 // len({row["y"] for row in rows}))))).encode(
        x=alt.X("x:O", title=x, sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        y=alt.Y("y:O", title=y, sort=None),
    )
    top = max(row["value"] for row in rows)
    shade = alt.Color(
        "value:Q", scale=alt.Scale(scheme="purples", domainMin=0), legend=alt.Legend(title=legend) if legend else None
    )
    ink = alt.condition(alt.datum.value > 0.55 * top, alt.value("white"), alt.value(INK))
    return base.mark_rect().encode(color=shade) + base.mark_text(fontSize=12).encode(text="text:N", color=ink)


def _inert(spec: Any) -> Any:
    """The renderer aborts the process on a control character."""
    if isinstance(spec, dict):
        return {key: _inert(value) for key, value in spec.items()}
    return list(map(_inert, spec)) if isinstance(spec, list) else inert(spec) if isinstance(spec, str) else spec


def _chart(rows: Rows, height: Any) -> Any:
    size = {"width": _WIDTH, "height": height} if height else {}
    return alt.Chart({"values": orjson.loads(to_json(list(rows)))}, **size)


def _series(rows: Rows) -> list[str]:
    return list({row["series"]: None for row in rows})


def _palette(rows: Rows) -> dict[str, str]:
    return {name: COLOURS.get(name, _OTHERS[i % len(_OTHERS)]) for i, name in enumerate(_series(rows))}


def _colour(rows: Rows, **options: Any) -> Any:
    palette = _palette(rows)
    return alt.Color("series:N", scale=alt.Scale(domain=list(palette), range=list(palette.values())), **options)


def _labels(rows: Rows) -> Any:
    return alt.Y("label:N", title=None, sort=None, axis=alt.Axis(ticks=False, domain=False, labelPadding=6))
