"""A plain function as a verifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from unghost.errors import InputError
from unghost.models.function import function_name
from unghost.options.values import VerifierFunction
from unghost.verifiers.protocol import Cost, Evidence, Kind, Stance, Statement

_STANCES = {True: Stance.SUPPORTS, False: Stance.CONTRADICTS, None: Stance.SILENT} | {
    stance.value: stance for stance in Stance
}


@dataclass(frozen=True)
class FunctionVerifier:
    """Calls `function(question, claim)`, which gives True, False, None, a stance's name, or an `Evidence`."""

    function: VerifierFunction
    kind: Kind = "function"
    cost: Cost = Cost.LOCAL

    @property
    def name(self) -> str:
        return function_name(self.function).strip("<>")

    def verify(self, statements: Sequence[Statement]) -> list[Evidence]:
        return [self._ask(statement) for statement in statements]

    def _ask(self, statement: Statement) -> Evidence:
        try:
            said = self.function(statement.prompt.question, statement.text)
        except Exception as error:  # like a server that is down, it is silent and the verdict says so
            return Evidence(self.name, Stance.SILENT, reason=f"it raised {error!r:.200}", failed=True)
        if isinstance(said, Evidence):
            stance = Stance(said.stance)
            strength = said.strength or float(stance is not Stance.SILENT)
            return replace(said, verifier=self.name, stance=stance, strength=strength, kind=self.kind)
        if said not in list(_STANCES):
            raise InputError(f"the verifier {self.name} must return True, False, None or an Evidence, not {said!r:.60}")
        return Evidence(self.name, _STANCES[said], strength=float(_STANCES[said] is not Stance.SILENT))
