"""What the controls find. NaN stands for a figure that the data does not define."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unghost.answers.state import State
from unghost.stats.estimate import Measured, Number


@dataclass(frozen=True)
class Clustering:
    """The regimes under one way of clustering. `gaps` has one for each signal."""

    reassigned_share: float
    ghost_share: float
    gaps: Mapping[str, Measured]


@dataclass(frozen=True)
class Reclustering:
    spans: Clustering
    entailment: Clustering


@dataclass(frozen=True)
class DisjointGap:
    """One signal's gap over the `splits` in which it is defined."""

    mean: float
    positive_share: float
    splits: int


@dataclass(frozen=True)
class DisjointGaps:
    """In each split, some samples give the labels and regimes, and the others the scores."""

    labelling_samples: int
    scoring_samples: int
    splits: int
    signals: Mapping[str, DisjointGap]


@dataclass(frozen=True)
class Depth:
    """Subsets of `k` samples against all of them. The first four figures are of plurality."""

    k: int
    bias: float
    error_of_one_draw: float
    error_of_the_mean: float
    spearman: float
    ghost_share: float
    same_regime_share: float
    gap: float
    gap_with_full_regimes: float


@dataclass(frozen=True)
class SeedDepth:
    subsets: int
    depths: Sequence[Depth]


@dataclass(frozen=True)
class AtTau:
    tau: float
    ghost_share: float
    gaps: Mapping[str, float]


@dataclass(frozen=True)
class TauSweep:
    thresholds: Sequence[AtTau]


@dataclass(frozen=True)
class Behaviours:
    """How many of the questions with no right sample show each behaviour."""

    counts: Mapping[str, int]


@dataclass(frozen=True)
class Standing:
    """The headline figures under one set of labels. The recall is lexical dispersion's."""

    ghosts: int
    ghost_share: float
    disagreement_auc: float
    ghost_auc: float
    ghost_recall: float


@dataclass(frozen=True)
class Reassessment:
    """A Ghost is cleared if it has a `cosine` with an alias under the `embedder`, and they entail each other."""

    embedder: str
    cosine: float
    fpr: float
    before: Standing
    after: Standing


@dataclass(frozen=True)
class Covariate:
    """How well a column tells Ghosts from Flickering errors."""

    auc: Measured
    mann_whitney_p: Number
    ghost_median: float
    flickering_median: float


@dataclass(frozen=True)
class Covariates:
    columns: Mapping[str, Covariate]


@dataclass(frozen=True)
class ExampleError:
    state: State
    question: str
    answers: Sequence[str]
    responses: Sequence[str]
    plurality: float


@dataclass(frozen=True)
class Examples:
    errors: Sequence[ExampleError]


@dataclass(frozen=True)
class Difference:
    """The Ghost AUC of `signal` less that of `against`."""

    signal: str
    against: str
    difference: Measured


@dataclass(frozen=True)
class Differences:
    pairs: Sequence[Difference]


@dataclass(frozen=True)
class Warned:
    """How the online detector treats one kind of question. `by_step` is the share warned of by each checkpoint."""

    auc: Measured | None
    share: Measured
    median_step: float
    by_step: Sequence[float]


@dataclass(frozen=True)
class Separation:
    """AUCs against correct questions, of all errors and of Ghosts."""

    auc: Measured | float
    ghost_auc: Measured | float


@dataclass(frozen=True)
class EarlyWarning:
    """`features` has each block of features. `transfer` is empty unless the model has another data set."""

    fpr: float
    steps: Sequence[int]
    warned: Mapping[str, Warned]
    features: Mapping[str, Separation]
    transfer: Mapping[str, Separation]


@dataclass(frozen=True)
class LeakageAudit:
    """`examples` are the ids of the first few questions at fault."""

    name: str
    found: float
    allowed: float
    examples: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return self.found <= self.allowed


@dataclass(frozen=True)
class Leakage:
    """Audits of the source's `data`, and of unghost's `pipeline` on the features of `signal`."""

    data: Sequence[LeakageAudit]
    pipeline: Sequence[LeakageAudit]
    signal: str


Control = (
    Reclustering
    | DisjointGaps
    | SeedDepth
    | TauSweep
    | Behaviours
    | Reassessment
    | Covariates
    | Examples
    | Differences
    | EarlyWarning
    | Leakage
)
