"""Question sets by name, from the Hugging Face hub at pinned revisions."""

from pathlib import Path
from typing import NamedTuple

from unghost.corpus.hub import limit_hub_wait
from unghost.errors import InputError

BUNDLED = Path(__file__).with_name("bundled")


class Dataset(NamedTuple):
    repository: str
    file: str
    revision: str


_PARQUET = "validation-00000-of-00001.parquet"
DATASETS = {
    "triviaqa": Dataset(
        "mandarjoshi/trivia_qa", f"rc.nocontext/{_PARQUET}", "0f7faf33a3908546c6fd5b73a660e0f8ff173c2f"
    ),
    "hotpotqa": Dataset("hotpotqa/hotpot_qa", f"distractor/{_PARQUET}", "1908d6afbbead072334abe2965f91bd2709910ab"),
    "popqa": Dataset("akariasai/PopQA", "test.tsv", "098765c79ea10a2cb19c828324e33281b8336ec0"),
    "nq-open": Dataset(
        "google-research-datasets/nq_open", f"nq_open/{_PARQUET}", "5dd9790a83002ad084ddeb7c420dc716852c6f28"
    ),
    "simpleqa": Dataset("basicv8vc/SimpleQA", "simple_qa_test_set.csv", "e319282ab125c3dbd0c7fd00be2e4dd54e7e8f94"),
}


def fetch(name: str) -> Path:
    """The data set's file, downloaded unless it is cached."""
    from huggingface_hub import hf_hub_download

    limit_hub_wait()
    dataset = DATASETS[name]
    try:
        return Path(hf_hub_download(dataset.repository, dataset.file, repo_type="dataset", revision=dataset.revision))
    except Exception as error:  # the hub client passes on its HTTP library's errors
        raise InputError(
            f"cannot download {name} from huggingface.co/datasets/{dataset.repository} ({type(error).__name__}). "
            f"Fetch {dataset.file} yourself and give its path instead."
        ) from None
