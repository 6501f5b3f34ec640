"""The thresholds that set a command's exit code."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

from unghost.errors import InputError
from unghost.options import flag

if TYPE_CHECKING:
    from unghost.api.results import Audit
    from unghost.stats.estimate import Measured

log = logging.getLogger("unghost")


def check_share(name: str, limit: float | None) -> None:
    if limit is not None and not 0 <= limit <= 1:
        raise InputError(f"{flag(name)} is a share between 0 and 1, not {limit:g}")


def exit_code(
    what: str, figures: Mapping[str, Measured], *, most: float | None = None, least: float | None = None
) -> int:
    """1 if any figure is past a limit. A figure that is undefined cannot be shown to be within it."""
    from unghost.stats.estimate import Undefined

    limit = least if most is None else most
    if limit is None:
        return 0
    failures = []
    for name, figure in figures.items():
        if isinstance(figure, Undefined):
            failures.append(f"the {what} of {name} is undefined: {figure.reason}")
        elif figure.value < limit if most is None else figure.value > limit:
            failures.append(f"the {what} of {name} is {figure.value:.3f}, and the limit is {limit:g}")
    for failure in failures:
        log.error("FAILED: %s.", failure)
    return 1 if failures else 0


def ghost_share_gate(result: Audit, limit: float | None) -> int:
    """A setting with graded questions and no error passes. Without gold, the estimate of the share is tested."""
    from unghost.stats.estimate import Estimate

    shares = {}
    for setting in result.settings:
        has_no_error = isinstance(setting.hallucinated_share, Estimate) and setting.hallucinated_share.value == 0
        name = f"{setting.name} (K = {setting.k})"
        if setting.estimate and not any(record.answers for record in setting.study.records):
            shares[f"{name}, as estimated,"] = setting.estimate.repeated_share
        elif setting.collapsed or not has_no_error:
            shares[name] = setting.ghost_share
    return exit_code("Ghost share", shares, most=limit)
