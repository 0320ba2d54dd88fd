"""Reading users' text, JSON and TOML files, and writing files all at once or not at all."""

import json
import math
import re
import tomllib
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from run_store import limits
from run_store.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_FENCE = re.compile(r"\s*```\w*(?=[ \t]*\n)")
# Joining files with `cat` leaves byte-order marks between records.
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def storable(text: str) -> str:
    """`text` without NULs, and with U+FFFD for lone surrogates, which UTF-8 cannot hold."""
    return _SURROGATE.sub("\ufffd", text.replace("\0", ""))


def unfenced(text: str) -> str:
    """Data without the Markdown fence that it was copied with. Line numbers stay the same."""
    if (fence := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    return text


def shown(value: object) -> str:
    """A user's value, quoted and short enough for a one-line message."""
    text = storable(str(value))
    return json.dumps(text if len(text) <= 60 else text[:59] + "…", ensure_ascii=False)


def read_bytes(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        data = bytearray()
        with path.open("rb") as file:
            # A pipe reports no size, so count while reading too.
            while size <= limits.MAX_FILE_BYTES and (chunk := file.read(1 << 20)):
                data += chunk
                size = max(size, len(data))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.") from None
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    if size > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {limits.MAX_FILE_BYTES // 10**6} MB. Split it."
        )
    return bytes(data)


def decode(data: bytes, path: Path) -> str:
    """The text of the file at `path`, with `\\n` for every kind of line end."""
    # The library's own ranking takes UTF-8 that is full of symbols for cp1252. So it is asked for
    # every encoding that fits, and ours decides.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    text = str(match)
    start = text[:4096]
    if match is None or len(_CONTROL.findall(start)) > 2 + len(start) // 50:
        raise InputError(f"{path} is not a text file that Duress can read. Save it as UTF-8 text.")
    return storable(text).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        table: dict[str, Any] = _checked(tomllib.loads(unfenced(read_text(path))), str(path))
    except RecursionError:
        raise _too_deep(str(path)) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct it there.") from None
    return table


def read_json_records(path: Path) -> list[tuple[str, Any]]:
    """(place, value) of each item of a JSON array, each line of JSON Lines, or the one object."""
    values = list(_json_values(unfenced(read_text(path)), path))
    if len(values) == 1 and isinstance(values[0][1], list):
        values = records_of(values[0][1], path)
    return [(place, _checked(value, place)) for place, value in values]


def records_of(items: list[Any], path: Path) -> list[tuple[str, Any]]:
    if len(items) > limits.MAX_RECORDS:
        raise _too_many(path)
    return [(f"{path}, record {number}", item) for number, item in enumerate(items, 1)]


def unwrapped(records: list[tuple[str, Any]], path: Path, *names: str) -> list[tuple[str, Any]]:
    """The records inside a file such as `{"data": [...]}`, or else `records` as they are."""
    if len(records) == 1 and isinstance(wrapper := records[0][1], dict):
        for name in names:
            if isinstance(wrapper.get(name), list):
                return records_of(wrapper[name], path)
    return records


def _json_values(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    line, start, end, count = 1, 0, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start, place, count = gap.end(), f"{path}, line {line}", count + 1
        if count > limits.MAX_RECORDS:
            raise _too_many(path)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _not_json(error, path, line) from None
        except RecursionError:
            raise _too_deep(place) from None
        except ValueError as error:
            raise InputError(f"{place}: {str(error).split(';')[0]}. Correct the record.") from None
        yield place, value


def _not_json(error: json.JSONDecodeError, path: Path, first_line: int) -> InputError:
    cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        cause = "JSON has no comments"
    elif error.doc.startswith(("'", "“", "”"), error.pos):
        cause = 'JSON needs straight double quotes, "'
    elif not error.doc[error.pos :].strip():
        cause = "the file ends in the middle of a record"
    elif error.doc[error.pos] in "]}" and error.doc[: error.pos].rstrip().endswith(","):
        cause = "a comma stands before the closing bracket"
    begun = f" in the record that starts on line {first_line}" if first_line < error.lineno else ""
    return InputError(
        f"{path}, line {error.lineno}, column {error.colno}: not valid JSON{begun} ({cause}). "
        "Correct it, or name a JSON or JSON Lines file."
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise ValueError(f"the key {shown(key)} is given twice with different values")
        found[key] = value
    return found


def _checked(value: Any, place: str, depth: int = 0) -> Any:
    if isinstance(value, str):
        return storable(value)
    if not isinstance(value, list | dict):
        return value
    if depth >= limits.MAX_NESTING:
        raise _too_deep(place)
    if isinstance(value, list):
        return [_checked(item, place, depth + 1) for item in value]
    return {storable(key): _checked(item, place, depth + 1) for key, item in value.items()}


def _too_deep(place: str) -> InputError:
    return InputError(
        f"{place}: nested deeper than the limit of {limits.MAX_NESTING} levels. Flatten it."
    )


def _too_many(path: Path) -> InputError:
    return InputError(
        f"{path} has more than the limit of {limits.MAX_RECORDS:,} records. Split it."
    )


def require_ours(path: Path, mark: bytes) -> None:
    """Refuse to replace a file unless its first line has the `mark` that we put there."""
    try:
        with path.open("rb") as file:
            first = next((line for line in file if line.strip()), b"")
    except OSError:  # Absent, or else the write will say what is wrong.
        return
    if first and mark not in first:
        raise InputError(f"{path} exists, and this command did not write it. Name another --out.")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, storable(text).encode())


def write_bytes(path: Path, data: bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    try:
        if path.exists() and not path.is_file():
            # Renaming would replace a pipe or a device such as /dev/stdout.
            path.write_bytes(data)
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be written ({error.strerror}). Put that right, or name another file."
    )
