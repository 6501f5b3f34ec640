"""unghost against uqlm 0.6.7, with the same models."""

import numpy as np
from against_generate import FLOATS, MODEL
from peers import run_peer
from timing import command, faster, timed

import unghost
from unghost.answers.interpreter import Interpreter
from unghost.corpus.sources import read_generations, read_questions
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import DEFAULT_SYSTEM, Encoders, Rules, Runtime
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import SignalContext, SignalModels

# uqlm needs transformers 4, whose DeBERTa does not import under torch 2.16.
PACKAGES = ["uqlm==0.6.7", "torch==2.13.0", "sentencepiece", "protobuf"]
FOUR = ["contradiction", "semantic_entropy", "mismatch", "cosine"]
UQLM_NAMES = {"contradiction": "noncontradiction", "mismatch": "exact_match", "cosine": "cosine_sim"}
TOLERANCES = {"float32": 1e-3, "bfloat16": 0.05, "int8": 0.2}  # for the largest difference from a score of uqlm's
NAMES = Encoders()
PAPER = Rules(protocol="paper")


def uqlm(job, given, folder, environment):
    return run_peer(environment, PACKAGES, "uqlm_side.py", job, given, folder)


def encoders(folder, arguments):
    """Model loading is left out on both sides, and our cache starts empty. uqlm runs in float32."""
    source = arguments.generations or unghost.sample(None, MODEL, folder / "run", k=10, limit=25)
    records = read_generations(source, {}).records[-100:]
    k = len(records[0].samples)
    attempts = Interpreter(PAPER, EncoderSuite(NAMES, Runtime()), "rules").attempts(records, k)
    given = {"responses": [attempt.responses for attempt in attempts], "nli": NAMES.nli}
    _, theirs = uqlm("score", given, folder, arguments.uqlm)
    for precision in (*FLOATS, "int8"):
        for job, signals, label in (("four", FOUR, "Four signals"), ("clusters", FOUR[1:2], "Entailment clusters")):
            suite = EncoderSuite(NAMES, Runtime(device="cpu", encoder_dtype=precision), folder / f"{job}-{precision}")
            ours, scores = timed_signals(signals, attempts, suite)
            for signal in scores.keys() & UQLM_NAMES.keys():
                expected = theirs[job][UQLM_NAMES[signal]]
                np.testing.assert_allclose(1 - scores[signal], expected, atol=TOLERANCES[precision], err_msg=signal)
            yield faster(
                f"{label} in {precision}, {len(records)} questions, K = {k}", "uqlm", theirs[job]["seconds"], ours
            )


def timed_signals(signals, attempts, suite):
    suite.embedder(["load"])
    suite.entailment([("load", "it")])
    context = SignalContext(attempts, PAPER, SignalModels(Interpreter(PAPER, suite, "rules")))
    return timed(lambda: {signal: SIGNALS[signal].score(context) for signal in signals})


def whole_job(folder, arguments):
    """Each side is one process, from start to exit. Ours also writes its report."""
    records = read_questions(None, {}, 100).records
    given = {
        "questions": [record.prompt.question for record in records],
        "answers": [record.answers for record in records],
        "model": MODEL,
        "nli": NAMES.nli,
        "system": DEFAULT_SYSTEM,
    }
    theirs, _ = uqlm("whole", given, folder, arguments.uqlm)
    work = "Sample 100 questions at K = 3, four signals, AUCs with intervals"
    for precision in FLOATS:
        options = ["--signals", ",".join(FOUR), "--device", "cpu", "--dtype", precision, "--encoder-dtype", precision]
        ours, _ = command("run", "--model", MODEL, "--limit", 100, "-o", folder / precision, *options)
        yield faster(f"{work}, in {precision}", "uqlm and scikit-learn", theirs, ours)
