"""Converting a model's published weights once, and keeping the result beside the hub's cache."""

import hashlib
import shutil
from pathlib import Path

import openvino as ov
from filelock import FileLock
from huggingface_hub import constants
from transformers import AutoModelForCausalLM
from transformers.utils import cached_file

from model_backends.chat import ModelError
from model_backends.in_process.int8 import graph
from model_backends.in_process.loading import cause_of, load_pretrained
from model_backends.in_process.progress_bar import progress_bar


def converted(name: str) -> Path:
    """The folder with the 8-bit form of `name`, which is a hub name or a folder."""
    place, revision = _source(name)
    home = Path(constants.HF_ASSETS_CACHE, "duress", f"{Path(place).name}-{_digest(place)}")
    folder = home / f"int8-{_digest(f'{graph.VERSION} {revision}')}"
    if folder.is_dir():
        return folder
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock = FileLock(home / ".lock")
        lock.acquire()
    except OSError as error:
        raise _cannot_store(name, home, error) from error
    try:
        if not folder.is_dir():  # Or another process has made it meanwhile.
            _convert(name, folder)
    finally:
        lock.release()
    return folder


def _source(name: str) -> tuple[str, str]:
    """Where the model is, and a text that changes whenever its weights do."""
    if not Path(name).is_dir():
        return name, Path(cached_file(name, "config.json")).parent.name  # The hub's commit.
    files = {path.name: path.stat() for path in sorted(Path(name).iterdir()) if path.is_file()}
    stamps = [(file, stat.st_size, stat.st_mtime_ns) for file, stat in files.items()]
    return str(Path(name).resolve()), repr(stamps)


def _convert(name: str, folder: Path) -> None:
    """The folder appears only once it is whole."""
    model = load_pretrained(AutoModelForCausalLM, name, dtype="auto")
    bar = progress_bar(f"Converting {Path(name).name} to 8 bits, once")
    built = graph.build(model, bar(model.model.layers, unit=" layers"))
    for outdated in folder.parent.glob("int8-*"):
        shutil.rmtree(outdated, ignore_errors=True)
    unfinished = folder.with_suffix(".unfinished")
    try:
        unfinished.mkdir(exist_ok=True)
        ov.save_model(built, unfinished / "openvino_model.xml", compress_to_fp16=False)
        unfinished.rename(folder)
    except (OSError, RuntimeError) as error:
        shutil.rmtree(unfinished, ignore_errors=True)
        raise _cannot_store(name, folder.parent, error) from error


def _cannot_store(name: str, home: Path, error: Exception) -> ModelError:
    return ModelError(
        f"The 8-bit form of {name} could not be saved in {home} ({cause_of(error)}). "
        "Make room there, or set HF_ASSETS_CACHE to another folder."
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
