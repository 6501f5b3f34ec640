"""The options as keywords, which an editor completes, mypy checks, and `parsing` validates."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypedDict

from annotated_types import Ge, Interval

from unghost.options.values import (
    Count,
    EncoderPrecision,
    Model,
    Precision,
    Probability,
    Rate,
    Retriever,
    SampleCount,
    Seconds,
    Source,
    Temperature,
    TopP,
    VerifierFunction,
)

Seed = Annotated[int, Ge(0)]


class RuntimeKeywords(TypedDict, total=False):
    device: str | None
    batch_tokens: Count | None
    encoder_batch: Count
    encoder_dtype: EncoderPrecision | None
    trust_remote_code: bool
    api_key_env: str | None
    concurrency: Annotated[int, Interval(ge=1, le=4096)]
    rate: Annotated[float, Ge(0.001)] | None
    patience: Annotated[float, Ge(0)]
    timeout: Seconds


class ReadingKeywords(RuntimeKeywords, total=False):
    reader: str | None
    reader_url: str | None
    reader_key_env: str | None
    embedder: str
    nli: str
    span_reader: str
    reranker: str


class VerifierKeywords(TypedDict, total=False):
    documents: Source | Retriever | None
    verifier: Source | VerifierFunction | Sequence[Source | VerifierFunction] | None
    verifier_model: Model | Sequence[Model] | None
    verifier_url: str | Sequence[str] | None
    verifier_key_env: str | Sequence[str] | None
    verifier_k: SampleCount | None
    claims: bool
    checker: str | None
    checker_url: str | None
    checker_key_env: str | None


class StatisticsKeywords(TypedDict, total=False):
    resamples: Annotated[int, Interval(ge=100, le=1_000_000)]
    seed: Seed


class DrawingKeywords(TypedDict, total=False):
    limit: Count | None
    preflight: bool
    ray: str | None
    revision: str | None
    base_url: str | None
    system: str
    template: str | None
    temperature: Temperature
    top_p: TopP
    max_tokens: Count | None
    seeds: Sequence[int]
    dtype: Precision | None
    hidden: bool
    steps: Count
    block_length: Count | None
    order: str | None
    extra: dict[str, Any]


class StudyKeywords(ReadingKeywords, total=False):
    k: SampleCount | None
    columns: Mapping[str, str]
    served: str | None
    protocol: Literal["default", "paper"]
    match: Literal["token", "substring"]
    tau: Annotated[float, Interval(ge=0.01, le=1)]
    agree: Literal["span", "entailment"]
    gold: Literal["aliases", "main"]
    labels: Source | None
    judge: Model | None
    judge_url: str | None
    judge_key_env: str | None


class GradeKeywords(StudyKeywords, total=False):
    questions: Source | None


class CompareKeywords(GradeKeywords, StatisticsKeywords, total=False):
    pass


class CheckKeywords(GradeKeywords, VerifierKeywords, total=False):
    pass


class AuditingKeywords(VerifierKeywords, StatisticsKeywords, total=False):
    by: str | None
    holm: bool
    online_fpr: Rate
    reassess_embedder: str


class AuditKeywords(GradeKeywords, AuditingKeywords, total=False):
    pass


class FitKeywords(CheckKeywords, StatisticsKeywords, total=False):
    fpr: Rate


class SampleKeywords(DrawingKeywords, RuntimeKeywords, total=False):
    k: SampleCount | None
    columns: Mapping[str, str]
    seed: Seed


class RunKeywords(DrawingKeywords, StudyKeywords, AuditingKeywords, total=False):
    pass


class LiveKeywords(ReadingKeywords, VerifierKeywords, total=False):
    base_url: str | None
    k: SampleCount | None
    threshold: Probability | None
    system: str | None
    temperature: Temperature | None
    top_p: TopP | None
    extra: dict[str, Any]
