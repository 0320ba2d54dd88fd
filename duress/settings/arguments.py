"""From a command's flags, or a function's keywords, to checked options."""

from collections.abc import Mapping
from typing import Any, TypeVar

from duress.settings.config_file import Config, load_config
from duress.settings.options.declare import Option, Options
from duress.settings.values import converted, require_in_range
from run_store.errors import InputError
from run_store.files.settings_files import suggestion

AnyOptions = TypeVar("AnyOptions", bound=Options)


def options_from(
    kind: type[AnyOptions], arguments: Mapping[str, Any], *, as_flags: bool = False
) -> AnyOptions:
    """For a job that needs no more of duress.toml than its defaults."""
    return options_and_config(kind, arguments, as_flags=as_flags)[0]


def options_and_config(
    kind: type[AnyOptions], arguments: Mapping[str, Any], *, as_flags: bool = False
) -> tuple[AnyOptions, Config]:
    """What is left out comes from duress.toml, where the job reads it, or is the default.

    An error names the flag with `as_flags`, and otherwise the keyword.
    """
    declared, values = kind.declared(), {}
    for name, value in arguments.items():
        if name not in declared:
            raise InputError(f"{name} is not an argument. {suggestion(name, list(declared))}")
        option = declared[name]
        label = option.flag if as_flags else name
        if _is_given(option, value):
            values[name] = converted(option, value, label)
            require_in_range(option, values[name], label)
    keys = kind.config_keys()
    config = load_config(values.get("config")) if keys or "config" in declared else Config()
    for name, value in config.simulate.items():
        if name in keys and values.get(name, ()) == ():
            values[name] = value
            require_in_range(declared[name], value, declared[name].flag)
    for name, option in declared.items():
        if option.required and name not in values:
            raise InputError(f"{name} is missing. {option.about.help}")
    return kind(**values), config


def _is_given(option: Option, value: Any) -> bool:
    is_empty_path = option.is_path and isinstance(value, str) and not value
    return value is not None and not is_empty_path
