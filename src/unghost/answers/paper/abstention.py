"""The stock phrases that the paper's protocol counts as abstentions."""

import re

from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.reading.refusals import is_degenerate, is_title, unquoted
from unghost.answers.words import fold

_CANNOT = (
    r"(?:can[ ]?not|can't|could[ ]?not|couldn't|(?:unable|not\ able|impossible|not\ possible|won't\ be\ able)\ to)"
)
_FIND_OUT = (
    r"(?:determine|answer|verify|confirm|identify|provide|find|say|tell|recall|remember|locate|help|assist|know|comply"
    r"|browse)"
)
_FACTS = r"(?:information|data|details?|knowledge|records?|context|access)"
_ABSTENTION = re.compile(
    rf"""\b(?=[icdpstuwnhjla])(?:
      i(?:\ really|\ honestly)?\ (?:do\ not|don't|dont)\ (?:really\ )?(?:know|recall|remember|recogni[sz]e)
    | i(?:'m|\ am)\ (?:not\ (?:\w+\ )?(?:sure|certain|aware|familiar)|unsure|uncertain|unaware)
    | i\ (?:won't|will\ not|(?:must\ |have\ to\ )?(?:decline|refuse)\ to)\ answer | not\ something\ i\ know
    | i\ lack\ (?:\w+\ ){{0,2}}{_FACTS}
    | i\ have\ no\ (?:idea|clue|way|{_FACTS}) | i(?:'ve|\ have)\ (?:never|not)\ heard\ of
    | (?:^|(?:i(?:\ really)?|i'm|i\ am|i\ was|we|is|it's)\ |(?<=,\ )){_CANNOT}\ (?:\w+ly\ )?{_FIND_OUT}
    | (?:can\ ?not|can't)\ be\ (?:determined|answered|verified|confirmed)
    | i\ (?:do\ not|don't)\ have\ (?:[\w-]+\ ){{0,3}}(?:{_FACTS}|answer)
    | (?:^|there\ is\ |there's\ )(?:no|not\ enough|insufficient)\ (?:\w+\ ){{0,2}}(?:{_FACTS}|verification|info\b)
    | (?:passage|context|text)\ (?:does\ not|doesn't)\ (?:say|state|provide|contain|mention|specify)
    | information\ (?:(?:is\ not|isn't)\ (?:\w+\ )?|is\ un)(?:available|provided|known)
    | (?:does\ not|doesn't)\ (?:provide|contain|mention|specify)\ (?:\w+\ ){{0,2}}(?:{_FACTS}|answer)
    | (?:(?:could|can)\ you\ (?:please\ )?|^please\ )(?:clarify|specify|provide) | ^it\ is\ (?:not\ |un)clear
    | (?:^|is\ |it's\ )(?:unknown|unanswerable|unclear|unsure|uncertain|idk|dunno|n/a
        |no\ (?:idea|clue|answer)|do\ ?n[o']t\ know|hard\ to\ say
        |not\ (?:sure|certain|known|available|specified|mentioned|provided|stated|found|applicable))\W*$
    | ^(?:sorry|i'm\ sorry|i\ apologi[sz]e)[,.]\W*$
    | sijui | sifahamu | sina\ (?:uhakika|habari|taarifa|jibu) | siwezi\ ku | haijulikani
    | je\ ne\ sais\ pas | no\ lo\ se\b | ^no\ se\W*$ | ich\ weiss\ (?:es\ )?nicht
    )""",
    re.VERBOSE,
)
_ABSTENTION_IN_OTHER_SCRIPTS = re.compile(
    "不知道|不确定|不清楚|无法(?:回答|确定|提供|确认)|没有(?:相关|足够|这方面)的?(?:信息|资料)|不確定|無法(?:回答|確定)"
    "|नहीं (?:पता|मालूम|जानत)|(?:पता|मालूम|जानकारी) नहीं"
    "|لا (?:اعرف|اعلم|ادري|استطيع|يمكنني)|لست متاكد"
    "|ไม่(?:ทราบ|รู้|แน่ใจ|สามารถตอบ)|わかりません|分かりません|모르겠|не знаю"
)
_GUESS = re.compile(
    r"\b(?:i think|i believe|my (?:best )?guess|i'd guess|i would guess|probably|maybe|perhaps|most likely"
    r"|(?:but|however,?) (?:it|he|she) (?:is|was|might be|may be|could be)|but it's|labda|nadhani)\b"
    r"(?! (?:you|if|i|not|best|possible|important|try|check|a search)\b)|但(?:可能|应该)是"
)
_HEDGED_ANSWER = re.compile(r"(?!.*\b(?:i|sorry|apolog\w+|ai)\b).+(?:\b(?:but|though|although)|\() ?")


def abstains(response: str) -> bool:
    """Whether the reply is blank or degenerate, or its first sentence abstains and no guess comes with it."""
    if is_degenerate(response):
        return True
    sentence = first_sentence(response)
    if sentence.lower().rstrip(".!") in ("i'm sorry", "i am sorry", "i apologize"):
        sentence = first_sentence(response[len(sentence) :]) or sentence
    folded = unquoted(sentence)
    found = _ABSTENTION.search(folded) or (not folded.isascii() and _ABSTENTION_IN_OTHER_SCRIPTS.search(folded))
    if not found or _HEDGED_ANSWER.fullmatch(folded[: found.start()]):
        return False
    return not is_title(sentence, fewest_words=5) and not _GUESS.search(fold(response[:400]))
