import json
from dataclasses import fields, replace
from functools import cache
from random import Random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import tiny
from support.corpora import FIXTURES
from transformers import AutoModelForMaskedLM, BertConfig

import unghost
from unghost.corpus.run import RunFolder
from unghost.corpus.trajectory import Trajectory
from unghost.models import weights
from unghost.models.checkpoint import find
from unghost.models.diffusion.denoiser import Canvas, Denoiser, Shortcuts
from unghost.models.diffusion.families import Recipe, family_of
from unghost.models.diffusion.network import load_network, require_bidirectional
from unghost.models.diffusion.orders import Prediction, Specials
from unghost.options import Decoding, ModelSpec, Runtime

EXPECTED = {name: json.loads((FIXTURES / name / "expected.json").read_text()) for name in ("llada", "dream")}
PLAIN = Shortcuts(*[False] * len(fields(Shortcuts)))


@cache
def network(folder, device="cpu"):
    checkpoint = find(str(FIXTURES / folder))
    spec = ModelSpec(checkpoint.name, Decoding(dtype="float32"), Runtime(device=device))
    return load_network(checkpoint, family_of(checkpoint), spec)


def denoise(name, recipe, prompts, shortcuts, ends=None, device="cpu"):
    ids = EXPECTED[name]["special_ids"]
    specials = Specials(ids["mask"], ids["eos"], ids.get("eot"), frozenset(ends or [ids["eos"]]))
    canvases = [Canvas(prompt, [], recipe.length, ids["mask"], Random(i)) for i, prompt in enumerate(prompts)]
    for length in set(map(len, prompts)):
        list(
            Denoiser(network(name, device), recipe, specials, name == "dream", shortcuts).steps(
                [c for c in canvases if c.start == length]
            )
        )
    return [canvas.trajectory(recipe.steps, str) for canvas in canvases]


@pytest.mark.parametrize("name", EXPECTED)
def test_logits_equal_upstream(name):
    for case in EXPECTED[name]["forward"]:
        for tokens, mask, expected in zip(case["input_ids"], case["attention_mask"], case["logits"], strict=True):
            padding, real = mask.count(0), np.array(mask)[case["positions"]] == 1
            logits = network(name)(torch.tensor([tokens[padding:]])).logits[0]
            np.testing.assert_allclose(
                logits[np.array(case["positions"])[real] - padding], np.array(expected)[real], atol=1e-4
            )


@pytest.mark.parametrize(
    ("name", "case"), [pytest.param(n, c, id=f"{n}-{c['name']}") for n in EXPECTED for c in EXPECTED[n]["cases"]]
)
def test_tokens_and_commit_steps_equal_upstream(name, case, device):
    given = case["settings"]
    length = given.get("gen_length") or given["max_new_tokens"]
    extras = {
        key: given[key] for key in ("cfg_scale", "logits_eos_inf", "confidence_eos_eot_inf", "top_k") if key in given
    }
    recipe = Recipe(
        given.get("remasking") or given["alg"],
        given["steps"],
        length,
        given.get("block_length", length),
        0,
        given.get("top_p") or 1,
        **extras,
    )
    prompts = [tokens[mask.count(0) :] for tokens, mask in zip(case["input_ids"], case["attention_mask"], strict=True)]
    found = denoise(name, recipe, prompts, Shortcuts(stop_early=False), device=device)
    assert [trajectory.candidate[-1].tolist() for trajectory in found] == case["tokens"]
    assert [trajectory.commit_step.tolist() for trajectory in found] == case["commit_step"]
    np.testing.assert_allclose(
        [trajectory.probability[-1] for trajectory in found], case["raw_prob_at_commit"], atol=1e-4
    )
    if "trajectory" in case:
        entropy = np.array(next(values for key, values in case["trajectory"].items() if "entropy" in key), dtype=float)
        np.testing.assert_allclose(found[0].entropy[~np.isnan(entropy)], entropy[~np.isnan(entropy)], atol=1e-4)


@pytest.mark.parametrize(("shape", "expected"), EXPECTED["dream"]["schedules"].items())
def test_dreams_schedule_equals_upstream(shape, expected):
    length, steps = map(int, shape.split("x"))
    masked, counts = list(range(length)), []
    for step in range(steps):
        logits = torch.zeros(len(masked), 3)
        prediction = Prediction(
            logits, logits, Recipe("entropy", steps, length, length, 0, 1), Specials(2, None, None, frozenset())
        )
        counts.append(len(prediction.commits(masked, torch.zeros(len(masked), dtype=int), step, Random(0))))
        masked = masked[counts[-1] :]
    assert counts == expected


@pytest.mark.parametrize(
    ("name", "order", "block", "extras"),
    [
        ("llada", "low_confidence", 4, {}),
        ("llada", "random", 8, {}),
        ("dream", "origin", 8, {}),
        ("dream", "topk_margin", 8, {"alg_temp": 0.5}),
    ],
)
def test_shortcuts_change_nothing_and_the_stored_form_loses_nothing(name, order, block, extras, device):
    recipe, prompts, ends = (
        Recipe(order, 16, 8, block, 0.8, 0.95, **extras),
        [[5, 17, 42]] * 4 + [list(range(60))],
        range(30),
    )
    fast, plain = (denoise(name, recipe, prompts, shortcuts, ends, device) for shortcuts in (Shortcuts(), PLAIN))
    assert any(len(trajectory.drafts) < len(other.drafts) for trajectory, other in zip(fast, plain, strict=True))
    assert len({trajectory.drafts for trajectory in fast}) > 2
    for trajectory, other in zip(fast, plain, strict=True):
        assert trajectory.drafts == other.drafts[: len(trajectory.drafts)]
        assert trajectory.drafts[-1] == other.drafts[-1]
        np.testing.assert_allclose(trajectory.probability, other.probability[: len(trajectory.drafts)], atol=1e-5)
        np.testing.assert_equal(vars(Trajectory.from_arrays(trajectory.to_arrays())), vars(trajectory))


def test_recorded_confidence_ignores_temperature():
    logits = torch.tensor([[3.0, 0], [6.0, 0]])
    recipe = Recipe("maskgit_plus", 2, 2, 2, 0.1, 1)
    observed = Prediction(logits, logits, recipe, Specials(1, None, None, frozenset())).observed[0].exp()
    assert observed[:, 0].tolist() == pytest.approx([0.953, 0.998], abs=5e-4)
    with pytest.raises(unghost.ModelError, match="not finite"):
        _ = Prediction(logits * torch.nan, logits, recipe, Specials(1, None, None, frozenset())).observed


def test_a_causal_model_is_caught_at_load():
    with pytest.raises(unghost.ModelError, match="only to earlier tokens"):
        require_bidirectional(tiny.causal())


def test_a_sharded_checkpoint_samples_through_the_usual_command(cli, tmp_path):
    whole, sharded = tiny.save_llada(tmp_path / "whole"), tmp_path / "sharded"
    tiny.save_llada(sharded)
    tensors = load_file(sharded / "model.safetensors")
    (sharded / "model.safetensors").unlink()
    places = {key: f"model-0000{i % 2 + 1}-of-00002.safetensors" for i, key in enumerate(tensors)}
    for file in set(places.values()):
        save_file({key: tensors[key] for key in places if places[key] == file}, sharded / file, {"format": "pt"})
    (sharded / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": places}))
    runs = [
        unghost.sample(tiny.questions(3), str(model), tmp_path / f"run{i}", steps=8)
        for i, model in enumerate((whole, sharded))
    ]
    assert runs[0].to_frame().equals(runs[1].to_frame())
    assert (
        RunFolder(runs[0].path).manifest()["used"].items()
        >= {"sampler": "LLaDA", "temperature": 0.8, "steps": 8}.items()
    )
    code, _, err = cli("sample", runs[0].path, "--model", whole, "-o", tmp_path / "greedy", "--temperature", 0)
    assert code == 2
    assert "nothing is random" in err
    random_order = ("--temperature", 0, "--order", "random", "--steps", 4)
    assert cli("sample", runs[0].path, "--model", whole, "-o", tmp_path / "greedy", *random_order)[0] == 0


def test_any_masked_language_model_samples_and_a_mask_in_a_question_stays_text(tmp_path):
    torch.manual_seed(0)
    AutoModelForMaskedLM.from_config(BertConfig(**tiny.SIZES, initializer_range=0.3)).save_pretrained(tmp_path / "bert")
    tiny.tokenizer(mask_token="w23").save_pretrained(tmp_path / "bert")
    run = unghost.sample(["w5 w23 w6"], str(tmp_path / "bert"), tmp_path / "run", steps=4, template="w4 {question} w3")
    for sample in RunFolder(run.path).read().records[0].samples:
        trajectory = Trajectory.from_arrays(sample.arrays())
        assert trajectory.candidate.shape[1] == 4
        assert 23 not in trajectory.candidate
        assert sample.usage.prompt_tokens == 5


def test_load_errors_name_versions_and_remote_code_needs_consent(tmp_path):
    class Broken:
        @staticmethod
        def from_pretrained(*_, **__):
            raise AttributeError("all_tied_weights_keys")

    checkpoint = find(str(FIXTURES / "llada"))
    with pytest.raises(unghost.ModelError, match=r"transformers 5\.\S+ is installed; unghost is tested on"):
        weights.load_model(Broken, checkpoint, "cpu", None)
    with pytest.raises(unghost.ModelError, match="--trust-remote-code"):
        weights.load_model(tiny.AutoModelForCausalLM, checkpoint, "cpu", None)
    with pytest.raises(unghost.ModelError, match="alibi"):
        load_network(
            replace(checkpoint, config=checkpoint.config | {"alibi": True}),
            family_of(checkpoint),
            ModelSpec(checkpoint.name),
        )
