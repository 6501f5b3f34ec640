"""The checkpoints that people have: adapters, quantised weights, and chat formats with reasoning, options or dates."""

import json
from datetime import date

import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from support import tiny
from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

import unghost
from unghost import InputError, ModelError
from unghost.answers.status import Status, status
from unghost.corpus.records import Prompt
from unghost.corpus.run import RunFolder
from unghost.models import weights
from unghost.models.causal.sampler import CausalSampler
from unghost.models.checkpoint import find
from unghost.models.opening import open_sampler
from unghost.models.prompting import Prompter
from unghost.models.sampler import Request
from unghost.options import Decoding, ModelSpec

THINKING_TEMPLATE = tiny.TEMPLATE + "{% if enable_thinking is false %} <think> </think>{% endif %}"
HARMONY = "<|channel|> analysis <|message|> Cusco <|end|> <|start|> assistant <|channel|> final <|message|> Lima"


def scores(checkpoint):
    sampler = open_sampler(ModelSpec(str(checkpoint), Decoding(system="")))
    return sampler.likelihoods([Prompt("q", "w5")], [["w6 w7"]])[0].logprobs[0]


def plain_scores(model):
    with torch.inference_mode():
        logprobs = model(torch.tensor([[5, 3, 4, 6]])).logits[0].float().log_softmax(-1)
    return [float(logprobs[2, 6]), float(logprobs[3, 7])]


def save_adapter(base, folder):
    torch.manual_seed(1)
    config = LoraConfig(r=2, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config).eval()
    adapted.save_pretrained(folder)
    return adapted


def test_a_lora_folder_runs_as_peft_runs_it(tmp_path):
    base = tiny.save_causal(tmp_path / "base")
    adapted = save_adapter(base, tmp_path / "lora")
    np.testing.assert_allclose(scores(tmp_path / "lora"), plain_scores(adapted), atol=1e-4)
    assert not np.allclose(scores(base), plain_scores(adapted), atol=0.01)


def test_an_adapters_identity_covers_its_base(tmp_path):
    save_adapter(tiny.save_causal(tmp_path / "base"), tmp_path / "lora")
    before = find(str(tmp_path / "lora")).identity
    tiny.save_causal(tmp_path / "base", seed=1)
    assert find(str(tmp_path / "lora")).identity != before


def test_an_adapter_whose_weights_do_not_fit_is_refused(tmp_path):
    save_adapter(tiny.save_causal(tmp_path / "base"), tmp_path / "lora")
    file = tmp_path / "lora" / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"target_modules": ["k_proj"]}))
    with pytest.raises(ModelError, match="missing adapter keys"):
        scores(tmp_path / "lora")


def test_an_fp8_checkpoint_gives_the_scores_of_its_rounded_weights(tmp_path):
    folder = tmp_path / "fp8"
    model = AutoModelForCausalLM.from_pretrained(tiny.save_causal(folder))
    tensors = load_file(folder / "model.safetensors")
    for name in [name for name in tensors if name.endswith("_proj.weight")]:
        tensors[name] = (tensors[name] * 4).to(torch.float8_e4m3fn)
        tensors[f"{name}_scale_inv"] = torch.full([size // 16 for size in tensors[name].shape], 0.25)
        model.get_parameter(name).data = tensors[name].float() / 4
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    model.config.quantization_config = {"quant_method": "fp8", "weight_block_size": [16, 16]}
    model.config.save_pretrained(folder)
    np.testing.assert_allclose(scores(folder), plain_scores(model), atol=1e-4)


@pytest.mark.parametrize(("best", "device_map"), [("cuda", "auto"), ("mps", "mps"), ("cpu", None)])
def test_device_auto_spreads_a_model_only_over_gpus(tmp_path, monkeypatch, best, device_map):
    asked = {}

    class Recorder:
        @staticmethod
        def from_pretrained(_, **arguments):
            asked.update(arguments)
            return tiny.causal(), {"missing_keys": []}

    monkeypatch.setattr(weights, "best_device", lambda: best)
    weights.load_model(Recorder, find(tiny.save_causal(tmp_path / "model")), "auto", None)
    assert asked.get("device_map") == device_map


def test_a_run_keeps_the_precision_that_it_began_with(tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    unghost.sample(["w5"], model, tmp_path / "run", dtype="bfloat16")
    assert unghost.sample(["w5"], model, tmp_path / "run", k=4).drawn.samples == 1
    with pytest.raises(InputError, match="dtype was 'bfloat16' and is now 'float32'"):
        unghost.sample(["w5"], model, tmp_path / "run", k=5, dtype="float32")


def test_a_run_keeps_the_date_that_its_prompts_began_with(tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    (tmp_path / "model" / "chat_template.jinja").write_text("{{ 'w5 ' * (strftime_now('%Y') == '2001') }}w6 w7")
    folder = RunFolder(unghost.sample(["w5"], model, tmp_path / "run", k=1).path)
    manifest = folder.manifest()
    assert date.fromisoformat(manifest["used"]["today"]).year > 2001
    manifest["used"]["today"] = "2001-01-01"
    (folder.path / "manifest.json").write_text(json.dumps(manifest))
    unghost.sample(["w5"], model, folder.path, k=2)
    assert [sample.usage.prompt_tokens for sample in folder.samples().values()] == [2, 3]


@pytest.mark.parametrize("extra", [{"enable_thinking": False}, {"chat_template_kwargs": {"enable_thinking": False}}])
def test_thinking_can_be_switched_off(extra):
    tokenizer = tiny.tokenizer()
    tokenizer.chat_template = THINKING_TEMPLATE
    assert Prompter.of(tokenizer, Decoding(), {}).may_reason()
    assert not Prompter.of(tokenizer, Decoding(), extra).may_reason()
    assert Prompter.of(tokenizer, Decoding(), extra).render(Prompt("q", "w5")).endswith("</think>")


def test_an_option_that_the_chat_format_lacks_is_refused():
    with pytest.raises(InputError, match="no option top_k"):
        Prompter.of(tiny.tokenizer(), Decoding(), {"top_k": 5})


def scripted(script, template="Q", max_tokens=20):
    """The sample of a model that says the script and stops. Its words in brackets are special tokens."""
    words = list(dict.fromkeys(["Q", "<eos>", *template.split(), *script.split()]))
    core = Tokenizer(models.WordLevel({word: id for id, word in enumerate(words)}, unk_token="Q"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.decoder = decoders.Fuse()
    core.add_special_tokens([AddedToken(word, special=True) for word in words if word[0] in "<["])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<eos>", chat_template=template)
    tokens = iter([*map(words.index, script.split()), 1])
    model = tiny.causal()
    model.lm_head.register_forward_hook(lambda _, __, logits: logits.index_fill(-1, torch.tensor(next(tokens)), 100))
    sampler = CausalSampler(model, tokenizer, ModelSpec("tiny", Decoding(max_tokens=max_tokens)))
    (draw,) = sampler.sample([Request(Prompt("q", "Q"), (0,))])
    return draw.sample


@pytest.mark.parametrize(
    ("script", "template"),
    [
        (HARMONY, "Q"),
        ("[THINK] Cusco [/THINK] Lima", "Q"),
        ("<|channel> thought Cusco <channel|> Lima", "Q"),
        ("Cusco </think> Lima", "Q <think>"),
    ],
    ids=["gpt-oss", "Mistral", "Gemma", "opened by the prompt"],
)
def test_reasoning_marked_by_special_tokens_is_split_off(script, template):
    sample = scripted(script, template)
    assert sample.text == "Lima"
    assert "Cusco" in sample.reasoning
    assert len(sample.logprobs) == 2


def test_a_reply_cut_off_in_such_reasoning_is_lost():
    assert status(scripted(HARMONY, max_tokens=4)) is Status.LOST


def test_an_adapter_saved_beside_its_bases_config_runs_too(tmp_path):
    adapted = save_adapter(tiny.save_causal(tmp_path / "base"), tmp_path / "lora")
    adapted.get_base_model().config.save_pretrained(tmp_path / "lora")
    np.testing.assert_allclose(scores(tmp_path / "lora"), plain_scores(adapted), atol=1e-4)
