"""A claim such as "Cusco", "30 days" or "Yes", which means something only together with its question."""

import re
from dataclasses import dataclass

from unghost.answers.lexicon import NO, YES
from unghost.answers.questions import read_question
from unghost.answers.words import is_unspaced, words
from unghost.models.encoders.readers import Pair, Span
from unghost.verifiers.claims.findings import Finding, Inference, lacking_reason, narrow_then_wide
from unghost.verifiers.claims.sources import Source, Unit, premise
from unghost.verifiers.claims.terms import is_negated, terms_of
from unghost.verifiers.protocol import Stance

_MOST_WORDS = 8
_QUESTION_CHARACTERS = 300
_PICKED_CHARACTERS = 450
_SURE_MARGIN = 8
_LEAD_UP = re.compile(
    r"^(?:(?:the )?(?:final |correct )?answer(?: is:?|:)|it(?: is| was|['’]s)|that(?: is|['’]s| would be)|yes,) +",
    re.IGNORECASE,
)
_CLAUSE = re.compile(
    r"\s(?:is|are|was|were|has|have|had|can|cannot|will|must|should|does|do|did|\w+n't)\s|^(?:you|we|i)\s|是|为|です"
)
_ASKS = re.compile(r"[?？؟]|^\W*(?:wh(?:o|om|ose|at|ich|en|ere)|how|name|in wh\w+)\b|[吗呢]", re.IGNORECASE)
_ECHO = re.compile(  # "Yes, you can" and "No, Lima is"
    r"\w+,? (?:\S+ )?(?:is|are|was|were|do|does|did|has|have|can|ca|cannot|will|wo|may|should)(?:n['’]t| not)?\W*"
)
_INVERTED = re.compile(
    r"(?i:(?P<verb>is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|must|may)) "
    r"(?P<subject>(?:I|we|you|he|she|it|they|there)\b|(?:(?:the|an?|my|your|our|this) )?(?:[A-Z][\w.'-]*"
    r"(?: [A-Z][\w.'-]*)*|\S+)) (?P<rest>.+)"
)


@dataclass(frozen=True)
class Answer:
    """A terse claim with its question. `says_yes` is None unless it is a yes or a no."""

    question: str
    text: str
    says_yes: bool | None

    @property
    def statement(self) -> str:
        """A sentence that holds if the answer is right, or, for a no, if it is wrong."""
        if self.says_yes is None:
            return f'The answer to "{self.question}" is {self.text}.'
        asked = re.split(r"(?<=[.!?])\s+(?=\w+ .*\?)", self.question)[-1].partition("?")[0].strip("？؟吗 ")
        parts = _INVERTED.fullmatch(asked)
        if parts is None:
            return f"{asked}."
        subject = "You" if parts["subject"] == "I" else parts["subject"]
        verb = parts["verb"].lower()
        rest = re.sub(r"\bmy\b", "your", parts["rest"])
        return f"{subject} {rest}." if verb in ("do", "does", "did") else f"{subject} {verb} {rest}."


def terse_answer(question: str, claim: str) -> Answer | None:
    """The answer that a reply's first claim gives, if it is not a sentence that can stand without the question."""
    question = " ".join(question[-_QUESTION_CHARACTERS:].split())
    text = _LEAD_UP.sub("", claim).rstrip(".!。")
    said = words(claim)
    if not question or not said or claim.endswith(":"):
        return None
    bare = "".join(said) if is_unspaced(said[0]) else said[0]
    polar = read_question(question).polar
    echoes = polar and len(said) <= 4 and not terms_of(claim).numbers and _ECHO.fullmatch(claim)
    if bare in YES | NO and (len(said) == 1 or bare != said[0] or echoes):
        return Answer(question, text, says_yes=bare in YES)
    text = _answering_side(question, text) or text
    length = len(words(text)) // 2 if is_unspaced(said[0]) else len(text.split())
    restates = length >= 4 and len(terms_of(text).every & terms_of(question).every) >= 2
    if length > _MOST_WORDS or restates or _CLAUSE.search(text.lower()):
        return None
    ends_as_sentence = length >= 4 and text == claim[:-1] and text[0].isupper() and text.split()[1].islower()
    if ends_as_sentence or not (polar or length <= 2 or _ASKS.search(question)):
        return None
    return Answer(question, text, says_yes=None)


def _answering_side(question: str, sentence: str) -> str | None:
    """The "Cusco" of "Cusco is the capital", where the question says of what and the sentence does not."""
    sides = re.split(r" (?:is|was) ", sentence)
    asked = terms_of(question).every
    if len(sides) != 2 or is_negated(sentence) or asked <= terms_of(sentence).every or read_question(question).polar:
        return None
    for answer, echo in (sides, sides[::-1]):
        if echo.lower().startswith("the ") and terms_of(echo).every <= asked and len(answer.split()) <= 3:
            return answer
    return None


@dataclass(frozen=True)
class AnswerComparison:
    """`units` bear on the answer together with its question, and `around` on the question, whatever the answer."""

    answer: Answer
    units: list[Unit]
    around: list[Unit]
    wanted: frozenset[str]
    lacking: frozenset[str]
    pairs: list[Pair]
    settled: Inference | None = None
    """What a record's true or false says of a yes-or-no question."""

    @property
    def reading(self) -> Pair:
        """What the span reader is to read."""
        return self.answer.question, premise(self.around)


def compare_answer(answer: Answer, source: Source, is_reply: bool) -> AnswerComparison:
    asked = terms_of(answer.question)
    given = terms_of(answer.text).every
    wanted = asked.every if answer.says_yes is not None else given - asked.every or given
    units = source.pick(asked._replace(every=asked.every | wanted), _PICKED_CHARACTERS, 3)
    around = source.best(asked, 2 * _PICKED_CHARACTERS)
    around += [unit for unit in units if unit not in around]
    if is_reply and source.units and (other := terse_answer(answer.question, source.units[0].text)):
        stated = f"It is not true that {other.statement}" if other.says_yes is False else other.statement
        lacking = source.lacks(wanted) if other.says_yes is None else frozenset()
        return AnswerComparison(answer, source.units[:1], around, wanted, lacking, [(stated, answer.statement)])
    if source.record and answer.says_yes is not None and (stated_fields := source.record.stated(answer.statement)):
        holds = all(field.truth == affirmed for field, affirmed in stated_fields)
        fails = any(field.truth == (not affirmed) for field, affirmed in stated_fields)
        settled = Inference(0.98 if holds else 0.01, 0.98 if fails else 0.01)
        units = [Unit.of(field) for field, _ in stated_fields]
        return AnswerComparison(answer, units, units, wanted, frozenset(), [], settled)
    closest = max(units, key=lambda unit: len(unit.terms & (asked.every | wanted)), default=None)
    pairs = narrow_then_wide(closest, units, answer.statement)
    return AnswerComparison(answer, units, around, wanted, source.lacks(wanted), pairs)


def yes_no_finding(comparison: AnswerComparison, inference: Inference | None) -> Finding:
    """Words alone can tell only whether a sentence repeats the question, and whether it has a negation."""
    inference = comparison.settled or inference
    if inference is None:
        closest = comparison.pairs[0][0] if comparison.pairs else ""
        repeated = comparison.wanted <= terms_of(closest).every
        denied = is_negated(closest) != is_negated(comparison.answer.question)
        inference = Inference(0.8 if repeated and not denied else 0.1, 0.8 if repeated and denied else 0.1)
    if len(comparison.lacking) > len(comparison.wanted) * 2 / 3:
        inference = inference._replace(contradicts=min(inference.contradicts, 0.1))  # it is about something else
    if not comparison.answer.says_yes:
        inference = Inference(entails=inference.contradicts, contradicts=inference.entails)
    features = {"entailment": inference.features["entailment"], "contradicted": inference.contradicts > 0.5}
    if inference.entails > 0.5:
        return Finding(Stance.SUPPORTS, inference.entails, comparison.units, None, features)
    if inference.contradicts > 0.5:
        return Finding(Stance.CONTRADICTS, inference.contradicts, comparison.units, None, features)
    return Finding(Stance.SILENT, 0.0, comparison.units, "unsupported: the evidence does not settle this", features)


def answer_finding(comparison: AnswerComparison, inference: Inference | None, span: Span | None) -> Finding:
    """`span` is the reader's answer in `comparison.reading`. Even one that it doubts is often the right one."""
    features = _nearness(comparison)
    units = comparison.units
    if inference:
        features |= inference.features
        supports = inference.entails > 0.5
        contradicts = inference.contradicts > 0.9 and bool(
            features["beside_question"] or features["question_elsewhere"]
        )
        strength = max(inference)
    else:
        supports = not features["question_elsewhere"]
        contradicts = False
        strength = features["beside_question"]
    if span and (read := comparison.reading[1][span.start : span.end]):
        sureness = min(max(span.margin, 0) / _SURE_MARGIN, 1)
        if _is_same(read, comparison):
            features |= {"read_same": 1, "read_same_surely": sureness}
            supports = True
            contradicts = False
        else:
            features |= {"read_other": 1, "read_other_surely": sureness}
            contradicts = contradicts or (sureness > 0 and not supports)
            supports = False
        strength = max(strength, sureness)
        units = [unit for unit in comparison.around if read in unit.text][:1] or units
    if contradicts:
        return Finding(Stance.CONTRADICTS, strength, units, None, features)
    if supports and not comparison.lacking:
        return Finding(Stance.SUPPORTS, strength, units, None, features)
    return Finding(Stance.SILENT, 0.0, units, lacking_reason(comparison.answer.text, comparison.lacking), features)


def _nearness(comparison: AnswerComparison) -> dict[str, float]:
    """Whether the source has the answer's words, and has them in the sentence that has most of the question's."""
    asked = terms_of(comparison.answer.question).every
    shares = {unit: len(asked & unit.terms) / max(len(asked), 1) for unit in comparison.around}
    with_answer = max((share for unit, share in shares.items() if comparison.wanted <= unit.terms), default=0.0)
    return {
        "lacking_share": len(comparison.lacking) / max(len(comparison.wanted), 1),
        "lacks_any": bool(comparison.lacking),
        "beside_question": with_answer,
        "question_elsewhere": max(shares.values(), default=0.0) - with_answer,
    }


def _is_same(read: str, comparison: AnswerComparison) -> bool:
    found = terms_of(read).every - terms_of(comparison.answer.question).every or terms_of(read).every
    return 2 * len(found & comparison.wanted) > min(len(found), len(comparison.wanted))
