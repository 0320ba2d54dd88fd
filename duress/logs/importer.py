"""Storing chat logs as a run, so that every command that reads a run reads them."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn

from duress._version import __version__
from duress.logs.earlier_imports import (
    is_earlier_import,
    is_same_log,
    text_digest,
    with_tool_calls,
)
from duress.logs.read import ChatLog
from duress.settings.run_settings import RunSettings
from run_store.errors import InputError, InputWarning
from run_store.records import Condition, Dialogue, Item, Key, digest
from run_store.store import Store


def import_logs(
    store: Store,
    logs: Sequence[ChatLog],
    *,
    study: str,
    unnamed: str,
    redacted: bool = False,
    restore_calls: bool = False,
) -> None:
    """Add the conversations that the run lacks. `unnamed` names the model of logs that do not.

    `restore_calls` gives an earlier import the tool calls that it dropped, for rules to check.
    """
    with store.exclusive("generate"):
        stored, items = RunSettings.of(store), store.items()
        dialogues = {each.key.item: each for each in store.outlines()}
        logs = _under_stored_ids(logs, items)
        if stored.study and stored.study != study:
            _refuse(store, "holds another kind of run")
        if items and redacted and not stored.redacted:
            _refuse(store, "already holds logs that were not redacted")
        if strangers := items.keys() - {log.id for log in logs}:
            example = min(strangers)
            _refuse(store, f"holds other logs, such as {example}, which would be pooled with these")
        kept = {id_ for id_, dialogue in dialogues.items() if dialogue.status != "skipped"}
        for log in logs:
            if log.id in kept and not _is_unchanged(store, items[log.id], dialogues[log.id], log):
                _refuse(store, f"holds a different text for {log.id}")

        # Logs that name no model keep the name that they were first stored under.
        unnamed = stored.unnamed_model or unnamed
        version = stored.version or __version__
        RunSettings(study=study, version=version, unnamed_model=unnamed).save(store)
        if redacted:
            RunSettings(redacted=True).save(store)
        store.forget_skipped()  # They may have been corrected since.
        _add(store, [log for log in logs if log.id not in kept], study, unnamed)
        for log in logs:
            if log.id in kept:
                _refresh(store, items[log.id], dialogues[log.id], log, restore_calls)


def _refuse(store: Store, why: str) -> NoReturn:
    raise InputError(f"{store.folder} {why}. Name a new folder with --out.")


def _under_stored_ids(logs: Sequence[ChatLog], items: dict[str, Item]) -> list[ChatLog]:
    ids = {log.id for log in logs}
    renamed = []
    for number, log in enumerate(logs, 1):
        numbered = f"log-{number}"
        was_numbered = numbered not in ids and is_earlier_import(items.get(numbered))
        renamed.append(replace(log, id=numbered) if was_numbered and log.id not in items else log)
    return renamed


def item_of(log: ChatLog) -> Item:
    turns = log.turns
    calls = [[call.model_dump(exclude={"id"}) for call in turn.tool_calls] for turn in turns]
    tools = digest(calls) if any(calls) else ""
    profile = {"text": text_digest(log.model, turns), "tools": tools, "fields": log.fields}
    return Item(id=log.id, category=log.category, profile=profile)


def _is_unchanged(store: Store, item: Item, dialogue: Dialogue, log: ChatLog) -> bool:
    profile = item_of(log).profile
    if not is_earlier_import(item):
        return all(item.profile[part] == profile[part] for part in ("text", "tools"))
    return item.profile["text"] == profile["text"] or is_same_log(
        item, store.dialogue(dialogue.id).turns, log
    )


def _add(store: Store, logs: Sequence[ChatLog], study: str, unnamed: str) -> None:
    conditions = [Condition(target=log.model or unnamed) for log in logs]
    keys = [
        Key(study=study, item=log.id, condition=condition.id)
        for log, condition in zip(logs, conditions, strict=True)
    ]
    store.plan(map(item_of, logs), conditions, keys)
    for key, log in zip(keys, logs, strict=True):
        store.add_turns(key.id, 0, *log.turns)
        store.finish(key.id, log.status, log.reason)


def _refresh(
    store: Store, item: Item, dialogue: Dialogue, log: ChatLog, restore_calls: bool
) -> None:
    """Fields shape no verdict, so they may change. An import that was killed is finished."""
    profile = item.profile | {"fields": log.fields}
    if (now := Item(id=item.id, category=log.category, profile=profile)) != item:
        store.update_item(now)
    if dialogue.status != log.status:
        store.replace_turns(dialogue.id, log.turns)
        store.finish(dialogue.id, log.status, log.reason)
    elif is_earlier_import(item):
        stored = store.dialogue(dialogue.id).turns
        turns = tuple(with_tool_calls(stored, log))
        if restore_calls and turns != stored:
            store.forget_call_checks(dialogue.id)
            store.replace_turns(dialogue.id, turns)
        if turns != stored or len(log.turns) > len(stored):
            notice = (
                f"An earlier release judged {store.folder} without tool calls or a last reply that "
                "these logs hold. Its verdicts are kept. To judge the whole logs, name a new --out."
            )
            warnings.warn(notice, InputWarning, stacklevel=1)
    elif any(turn.notes for turn in log.turns) and store.dialogue(dialogue.id).turns != log.turns:
        # Unread calls are no part of a log's identity, since no paid verdict rests on them.
        store.forget_call_checks(dialogue.id)
        store.replace_turns(dialogue.id, log.turns)
