"""One thin function for each command."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

import unghost
from unghost.cli.gates import check_share, exit_code, ghost_share_gate
from unghost.cli.outputs import Output, Reports
from unghost.errors import InputError
from unghost.options import (
    AuditOptions,
    CheckOptions,
    CompareOptions,
    FitOptions,
    GradeOptions,
    LiveOptions,
    RunOptions,
    SampleOptions,
    ServeOptions,
    changed,
    flattened,
)
from unghost.options.commands import MAIN, OUTPUTS

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

log = logging.getLogger("unghost")

app = App(
    name="unghost",
    help="Find the hallucinations that consistency checks miss.\n\nTry: unghost audit demo --documents demo",
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    group_parameters=MAIN,
    suppress_keyboard_interrupt=False,
)

Spread = Parameter(name="*")
Written = Parameter(name="*", group=OUTPUTS)
Out = Parameter(name=("--out", "-o"))
Signals = Annotated[
    str, Parameter(help="Only these signals, with commas between them. The groups are default and all.")
]
Controls = Annotated[str, Parameter(help="The paper's controls, with commas between them, or all.", show_default=False)]
Score = Annotated[
    tuple[str, ...],
    Parameter(help="A column that holds your own detector; higher means more suspect.", show_default=False),
]
MaxShare = Annotated[float | None, Parameter(help="Exit 1 if a Ghost share is above this.", group=OUTPUTS)]
Review = Annotated[Output, Parameter(help="Write answers to label, in the form that --labels reads.", group=OUTPUTS)]
Source = Annotated[str, Parameter(help="A run folder, a file of generations, - for standard input, example or demo.")]
LiveModel = Annotated[str | None, Parameter(help="The model to ask, unless the guard records it.")]


def files_read(options: DataclassInstance) -> list[object]:
    values = flattened(options)
    return [values["labels"], values["questions"], values.get("documents"), *values.get("verifier", ())]


@app.command(sort_key=0, usage="Usage: unghost check [GUARD] SOURCE [OPTIONS]")
def check(
    guard: str | None = None,
    source: str | None = None,
    /,
    *,
    threshold: float | None = None,
    html: Annotated[Output, Parameter(group=OUTPUTS)] = None,
    options: Annotated[CheckOptions, Spread] = CheckOptions(),
) -> None:
    """Print each answer's risk, flag and evidence, as JSON Lines. No gold is needed.

    Args:
        guard: A folder written by unghost fit. Leave it out to use the default guard.
        source: A run folder, a file of questions and responses, - for standard input, or demo.
        threshold: Flag a risk above this, in place of the guard's own threshold.
        html: Also write a page that shows each reply with its doubtful claims marked, beside the evidence.
    """
    from unghost.corpus.outputs import check_output, is_standard_output, print_lines
    from unghost.corpus.tables import paths_of

    if html:
        check_output(html, paths_of(guard, source, *files_read(options)))
    result = unghost.check(guard, source, threshold=threshold, **changed(options))
    if html:
        result.save_html(html)
    if not (html and is_standard_output(html)):
        print_lines(result.json_lines())


@app.command(sort_key=1)
def audit(
    *sources: Source,
    signals: Signals = "default",
    score: Score = (),
    controls: Controls = "",
    review: Review = None,
    outputs: Annotated[Reports, Written] = Reports(),
    max_ghost_share: MaxShare = None,
    options: Annotated[AuditOptions, Spread] = AuditOptions(),
) -> int:
    """How many answers are wrong, how many of those repeat, and what catches them."""
    check_share("max_ghost_share", max_ghost_share)
    outputs.check([*sources, *files_read(options)], review)
    result = unghost.audit(*sources, signals=signals, score=score, controls=controls, **changed(options))
    outputs.deliver(replace(result, review=review), (review, result.save_review))
    return ghost_share_gate(result, max_ghost_share)


@app.command(sort_key=2)
def run(
    questions: str | None = None,
    /,
    *,
    model: str | None = None,
    out: Annotated[Path | None, Out] = None,
    signals: Signals = "default",
    score: Score = (),
    controls: Controls = "",
    review: Review = None,
    outputs: Annotated[Reports, Written] = Reports(),
    max_ghost_share: MaxShare = None,
    options: Annotated[RunOptions, Spread] = RunOptions(),
) -> int:
    """Sample, audit and write the report.

    Args:
        questions: A file, or triviaqa, hotpotqa, popqa, nq-open or simpleqa. By default, the bundled questions.
        model: A checkpoint, or a server's model with --base-url. By default, SmolLM2-360M-Instruct.
        out: The run folder. By default, a new one under runs/.
    """
    check_share("max_ghost_share", max_ghost_share)
    outputs.check([questions, out, *files_read(options)], review)
    result = unghost.run(questions, model, out, signals=signals, score=score, controls=controls, **changed(options))
    outputs.deliver(replace(result, review=review), (review, result.save_review))
    return ghost_share_gate(result, max_ghost_share)


@app.command(sort_key=3)
def sample(
    questions: str,
    /,
    *,
    model: str,
    out: Annotated[Path, Out],
    batch_requests: Annotated[Output, Parameter(group=OUTPUTS)] = None,
    batch_results: Annotated[tuple[Path, ...], Parameter(group=OUTPUTS, show_default=False)] = (),
    options: Annotated[SampleOptions, Spread] = SampleOptions(),
) -> None:
    """Sample into a run folder. The same command resumes.

    Args:
        questions: A file, or triviaqa, hotpotqa, popqa, nq-open or simpleqa.
        model: A checkpoint, or a server's model with --base-url.
        out: The run folder.
        batch_requests: Write the missing samples' requests to this OpenAI batch file, instead of sampling.
        batch_results: Read this batch output file into the run. It may be repeated.
    """
    unghost.sample(
        questions, model, out, batch_requests=batch_requests, batch_results=batch_results, **changed(options)
    )


@app.command(sort_key=4)
def grade(source: Source, /, *, options: Annotated[GradeOptions, Spread] = GradeOptions()) -> None:
    """Print each sample's final answer, grade and status, as JSON Lines."""
    from unghost.corpus.outputs import print_lines

    print_lines(unghost.grade(source, **changed(options)).json_lines())


@app.command(sort_key=5)
def compare(
    first: Source,
    second: Source,
    /,
    *,
    outputs: Annotated[Reports, Written] = Reports(),
    max_ghost_rise: Annotated[float | None, Parameter(group=OUTPUTS)] = None,
    options: Annotated[CompareOptions, Spread] = CompareOptions(),
) -> int:
    """What changed between two models, prompts or settings.

    Args:
        max_ghost_rise: Exit 1 if the second's Ghost share is above the first's by more than this.
    """
    check_share("max_ghost_rise", max_ghost_rise)
    outputs.check([first, second, *files_read(options)])
    result = unghost.compare(first, second, **changed(options))
    outputs.deliver(result)
    return exit_code("rise in Ghost share", {second: result.ghost_share_change}, most=max_ghost_rise)


@app.command(sort_key=6)
def fit(
    source: Source,
    /,
    *,
    out: Annotated[Path, Out],
    guard: str | None = None,
    signals: Signals = "default",
    score: Score = (),
    review: Review = None,
    outputs: Annotated[Reports, Written] = Reports(),
    min_ghost_recall: Annotated[float | None, Parameter(group=OUTPUTS)] = None,
    options: Annotated[FitOptions, Spread] = FitOptions(),
) -> int:
    """Make a guard that flags wrong answers at a false-alarm rate you choose.

    Args:
        out: The folder to save the guard in.
        guard: Keep the weights of this guard, or of default, and set only the threshold.
        min_ghost_recall: Exit 1 if the saved guard catches less than this share of held-out Ghosts in any data set.
    """
    check_share("min_ghost_recall", min_ghost_recall)
    outputs.check([source, out, guard, *files_read(options)], review)
    result = unghost.fit(source, out, guard=guard, signals=signals, score=score, **changed(options))
    outputs.deliver(result, (review, result.save_review))
    return exit_code("Ghost recall", result.ghost_recall(), least=min_ghost_recall)


@app.command(sort_key=7, usage="Usage: unghost ask [GUARD] QUESTION [OPTIONS]")
def ask(
    guard: str | None = None,
    question: str | None = None,
    /,
    *,
    model: LiveModel = None,
    context: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    stop: Annotated[bool, Parameter(negative=())] = False,
    options: Annotated[LiveOptions, Spread] = LiveOptions(),
) -> None:
    """Ask one question, check the answer, and print the verdict as JSON.

    Args:
        guard: A folder written by unghost fit. Leave it out to use the default guard.
        question: What to ask.
        context: A passage to put before the question, and to check the answer against. It may be repeated.
        stop: With an online guard, stop denoising at the first warning.
    """
    from unghost.corpus.files import to_json
    from unghost.corpus.outputs import print_lines

    def warn(step: int, risk: float) -> bool:
        log.warning("Warning after step %d: the risk is %.2f.", step, risk)
        return stop

    if question is None and guard and Path(guard[:255], "guard.json").is_file():
        raise InputError(f"give a question after the guard {guard}")
    verdict = unghost.ask(guard, question, context=context, model=model, on_warning=warn, **changed(options))
    print_lines([to_json(verdict.to_dict())])


@app.command(sort_key=8)
def serve(
    guard: Path | None = None, /, *, model: LiveModel = None, options: Annotated[ServeOptions, Spread] = ServeOptions()
) -> None:
    """Check every reply of an OpenAI-compatible server, as a proxy in front of it.

    Args:
        guard: A folder written by unghost fit. Leave it out to use the default guard.
    """
    unghost.serve(guard, model=model, **changed(options))
