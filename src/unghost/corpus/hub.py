"""What must be settled before the Hugging Face hub is asked for anything."""

_LONGEST_WAIT = 24 * 3600  # seconds


def limit_hub_wait() -> None:
    """Behind a slow mirror HF_HUB_ETAG_TIMEOUT may be set to years, and the hub's client overflows past 24 days."""
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
