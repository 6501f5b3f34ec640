"""unghost against uqlm 0.6.7, with the same models."""

import json
import subprocess
import venv
from importlib.metadata import version
from pathlib import Path

import numpy as np
from against_generate import MODEL
from timing import command, faster, timed

import unghost
from unghost.analysis.study import attempts_of
from unghost.corpus.sources import read_generations, read_questions
from unghost.models.encoders.readers import Embedder, Entailment
from unghost.options import DEFAULT_SYSTEM, Encoders, Rules
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import SignalContext, SignalModels

FOUR = ["contradiction", "semantic_entropy", "mismatch", "cosine"]
OPTIONS = Encoders(device="cpu")


def uqlm(job, given, folder, environment):
    """Seconds for the whole process, and what it wrote."""
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
        torch = f"torch=={version('torch').partition('+')[0]}"
        subprocess.run(
            [python, "-m", "pip", "install", "-q", torch, "uqlm==0.6.7", "pyarrow<20", "sentencepiece", "protobuf"],
            check=True,
        )
    (folder / "in.json").write_text(json.dumps(given))
    arguments = [python, Path(__file__).with_name("uqlm_side.py"), job, folder / "in.json", folder / "out.json"]
    elapsed, _ = timed(lambda: subprocess.run(arguments, check=True, capture_output=True))
    return elapsed, json.loads((folder / "out.json").read_text())


def encoders(folder, arguments):
    """Model loading is left out on both sides, and our cache starts empty."""
    source = arguments.generations or unghost.sample(None, MODEL, folder / "run", k=10, limit=25)
    records = read_generations(source, {}).records[-100:]
    attempts = attempts_of(records, len(records[0].samples), Rules(protocol="paper"), None)
    _, theirs = uqlm(
        "score", {"responses": [one.responses for one in attempts], "nli": OPTIONS.nli}, folder, arguments.uqlm
    )
    for name, signals, label in (("four", FOUR, "Four signals"), ("clusters", FOUR[1:2], "Entailment clusters")):
        models = SignalModels(
            Embedder(OPTIONS.embedder, OPTIONS, folder / name), Entailment(OPTIONS.nli, OPTIONS, folder / name)
        )
        models.embedder(["load"]), models.entailment([("load", "it")])
        evidence = SignalContext(attempts, Rules(protocol="paper"), models)
        own, scores = timed(
            lambda e=evidence, signals=signals: {signal: SIGNALS[signal].score(e) for signal in signals}
        )
        for ours, peer in (
            ("contradiction", "noncontradiction"),
            ("mismatch", "exact_match"),
            ("cosine", "cosine_sim"),
        ):
            if ours in scores:
                np.testing.assert_allclose(1 - scores[ours], theirs[name][peer], atol=1e-3, err_msg=ours)
        yield faster(f"{label}, {len(records)} questions, K = {evidence.k}", "uqlm", theirs[name]["seconds"], own)


def whole_job(folder, arguments):
    """Each side is one process, from start to exit. Ours also writes its report."""
    records = read_questions(None, {}, 100).records
    given = {"questions": [own.prompt.question for own in records], "answers": [own.answers for own in records]}
    theirs, _ = uqlm(
        "whole", given | {"model": MODEL, "nli": OPTIONS.nli, "system": DEFAULT_SYSTEM}, folder, arguments.uqlm
    )
    own, _ = command(
        "run", "--model", MODEL, "--limit", 100, "-o", folder / "run", "--signals", ",".join(FOUR), "--device", "cpu"
    )
    yield faster(
        "Sample 100 questions at K = 3, four signals, AUCs with intervals", "uqlm and scikit-learn", theirs, own
    )
