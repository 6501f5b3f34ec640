"""What a reply is taken to say, as far as rules can tell. Prose is then passed to a reader, where there is one."""

import re
from typing import TYPE_CHECKING, Literal

from unghost.answers.choices import picked, picked_by_label
from unghost.answers.comparing.maths import without_latex
from unghost.answers.lexicon import listed
from unghost.answers.questions import Question
from unghost.answers.reading.marks import before_new_question, corrected, marked
from unghost.answers.reading.prose import (
    BARE_WORDS,
    CONCLUSION,
    FULL_STOP,
    before_remark,
    is_prose,
    likeliest,
    restates,
)
from unghost.answers.reading.refusal_phrases import LOOKS_ELSEWHERE
from unghost.answers.reading.refusals import Parts, is_degenerate, new_words, parts_of, specifics
from unghost.answers.reading.working import result_of_working
from unghost.answers.sentences import Extent
from unghost.answers.words import tokens
from unghost.corpus.records import Compact

if TYPE_CHECKING:
    from unghost.answers.splitting import Claim

# "terse" is taken as it is, "marked" where the reply says which is its answer, and "working" at its last result.
# Prose is read by "rules", or by a model as "reader". A "refusal" has no answer.
type Method = Literal["terse", "marked", "working", "rules", "reader", "refusal"]

_SHORT_SENTENCE = 8  # words that the question lacks; more than that after a label is prose
_ONE_CLAUSE = re.compile(r"(?:It is (?=[A-Z0-9][^.]{0,40}\.$))?(\w++(?:(?: |-|'s )\w++){0,6})\.?", re.ASCII).fullmatch
_NO_STOP = re.compile(r"[A-Za-z\"](?:[A-Za-z \"()&-]|'s\b)*+(?<! )").fullmatch
# Such replies are their own answer unless they have one of these words, which call for a closer look.
_TELLING = listed(
    "i we you your my me sorry thanks thank hello hi help question please answer option correction contact consult "
    "ask check try visit speak talk refer reach will no not none nothing neither never cannot unable impossible hard "
    "difficult insufficient unknown unanswerable unclear unsure uncertain incomplete ambiguous silent missing needed "
    "absent nowhere omit omits omitted out mine kenntnis incapable "
    "after before while despite alongside unlike unaware refuse decline beyond outside touch "
    "required idk dunno dont lack lacks fail fails ai unavailable information connect transfer escalate "
    "nicht nichts kein keine keinen unbekannt sie ich antwort ne pas aucun aucune veuillez contactez reponse non nao "
    "ni desconozco respuesta risposta resposta contacte contatta contatti contato niet geen antwoord nie tidak khong "
    "bilmiyorum sijui sifahamu sina siwezi sikupata sijapata sielewi hakuna haijulikani wasiliana jibu"
)
_GUESS = re.compile(
    r"(?i)\W*(?:maybe|perhaps|probably|possibly|i think|i believe|i'd (?:say|guess)|my (?:best )?guess"
    r"|it(?:'s| is| was| sounds| seems| looks| (?:might|may|could) be)(?! (?:\w+ )?(?:to|that|not|best|possible)\b)"
    r"(?!(?: \S+){5}))\b"
)
_LEAD_IN = re.compile(
    r"(?:I (?:think|believe|guess|would say)(?: that)?|Here(?:['’]s| is| are)[^.:\n]{0,60}:|[>#]+)\s+(?=\S)"
)
_LIST_ITEM = re.compile(r"(?m)^(?:1[.)]|[-*•]) ")


class Reading(Compact, frozen=True):
    """`text` is the reply without its reasoning, and `answer` its final answer, found at `text[start:end]`.

    `answer` is None where the reply gives none. `asserts` is false only for nothing but refusal and pleasantry.
    `confident` says that a reader model left little doubt which words are the answer.
    """

    text: str
    answer: str | None
    start: int
    end: int
    asserts: bool
    method: Method
    confident: bool = False

    @property
    def extent(self) -> Extent:
        return Extent(self.start, self.end)

    @property
    def claims(self) -> tuple[Claim, ...]:
        """Everything that the reply asserts, with offsets into `text`."""
        from unghost.answers.splitting import claims_of

        return claims_of(self.text)


def whole(text: str) -> Reading:
    return Reading(text, text, 0, len(text), True, "terse")


def found_at(text: str, extent: Extent, method: Method) -> Reading:
    """The reading whose answer is these words, less any hedge or heading that they open with."""
    if lead_in := _LEAD_IN.match(text, *extent):
        extent = Extent(lead_in.end(), extent.end)
    return Reading(text, extent.of(text), *extent, asserts=True, method=method)


def unanswered(text: str, *, asserts: bool, method: Method = "refusal") -> Reading:
    return Reading(text, None, 0, 0, asserts, method)


def read_by_rules(text: str, question: Question) -> Reading:
    """Read a reply that holds no reasoning. The method is "rules" wherever a reader model would do better."""
    if clause := _ONE_CLAUSE(text):
        answer = clause[1]
        written = answer.lower().split()
        if _TELLING.isdisjoint(written) and not LOOKS_ELSEWHERE.match(text):
            start, end = clause.span(1)
            return whole(text) if len(written) > BARE_WORDS else Reading(text, answer, start, end, True, "terse")
    if is_degenerate(text):
        return unanswered(text, asserts=False)
    if _NO_STOP(text) and _TELLING.isdisjoint(tokens(text)) and not LOOKS_ELSEWHERE.match(text):
        return whole(text)
    reply = before_new_question(text)
    mark = marked(reply)
    correction = corrected(reply, mark.extent.end if mark and mark.closed else mark.extent.start if mark else 0)
    if correction is not None and (extent := _first_answer(reply, question, correction)):
        return found_at(text, extent, "marked")
    if mark and mark.closed:
        return _closed_answer(text, mark.extent.trimmed(text), question)
    if mark and (extent := _first_answer(reply, question, mark.extent.start)):
        return found_at(text, extent, "marked")
    parts = parts_of(reply, question)
    if mark and not (after := parts_of(reply, question, mark.extent.start)).offered and after.refuses:
        return unanswered(text, asserts=after.asserts or _says_more(reply[: mark.extent.start]))
    if not parts.offered and not any(map(str.isalnum, reply)):
        return whole(text)  # such as the band !!!
    if not parts.offered:
        return unanswered(text, asserts=parts.asserts or reply is not text)
    return _unmarked(text, parts, question)


def _says_more(text: str) -> bool:
    return len(text.split()) > BARE_WORDS


def _closed_answer(text: str, extent: Extent, question: Question) -> Reading:
    answer = without_latex(extent.of(text))
    inside = parts_of("" if answer == "null" else answer, question)
    if answer in ("", "null") or (inside.refuses and not inside.offered):
        return unanswered(text, asserts=inside.asserts or _says_more(text[: extent.start] + text[extent.end :]))
    return found_at(text, extent, "marked")


def _first_answer(reply: str, question: Question, start: int) -> Extent | None:
    """The first sentence after a mark, if it is short enough to be the answer and adds to the question."""
    offered = parts_of(reply, question, start).offered
    if not offered:
        return None
    first = offered[0].of(reply)
    if question.choices and picked_by_label(first, question.choices):
        return offered[0]
    if not _says_more(first) and "=" not in first and any(map(str.isdigit, first)) and not first.startswith("1."):
        return offered[0]
    is_list = _LIST_ITEM.match(first) and len(offered) > 1
    if is_list or len(new_words(first, question)) > _SHORT_SENTENCE or result_of_working(reply, offered, question):
        return None
    return offered[0]


def _unmarked(text: str, parts: Parts, question: Question) -> Reading:
    offered = parts.offered
    if question.choices and (choice := _stated_choice(text, offered, question)):
        return whole(text) if choice == (0, len(text)) else found_at(text, choice, "marked")
    if result := result_of_working(text, offered, question):
        return found_at(text, result, "working")
    if parts.refuses:
        offered = [part for part in offered if _stands_as_answer(part.of(text), question)]
        if not offered:
            has_sentence = any(FULL_STOP.search(part.of(text)) for part in parts.offered)
            return unanswered(text, asserts=True, method="rules" if has_sentence else "refusal")
    said = [part.of(text) for part in offered]
    if len(said) > 1 and _is_expanded(said[0], said[1]):
        return found_at(text, offered[0], "terse")
    if is_prose(said, question):
        return found_at(text, before_remark(text, likeliest(text, offered, question), question), "rules")
    if _LIST_ITEM.search(said[0]):
        return found_at(text, Extent(offered[0].start, offered[-1].end), "terse")
    opens_aside = said[0].endswith(("!", "?"))
    return found_at(text, likeliest(text, offered, question) if opens_aside else offered[0], "terse")


def _stated_choice(text: str, offered: list[Extent], question: Question) -> Extent | None:
    """The part that picks an option by its label: the first part, unless the reply goes through the options."""
    labels = [picked_by_label(part.of(text), question.choices) for part in offered]
    picking = [part for part, label in zip(offered, labels, strict=True) if label]
    if len(set(filter(None, labels))) == 1:
        return picking[0]
    opening = [part for part in picking if re.match(r"\W*(?:Option )?\w[.):]", part.of(text))]
    if labels[0] and len(opening) < 2 and len(offered[0].of(text).split()) <= 2 * BARE_WORDS:
        return offered[0]
    concluding = [part for part in picking if part not in opening or len(part.of(text).split()) == 1]
    if concluding:
        return concluding[-1]
    last = offered[-1].of(text)
    return offered[-1] if CONCLUSION.match(last) and picked(last, question.choices) else None


def _stands_as_answer(part: str, question: Question) -> bool:
    """Whether what is said beside a refusal is plainly an answer, and not a reason or a remark."""
    bare = len(part.split()) <= BARE_WORDS and not part.startswith("There ")
    return bare or bool(_GUESS.match(part) or specifics(part, question)) or restates(part, question, 0.5)


def _is_expanded(first: str, second: str) -> bool:
    """Whether a reply gives a bare answer, and then starts a sentence with it. No reader is needed for that."""
    return not _says_more(first) and second.startswith(first.rstrip("."))
