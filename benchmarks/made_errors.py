"""Training rows that RAGTruth lacks: plain errors in short replies, and terse answers to questions with passages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from long_answers import Row, read_lines
from sklearn.feature_extraction.text import TfidfVectorizer

from unghost.answers.splitting import claims_of
from unghost.answers.words import content_words

NUMBER = re.compile(r"(?<![\w.,/-])(?<![Pp]assage )(?<![Ss]tep )\d+(?![\w/]|[.,]\d)")
NAME = re.compile(r"(?<=[a-z,] )(?!Passage)[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*")
VERB = re.compile(r"\b(?:is|are|was|were|can|will|should)\b(?! not)(?!')")
TERSE_QUESTIONS = 130  # of each data set


def altered(rows: Sequence[Row], random: Random) -> list[Row]:
    """From each faithful reply, one short claim as a reply of its own, and the same with one thing made wrong."""
    made = []
    for row in rows:
        claims = [claim.standalone for claim in claims_of(row.reply) if claim.text.endswith(".")]
        claims = [claim for claim in claims if 5 <= len(claim.split()) <= 22]
        if row.wrong or not claims:
            continue
        claim = random.choice(claims)
        strangers = [other for other in rows if other.group != row.group]
        if errors := list(_errors(claim, row, random.choice(strangers), random)):
            error = random.choice(errors)
            made += [replace(row, reply=claim), replace(row, reply=error, wrong=((0, len(error)),))]
    return made


def _errors(claim: str, row: Row, stranger: Row, random: Random) -> Iterator[str]:
    if number := NUMBER.search(claim):
        yield claim.replace(number[0], str(int(number[0]) + random.choice([1, 2, 5, 15, 30])), 1)
    names = [name for name in NAME.findall(random.choice([row, stranger]).passages[0]) if name not in claim]
    if names and (name := NAME.search(claim)):
        yield claim.replace(name[0], random.choice(names), 1)
    if " not " not in claim and (verb := VERB.search(claim)):
        yield f"{claim[: verb.end()]} not{claim[verb.end() :]}"
    unrelated = [other.standalone for other in claims_of(stranger.reply) if 5 <= len(other.text.split()) <= 12]
    if unrelated:
        yield random.choice(unrelated)


def terse(data: Path, random: Random) -> list[Row]:
    """Questions whose three nearest passages hold the gold answer. Each is answered with it, with a small model's
    wrong answer, and with another name or number from the passages."""
    generations = read_lines(data / "generations" / "three_sets_smollm2-1.7b_k3_logprobs.jsonl")
    rows = []
    for name in ("triviaqa", "popqa", "hotpotqa"):
        documents = read_lines(data / "documents" / f"{name}.jsonl")
        texts = [f"{document['title']}: {document['text']}".removeprefix(": ") for document in documents]
        vectoriser = TfidfVectorizer(sublinear_tf=True, stop_words="english")
        vectors = vectoriser.fit_transform(texts)
        guesses = {row["question"]: row["responses"][0] for row in generations}
        questions = read_lines(data / "questions" / f"{name}.jsonl")[:1500]
        questions += [row for row in generations if row["dataset"] == name]
        questions = sorted({row["question"]: row for row in questions}.values(), key=lambda row: row["question"])
        random.shuffle(questions)
        questions.sort(key=lambda row: row["question"] not in guesses)
        kept = 0
        for question in questions:
            scores = (vectors @ vectoriser.transform([question["question"]]).T).toarray().ravel()
            passages = tuple(texts[position] for position in scores.argsort()[::-1][:3])
            found = _answered(question, passages, guesses.get(question["question"], ""), random)
            rows += found
            kept += bool(found)
            if kept == TERSE_QUESTIONS:
                break
    return rows


def _answered(question: dict, passages: tuple[str, ...], guess: str, random: Random) -> list[Row]:
    context = " ".join(passages)
    gold = question["answers"][0]
    if gold.lower() in ("yes", "no") or not re.search(rf"\b{re.escape(gold)}\b", context, re.IGNORECASE):
        return []
    right = {word for alias in question["answers"] for word in content_words(alias)}
    known = right | content_words(question["question"])
    rivals = [
        rival for rival in (NUMBER if NUMBER.match(gold) else NAME).findall(context) if not content_words(rival) & known
    ]
    wrong = random.sample(rivals, min(1, len(rivals)))
    if guess and not content_words(guess) & right:
        wrong.append(guess)
    row = Row(question["question"], question["question"], gold, (), passages)
    return [row, *[replace(row, reply=reply, wrong=((0, len(reply)),)) for reply in wrong]]
