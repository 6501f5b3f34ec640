"""Judging an answer by shared words alone, where no model can read the documents."""

from unghost.verifiers.documents.search import NOT_COVERED, Finding, Search, compared_terms, numbers_among, quoted
from unghost.verifiers.protocol import Stance

ON_TOPIC = 0.3  # the share of a question's terms below which a passage is about something else
_COVERED = 0.5
_RESTATED = 0.6  # the share that one sentence must have before a different number in it is a contradiction
_FOUND = 0.75
_HEARD = 0.6  # what shared words are worth beside a model's reading


def judge_by_words(search: Search) -> Finding:
    """Words can show that an answer is there, or another number. They cannot tell a rival name from a bystander."""
    shares = {excerpt: search.question_share(excerpt.titled) for excerpt in search.excerpts}
    best = max(shares.values(), default=0.0)
    if best < ON_TOPIC:
        return NOT_COVERED
    if not search.answer_terms:
        return Finding(Stance.SILENT, {}, reason="shared words cannot settle an answer that the question itself holds")
    mentions = search.matches(search.excerpts)
    holder = max(mentions, key=mentions.__getitem__)
    covered = (best - ON_TOPIC) / (1 - ON_TOPIC)
    features = {
        "heard": covered * _HEARD,
        "words_covered": covered,
        "words_mentioned": mentions[holder] * covered,
        "words_distinctive": mentions[holder] * search.answer_rarity,
    }
    if rival := _other_number(search):
        return rival._replace(features={"heard": rival.strength, "words_contradicted": rival.strength})
    if shares[holder] >= _COVERED and mentions[holder] >= _FOUND**2:
        quote = quoted(holder, search.best_sentences(holder, 1))
        return Finding(Stance.SUPPORTS, features, mentions[holder] * shares[holder], holder, quote)
    if best < _COVERED:
        return NOT_COVERED._replace(features=features)
    return Finding(Stance.SILENT, features, reason="the passages on the question do not have the answer's words")


def _other_number(search: Search) -> Finding | None:
    """The sentence that restates the question with another number, unless one as good has the answer's."""
    given = numbers_among(search.answer_terms)
    if not given:
        return None
    asked = numbers_among(search.question_terms)
    findings = [Finding(Stance.SILENT, {})]
    for excerpt in search.excerpts:
        for sentence in search.best_sentences(excerpt, 3):
            stated = numbers_among(compared_terms(sentence.plain)) - asked
            share = search.question_share(f"{excerpt.title} {sentence.plain}")
            if stated & given:
                findings.append(Finding(Stance.SUPPORTS, {}, share + 1 - _FOUND))
            elif stated and share >= _RESTATED:
                findings.append(Finding(Stance.CONTRADICTS, {}, share, excerpt, quoted(excerpt, [sentence])))
    best = max(findings, key=lambda finding: finding.strength)
    return best if best.stance is Stance.CONTRADICTS else None
