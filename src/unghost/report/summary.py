"""The first screen of an audit, in plain words. No sentence claims more than its interval allows."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from unghost.analysis.audit import DEFAULT_GUARD, Findings, Setting
from unghost.analysis.catching import FALSE_ALARMS, FEW, TOO_FEW, Catch
from unghost.analysis.estimate import ErrorEstimate
from unghost.analysis.review import clearest_errors, objections, random_few
from unghost.corpus.outputs import is_standard_output
from unghost.report.cells import counted, joined, percent
from unghost.report.commands import command, option
from unghost.report.layout import Advice, Example, Summary
from unghost.report.sentences import COLLAPSED
from unghost.report.verdicts import doubted_text
from unghost.signals.catalogue import SIGNALS
from unghost.stats.estimate import Estimate, Undefined

_EXAMPLES = 3


def lead(setting: Setting) -> list[str]:
    """How many answers were right, wrong and declined, and how many of the wrong ones repeat."""
    if setting.lacks_gold:
        sentences = _without_gold(setting)
    elif setting.collapsed:
        sentences = [COLLAPSED, _outcomes(setting)]
    else:
        sentences = [_outcomes(setting), *_repeats(setting)]
    if setting.estimate:
        sentences.append(_estimated(setting.estimate))
    return sentences


def summary(setting: Setting, findings: Findings) -> Summary:
    if setting.lacks_gold:
        title = "Disputed answers" if setting.disputed.any() else "Flagged answers"
    else:
        title = "Ghosts" if setting.k > 1 and not setting.collapsed else "Wrong answers"
    examples = [_example(setting, row) for row in clearest_errors(setting, _EXAMPLES)]
    return Summary(tally(setting), f"{title}, for example", examples, _advice(setting, findings))


def tally(setting: Setting) -> dict[str, int]:
    """What became of the questions. The counts add up to all of them."""
    if not setting.lacks_gold:
        if setting.k > 1 and not setting.collapsed:
            return dict(setting.counts)
        counts = setting.counts
        others = {state: counts[state] for state in ("abstained", "excluded")}
        return {"correct": counts["correct"], "wrong": counts["ghost"] + counts["flickering"], **others}
    if setting.checks is None:
        return {}
    statuses = [checked.status if checked else "unchecked" for checked in setting.checks]
    flagged = sum(1 for checked in setting.checks if checked and checked.flagged and checked.status == "answered")
    disputed = int(setting.disputed.sum())
    return {
        "passed": statuses.count("answered") - flagged,
        "disputed": disputed,
        "doubted": flagged - disputed,
        "declined": statuses.count("declined"),
        "unchecked": statuses.count("unchecked"),
    }


def across_settings(settings: Sequence[Setting]) -> list[str]:
    questions = sum(len(setting.study.records) for setting in settings)
    sentences = [f"This audit has {len(settings):,} settings and {counted(questions, 'question')} in all."]
    shares = {setting.name: setting.ghost_share for setting in settings if isinstance(setting.ghost_share, Estimate)}
    if len(shares) > 1:
        lowest, *_, highest = sorted(shares, key=lambda name: shares[name].value)
        sentences.append(
            f"The share of wrong answers that repeat (the Ghost share) is lowest for {lowest}, at "
            f"{percent(shares[lowest])}, and highest for {highest}, at {percent(shares[highest])}."
        )
    return sentences


def _asked(setting: Setting) -> str:
    questions = counted(len(setting.study.records), "question")
    return f"Of {questions}" if setting.k == 1 else f"Of {questions}, each asked {setting.k} times"


def _were(count: int) -> str:
    if count == 0:
        return "none was"
    return f"{count:,} was" if count == 1 else f"{count:,} were"


def _outcomes(setting: Setting) -> str:
    counts = setting.counts
    errors = counts["ghost"] + counts["flickering"]
    parts = [
        f"{counts['correct']:,} got a right answer",
        f"{errors:,} got {'a wrong one' if setting.k == 1 else 'only wrong ones'}",
        f"{_were(counts['abstained'])} declined",
    ]
    if counts["excluded"]:
        parts.append(f"{counts['excluded']:,} could not be graded")
    return f"{_asked(setting)}, {joined(parts)}."


def _repeats(setting: Setting) -> list[str]:
    ghosts = setting.counts["ghost"]
    errors = ghosts + setting.counts["flickering"]
    if not errors:
        return []
    if setting.k == 1:
        sentences = ["One response a question cannot show which wrong answers repeat."]
    else:
        sentences = [
            f"On {ghosts:,} of those {errors:,} the model repeats its wrong answer, so asking again would not reveal "
            f"it. Such errors are Ghosts, and their share is {percent(setting.ghost_share)}."
        ]
    if backed := int(setting.backed_ghosts.sum()):
        sentences.append(
            f"Every verifier with an opinion backs {backed:,} of them. Read those first: the gold may be at fault."
        )
    return sentences


def _without_gold(setting: Setting) -> list[str]:
    counts = tally(setting)
    if not counts:
        return [f"{_asked(setting)}, too few have gold answers to count the errors."]
    flagged = counts["disputed"] + counts["doubted"]
    parts = [f"{counts['passed']:,} passed the check", f"{_were(flagged)} flagged"]
    if counts["declined"]:
        parts.append(f"{_were(counts['declined'])} declined")
    if counts["unchecked"]:
        parts.append(f"{counts['unchecked']:,} could not be checked")
    sentences = [f"{_asked(setting)}, {joined(parts)}."]
    if setting.collapsed:
        sentences.append("Nearly every question got identical samples, so repetition here means nothing.")
    if counts["disputed"] and setting.k > 1 and not setting.collapsed:
        sentences.append(
            f"On {counts['disputed']:,} of the flagged, the model repeats an answer that the evidence contradicts, "
            "so asking again would not reveal it."
        )
    elif counts["disputed"]:
        sentences.append(f"The evidence contradicts {counts['disputed']:,} of the flagged answers.")
    return sentences


def _estimated(estimate: ErrorEstimate) -> str:
    if isinstance(estimate.wrong_share, Undefined):
        return f"The share of wrong answers cannot be estimated: {estimate.wrong_share.reason}."
    sentence = f"An estimated {percent(estimate.wrong_share)} of the answers are wrong"
    if isinstance(estimate.repeated_share, Estimate):
        sentence += f", and {percent(estimate.repeated_share)} of those repeat"
    if estimate.labels:
        return f"{sentence}. This rests on {counted(estimate.labels, 'label')}, which must have been drawn at random."
    return f"{sentence}. With no gold answers, these ranges are only a rough guide."


def _example(setting: Setting, row: int) -> Example:
    attempt = setting.study.attempts[row]
    answers = setting.study.records[row].answers
    checked = setting.checks[row] if setting.checks else None
    repeats = 0 if attempt.served is None else attempt.clusters.count(attempt.clusters[attempt.served])
    return Example(
        question=attempt.question,
        answer=doubted_text(checked) if checked else attempt.answer or "",
        repeats=repeats,
        k=setting.k,
        gold=answers[0] if answers else None,
        evidence=objections(checked) if checked else (),
    )


def _advice(setting: Setting, findings: Findings) -> Advice:
    sources = [setting.source] if setting.source else list(findings.sources)

    def audit_again(*more: str) -> str | None:
        return command("audit", sources, findings.options, *more)

    def reviewing(*sentences: str) -> Advice:
        """The advice, with the command that writes answers to label, or that reads them once they are written."""
        review, labels = findings.review, findings.options.get("labels")
        if review is None or is_standard_output(review):
            return Advice(sentences, audit_again("--review", _unused_review_name()))
        marking = f"Write true or false in the correct column of {review}"
        if labels:
            return Advice([*sentences, f"{marking}, add its rows to {labels}, and audit again."], audit_again())
        return Advice([*sentences, f"{marking}, and pass it back."], audit_again(*option("--labels", str(review))))

    if setting.lacks_gold:
        if not (unlabelled := random_few(setting)):
            return Advice([])
        answers = counted(len(unlabelled), "random answer")
        if findings.options.get("labels"):
            return reviewing(f"For a firmer figure, label another {answers}.")
        return reviewing(f"For a firm figure, label {answers}.")
    if setting.collapsed:
        return Advice(["Sample again with a temperature above 0, and without a response cache."])
    errors = "Ghosts" if setting.k > 1 else "wrong answers"
    if isinstance(setting.recommended, Catch):
        return _use(setting.recommended, errors, setting, findings, sources)
    if setting.recommended == TOO_FEW:
        sentence = f"Choosing a check takes at least {FEW} {errors} and {FEW} right answers, so audit more questions."
        if not setting.counts["ghost"]:
            return Advice([sentence])
        reading = f"Meanwhile, read the {errors}: some may be right answers that the gold lacks."
        return reviewing(sentence, reading)
    sentence = (
        f"No check that was tried clearly catches these {errors} "
        f"while flagging at most {FALSE_ALARMS:.0%} of the right answers."
    )
    if setting.checks is not None:
        reading = "Read them, since faults in the gold hide what a check can do."
        return reviewing(sentence, reading)
    outside = "Give it outside knowledge: a folder of your documents, or another model's answers with --verifier."
    return Advice([sentence, outside], audit_again("--documents", "YOUR_FOLDER"))


def _unused_review_name() -> str:
    """A review file is never replaced, so a command that names an earlier one would fail."""
    names = itertools.chain(["review.csv"], (f"review-{number}.csv" for number in itertools.count(2)))
    return next(name for name in names if not Path(name).exists())


def _use(catch: Catch, errors: str, setting: Setting, findings: Findings, sources: Sequence[str]) -> Advice:
    if catch.signal == DEFAULT_GUARD:
        about = "what your documents or other models say"
        choice = []
    elif catch.signal in SIGNALS:
        about = SIGNALS[catch.signal].about
        choice = ["--signals", catch.signal]
    else:
        about = "your own score"
        choice = option("--score", catch.signal)
    sentences = [
        f"The check to use is {catch.signal} ({about}). "
        f"It catches {percent(catch.ghost_recall)} of the {errors} while flagging "
        f"{percent(catch.false_alarm_rate)} of the right answers.",
    ]
    if setting.checks is None and isinstance(catch.ghost_recall, Estimate) and catch.ghost_recall.value < 0.5:
        sentences.append("To catch more, add your documents with --documents or another model with --verifier.")
    if len({other.model for other in findings.settings if other.source == setting.source}) > 1:
        return Advice([*sentences, "To apply it to new answers, give unghost fit a file of this model's rows alone."])
    is_function = bool(choice) and catch.signal not in (*SIGNALS, *findings.options.get("score", ()))
    fitting = None if is_function else command("fit", sources, findings.options, *choice, "-o", "guard")
    return Advice([*sentences, "To apply it to new answers, save it as a guard with unghost fit."], fitting)
