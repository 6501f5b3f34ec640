"""How good a guard is: out of fold, beside its baselines, on held-out data sets, and for what it costs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from unghost.analysis.audit import Findings, Setting, measure
from unghost.analysis.detectability import FLICKERING, GHOST, LEFT_OUT, OTHER_ERROR, RIGHT, Classes, detectability
from unghost.analysis.study import Study
from unghost.analysis.table import Table, ratio
from unghost.answers.state import State
from unghost.corpus.records import Usage
from unghost.guard.frozen import hold_out
from unghost.guard.probe import MOST_ROWS
from unghost.guard.scorer import Features, Scorer, Trainer
from unghost.options import FitOptions
from unghost.signals.catalogue import complete
from unghost.signals.hidden import states_of
from unghost.signals.text import served_text, size
from unghost.stats.calibration import calibration_error, negatives_needed, promised_threshold, reliability
from unghost.stats.estimate import Floats, Integers, Mask, Measured, share
from unghost.stats.folds import out_of_fold
from unghost.stats.ranking import auc

_TEXT = ("disagreement", "length", "question")
_TOKENS = ("sequence_logprob", "entropy")


@dataclass(frozen=True)
class Assessment(Findings):
    """In each setting, the signal `guard` is the out-of-fold risk."""

    signals: Sequence[str]
    fpr: float
    threshold: float
    tables: Sequence[Table]

    def ghost_recall(self) -> dict[str, Measured]:
        """The share of Ghosts caught out of fold, in each setting."""
        return {setting.name: setting.controls[0].rows[0]["ghost_recall"] for setting in self.settings}


class Cost(NamedTuple):
    """For one question. NaN where the source does not say."""

    calls: float = 0
    tokens: float = 0
    seconds: float = 0

    @classmethod
    def of(cls, usages: Sequence[Usage | None], questions: int) -> "Cost":
        known = [usage for usage in usages if usage]
        scale = ratio(len(usages), len(known) * questions) if usages else 0
        tokens = sum(usage.prompt_tokens + usage.completion_tokens for usage in known)
        return cls(
            len(usages) / questions,
            (tokens or (np.nan if usages else 0)) * scale,
            sum(usage.seconds for usage in known) * scale,
        )


@dataclass(frozen=True)
class Candidate:
    """A study as a guard sees it: the features of the `rows` whose served answer is graded, and each signal's cost.

    `regimes` is the study that says which errors are Ghosts. It has more samples than `study` for a one-sample guard.
    """

    study: Study
    regimes: Study
    rows: Integers
    trainer: Trainer
    costs: Mapping[str, Cost]

    @classmethod
    def of(cls, study: Study, regimes: Study, features: Features, costs: Mapping[str, Cost]) -> "Candidate":
        graded = np.array([v.served_correct is not None and v.state is not State.EXCLUDED for v in study.verdicts])
        rows = np.flatnonzero(np.all([graded, *map(complete, features.values())], axis=0))
        wrong = np.array([not study.verdicts[i].served_correct for i in rows.tolist()], dtype=np.bool_)
        datasets = np.unique([str(record.dataset) for record in study.records], return_inverse=True)[1]
        trainer = Trainer(
            {name: values[rows] for name, values in features.items()},
            wrong,
            wrong & study.flickering[rows],
            study.disagreement[rows],
            study.groups[rows],
            datasets[rows],
            list(islice(_unserved(study, rows), max(0, MOST_ROWS - len(rows)))) if "probe" in features else (),
        )
        return cls(study, regimes, rows, trainer, costs)

    @property
    def classes(self) -> Classes:
        """Right served answers are the negatives. A wrong one to a "correct" question is an error of neither regime."""
        regimes, of = self.regimes, np.full(len(self.study.records), LEFT_OUT)
        kinds = [~self.trainer.wrong, regimes.ghost[self.rows], regimes.flickering[self.rows]]
        of[self.rows] = np.select(kinds, [RIGHT, GHOST, FLICKERING], OTHER_ERROR)
        return Classes(of, regimes.plurality, regimes.strata)

    def spread(self, values: Floats) -> Floats:
        """Values for `rows`, among NaN for the other questions."""
        result = np.full(len(self.study.records), np.nan)
        result[self.rows] = values
        return result

    def out_of_fold(self, names: Sequence[str], seed: int) -> Floats:
        trainer = self.trainer
        return self.spread(out_of_fold(partial(trainer.risk, names), trainer.wrong, trainer.groups, seed=seed))

    def cost(self, names: Iterable[str]) -> Cost:
        own = Cost.of([sample.usage for one in self.study.attempts for sample in one.samples], len(self.study.attempts))
        return Cost(*np.sum([own, *(self.costs.get(name, Cost()) for name in names)], axis=0).tolist())


def _unserved(study: Study, rows: Integers) -> Iterator[tuple[int, Floats, bool]]:
    """Each other distinct graded answer of these questions: its row, its hidden states and whether it is wrong."""
    for row, i in enumerate(rows.tolist()):
        one = study.attempts[i]
        for position in {one.responses.index(text) for text in one.distinct(study.rules) if text != one.answer}:
            correct, states = study.verdicts[i].grades[position].correct, states_of(one.samples[position])
            if correct is not None and states is not None:
                yield row, states, not correct


def settings_of(candidate: Candidate, risk: Floats, options: FitOptions) -> list[Setting]:
    """The guard and its three baselines on each data set."""
    study, classes = candidate.regimes, candidate.classes
    scores = {
        "guard": risk,
        "disagreement": np.where(np.isnan(risk), np.nan, study.disagreement),
        "length": candidate.spread(np.array([size(served_text(candidate.study.attempts[i])) for i in candidate.rows])),
        "question": candidate.out_of_fold(["question"], options.statistics.seed),
    }
    datasets, settings = np.array([str(record.dataset) for record in study.records]), []
    for dataset in dict.fromkeys(datasets):
        rows = np.flatnonzero(datasets == dataset)
        part, own, served = (
            study.take(rows),
            {name: values[rows] for name, values in scores.items()},
            classes.take(rows),
        )
        paper = {
            name: detectability(values, Classes.by_state(part), options.statistics) for name, values in own.items()
        }
        tables = [
            Table(
                "recall",
                f"Errors caught at {options.fpr:.0%} false alarms",
                [{"signal": name, **_recall(values, served, options.fpr)} for name, values in own.items()],
                "Out of fold. A score with few distinct values cannot use all the false alarms allowed.",
            ),
            Table(
                "against_correct",
                'Against all "correct" questions, as in the paper',
                [
                    {"signal": name, "ghost_auc": d.ghost_auc, "flickering_auc": d.flickering_auc}
                    for name, d in paper.items()
                ],
            ),
        ]
        settings.append(replace(measure(part, own, options.statistics, served), k=candidate.study.k, controls=tables))
    return settings


def promise(candidate: Candidate, scorer: Scorer, threshold: float, options: FitOptions) -> Table:
    _, held, _ = hold_out(candidate.trainer, options.fpr, options.statistics.seed)
    flagged, of = (
        scorer.risk(candidate.trainer.of(list(scorer.parts), held)) > threshold,
        candidate.classes.of[candidate.rows[held]],
    )
    groups = {"right": of == RIGHT, "ghost": of == GHOST, "flickering": of == FLICKERING, "all wrong": of != RIGHT}
    rows = [
        {
            "served_answers": name,
            "questions": int(own.sum()),
            "flagged_share": share(int(flagged[own].sum()), int(own.sum()), "there are none"),
        }
        for name, own in groups.items()
    ]
    return Table(
        "promise",
        "The saved guard on questions that it never learned from",
        rows,
        f'It flags a risk above {threshold:.3f}. All wrong includes wrong answers served for "correct" questions.',
    )


def calibration(candidate: Candidate, risk: Floats) -> Table:
    own, wrong = risk[candidate.rows], candidate.trainer.wrong
    rows = [
        {"risk": a, "wrong_share": b, "questions": int(n)} for a, b, n in zip(*reliability(own, wrong), strict=True)
    ]
    return Table(
        "calibration", "Calibration", rows, f"The expected calibration error is {calibration_error(own, wrong):.3f}."
    )


def transfer(candidate: Candidate, names: Sequence[str], risk: Floats) -> list[Table]:
    """Each data set scored by a guard that learned only from the others."""
    trainer, of, rows = candidate.trainer, candidate.classes.of[candidate.rows], []
    for dataset in np.unique(trainer.datasets):
        test = np.flatnonzero(trainer.datasets == dataset)
        train = np.flatnonzero(~np.isin(trainer.groups, trainer.groups[test]))
        if len(set(trainer.wrong[train])) == 2:
            moved, own = trainer.risk(names, train, test), risk[candidate.rows[test]]
            right, ghost = of[test] == RIGHT, of[test] == GHOST
            rows.append(
                {"held_out": candidate.study.records[candidate.rows[test[0]]].dataset}
                | {
                    "auc": auc(moved, ~right, right),
                    "ghost_auc": auc(moved, ghost, right),
                    "ghost_auc_when_seen": auc(own, ghost, right),
                }
            )
    return [Table("transfer", "Transfer to a data set that was held out", rows)] if rows else []


def choices(
    candidate: Candidate, single: Candidate | None, names: Sequence[str], risk: Floats, options: FitOptions
) -> Table:
    """What each further kind of signal buys, and what one sample alone does."""
    steps = [[name for name in names if name in kind] for kind in (_TEXT, _TOKENS)]
    steps += [[name] for name in names if name not in _TEXT + _TOKENS]
    rows, chosen = [], list[str]()
    for step in filter(None, steps):
        label = "text" if step[0] in _TEXT else "token scores" if step[0] in _TOKENS else step[0]
        label, chosen = f"+ {label}" if chosen else label, [*chosen, *step]
        scores = risk if len(chosen) == len(names) else candidate.out_of_fold(chosen, options.statistics.seed)
        rows.append(_choice(label, candidate, chosen, scores, options.fpr))
    if single and (alone := [name for name in names if name in single.trainer.features]):
        rows.append(
            _choice(
                "all, from one sample", single, alone, single.out_of_fold(alone, options.statistics.seed), options.fpr
            )
        )
    note = (
        f"Out of fold, all data sets together, with recall at {options.fpr:.0%} false alarms. "
        "Costs are for one question."
    )
    return Table("choices", "What each choice of signals costs and catches", rows, note)


def _choice(label: str, candidate: Candidate, names: Sequence[str], scores: Floats, fpr: float) -> dict[str, Any]:
    classes = candidate.classes
    ghost_auc = auc(scores, classes.of == GHOST, classes.of == RIGHT)
    return {
        "signals": label,
        **candidate.cost(names)._asdict(),
        "ghost_auc": ghost_auc,
        "ghost_recall": _recall(scores, classes, fpr)["ghost_recall"],
    }


def _recall(scores: Floats, classes: Classes, fpr: float) -> dict[str, Any]:
    right = scores[classes.of == RIGHT]
    enough = len(right) >= negatives_needed(fpr) and not np.isnan(right).any()
    flagged = scores > (promised_threshold(right, fpr) if enough else np.inf)

    def caught(own: Mask) -> Any:
        return share(int(flagged[own].sum()), int(own.sum()) * enough, "too few questions")

    return {
        "false_alarm_rate": caught(classes.of == RIGHT),
        "ghost_recall": caught(classes.of == GHOST),
        "flickering_recall": caught(classes.of == FLICKERING),
    }
