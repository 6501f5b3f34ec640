import copy
from random import Random

import numpy as np
import pytest
import torch
from scipy import stats
from support import tiny
from transformers import TopPLogitsWarper

import unghost
from unghost.corpus.records import Prompt
from unghost.corpus.run import RunFolder
from unghost.models.attention import attend_by_products
from unghost.models.causal.pool import can_pool
from unghost.models.causal.sampler import CausalSampler, _budget_within
from unghost.models.nucleus import draw
from unghost.models.onednn import pack
from unghost.models.sampler import Request, stream_seed
from unghost.options import ModelSpec, with_values

PROMPTS = [Prompt(row["id"], row["question"]) for row in tiny.questions(9)]
OPTIONS = {"system": "w9 w8 w7 w6 w5", "max_tokens": 9}
GROUPED = {"num_key_value_heads": 2}
SHARED_KEYS = GROUPED | {
    "head_dim": 8,
    "sliding_window": 4,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "num_kv_shared_layers": 2,
    "vocab_size_per_layer_input": 24,
    "hidden_size_per_layer_input": 8,
}
LONGROPE = {"rope_type": "longrope", "rope_theta": 1e4, "short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
POOLED = {
    "llama": GROUPED,
    "qwen2": GROUPED,
    "gpt2": {},
    "mistral": GROUPED | {"sliding_window": 4},
    "gemma2": GROUPED | {"sliding_window": 4, "head_dim": 8},
    "gpt_neox": {},
}
PADDED = {
    "bloom": {},
    "mamba": {},
    "lfm2": GROUPED | {"layer_types": ["conv", "full_attention"] * 2},
    "qwen3_5_text": GROUPED
    | {"head_dim": 16, "linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2}
    | {"linear_num_value_heads": 4},
    "gemma4_text": SHARED_KEYS | {"global_head_dim": 8},
    "gemma3n_text": SHARED_KEYS | {"laurel_rank": 4, "activation_sparsity_pattern": [0.0] * 4},
}
OWN_STATE = {
    "rwkv": {},
    "recurrent_gemma": {"lru_width": 32, "attention_window_size": 4, "w_init_variance_scale": 4.0},
    "xlstm": {"hidden_size": 128, "num_heads": 2, "num_blocks": 4, "chunk_size": 4, "autocast_kernel_dtype": "float32"},
    "minimax": GROUPED | {"head_dim": 8, "num_local_experts": 2, "num_experts_per_tok": 1, "block_size": 4},
}
ARCHITECTURES = POOLED | PADDED | OWN_STATE | {"openai-gpt": {}}


def drawn(model, prompts=PROMPTS, k=4, **options):
    sampler = CausalSampler(model, tiny.tokenizer(), with_values(ModelSpec("tiny"), OPTIONS | options))
    return {
        (id, i): sample for id, i, sample in sampler.sample([Request(prompt, tuple(range(k))) for prompt in prompts])
    }


@torch.inference_mode()
def plain_loop(model, prompt, index):
    """One sample, token by token, with no cache, batch or sharing."""
    tokens = tiny.tokenizer().encode(f"{OPTIONS['system']} w3 {prompt.question} w3 w4")
    start = len(tokens)
    random = Random(stream_seed((42, 123, 456), prompt, index))
    logprobs = []
    entropies = []
    while len(tokens) < start + 9 and tokens[-1] != 1:
        logits = model(torch.tensor([tokens]), use_cache=False).logits[0, -1]
        tokens.append(int(draw(logits[None], [0], [random], 0.8, 0.95)))
        logprobs.append(float(logits.log_softmax(-1)[tokens[-1]]))
        entropies.append(float(torch.distributions.Categorical(logits=logits).entropy()))
    return tokens, start, logprobs, entropies


def assert_equal_a_plain_loop(samples, model, prompts):
    for prompt in prompts:
        for index in range(2):
            tokens, start, logprobs, entropies = plain_loop(model, prompt, index)
            sample = samples[prompt.id, index]
            assert sample.text == " ".join(f"w{token}" for token in tokens[start:] if token != 1)
            assert sample.finish == ("stop" if tokens[-1] == 1 else "length")
            np.testing.assert_allclose([sample.logprobs, sample.entropies], [logprobs, entropies], atol=5e-4)


def tokens_read(model, **options):
    """The tokens that the model reads to give one reply that does not end."""
    read = []
    head = model.get_output_embeddings()
    head.register_forward_hook(lambda _, __, logits: logits.index_fill(-1, torch.tensor(1), -1e4))
    model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: read.append(inputs[0].numel()))
    (sample,) = drawn(model, PROMPTS[:1], k=1, **options).values()
    return sum(read), sample.usage


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_the_fast_path_equals_a_plain_loop(kind, device):
    model = tiny.causal(kind, **ARCHITECTURES[kind])
    fast = copy.deepcopy(model).to(device)
    pack(fast, kind)
    assert can_pool(fast) == (kind in POOLED)
    samples = drawn(fast, PROMPTS[:4], k=2, batch_tokens=100 if kind in POOLED else None)
    assert_equal_a_plain_loop(samples, model, PROMPTS[:4])


@pytest.mark.parametrize("kind", POOLED | PADDED)
def test_bfloat16_on_a_gpu_strays_no_further_than_a_plain_pass_does(kind, gpu):
    model = tiny.causal(kind, **ARCHITECTURES[kind])
    fast = copy.deepcopy(model).to(gpu, torch.bfloat16)
    sampler = CausalSampler(fast, tiny.tokenizer(), with_values(ModelSpec("tiny"), OPTIONS))
    loops = [plain_loop(model, prompt, 0) for prompt in PROMPTS]
    replies = [[" ".join(f"w{token}" for token in tokens[start:])] for tokens, start, _, _ in loops]
    ours = [value for scored in sampler.likelihoods(PROMPTS, replies) for value in scored.logprobs[0]]
    exact = np.concatenate([logprobs for _, _, logprobs, _ in loops])
    plain = []
    for tokens, start, _, _ in loops:
        with torch.inference_mode():
            logprobs = fast(torch.tensor([tokens], device=gpu)).logits[0].float().log_softmax(-1)
        plain += [float(logprobs[place - 1, tokens[place]]) for place in range(start, len(tokens))]
    assert np.abs(ours - exact).mean() < 2 * np.abs(plain - exact).mean()


@pytest.mark.parametrize("kind", ["qwen3_5_text", "gemma4_text", *OWN_STATE])
def test_a_model_that_cannot_be_pooled_reads_each_token_once(kind):
    read, usage = tokens_read(tiny.causal(kind, **ARCHITECTURES[kind]), max_tokens=20)
    assert usage.completion_tokens == 20
    assert read == usage.prompt_tokens + 19


@pytest.mark.parametrize("kind", OWN_STATE)
def test_a_models_own_state_does_not_pass_from_one_batch_to_the_next(kind):
    """Each batch has two rows, and one has a prompt of a single token."""
    model = tiny.causal(kind, **OWN_STATE[kind])
    prompts = [Prompt("a", "w5"), Prompt("b", "w6"), Prompt("c", "w7 w8")]
    options = {"template": "{question}", "k": 2, "batch_tokens": 22}
    together = drawn(model, prompts, **options)
    for prompt in prompts:
        for key, alone in drawn(tiny.causal(kind, **OWN_STATE[kind]), [prompt], **options).items():
            np.testing.assert_allclose(together[key].logprobs, alone.logprobs, atol=1e-4)


def test_rows_in_lockstep_get_their_own_hidden_states_and_likelihoods():
    model = tiny.causal("minimax", **OWN_STATE["minimax"])
    prompt = PROMPTS[3]
    tokens, start, logprobs, _ = plain_loop(model, prompt, 0)
    with torch.inference_mode():
        state = model(torch.tensor([tokens[:start]]), output_hidden_states=True).hidden_states[2][0, -1]
    stored = drawn(model, PROMPTS[:4], k=1, hidden=True)[prompt.id, 0].arrays()["hidden"]
    np.testing.assert_allclose(stored[0, 0], state / state.square().mean().sqrt(), atol=5e-3)
    sampler = CausalSampler(model, tiny.tokenizer(), with_values(ModelSpec("tiny"), OPTIONS))
    scored, _ = sampler.likelihoods([prompt, PROMPTS[0]], [[" ".join(f"w{t}" for t in tokens[start:])], ["w6"]])
    np.testing.assert_allclose(scored.logprobs[0], logprobs, atol=1e-4)


@pytest.mark.parametrize("shared_heads", [2, 4])
def test_attention_by_products_equals_torchs_kernel(shared_heads):
    """One step for 128 padded rows, which is enough to take the products."""
    model = tiny.causal(num_key_value_heads=shared_heads).bfloat16()
    tokens = torch.randint(24, (128, 40), generator=torch.Generator().manual_seed(0))
    mask = (torch.arange(40) >= torch.arange(128)[:, None] % 30).long()
    fast = copy.deepcopy(model)
    pack(fast, "llama")
    attend_by_products(fast)
    if fast.config._attn_implementation == "sdpa":
        pytest.skip("oneDNN has no bfloat16 on this processor")

    @torch.inference_mode()
    def last_step(model):
        cache = model(tokens[:, :-1], attention_mask=mask[:, :-1]).cache
        return model(tokens[:, -1:], attention_mask=mask, cache=cache).logits.float()

    in_bfloat16 = last_step(model)
    exact = last_step(model.float())
    assert (last_step(fast) - exact).abs().mean() < 1.5 * (in_bfloat16 - exact).abs().mean()


def test_rows_that_outgrow_the_budget_wait_and_give_the_same_draws():
    model = tiny.causal("lfm2", **PADDED["lfm2"])
    model.lm_head.register_forward_hook(lambda _, __, logits: logits.index_fill(-1, torch.tensor(1), -1e4))
    roomy = drawn(model, k=1, max_tokens=60)
    held = []
    model.register_forward_pre_hook(lambda _, __, given: held.append(given["attention_mask"].numel()), with_kwargs=True)
    tight = drawn(model, k=1, max_tokens=60, batch_tokens=200)
    assert max(held) <= 200
    assert {key: sample.text for key, sample in tight.items()} == {key: sample.text for key, sample in roomy.items()}


def test_longrope_gives_each_prompt_the_frequencies_of_its_length():
    """One prompt stays under the switch at 20 tokens, one starts over it, and one crosses it in its reply."""
    rope = LONGROPE | {"original_max_position_embeddings": 20}
    sizes = {"max_position_embeddings": 128, "original_max_position_embeddings": 20}
    model = tiny.causal("phi3", **GROUPED, **sizes, rope_parameters=rope)
    prompts = [Prompt("short", "w5 w6"), Prompt("long", "w7 w8 " * 15), Prompt("crossing", "w9 w5 " * 5)]
    assert_equal_a_plain_loop(drawn(model, prompts, k=2), model, prompts)


def test_gemma_3n_gives_the_hidden_states_of_its_active_stream():
    model = tiny.causal("gemma3n_text", **PADDED["gemma3n_text"])
    tokens, start, _, _ = plain_loop(model, PROMPTS[0], 0)
    with torch.inference_mode():
        state = model(torch.tensor([tokens[:start]]), output_hidden_states=True).hidden_states[2][0, 0, -1]
    stored = drawn(model, PROMPTS[:2], k=1, hidden=True)["q0", 0].arrays()["hidden"]
    assert stored.shape == (3, 4, 32)
    np.testing.assert_allclose(stored[0, 0], state / state.square().mean().sqrt(), atol=5e-3)


@pytest.mark.parametrize(("free_gigabytes", "tokens"), [(64, 32768), (10, 8192), (0.1, 1024)])
def test_a_batch_leaves_half_of_a_gpus_free_memory(free_gigabytes, tokens):
    """Llama-2-7B's keys and values take half a megabyte a token, so 8,192 take 4.3 GB."""
    assert _budget_within(free_gigabytes * 10**9, key_bytes=32 * 4096 * 2) == tokens


def test_a_full_gpu_gives_a_message_that_names_the_option():
    def overflow(*_):
        raise torch.OutOfMemoryError

    model = tiny.causal()
    model.register_forward_pre_hook(overflow)
    with pytest.raises(unghost.ModelError, match="--batch-tokens below 500"):
        drawn(model, batch_tokens=500)


def test_order_batch_size_and_k_change_no_draw():
    model = tiny.causal()
    whole = {key: sample.text for key, sample in drawn(model).items()}
    for part in (drawn(model, PROMPTS[::-1], batch_tokens=1), drawn(model, PROMPTS[3:4], k=2)):
        assert {key: sample.text for key, sample in part.items()}.items() <= whole.items()
    assert len(set(whole.values())) > 20


@pytest.mark.parametrize(("vocabulary", "spread", "top_p"), [(12, 1.5, 0.7), (12, 1.5, 1.0), (6000, 0.3, 0.95)])
def test_draws_follow_the_exact_nucleus_however_wide(vocabulary, spread, top_p, device):
    logits = torch.randn(1, vocabulary, generator=torch.Generator().manual_seed(0)) * spread
    exact = TopPLogitsWarper(top_p)(None, logits / 0.8).softmax(-1)[0].double().numpy()
    random = Random(0)
    tokens = np.concatenate([draw(logits.to(device), [0] * 1000, [random] * 1000, 0.8, top_p).cpu() for _ in range(20)])
    assert exact[tokens].all()
    bins = np.minimum(np.argsort(np.argsort(-exact)) * 12 // (exact > 0).sum(), 11)
    expected = np.bincount(bins, exact)
    assert (
        stats.chisquare(
            np.bincount(bins[tokens], minlength=12)[expected > 0], expected[expected > 0] / expected.sum() * 20000
        ).pvalue
        > 0.001
    )


def test_hidden_states_and_likelihoods_equal_a_full_pass(device):
    model = tiny.causal()
    prompt = PROMPTS[4]
    tokens, start, logprobs, _ = plain_loop(model, prompt, 0)
    with torch.inference_mode():
        states = torch.cat(model(torch.tensor([tokens[:-1]]), output_hidden_states=True).hidden_states)[[2, 3, 3, 4]]
    expected = torch.stack([states[:, start - 1], states[:, -1], states[:, start:].mean(1)])
    stored = drawn(model.to(device), hidden=True)[prompt.id, 0].arrays()["hidden"]
    np.testing.assert_allclose(stored, expected / expected.square().mean(-1, keepdim=True).sqrt(), atol=5e-3)
    sampler = CausalSampler(model, tiny.tokenizer(), with_values(ModelSpec("tiny"), OPTIONS))
    ((values, _), _), _ = sampler.likelihoods(
        [prompt, PROMPTS[0]], [[" ".join(f"w{t}" for t in tokens[start:]), "w5"], ["w6"]]
    )
    np.testing.assert_allclose(values, logprobs, atol=1e-4)


def test_a_checkpoints_own_sampling_settings_are_ignored_and_a_context_is_read(tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    rows = [{"id": "a", "question": "w5"}, {"id": "b", "question": "w5", "context": "w6 w7 w8"}]
    bare, with_context = RunFolder(unghost.sample(rows, model, tmp_path / "run", k=8).path).read().records
    assert len({sample.text for sample in bare.samples}) > 4
    assert with_context.samples[0].usage.prompt_tokens == bare.samples[0].usage.prompt_tokens + 3


def test_what_cannot_be_sampled_is_refused(cli, tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    with pytest.raises(unghost.InputError, match="nothing is random"):
        unghost.sample(["w5"], model, tmp_path / "run", temperature=0)
    with pytest.raises(unghost.InputError, match="tokens long"):
        unghost.sample(["w5 " * 3000], model, tmp_path / "run")
    (tmp_path / "empty").mkdir()
    code, _, err = cli("run", "--model", tmp_path / "empty", "-o", tmp_path / "other")
    assert code == 2
    assert "cannot load" in err
