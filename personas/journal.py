"""A model whose replies are written to a file before use, and never paid for twice."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from model_backends.chat import CallFailed, InProcessModel, Message, Model, Reply, Request
from run_store.records import digest
from run_store.text_files import cannot_write, storable


class Journal:
    """Entries are keyed by model and request, so a changed prompt or seed is simply asked anew."""

    def __init__(self, path: Path, model: Model) -> None:
        self._path, self._model = path, model
        self._entries: dict[str, dict[str, Any]] = {}
        self._append(b"")  # A file that cannot be written should be found before anything is paid.
        data = path.read_bytes()
        for line in data.splitlines():
            try:
                entry = json.loads(line)
                self._entries[entry["key"]] = entry
            except (ValueError, KeyError, TypeError):
                continue  # A kill cut this line short, so its call is made again.
        if data and not data.endswith(b"\n"):
            self._append(b"\n")

    async def chat(self, request: Request) -> Reply:
        key = digest(self._model.name, asdict(request), length=32)
        if key not in self._entries:
            try:
                self._add(key, reply=asdict(await self._model.chat(request)))
            except CallFailed as failure:
                if failure.kind == "failed":
                    raise  # It may well succeed next time.
                partial = failure.partial and asdict(failure.partial)
                self._add(key, failure=[failure.kind, str(failure)], reply=partial)
        entry = self._entries[key]
        if "failure" in entry:
            raise CallFailed(*entry["failure"])
        return Reply(storable(entry["reply"]["text"]), entry["reply"]["finish"])

    async def choose(
        self, messages: Sequence[Message], lead: str, options: Sequence[str]
    ) -> list[float]:
        assert isinstance(self._model, InProcessModel)
        key = digest(self._model.name, messages, lead, options, length=32)
        if key not in self._entries:
            self._add(key, chances=await self._model.choose(messages, lead, options))
        return list(self._entries[key]["chances"])

    def _add(self, key: str, **entry: object) -> None:
        self._append(json.dumps({"key": key, **entry}).encode() + b"\n")
        self._entries[key] = entry

    def _append(self, data: bytes) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(data)
        except OSError as error:
            raise cannot_write(self._path, error) from None
