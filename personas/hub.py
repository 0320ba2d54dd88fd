"""One file of a data set on the Hugging Face hub, from the cache when it is there."""

from pathlib import Path

from run_store.errors import InputError


def download(repository: str, name: str, *, revision: str = "main") -> Path:
    import huggingface_hub as hub
    from huggingface_hub import constants
    from huggingface_hub.utils import logging

    cached = hub.try_to_load_from_cache(repository, name, repo_type="dataset", revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would log each retry.
    try:
        # Asked first because it fails at once, where a download retries for half a minute.
        url = hub.hf_hub_url(repository, name, repo_type="dataset", revision=revision)
        hub.get_hf_file_metadata(url)
        return Path(hub.hf_hub_download(repository, name, repo_type="dataset", revision=revision))
    except Exception as error:  # The hub's own errors, its HTTP client's and the disk's.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")[:150]
        raise InputError(
            f"{name} of {repository} cannot be downloaded from {constants.ENDPOINT} ({cause}). "
            "Check the connection, or pass a copy of that file."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
