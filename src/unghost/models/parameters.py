"""What a function can be given."""

import inspect
from annotationlib import Format
from collections.abc import Callable


def parameter_names(function: Callable[..., object]) -> list[str]:
    """In order. Annotations are not evaluated, since they may name types that only a type checker imports."""
    return list(inspect.signature(function, annotation_format=Format.STRING).parameters)
