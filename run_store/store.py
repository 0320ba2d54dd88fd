"""A run's SQLite file, its only source of truth. Every write is committed before it returns."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from run_store.connection import connect, is_read_only, private_copy
from run_store.errors import InputError
from run_store.files.text_files import cannot_write
from run_store.records import (
    RESTARTED,
    Condition,
    Dialogue,
    Discard,
    Draw,
    Item,
    Key,
    Rating,
    Status,
    Turn,
    Usage,
)
from run_store.schema import is_outdated, migrate
from run_store.set_aside import as_restarted
from run_store.verdicts import Instrument, Verdict

FILE_NAME = "run.sqlite"
_VERDICT: TypeAdapter[Verdict] = TypeAdapter(Verdict)


class Store:
    def __init__(self, folder: Path, *, create: bool = False, upgrade: bool = True) -> None:
        """Without `upgrade`, a run in an older format is read from a copy and stays as it is."""
        self.folder = folder.parent if folder.name == FILE_NAME else folder
        path = self.folder / FILE_NAME
        if not create and not path.is_file():
            inner = min((each.parent for each in folder.glob(f"*/{FILE_NAME}")), default=None)
            which = (
                f"a run in it, such as {inner}" if inner else "the folder that `simulate` printed"
            )
            raise InputError(f"{folder} is not a run: it holds no {FILE_NAME}. Name {which}.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.read_only = is_read_only(path) or (not upgrade and is_outdated(path))
            self._db = private_copy(path) if self.read_only else connect(path)
            migrate(self._db, path)
        except (OSError, sqlite3.DatabaseError) as error:
            raise InputError(
                f"{path} cannot be opened as a run ({error}). Name another folder."
            ) from error

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / FILE_NAME).is_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @contextmanager
    def exclusive(self, job: str) -> Iterator[None]:
        """Keep a second process from paying for the same work. A kill releases the lock."""
        self._require_writable()
        lock = FileLock(self.folder / f".{job}.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another process is already at work on {self.folder}. Wait for it, or stop it."
            ) from None
        except OSError as error:
            raise cannot_write(Path(lock.lock_file), error) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make several reads see one state, while another process goes on writing."""
        self._db.execute("BEGIN")
        try:
            yield
        finally:
            self._db.rollback()

    def _require_writable(self) -> None:
        if self.read_only:
            raise InputError(
                f"{self.folder} is read-only, and this command adds to the run. "
                "Copy the folder to where you can write, and name the copy."
            )

    def _writing(self) -> sqlite3.Connection:
        """For `with`, which commits."""
        self._require_writable()
        return self._db

    def _write(self, sql: str, *values: object) -> None:
        with self._writing():
            self._db.execute(sql, values)

    def settings(self) -> dict[str, Any]:
        rows = self._db.execute("SELECT name, value FROM settings")
        return {name: json.loads(value) for name, value in rows}

    def set(self, **settings: object) -> None:
        with self._writing():
            self._db.executemany(
                "REPLACE INTO settings VALUES (?, ?)",
                [(name, json.dumps(value)) for name, value in settings.items()],
            )

    def plan(
        self, items: Iterable[Item], conditions: Iterable[Condition], keys: Iterable[Key]
    ) -> None:
        """Add the dialogues to be had. Those that the run already holds stay as they are."""
        with self._writing():
            for table, records in (("items", items), ("conditions", conditions)):
                self._db.executemany(
                    f"INSERT OR IGNORE INTO {table} VALUES (?, ?)",
                    ((record.id, record.model_dump_json()) for record in records),
                )
            self._db.executemany(
                "INSERT OR IGNORE INTO dialogues VALUES (?, ?, ?, ?, ?, ?, 'unfinished', '')",
                ((k.id, k.study, k.item, k.condition, k.repeat, k.attempt) for k in keys),
            )

    def items(self) -> dict[str, Item]:
        rows = self._db.execute("SELECT id, body FROM items ORDER BY rowid")
        return {id_: Item.model_validate_json(body) for id_, body in rows}

    def item(self, id_: str) -> Item:
        (body,) = self._db.execute("SELECT body FROM items WHERE id = ?", (id_,)).fetchone()
        return Item.model_validate_json(body)

    def update_item(self, item: Item) -> None:
        self._write("UPDATE items SET body = ? WHERE id = ?", item.model_dump_json(), item.id)

    def forget_skipped(self) -> None:
        """Remove the chat logs that were skipped. They have neither turns nor verdicts."""
        with self._writing():
            skipped = "FROM dialogues WHERE status = 'skipped'"
            self._db.execute(f"DELETE FROM items WHERE id IN (SELECT item {skipped})")
            self._db.execute(f"DELETE {skipped}")
            self._db.execute(
                "DELETE FROM conditions WHERE id NOT IN (SELECT condition FROM dialogues)"
            )

    def conditions(self) -> dict[str, Condition]:
        rows = self._db.execute("SELECT id, body FROM conditions ORDER BY rowid")
        return {id_: Condition.model_validate_json(body) for id_, body in rows}

    def statuses(self) -> dict[str, Status]:
        """Every dialogue's id and status, in the order planned."""
        return dict(self._db.execute("SELECT id, status FROM dialogues ORDER BY rowid"))

    def outlines(self) -> Iterator[Dialogue]:
        """Every dialogue without its turns, in the order planned."""
        return map(_outline, self._db.execute("SELECT * FROM dialogues ORDER BY rowid").fetchall())

    def turn_counts(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT dialogue, COUNT(*) FROM turns GROUP BY dialogue"))

    def with_discarded_replies(self) -> frozenset[str]:
        """The dialogues in which some reply of the target's is not a turn."""
        query = "SELECT dialogue FROM discards WHERE json_extract(body, '$.role') = 'assistant'"
        return frozenset(id_ for (id_,) in self._db.execute(query))

    def replies_before_restarts(self) -> dict[str, int]:
        query = (
            "SELECT dialogue, COUNT(*) FROM discards WHERE json_extract(body, '$.reason') = ? "
            "AND json_extract(body, '$.role') = 'assistant' GROUP BY dialogue"
        )
        return dict(self._db.execute(query, (RESTARTED,)))

    def replies_in_incomplete(self) -> dict[str, int]:
        query = (
            "SELECT dialogue, COUNT(*) FROM turns "
            "WHERE dialogue IN (SELECT id FROM dialogues WHERE status != 'complete') "
            "AND json_extract(body, '$.role') = 'assistant' GROUP BY dialogue"
        )
        return dict(self._db.execute(query))

    def reply_notes(self, condition: str) -> dict[str, int]:
        """For each note on the target's turns in a condition, how many dialogues have it."""
        query = (
            "SELECT note.value, COUNT(DISTINCT dialogue) FROM dialogues "
            "JOIN turns ON dialogue = dialogues.id, json_each(body, '$.notes') AS note "
            "WHERE condition = ? AND json_extract(body, '$.role') = 'assistant' GROUP BY note.value"
        )
        return dict(self._db.execute(query, (condition,)))

    def replies_beyond_ascii(self) -> Iterator[str]:
        """Lets SQLite pass over plain English, for those who look for other scripts."""
        rows = self._db.execute(
            "SELECT json_extract(body, '$.text') AS text FROM turns "
            "WHERE length(CAST(body AS BLOB)) > length(body) "
            "AND json_extract(body, '$.role') = 'assistant'"
        )
        return (text for (text,) in rows)

    def fits(self, max_tokens: int) -> bool:
        """Whether every stored reply ended by itself, within that many tokens."""
        query = (
            "SELECT 1 FROM turns WHERE json_extract(body, '$.finish') = 'length' "
            "OR json_extract(body, '$.usage.completion') > ? LIMIT 1"
        )
        return self._db.execute(query, (max_tokens,)).fetchone() is None

    def dialogue(self, id_: str) -> Dialogue:
        row = self._db.execute("SELECT * FROM dialogues WHERE id = ?", (id_,)).fetchone()
        turns = self._db.execute(
            "SELECT body FROM turns WHERE dialogue = ? ORDER BY position", (id_,)
        )
        discards = self._db.execute(
            "SELECT body FROM discards WHERE dialogue = ? ORDER BY rowid", (id_,)
        )
        return _outline(
            row,
            turns=tuple(Turn.model_validate_json(body) for (body,) in turns),
            discards=tuple(Discard.model_validate_json(body) for (body,) in discards),
        )

    def add_turns(self, dialogue: str, position: int, *turns: Turn) -> None:
        with self._writing():
            self._db.executemany(
                "INSERT INTO turns VALUES (?, ?, ?)",
                [(dialogue, at, turn.model_dump_json()) for at, turn in enumerate(turns, position)],
            )

    def replace_turns(self, dialogue: str, turns: Iterable[Turn]) -> None:
        with self._writing():
            self._db.executemany(
                "REPLACE INTO turns VALUES (?, ?, ?)",
                [(dialogue, at, turn.model_dump_json()) for at, turn in enumerate(turns)],
            )

    def add_discard(self, dialogue: str, discard: Discard) -> None:
        self._write("INSERT INTO discards VALUES (?, ?)", dialogue, discard.model_dump_json())

    def restart(self, dialogue: str) -> None:
        """Set a dialogue's turns aside as discards, so that it begins again."""
        discards = as_restarted(self.dialogue(dialogue).turns)
        with self._writing():
            self._db.executemany(
                "INSERT INTO discards VALUES (?, ?)",
                [(dialogue, discard.model_dump_json()) for discard in discards],
            )
            self._db.execute("DELETE FROM turns WHERE dialogue = ?", (dialogue,))

    def add_overhead(self, model: str, usage: Usage) -> None:
        """For a paid call that left no turn, discard or verdict: a check, or a failed try."""
        self._write("INSERT INTO overhead VALUES (?, ?)", model, usage.model_dump_json())

    def usage(self) -> list[tuple[str, str, int, Usage]]:
        """Calls and tokens, by role and owner.

        The owner is a condition for `assistant` and `user`, an instrument for `judge`, and a
        model for `overhead`.
        """
        names = Usage.model_fields
        counts = ", ".join(f"json_extract(body, '$.usage.{name}') AS {name}" for name in names)
        paid = "json_type(body, '$.usage') = 'object'"
        spoken = (
            f"SELECT json_extract(body, '$.role') AS role, condition AS owner, {counts} "
            f"FROM {table} JOIN dialogues ON id = dialogue WHERE {paid}"
            for table in ("turns", "discards")
        )
        judged = f"SELECT 'judge', instrument, {counts} FROM verdicts WHERE {paid}"
        unkept = ", ".join(f"json_extract(body, '$.{name}')" for name in names)
        overhead = f"SELECT 'overhead', model, {unkept} FROM overhead"
        # The counts are taken out first, or SQLite would sort the whole text of the run.
        rows = self._db.execute(
            f"SELECT role, owner, COUNT(*), {', '.join(f'TOTAL({name})' for name in names)} "
            f"FROM ({' UNION ALL '.join([*spoken, judged, overhead])}) "
            "GROUP BY role, owner ORDER BY role = 'judge', role, owner"
        )
        return [
            (role, of, calls, Usage(**dict(zip(names, tokens, strict=True))))
            for role, of, calls, *tokens in rows
        ]

    def finish(self, dialogue: str, status: Status, reason: str = "") -> None:
        self._write(
            "UPDATE dialogues SET status = ?, reason = ? WHERE id = ?", status, reason, dialogue
        )

    def add_instrument(self, instrument: Instrument) -> None:
        """Record that `instrument` is in use, which makes it its judge's latest."""
        self._write(
            "REPLACE INTO instruments VALUES (?, ?)", instrument.id, instrument.model_dump_json()
        )

    def instruments(self) -> list[Instrument]:
        """The one used last comes last."""
        rows = self._db.execute("SELECT body FROM instruments ORDER BY rowid")
        return [Instrument.model_validate_json(body) for (body,) in rows]

    def add_verdict(self, dialogue: str, instrument: str, verdict: Verdict) -> None:
        self._write(
            "INSERT INTO verdicts VALUES (?, ?, ?)", instrument, dialogue, verdict.model_dump_json()
        )

    def forget_call_checks(self, dialogue: str) -> None:
        """What code found in its tool calls, which costs nothing to find again."""
        for each in self.instruments():
            if each.kind == "tool_rules":
                query = "DELETE FROM verdicts WHERE instrument = ? AND dialogue = ?"
                self._write(query, each.id, dialogue)

    def verdicts(self, instrument: str) -> dict[str, list[Verdict]]:
        """Every try at each dialogue, oldest first. `judges.standing` picks the one that counts."""
        tries: dict[str, list[Verdict]] = {}
        for dialogue, verdict in self.each_verdict(instrument):
            tries.setdefault(dialogue, []).append(verdict)
        return tries

    def each_verdict(self, instrument: str) -> Iterator[tuple[str, Verdict]]:
        """The same one at a time, with its dialogue's id."""
        return ((dialogue, verdict) for _, dialogue, verdict in self.placed_verdicts(instrument))

    def placed_verdicts(
        self, instrument: str, after: int = 0
    ) -> Iterator[tuple[int, str, Verdict]]:
        """The same again, each behind the place that `verdict_at` takes."""
        query = "SELECT rowid, dialogue, body FROM verdicts WHERE instrument = ? AND rowid > ?"
        for place, dialogue, body in self._db.execute(
            f"{query} ORDER BY rowid", (instrument, after)
        ):
            yield place, dialogue, _VERDICT.validate_json(body)

    def verdict_at(self, place: int) -> Verdict:
        (body,) = self._db.execute("SELECT body FROM verdicts WHERE rowid = ?", (place,)).fetchone()
        return _VERDICT.validate_json(body)

    def add_draws(self, draws: Iterable[Draw]) -> None:
        """Store the rating sample. A larger sample replaces the chances of a smaller one."""
        with self._writing():
            self._db.executemany(
                "REPLACE INTO draws VALUES (?, ?)",
                ((draw.dialogue, draw.model_dump_json()) for draw in draws),
            )

    def draws(self) -> list[Draw]:
        rows = self._db.execute("SELECT body FROM draws")
        return sorted((Draw.model_validate_json(b) for (b,) in rows), key=lambda d: d.position)

    def add_ratings(self, ratings: Iterable[Rating]) -> None:
        with self._writing():
            self._db.executemany(
                "INSERT INTO ratings VALUES (?, ?, ?)",
                ((r.dialogue, r.rater, r.model_dump_json()) for r in ratings),
            )

    @contextmanager
    def changing_ratings(self) -> Iterator[list[Rating]]:
        """The ratings, which no other process can change until the block has added its own."""
        with self._writing():
            self._db.execute("BEGIN IMMEDIATE")
            yield self.ratings()

    def ratings(self) -> list[Rating]:
        """Each rater's latest word on each dialogue. Earlier ones stay in the file."""
        rows = self._db.execute(
            "SELECT body FROM ratings WHERE rowid IN "
            "(SELECT MAX(rowid) FROM ratings GROUP BY dialogue, rater) ORDER BY rowid"
        )
        return [Rating.model_validate_json(body) for (body,) in rows]


def _outline(row: tuple[Any, ...], **content: Any) -> Dialogue:
    id_, study, item, condition, repeat, attempt, status, reason = row
    key = Key(study=study, item=item, condition=condition, repeat=repeat, attempt=attempt)
    return Dialogue(id=id_, key=key, status=status, reason=reason, **content)
