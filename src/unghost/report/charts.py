"""The kinds of chart, as Vega-Lite specifications. They know nothing of results.

A chart is narrow enough for a phone at its full size. Labels stand above their marks and start at the left edge, so
that a long name or a wide font has room to run on.
"""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
import vl_convert

from unghost.corpus.files import to_json
from unghost.report.cells import inert

type Spec = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart. Each means one thing in every chart.
COLOURS = {
    "correct": "#009E73", "ghost": "#D55E00", "flickering": "#0072B2", "abstained": "#E69F00", "excluded": "#BBBBBB",
    "matched ghost": "#7A3500", "chance gap": "#888888",
}  # fmt: skip
_INK = "#333333"
_OTHERS = (_INK, "#CC79A7", "#56B4E9", "#888888")
_SHAPES = {"flickering": "square", "matched ghost": "diamond", "chance gap": "triangle"}
_WIDTH = 300
_PLOT = {"width": 270, "height": 210}
_FONT = 12
_LINE = 15  # pixels for a line of a label
_LINE_CHARACTERS = 42
_PIXELS = {"type": "quantitative", "scale": None, "axis": None}
_CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "padding": 10,
    "view": {"stroke": None},
    "axis": {"labelFontSize": _FONT, "titleFontSize": _FONT, "titleFontWeight": "normal", "gridColor": "#eeeeee"},
    "legend": {"orient": "top", "title": None, "labelFontSize": _FONT, "columns": 3, "columnPadding": 22},
    "header": {"labelFontSize": _FONT},
    "text": {"fontSize": _FONT, "lineHeight": _LINE, "lineBreak": "\n", "color": _INK},
}


class Mark(NamedTuple):
    """A value of one series under one label, with its interval if it has one."""

    label: str
    series: str
    value: float
    low: float | None = None
    high: float | None = None


class Point(NamedTuple):
    x: float
    y: float
    series: str
    dash: str = ""


class Bin(NamedTuple):
    series: str
    low: float
    high: float
    share: float


class Tile(NamedTuple):
    x: str | int
    y: str | int
    value: float
    text: str


@dataclass(frozen=True)
class Chart:
    """It is drawn ahead of time, so that a page needs no script or network to show it."""

    name: str
    title: str
    caption: str
    spec: Spec

    def svg(self) -> str:
        return str(vl_convert.vegalite_to_svg(self._configured()))

    def png(self) -> bytes:
        return bytes(vl_convert.vegalite_to_png(self._configured(), scale=3))

    def _configured(self) -> Spec:
        spec: Spec = _inert(orjson.loads(to_json(self.spec | {"config": _CONFIG})))
        return spec


def stacked(marks: Sequence[Mark]) -> Spec:
    """The series of each label, as shares of it."""
    rows = [{**row, "order": order} for order, row in enumerate(_placed(marks, side_by_side=False))]
    encoding = {
        "x": _number("value", "Share of questions", stack="normalize", axis={"tickCount": 5}),
        "y": {"field": "y", "type": "nominal", "scale": None, "axis": None},
        "color": _colour([mark.series for mark in marks]),
        "order": {"field": "order"},
    }
    return _labelled(rows, [{"mark": {"type": "bar", "height": 14}, "encoding": encoding}])


def bars(marks: Sequence[Mark], title: str, number_format: str = ",~r") -> Spec:
    encoding = {
        "x": _number("value", title, axis={"format": number_format, "tickCount": 5}),
        "x2": {"datum": 0},
        "y": {"field": "y", **_PIXELS},
    }
    layer = {"mark": {"type": "rule", "color": _INK, "strokeWidth": 10}, "encoding": encoding}
    return _labelled(_placed(marks, side_by_side=True), [layer])


def intervals(marks: Sequence[Mark], title: str, reference: float, domain: Sequence[float] | None = None) -> Spec:
    """Points with their intervals, beside a reference line."""
    series = list(dict.fromkeys(mark.series for mark in marks))
    scale = {"domain": domain} if domain else {}
    across = _number("value", title, scale=scale, axis={"tickCount": 5})
    shared = {"y": {"field": "y", **_PIXELS}, "color": _colour(series)}
    shape = {"field": "series", "scale": {"domain": series, "range": [_SHAPES.get(name, "circle") for name in series]}}
    layers: list[Spec] = [
        _reference_line(reference, across),
        {
            "mark": {"type": "rule", "strokeWidth": 1.5},
            "encoding": {**shared, "x": across | {"field": "low"}, "x2": {"field": "high"}},
        },
        {
            "mark": {"type": "point", "size": 60, "opacity": 1, "filled": True},
            "encoding": {**shared, "x": across, "shape": shape},
        },
    ]
    return _labelled(_placed(marks, side_by_side=True), layers)


def lines(points: Sequence[Point], x: str, y: str, *, unit: bool = False, dots: bool = True) -> Spec:
    """A `unit` chart spans 0 to 1 and shows its diagonal."""
    axes = {
        "x": _number("x", x, scale={"domain": [0, 1]} if unit else {"zero": False}, axis={"tickCount": 5}),
        "y": _number("y", y, scale={"domain": [0, 1]} if unit else {}, axis={"tickCount": 5}),
    }
    encoding = {**axes, "color": _colour([point.series for point in points])}
    if any(point.dash for point in points):
        encoding["strokeDash"] = {"field": "dash", "sort": None, "legend": {"orient": "bottom", "columns": 1}}
    layers = [{"data": _data(points), "mark": {"type": "line", "point": dots}, "encoding": encoding}]
    if unit:
        diagonal = _data([Point(0, 0, ""), Point(1, 1, "")])
        layers.insert(0, {"data": diagonal, "mark": {"type": "line", "color": "#cccccc"}, "encoding": axes})
    return {**_PLOT, "layer": layers}


def histograms(bins: Sequence[Bin], title: str, threshold: float | None = None) -> Spec:
    """One panel for each series, with a line at the threshold."""
    series = list(dict.fromkeys(item.series for item in bins))
    across = _number("low", title, bin="binned", axis={"tickCount": 4, "format": ",.3~r"})
    encoding = {
        "x": across,
        "x2": {"field": "high"},
        "y": _number("share", None, axis={"format": "%", "tickCount": 2}),
        "color": _colour(series) | {"legend": None},
    }
    layers: list[Spec] = [{"mark": "bar", "encoding": encoding}]
    if threshold is not None:
        layers.append({"mark": {"type": "rule", "strokeDash": [4, 3]}, "encoding": {"x": {"datum": threshold}}})
    return {
        "data": _data(bins),
        "facet": {"row": {"field": "series", "title": None, "sort": series}},
        "spacing": 16,
        "spec": {"width": 250, "height": 62, "layer": layers},
    }


def heat(tiles: Sequence[Tile], x: str, y: str, legend: str | None) -> Spec:
    rows = len({tile.y for tile in tiles})
    dark = 0.55 * max(tile.value for tile in tiles)
    shade = _number("value", legend, scale={"scheme": "purples", "domainMin": 0}, legend={} if legend else None)
    ink = {"condition": {"test": f"datum.value > {dark}", "value": "white"}, "value": _INK}
    return {
        "data": _data(tiles),
        "width": _PLOT["width"],
        "height": {"step": min(34, max(6, 300 // rows))},
        "encoding": {
            "x": {"field": "x", "title": x, "sort": None, "axis": {"labelAngle": 0, "labelOverlap": True}},
            "y": {"field": "y", "title": y, "sort": None, "axis": {"labelOverlap": True}},
        },
        "layer": [
            {"mark": "rect", "encoding": {"color": shade}},
            {"mark": "text", "encoding": {"text": {"field": "text"}, "color": ink}},
        ],
    }


def _placed(marks: Sequence[Mark], *, side_by_side: bool) -> list[Spec]:
    """The marks with their label's lines, and the heights in pixels of both."""
    rows: list[Spec] = []
    top = 0
    for label in dict.fromkeys(mark.label for mark in marks):
        label_lines = textwrap.wrap(label, _LINE_CHARACTERS, max_lines=4, placeholder="…")
        y = top + _LINE * len(label_lines) + 7
        for mark in (mark for mark in marks if mark.label == label):
            rows.append(mark._asdict() | {"label": "\n".join(label_lines), "top": top, "y": y})
            if side_by_side:
                y += 9
        top = rows[-1]["y"] + 16
    return rows


def _labelled(rows: Sequence[Spec], layers: Sequence[Spec]) -> Spec:
    labels = {
        "data": {"values": list({row["top"]: row for row in rows}.values())},
        "mark": {"type": "text", "align": "left", "baseline": "top", "x": 2},
        "encoding": {"y": {"field": "top", **_PIXELS}, "text": {"field": "label"}},
    }
    return {"data": {"values": rows}, "width": _WIDTH, "height": rows[-1]["y"] + 14, "layer": [*layers, labels]}


def _reference_line(value: float, across: Spec) -> Spec:
    mark = {"type": "rule", "strokeDash": [4, 3], "color": "#aaaaaa"}
    return {"data": {"values": [{"value": value}]}, "mark": mark, "encoding": {"x": across}}


def _data(rows: Sequence[Point | Bin | Tile]) -> Spec:
    return {"values": [row._asdict() for row in rows]}


def _number(field: str, title: str | None, **options: object) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, **options}


def _colour(series: Sequence[str]) -> Spec:
    names = list(dict.fromkeys(series))
    colours = [COLOURS.get(name, _OTHERS[number % len(_OTHERS)]) for number, name in enumerate(names)]
    return {"field": "series", "scale": {"domain": names, "range": colours}}


def _inert(spec: Any) -> Any:
    """The renderer aborts the process on a control character."""
    if isinstance(spec, Mapping):
        return {key: _inert(value) for key, value in spec.items()}
    if isinstance(spec, list):
        return [_inert(item) for item in spec]
    return inert(spec) if isinstance(spec, str) else spec
