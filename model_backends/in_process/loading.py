"""Loading any transformers model onto the best device, with errors that say what to do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from huggingface_hub.utils import logging as hub_logging

from model_backends.chat import ModelError
from model_backends.in_process.progress_bar import progress_bar


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def model_class(config: Any) -> Any:
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    return transformers.AutoModelForCausalLM


def load_pretrained(kind: Any, name: str, **settings: Any) -> Any:
    """`kind.from_pretrained`, with progress shown if the weights must be downloaded."""
    return kind.from_pretrained(name, tqdm_class=progress_bar(f"Downloading {name}"), **settings)


def machine_memory() -> int:
    """In bytes. Windows does not say, and is taken to have 12 GB."""
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return 12 * 2**30


def cache_memory(device: str) -> int:
    """Bytes that one model's keys and values may take."""
    return (int(torch.cuda.mem_get_info()[0]) if device == "cuda" else machine_memory()) // 3


def cause_of(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200]


@contextmanager
def loading(name: str) -> Iterator[None]:
    transformers.logging.set_verbosity_error()
    hub_logging.set_verbosity_error()
    # Hides the bar for reading weights; those for downloads stay.
    transformers.logging._tqdm_active = False
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        raise ModelError(
            f"{name} could not be loaded ({cause_of(error)}). Check the name and the network; "
            "a gated model needs `hf auth login`."
        ) from error
    except (MemoryError, torch.OutOfMemoryError) as error:
        raise ModelError(f"{name} does not fit in memory. Name a smaller model.") from error
