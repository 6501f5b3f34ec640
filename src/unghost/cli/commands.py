"""One thin function for each command."""

import logging
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

import unghost
from unghost.cli.outputs import BatchFiles, Reports, Tables, check_share, exit_code, print_lines
from unghost.options import (
    AuditOptions,
    CheckOptions,
    CompareOptions,
    FitOptions,
    GradeOptions,
    LiveOptions,
    RunOptions,
    SampleOptions,
    flattened,
)

log = logging.getLogger("unghost")

app = App(
    name="unghost",
    help="Find the hallucinations that consistency checks miss.\n\nTry: unghost audit example",
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=()),
    suppress_keyboard_interrupt=False,
)

Spread = Parameter(name="*")
Written = Parameter(name="*", group="Outputs")
Out = Parameter(name=("--out", "-o"))
Signals = Annotated[
    str, Parameter(help="Only these signals, with commas between them. The groups are default and all.")
]
Controls = Annotated[str, Parameter(help="The paper's controls, with commas between them, or all.")]
Score = Annotated[tuple[str, ...], Parameter(help="A column that holds your own detector; higher means more suspect.")]
MaxShare = Annotated[float | None, Parameter(help="Exit 1 if a Ghost share is above this.")]
Source = Annotated[str, Parameter(help="A run folder, a file of generations, or example.")]
GuardPath = Annotated[Path, Parameter(help="A folder written by unghost fit.")]
LiveModel = Annotated[str | None, Parameter(help="The model, for a guard that was fitted on a file.")]


def given(options: Any) -> dict[str, Any]:
    """The options that differ from their defaults, as keywords."""
    default = flattened(type(options)())
    return {name: value for name, value in flattened(options).items() if value != default[name]}


def inputs(options: Any) -> list[Any]:
    values = flattened(options)
    return [values["labels"], values["questions"], *values.get("verifier", ())]


@app.command(sort_key=0)
def run(
    questions: str | None = None,
    /,
    *,
    model: str | None = None,
    out: Annotated[Path | None, Out] = None,
    signals: Signals = "default",
    score: Score = (),
    controls: Controls = "",
    max_ghost_share: MaxShare = None,
    outputs: Annotated[Tables, Written] = Tables(),
    options: Annotated[RunOptions, Spread] = RunOptions(),
) -> int:
    """Sample, audit and write the report.

    Args:
        questions: A file, or triviaqa, hotpotqa, popqa, nq-open or simpleqa. By default, the bundled questions.
        model: A checkpoint, or a server's model with --base-url. By default, SmolLM2-360M-Instruct.
        out: The run folder. By default, a new one under runs/.
    """
    check_share("max_ghost_share", max_ghost_share)
    outputs.check(questions, out, *inputs(options))
    result = unghost.run(questions, model, out, signals=signals, score=score, controls=controls, **given(options))
    outputs.deliver(result)
    return _ghost_share_gate(result, max_ghost_share)


@app.command(sort_key=1)
def sample(
    questions: str,
    /,
    *,
    model: str,
    out: Annotated[Path, Out],
    batch_requests: Path | None = None,
    batch_results: tuple[Path, ...] = (),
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
    BatchFiles(batch_requests=batch_requests).check(questions, out, *batch_results)
    unghost.sample(questions, model, out, batch_requests=batch_requests, batch_results=batch_results, **given(options))


@app.command(sort_key=2)
def audit(
    *sources: Source,
    signals: Signals = "default",
    score: Score = (),
    controls: Controls = "",
    max_ghost_share: MaxShare = None,
    outputs: Annotated[Tables, Written] = Tables(),
    options: Annotated[AuditOptions, Spread] = AuditOptions(),
) -> int:
    """How many errors are Ghosts, and which signals see them."""
    check_share("max_ghost_share", max_ghost_share)
    outputs.check(*sources, *inputs(options))
    result = unghost.audit(*sources, signals=signals, score=score, controls=controls, **given(options))
    outputs.deliver(result)
    return _ghost_share_gate(result, max_ghost_share)


@app.command(sort_key=3)
def grade(source: Source, /, *, options: Annotated[GradeOptions, Spread] = GradeOptions()) -> None:
    """Print each sample's grade, matched alias and status, as JSON Lines."""
    print_lines(unghost.grade(source, **given(options)).json_lines())


@app.command(sort_key=4)
def compare(
    first: Source,
    second: Source,
    /,
    *,
    max_ghost_rise: float | None = None,
    outputs: Annotated[Reports, Written] = Reports(),
    options: Annotated[CompareOptions, Spread] = CompareOptions(),
) -> int:
    """What changed between two models, prompts or settings.

    Args:
        max_ghost_rise: Exit 1 if the second's Ghost share is above the first's by more than this.
    """
    check_share("max_ghost_rise", max_ghost_rise)
    outputs.check(first, second, *inputs(options))
    result = unghost.compare(first, second, **given(options))
    outputs.deliver(result)
    return exit_code("rise in Ghost share", {second: result.ghost_share_change}, most=max_ghost_rise)


@app.command(sort_key=5)
def fit(
    source: Source,
    /,
    *,
    out: Annotated[Path, Out],
    signals: Signals = "default",
    min_ghost_recall: float | None = None,
    outputs: Annotated[Tables, Written] = Tables(),
    options: Annotated[FitOptions, Spread] = FitOptions(),
) -> int:
    """Learn a guard that flags wrong answers at a false-alarm rate you choose.

    Args:
        out: The folder to save the guard in.
        min_ghost_recall: Exit 1 if the guard catches less than this share of Ghosts, out of fold, in any data set.
    """
    check_share("min_ghost_recall", min_ghost_recall)
    outputs.check(source, out, *inputs(options))
    result = unghost.fit(source, out, signals=signals, **given(options))
    outputs.deliver(result)
    return exit_code("Ghost recall", result.ghost_recall(), least=min_ghost_recall)


@app.command(sort_key=6)
def check(
    guard: GuardPath,
    source: Source,
    /,
    *,
    options: Annotated[CheckOptions, Spread] = CheckOptions(),
) -> None:
    """Print each served answer's risk and flag, as JSON Lines. No gold is needed."""
    print_lines(unghost.check(guard, source, **given(options)).json_lines())


@app.command(sort_key=7)
def ask(
    guard: GuardPath,
    question: str,
    /,
    *,
    context: str | None = None,
    model: LiveModel = None,
    stop: Annotated[bool, Parameter(negative=())] = False,
    options: Annotated[LiveOptions, Spread] = LiveOptions(),
) -> None:
    """Sample and check one question, and print the verdict as JSON.

    Args:
        question: What to ask.
        context: A passage to put before the question.
        stop: With an online guard, stop denoising at the first warning.
    """
    from unghost.corpus.files import to_json

    def warn(step: int, risk: float) -> bool:
        log.warning("Warning after step %d: the risk is %.2f.", step, risk)
        return stop

    print_lines(
        [
            to_json(
                unghost.ask(guard, question, context=context, model=model, on_warning=warn, **given(options)).to_dict()
            )
        ]
    )


@app.command(sort_key=8)
def serve(
    guard: GuardPath,
    /,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    queue: int = 256,
    model: LiveModel = None,
    options: Annotated[LiveOptions, Spread] = LiveOptions(),
) -> None:
    """Answer and check questions at an OpenAI-compatible endpoint.

    Args:
        host: The address to listen on. Any but loopback needs a token in UNGHOST_TOKEN.
        port: The port to listen on.
        queue: The most requests that may wait.
    """
    unghost.serve(guard, host=host, port=port, queue=queue, model=model, **given(options))


def _ghost_share_gate(result: Any, limit: float | None) -> int:
    """A setting with graded questions and no error passes."""
    risky = [own for own in result.settings if own.collapsed or getattr(own.hallucinated_share, "value", 1)]
    return exit_code(
        "Ghost share", {f"{setting.name} (K = {setting.k})": setting.ghost_share for setting in risky}, most=limit
    )
