"""uqlm's side of the benchmarks. It runs in uqlm's own environment: uqlm_side.py JOB INPUT OUTPUT."""

import asyncio
import json
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from langchain_core.language_models import SimpleChatModel
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForCausalLM, AutoTokenizer
from uqlm import BlackBoxUQ

SCORERS = ["semantic_negentropy", "noncontradiction", "exact_match", "cosine_sim"]


def score(given):
    results = {}
    for name, scorers in (("four", SCORERS), ("clusters", SCORERS[:1])):
        scorer = BlackBoxUQ(scorers=scorers, use_best=False, device="cpu", nli_model_name=given["nli"])
        start = perf_counter()
        main = [responses[0] for responses in given["responses"]]
        others = [responses[1:] for responses in given["responses"]]
        frame = scorer.score(main, others, show_progress_bars=False).to_df()
        results[name] = {"seconds": perf_counter() - start, **{column: frame[column].tolist() for column in scorers}}
    return results


def whole(given):
    model = AutoModelForCausalLM.from_pretrained(given["model"])
    tokenizer = AutoTokenizer.from_pretrained(given["model"])

    class Local(SimpleChatModel):
        """One generate call a request, as LangChain's own wrapper of a local model makes, and one at a time."""

        temperature: float = 0.8

        @property
        def _llm_type(self):
            return "local"

        def _call(self, messages, *_, **__):
            chat = [{"role": "system", "content": given["system"]}, {"role": "user", "content": messages[-1].content}]
            tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
            output = model.generate(tokens, do_sample=True, temperature=0.8, top_p=0.95, top_k=0, max_new_tokens=32)
            return tokenizer.decode(output[0, tokens.shape[1] :], skip_special_tokens=True)

        async def _agenerate(self, messages, *_, **__):
            return self._generate(messages)

    scorer = BlackBoxUQ(llm=Local(), scorers=SCORERS, use_best=False, device="cpu", nli_model_name=given["nli"])
    frame = asyncio.run(
        scorer.generate_and_score(given["questions"], num_responses=2, show_progress_bars=False)
    ).to_df()
    texts = [
        " ".join([main, *others]).lower()
        for main, others in zip(frame["response"], frame["sampled_responses"], strict=True)
    ]
    right = np.array(
        [any(alias.lower() in text for alias in gold) for text, gold in zip(texts, given["answers"], strict=True)]
    )
    repeats = frame["exact_match"].to_numpy() > 0
    random = np.random.default_rng(0)
    aucs = []
    for name in SCORERS:
        scores = -frame[name].to_numpy()
        for _ in range(2000):
            rows = random.integers(len(right), size=len(right))
            parts = [rows[(right | regime)[rows]] for regime in (repeats, ~repeats)]
            aucs.append([roc_auc_score(~right[part], scores[part]) for part in parts])
    return {"intervals": np.nanquantile(np.reshape(aucs, (4, 2000, 2)), [0.025, 0.975], axis=1).tolist()}


if __name__ == "__main__":
    job, source, target = sys.argv[1:]
    Path(target).write_text(json.dumps({"score": score, "whole": whole}[job](json.loads(Path(source).read_text()))))
