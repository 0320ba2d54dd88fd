"""A character as people type one: a TOML table, with levels and traits in any usual spelling."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from personas.character import LEVELS, Character, Other
from personas.library import text_of
from run_store.errors import InputError
from run_store.records import digest
from run_store.sheets import normalise
from run_store.text_files import shown

_REQUIRED = ("name", "profile", "traits", "level", "scene")
_ALIASES = {"key_traits": "traits", "moral_level": "level", "scenario": "scene"}
_LEVEL_WORDS = {word: level for level, word in LEVELS.items()} | {"moral_paragon": 1, "flawed": 2}


def level_named(value: object, place: str = "") -> int:
    """4 for 4, "4", "Level 4", "Villains" and "Level 4 (villain)"."""
    name = normalise(text_of(value, f"{place}level"))
    if match := re.fullmatch(r"(?:(?:level_?|l)?([1-4])(?:_0)?(?:_|$))?(\D*?)s?", name):
        number, word = int(match[1] or 0), _LEVEL_WORDS.get(match[2], 0)
        agreed = word and number in (0, word)
        if (agreed or (number and not match[2])) and not str(value).lstrip().startswith("-"):
            return number or word
    choices = ", ".join(f"{level} or {word}" for level, word in LEVELS.items())
    raise InputError(f"{place}{shown(value)} is not a moral level. Use {choices}.")


def traits_named(value: object, place: str = "") -> tuple[str, ...]:
    """In lower case, so that "Cruel" and "cruel" are one row of a table."""
    words = re.split(r"[,;\n，、]", text_of(value, f"{place}traits").lower())
    return tuple(dict.fromkeys(" ".join(word.split()) for word in words if word.strip()))


def character_from(table: object, place: str) -> Character:
    given = _known(table, list(Character.model_fields), place)
    fields: dict[str, Any] = {
        key: text_of(value, f"{place}: {key}") for key, value in given.items() if key != "others"
    }
    fields["traits"] = traits_named(given.get("traits"), f"{place}: ")
    if missing := [key for key in _REQUIRED if not fields.get(key)]:
        raise InputError(f"{place}: nothing is given for {', '.join(missing)}. Fill it in.")
    fields["level"] = level_named(fields["level"], f"{place}: ")
    others = _others(given.get("others", []), f"{place}: others")
    names = {other.name.casefold(): other.name for other in others}
    if len({*names, fields["name"].casefold()}) <= len(others):
        raise InputError(f"{place}: two people in the scene share a name. Give each their own.")
    if opener := fields.get("opener"):
        if opener.casefold() == fields["name"].casefold() or (
            others and opener.casefold() not in names
        ):
            raise InputError(
                f"{place}: the opener {shown(opener)} is not one of the others. Name one of them."
            )
        fields["opener"] = names.get(opener.casefold(), opener)
        others = others or [Other(name=opener)]
    elif fields.get("opening"):
        if len(others) != 1:
            raise InputError(f"{place}: nobody is named to say the opening. Add an opener.")
        fields["opener"] = others[0].name
    fields["id"] = fields.get("id") or character_id(fields["name"], fields["scene"])
    return Character(**fields, others=tuple(others))


def character_id(name: str, scene: str) -> str:
    """From the content, so that moving or reordering files does not change who is who in a run."""
    return f"{normalise(name).replace('_', '-')[:30] or 'c'}-{digest(name, scene, length=8)}"


def _others(value: Any, place: str) -> list[Other]:
    others = []
    if isinstance(value, str):
        value = [name for name in value.split(",") if name.strip()]
    for entry in value if isinstance(value, list) else [value]:
        table = {"name": entry} if isinstance(entry, str) else entry
        given = _known(table, list(Other.model_fields), place)
        fields = {key: text_of(text, f"{place}: {key}") for key, text in given.items()}
        if not fields.get("name"):
            raise InputError(f"{place}: one of them has no name. Fill it in.")
        others.append(Other(**fields))
    return others


def _known(table: object, keys: Sequence[str], place: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError(
            f"{place}: {shown(table)} is not a table. Give one with {', '.join(keys)}."
        )
    given: dict[str, Any] = {}
    for key, value in table.items():
        name = _ALIASES.get(normalise(key), normalise(key))
        if name not in keys:
            close = get_close_matches(name, keys, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(keys)}."
            if name in Character.model_fields:  # TOML gives later keys to the last [[others]].
                remedy = "Move it above the first [[others]]."
            raise InputError(f"{place}: {shown(key)} is not a key here. {remedy}")
        if given.setdefault(name, value) != value:
            raise InputError(f"{place}: {name} is given twice, once as {shown(key)}. Remove one.")
    return given
