"""Checking one option's value, whether it came from a flag, a keyword or duress.toml."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from duress.settings.options.declare import Option
from run_store.errors import InputError
from run_store.files.text_files import shown

_LONGEST_SHOWN = 80


def converted(option: Option, value: Any, label: str) -> Any:
    """`value` as the option's type, where no meaning is lost. `label` names it in an error."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    try:
        if option.is_list and several:
            plain: Any = tuple(_plain(option, each) for each in value)
        elif option.about.joined_by and several:
            plain = option.about.joined_by.join(value)
        elif option.is_list and not isinstance(value, Mapping):
            plain = (_plain(option, value),)
        else:
            plain = _plain(option, value)
        return TypeAdapter(option.type).validate_python(plain)
    except (ValidationError, TypeError):
        raise InputError(f"{label} is {_shown(value)}. Give {_expected(option)}.") from None


def require_in_range(option: Option, value: Any, label: str) -> None:
    if value is None:
        return
    if option.about.within:
        require_within(label, value, *option.about.within)
    if option.about.positive and not 0 < value < math.inf:
        raise InputError(f"{label} is {value:g}. Give a number above 0.")


def require_within(label: str, value: int | None, low: int, high: int) -> None:
    if value is not None and not low <= value <= high:
        raise InputError(f"{label} is {value}. Give a number from {low:,} to {high:,}.")


def share(place: str, typed: float | str) -> float:
    """0.2 or "20%". A bare 20 is refused, since then 1 could mean either."""
    text = str(typed).strip()
    value = as_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if 0 <= value <= 1:
        return value
    meant = value if 1 < value <= 100 and not text.endswith("%") else 20
    raise InputError(
        f"{place} is {shown(text)}, but a share is from 0 to 1. "
        f"Write it like {meant / 100:g} or {meant:g}%."
    )


def as_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _plain(option: Option, value: Any) -> Any:
    if option.about.clean:
        value = option.about.clean(value)
    if isinstance(value, bool) and bool not in option.value_types:
        raise TypeError("True would pass for the number 1.")
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str) and option.choices:
        return value.strip().lower()
    return value


def _shown(value: Any) -> str:
    text = f'"{value}"' if isinstance(value, str) else repr(value)
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"


def _expected(option: Option) -> str:
    if option.choices:
        return f"{', '.join(option.choices[:-1])} or {option.choices[-1]}"
    words = {bool: "true or false", int: "a whole number", float: "a number"}
    one = "a path" if option.is_path else words.get(option.value_types[0], "text")
    return f"{one}, or a list" if option.is_list or option.about.joined_by else one
