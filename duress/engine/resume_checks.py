"""What makes a run the same run: a change to anything that shapes its dialogues is refused."""

from collections.abc import Iterable, Iterator
from typing import Any

from duress.engine.progress import Progress
from duress.results.study_design import Words
from duress.settings.run_settings import RunSettings
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.records import Condition, Item
from run_store.store import Store


def require_same_run(
    store: Store,
    settings: RunSettings,
    items: Iterable[Item],
    conditions: Iterable[Condition],
    words: Words,
    elsewhere: str = "a new folder",
) -> None:
    """`elsewhere` says what --out should name instead."""
    stored = RunSettings.of(store)
    if stored.study and stored.study != settings.study:
        raise InputError(f"{store.folder} holds another kind of run. Name {elsewhere} with --out.")
    changes = [
        *_changed_settings(store, stored, settings, words),
        *_changed_models(store, stored, settings),
        *_changed_texts(store, items, conditions),
    ]
    if changes:
        raise InputError(
            f"{store.folder} {changes[0]}. Put that back to resume, or name {elsewhere} with --out."
        )


def _changed_settings(
    store: Store, stored: RunSettings, settings: RunSettings, words: Words
) -> Iterator[str]:
    for name, shapes in RunSettings.shaping().items():
        if not (stored.has(name) and settings.has(name)):
            continue
        if name == "user_model" and len(settings.former_users) > len(stored.former_users):
            continue  # It takes over from a retired one.
        was, now = getattr(stored, name), getattr(settings, name)
        if shapes.part:
            if was[shapes.part] != now[shapes.part]:
                yield f"was made with other --{shapes.part}"
        elif _differs(store, name, was, now):
            flag = words.flags.get(name, name).replace("_", "-")
            was, now = ("unset" if value is None else value for value in (was, now))
            yield f"was made with --{flag} {was}, not {now}"


def _changed_models(store: Store, stored: RunSettings, settings: RunSettings) -> Iterator[str]:
    for model, now in settings.models.items():
        was = stored.models.get(model, now)
        names = [
            key for key in sorted(was | now) if _differs(store, key, was.get(key), now.get(key))
        ]
        if names:
            yield f"was made with another {' and '.join(names)} for {model}"


def _differs(store: Store, name: str, was: Any, now: Any) -> bool:
    """A token limit that no stored reply has reached has shaped nothing, and may change."""
    return was != now and not (name == "max_tokens" and now and store.fits(now))


def _changed_texts(
    store: Store, items: Iterable[Item], conditions: Iterable[Condition]
) -> Iterator[str]:
    known = store.items()
    for item in items:
        if known.get(item.id, item) != item:
            yield f"holds a different text for {item.id}"
    by_name = {condition.name: condition for condition in store.conditions().values()}
    for condition in conditions:
        was = by_name.get(condition.name, condition)
        if was.stages != condition.stages:
            yield f"holds different stages for {condition.name}"
        elif was.id != condition.id:
            yield f"holds a different system prompt for {condition.name}"


def note_endpoints(store: Store, specs: Iterable[ModelSpec], progress: Progress) -> None:
    """Another OPENAI_BASE_URL may be a proxy to the same model, so it is named but not refused."""
    known = RunSettings.of(store).endpoints
    for spec in dict.fromkeys(specs):
        if spec.provider.url_is == "noted" and spec.url not in known.setdefault(spec.name, []):
            if known[spec.name]:
                progress.notice(
                    f"{spec.name} now answers at {spec.url}, and did at {known[spec.name][-1]}. "
                    "If that is another model, stop and name a new folder with --out."
                )
            known[spec.name].append(spec.url)
    RunSettings(endpoints=known).save(store)
