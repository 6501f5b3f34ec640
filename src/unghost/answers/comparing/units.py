"""The same amount in another unit."""

from itertools import pairwise
from math import isclose

from unghost.answers.comparing.maths import value_of
from unghost.answers.memo import remembered
from unghost.answers.words import words

_MEASURES: dict[str, dict[str, float]] = {
    "length": {"kilometre": 1e3, "metre": 1, "centimetre": 1e-2, "millimetre": 1e-3}
    | {"mile": 1609.344, "yard": 0.9144, "foot": 0.3048, "inch": 0.0254},
    "mass": {"tonne": 1e6, "kilogram": 1e3, "gram": 1, "milligram": 1e-3, "pound": 453.59237},
    "volume": {"litre": 1, "millilitre": 1e-3},
    "time": {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "sec": 1},
    "calendar": {"year": 12, "month": 1},
}
_SIZES = {unit: (measure, size) for measure, sizes in _MEASURES.items() for unit, size in sizes.items()}
_IMPERIAL = frozenset({"mile", "yard", "foot", "inch", "pound"})


def same_amount(alias: str, answer: str) -> bool:
    """Whether each gives one amount, and they are equal: exactly, or within 1% between metric and imperial."""
    if len(given := _amounts(answer)) != 1 or len(wanted := _amounts(alias)) != 1:
        return False
    value, unit = wanted[0]
    other_value, other_unit = given[0]
    kind, size = _SIZES[unit]
    other_kind, other_size = _SIZES[other_unit]
    tolerance = 1e-9 if (unit in _IMPERIAL) == (other_unit in _IMPERIAL) else 0.01
    return (
        unit != other_unit and kind == other_kind and isclose(value * size, other_value * other_size, rel_tol=tolerance)
    )


@remembered
def _amounts(text: str) -> list[tuple[float, str]]:
    pairs = pairwise(words(text))
    return [(float(value), unit) for number, unit in pairs if unit in _SIZES and (value := value_of(number))]
