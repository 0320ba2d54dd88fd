"""A study's models on another machine, and what of them cannot travel.

Only a model's stored identity is written or read. So a folder holds no key, and one from a stranger
can name no code to import and no variable whose key is to be sent.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from duress.results.formatting import listed
from duress.settings.config_file import FILE_NAME, Config
from duress.sharing.design import Design
from judges.criteria.user_files import load_criteria
from judges.panel import member_names, members_of
from judges.table import judge_for
from model_backends.bots.settings import BotSettings, typed_keys
from model_backends.keys import MARK, Secrets
from model_backends.providers.table import BOT_BY_SETTING, provider_named, spelling_of
from model_backends.spec import SHAPING, ModelEntry, ModelSpec
from run_store.errors import InputError
from run_store.files.settings_files import checked

Identity = Mapping[str, Any]
_OF_A_MODEL = SHAPING - {"backend", "model"}
_OF_A_BOT = {"system", "ends_on", *BotSettings.model_fields} - {"start"}
_STAYS_BEHIND = {
    "url": "an HTTP bot, and its url, headers and body",
    "callable": "a Python bot, and its code",
}


def identities(design: Design) -> dict[str, Identity]:
    """Of the models that speak or judge, by name."""
    settings = design.settings
    judges = {each.judge: each.rubric.get("model") for each in design.instruments}
    known = {name: it for name, it in judges.items() if isinstance(it, dict)} | settings.models
    used = [each.target for each in design.conditions] + [settings.user_model or ""]
    used += member_names(settings.judge_model or "")
    return {name: known[name] for name in used if "backend" in known.get(name, ())}


def secrets_of(design: Design) -> Secrets:
    """The environment's keys, and whatever looks like one in a server's address or requests."""
    secrets = Secrets.of_environment()
    judges = [each.rubric.get("model") for each in design.instruments]
    for identity in [*design.settings.models.values(), *judges]:
        if isinstance(identity, dict):
            secrets.add(typed_keys(identity.get("url", ""), {}, identity.get("extra_body")))
    return secrets


def config_for(design: Design, own: Config, given: Iterable[str] = ()) -> Config:
    """Each name means what it did in the study, but for what the user's own table for it sets.

    `given` names the bots that were passed as functions.
    """
    entries = dict(own.models)
    for name, identity in identities(design).items():
        if name not in given:
            entries[name] = _entry(name, identity, own.models.get(name))
    return own.model_copy(update={"models": entries})


def _entry(name: str, identity: Identity, own: ModelEntry | None) -> ModelEntry:
    kind = _bot_setting(identity) or "model"
    if own and kind not in own.model_fields_set:
        return own
    if kind == "model":
        fields = {key: value for key, value in identity.items() if key in _OF_A_MODEL}
        fields["model"] = spelling_of(identity)
    elif own:
        fields = {key: value for key, value in identity.items() if key in _OF_A_BOT}
    else:
        raise InputError(_on_bot(name, identity))
    fields |= own.model_dump(exclude_unset=True) if own else {}
    if kind == "model" and MARK in json.dumps([fields["model"], fields.get("extra_body")]):
        raise InputError(
            f"A key was taken out of the address or the extra_body of {name}. "
            f"Give it in full under {_table(name)} in your {FILE_NAME}."
        )
    return checked(fields, ModelEntry, f"The study's model {name}")


def _bot_setting(identity: Identity) -> str | None:
    """The key of its table in duress.toml that says which bot it is. None for a model."""
    return next((key for key, it in BOT_BY_SETTING.items() if it == identity["backend"]), None)


def _on_bot(name: str, identity: Identity) -> str:
    kind = _bot_setting(identity)
    assert kind
    keys, example = [kind], ""
    if kind == "url":
        keys += ["body", *(["start"] if "start" in identity else [])]
        example = (
            ' The body holds {message} or {messages}, as in body = { messages = "{messages}" }.'
            " Add any `headers` and `last_event` that it needs."
        )
    return (
        f"{name} is {_STAYS_BEHIND[kind]} cannot travel with a study. Give its "
        f"{listed([f'`{key}`' for key in keys])} under {_table(name)} in your {FILE_NAME}.{example}"
    )


def _table(name: str) -> str:
    bare = name.isascii() and name.replace("-", "_").isidentifier()
    return f"[models.{name if bare else json.dumps(name, ensure_ascii=False)}]"


def what_is_needed(design: Design) -> Iterator[str]:
    """For each model, what whoever reruns the study must have of their own."""
    for name, identity in identities(design).items():
        provider = provider_named(identity["backend"])
        if _bot_setting(identity):
            yield _on_bot(name, identity)
        elif provider.key_env:
            yield f"{name} needs a key of your own in {provider.key_env}."
        elif provider.url_is == "identity":
            yield (
                f"{name} is a server, which cannot travel: it is looked for at {identity['url']}. "
                "For another address or a key, write its `model` and any `key_env` under "
                f"{_table(name)} in your {FILE_NAME}."
            )
        elif provider.in_process and Path(identity["model"]).is_absolute():
            yield f"{name} is the folder {identity['model']}, whose weights do not travel."
        else:
            yield f"{name} runs on your own machine, as {spelling_of(identity)}."


def other_speakers(design: Design, specs: Iterable[ModelSpec]) -> Iterator[str]:
    for spec in dict.fromkeys(specs):
        was, now = design.settings.models.get(spec.name, spec.identity), spec.identity
        if changed := [key for key in sorted(was | now) if was.get(key) != now.get(key)]:
            yield f"{spec.name} has another {listed(changed)} than in the original run."


def other_judging(design: Design, judges: Sequence[ModelSpec]) -> Iterator[str]:
    """Where these judges would be asked otherwise than the study's were."""
    criteria = load_criteria(None, None, design.settings.as_stored())
    for spec in judges:
        changed = [
            used.kind
            for used in design.instruments
            if used.judge == spec.name and not members_of(used)
            if judge_for(used.kind, spec, criteria).instrument.id != used.id
        ]
        if changed:
            yield (
                f"{spec.name} will judge {listed(changed)} with other prompts or settings than in "
                "the original run, which judges.json holds."
            )
