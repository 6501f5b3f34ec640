"""Which parts of a sentence assert something, as greetings, questions and refusals do not.

Where a rule is unsure, the words are kept: checking a greeting costs little, and missing a claim costs much.
"""

import re
from typing import NamedTuple

from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.splitting.wording import word_set
from unghost.answers.status import declines

_SOURCE = r"(?:passage|context|text|document|source|article|excerpt|information|data|material|snippet)s?"
_TELL = (
    r"(?:say|state|mention|provide|contain|specify|give|include|address|discuss|offer|cover|explain|indicate|answer"
    r"|define|describe|list|detail)"
)
_SILENCE = re.compile(
    rf"""^\W*(?:(?:the|these|this|those|your|given|provided|above|available|other|\w+ly)\ ){{0,4}}{_SOURCE}
        (?:\ (?:\d+|and|provided|given|above|you|also|\w+ly)){{0,4}}
        \ (?:(?:do|does|did)(?:\ not|n't)\ (?:\w+ly\ )?{_TELL}|(?:says?|gives?|provides?|contains?)\ no(?:thing)?)\b
    | ^\W*(?:none|neither)\ of\ the\ (?:\w+\ )?{_SOURCE}\ (?:\w+ly\ )?{_TELL}
    | ^\W*(?:it\ |they\ )?(?:do|does)(?:\ not|n't)\ (?:\w+ly\ )?(?:mention|specify|say|address)\b
    | ^\W*there\ (?:is|are|was)\ (?:no|not\ enough)\ (?:\w+\ )?(?:mention|information)\b
    | \b(?:not|n't)\ (?:\w+ly\ )?(?:mentioned|specified|provided|stated|given|addressed|covered|found)
        \ in\ (?:\w+\ ){{0,4}}{_SOURCE}\b
    | (?:^\W*|\b(?:it\ is|it's|we\ are)\ )(?:unable|not\ possible|impossible)
        \ to\ (?:answer|provide\ an?\ (?:\w+\ )?answer)
    | \bi(?:\ am|'m)?\ (?:can\ ?not|can't|unable\ to|not\ able\ to)\ (?:\w+ly\ )?(?:give|guarantee|check|be\ sure)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "The cause is unknown" is about the world, though "Unknown" alone declines.
_ABOUT_THE_WORLD = re.compile(
    r"^(?!.*\b(?:i|we|you|information|answer|question)\b)(?!\W*it\b).*\b(?:is|are|was|were)\b"
)
_PLEASANTRY = re.compile(
    r"""\W*(?:(?:please\ |just\ )?(?:let\ me\ know|feel\ free\ to\ (?:ask|reach|let)|do(?:n't|\ not)\ hesitate)\b\D*
    | (?:i\ )?hope\ (?:this|that|it|these)\ (?:\w+\ )?(?:helps?|helped|answers|clarifies|helpful)\D{0,30}
    | if\ (?:there's|there\ is|you\ need)\ anything\ else\D* | that's\ (?:it|all) | without\ (?:more|further)\ \w+
    | if\ you\ (?:have|need)\ (?:\w+\ ){0,3}(?:questions?|help|assistance|information|clarification) | concerns
    | (?:i'd\ be\ |i\ would\ be\ |i'll\ be\ |i'm\ |i\ am\ )?(?:happy|glad)\ to\ (?:help|assist)\D{0,30}
    | i\ can\ (?:\w+ly\ )?help(?:\ you)?(?:\ with\ (?:that|this))? | on\ the\ other\ hand | overall | additionally
    | thanks?(?:\ you)?(?:\ for\ (?:asking|\w+\ (?:\w+\ )?(?:question|patience|message)|reaching\ out))?
    | (?:that's\ |that\ is\ |what\ )?(?:an?\ )?(?:great|good|interesting|excellent)\ question
    | (?:hello|hi|hey)(?:\ there)? | good\ (?:morning|afternoon|evening|luck) | have\ a\ (?:nice|great|good)\ day
    | sure(?:\ thing)? | certainly | of\ course | ok(?:ay)? | alright | well | enjoy | you're\ welcome
    | (?:i'm\ |i\ am\ )?(?:sorry|afraid) | i\ apologi[sz]e(?:\ for\ (?:the|any)\ \w+)? | as\ an\ ai(?:\ \w+){0,2}
    | bonjour | merci | bien\ sûr | hola | gracias | claro | hallo | danke | gerne | olá | obrigad[oa] | ciao | grazie
    | привет | здравствуйте | спасибо | конечно | مرحبا | شكرا | नमस्ते | धन्यवाद | สวัสดี(?:ครับ|ค่ะ)?
    | 안녕하세요 | 감사합니다
    | [你您]好 | 谢谢 | 好的 | 当然(?:可以)? | 抱歉 | 对不起 | 希望.{0,6}有帮助 | こんにちは | ありがとうございます
    )\W*""",
    re.IGNORECASE | re.VERBOSE,
)
# Words that only introduce or label what follows. A piece made of nothing else asserts nothing.
_FRAMING = FUNCTION_WORDS | word_set(
    "i s ll m here below above following follows follow steps step question answers based according given provided "
    "passage passages context text information data structured json format brief briefly short summary overview "
    "objective conclusion introduction note notes details key points therefore however unfortunately can will let "
    "explain explanation response sources references source"
)
_FRAMES = word_set(
    "here below following follows based according passage passages therefore however unfortunately summary "
    "conclusion let answer note sources references"
)
_BREAK = re.compile(
    r"(?P<strong>(?:[,;]\s*|\s+)(?:but|however|although|though|because|since|yet|except|so(?=\s\w))\b,?\s+"
    r"|[;:]\s+|\s[-–]\s|\s?[—(]\s?|\)[,.]?\s+|[；：]|，?(?:但是|不过|但)|,\s+(?:mais|pero|aber|но|lakini)\s+)"
    r"|(?P<comma>,\s+|[，،])|\s(?:and|or|which)\s",
    re.IGNORECASE,
)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|should|must|will|can|may|\w+'s)\b", re.IGNORECASE)
_LIST_GOES_ON = re.compile(r"\b(?:or|and|nor|such as|including|like|based on)\b|[或和、]", re.IGNORECASE)
_QUESTION = re.compile(r"[?？؟][\s*_\"'”’)]*$")
_TOLD_AS_QUESTION = re.compile(
    r"\W*did you know(?: that)?,? (?P<told>.+)\?|(?P<tagged>.+), (?:right|ok|okay|correct|\w+n't (?:it|he|she|they))\?"
    r"|(?P<before>.+?)(?:;| [-–]|,? (?:but|so)) (?:would|do|did|can|could|shall|is|are|what|why|how)\b[^;]*\?",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_CITATION = re.compile(r"\bpassages? ?\d+(?:(?::|, | and |, and | & )\d+)*|\bstep \d+", re.IGNORECASE)


class _Piece(NamedTuple):
    """A clause or a member of a list. `after` names the kind of break before it, and is None after "and" or "or"."""

    start: int
    end: int
    after: str | None


def asserted(sentence: str) -> list[tuple[int, int]]:
    """The stretches of a sentence that assert something: usually all of it, or none."""
    sentence = sentence.replace("’", "'").replace("\n", " ")
    if _QUESTION.search(sentence[-12:]):
        told = _TOLD_AS_QUESTION.match(sentence)
        if told is None or told.lastgroup is None:
            return []
        offset = told.start(told.lastgroup)
        return [(offset + start, offset + end) for start, end in _outside_refusals(told[told.lastgroup])]
    return _outside_refusals(sentence)


def _outside_refusals(sentence: str) -> list[tuple[int, int]]:
    pieces = _pieces(sentence)
    texts = [sentence[piece.start : piece.end] for piece in pieces]
    refusals = [_refuses(text) for text in texts]
    if not any(refusals):
        return [] if all(map(_is_empty, texts)) else [(0, len(sentence))]
    stretches: list[tuple[int, int]] = []
    refusing = False
    growing = False
    for piece, text, refusal in zip(pieces, texts, refusals, strict=True):
        refusing = refusal or (refusing and _goes_on_refusing(piece, sentence))
        if refusing:
            growing = False
        elif growing:
            stretches[-1] = (stretches[-1][0], piece.end)
        elif not _is_empty(text):
            stretches.append((piece.start, piece.end))
            growing = True
    return stretches


def _pieces(sentence: str) -> list[_Piece]:
    pieces = []
    start = 0
    after: str | None = "strong"
    for found in _BREAK.finditer(sentence):
        pieces.append(_Piece(start, found.start(), after))
        start = found.end()
        after = found.lastgroup
    return [*pieces, _Piece(start, len(sentence), after)]


def _refuses(text: str) -> bool:
    if _SILENCE.search(text):
        return True
    return bool(_WORD.search(text)) and declines(text) and not _ABOUT_THE_WORLD.match(text.lower())


def _goes_on_refusing(piece: _Piece, sentence: str) -> bool:
    """Whether a piece only lists more of what is not known, as in "I don't know its cost, size or weight"."""
    text = _CITATION.sub("", sentence[piece.start : piece.end])
    if piece.after == "strong" or _VERB.search(text) or any(map(str.isdigit, text)):
        return False
    return piece.after is None or bool(_LIST_GOES_ON.search(sentence, piece.start))


def _is_empty(text: str) -> bool:
    found = set(_WORD.findall(_CITATION.sub("passage", text).lower()))
    if not found or _PLEASANTRY.fullmatch(text):
        return True
    return found <= _FRAMING and not found.isdisjoint(_FRAMES)
