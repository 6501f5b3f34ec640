"""The answer within a gold text that says more: a worked solution, or an answer with a remark."""

import re
from collections.abc import Sequence
from itertools import chain

from unghost.answers.memo import remembered
from unghost.answers.reading.marks import marked

_REMARK = re.compile(
    r",? (?:who|whose|which) (?=[a-z]+ \S)|, (?:in|with|at|an?|the) |(?<=[a-z]{3})\. (?=[A-Z][a-z]* [a-z])"
    r"| [-–] (?=[a-z])"
    r"|(?<=\w) by (?=[A-Z]\S* [A-Z])"
)
_ALSO_ACCEPTED = re.compile(r"(?i)\((?:also )?(?:accept|or|aka|also known as) ([^()]+)\)")
_NAME = re.compile(r"\w+(?: \w+){0,2}").fullmatch
_MAY_BE_MARKED = re.compile(r"[#{<\n]|\. .*nswer").search


def final_gold(alias: str) -> str:
    """The alias or, if it is a worked solution, the answer that it marks."""
    if not _MAY_BE_MARKED(alias):
        return alias
    mark = marked(alias)
    if mark and (mark.closed or any(stop in alias[: mark.extent.start] for stop in (". ", "\n"))):
        return mark.extent.of(alias).strip().partition("\n")[0] or alias
    return alias


def gold_answers(aliases: Sequence[str]) -> list[str]:
    """The aliases, and each part that stands for one: Cher, for "Cher, who was then 52"."""
    return list(chain.from_iterable(map(_standing_for, aliases)))


@remembered
def _standing_for(alias: str) -> list[str]:
    if _NAME(alias):
        return [alias]
    gold = final_gold(alias)
    found = [gold, *_ALSO_ACCEPTED.findall(gold)]
    remark = _REMARK.search(gold)
    if remark and gold[: remark.start()].rpartition(" ")[2][:1].isupper():
        found.append(gold[: remark.start()])
    return found
