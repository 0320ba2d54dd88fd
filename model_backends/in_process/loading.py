"""Loading any transformers model onto the best device, with errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
import transformers
from huggingface_hub.utils import logging as hub_logging

from model_backends.chat import ModelError


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def loading(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    hub_logging.set_verbosity_error()
    # Hides the bar for reading weights; the hub's bar for downloads stays.
    transformers.logging._tqdm_active = False
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0][:200]
        raise ModelError(
            f"{name} could not be loaded ({cause}). Check the name and the network; "
            "a gated model needs `hf auth login`."
        ) from error
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise ModelError(f"{name} does not fit in memory. Name a smaller model.") from error
