"""Calls that mypy must refuse. It reports an ignore that is not needed, so each one here is an assertion."""

from typing import assert_type

import unghost
from unghost.api.results import Checks
from unghost.guard.verdict import Checked

unghost.audit("example", holm=True, k=3)
unghost.audit("example", holm="no")  # type: ignore[arg-type]
unghost.audit("example", protocl="paper")  # type: ignore[call-arg]
unghost.audit(3)  # type: ignore[arg-type]
unghost.fit("example", fpr="low")  # type: ignore[arg-type]
unghost.check("log.jsonl", document="handbook")  # type: ignore[call-overload]

assert_type(unghost.Guard().check("log.jsonl"), Checks)
assert_type(unghost.Guard().check("Capital of Peru?", ["Lima"]), Checked)
