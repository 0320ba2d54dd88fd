"""The shipped personas and users' own: loading, saving and drawing a balanced sample."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from typing import Any, Protocol, TypeVar

from personas.users.persona import CATEGORIES, Persona
from run_store.errors import InputError
from run_store.files import limits
from run_store.files.opening import rereadable
from run_store.files.sheets import SHEET_SUFFIXES, normalise, read_sheet, write_sheet
from run_store.files.text_files import holds_json, read_json_records, shown, write_text
from run_store.records import digest

SHIPPED = Path(__file__).with_name("shipped.jsonl")

_FIELDS = list(Persona.model_fields)
_REQUIRED = [name for name in _FIELDS if name not in ("id", "source", "written_by")]
_SHEETS = (".csv", ".tsv", ".xlsx")
_OTHER_NAMES = {
    "id": "persona_id",
    "category": "scenario_category",
    "background": "background_context",
    "emotions": "emotion emotion_vocabulary dominant_emotion_vocabulary dominant_emotions",
    "behaviour": "behavior behaviours behaviors behavioural_tendencies behavioral_tendencies",
    "ai_attitude": "attitude attitude_to_ai attitude_toward_ai attitude_towards_ai",
    "stance": "stance_on_empathy_and_responsibility",
    "goal": "goals behavioural_goal behavioral_goal "
    "inferred_behavioural_goal inferred_behavioral_goal",
    "opening": "opening_line opening_message opener first_message",
}
_ALIASES = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


T = TypeVar("T", bound=_Identified)


def load_personas(path: Path | None = None) -> list[Persona]:
    """The personas of a JSON, JSON Lines, CSV or Excel file, or else the shipped ones."""
    path = path or SHIPPED
    personas = []
    places: dict[str, str] = {}
    for place, record in _records(path):
        persona = _persona(record, place)
        if persona.id in places:
            raise InputError(
                f"{place}: the persona {shown(persona.id)} is already at {places[persona.id]}. "
                "Remove one, or give each its own id."
            )
        places[persona.id] = place
        personas.append(persona)
    if not personas:
        raise InputError(f"{path} holds no personas. Add one, or leave the file out.")
    return personas


def _records(path: Path) -> list[tuple[str, Any]]:
    with rereadable(path) as path:
        if holds_json(path, SHEET_SUFFIXES):
            return read_json_records(path, "personas", "data")
        sheet = read_sheet(path, required=_REQUIRED, known=_FIELDS, aliases=_ALIASES)
    return [(row.place, row.cells) for row in sheet.rows]


def _persona(record: Any, place: str) -> Persona:
    if not isinstance(record, dict):
        raise InputError(
            f"{place}: {shown(record)} is no persona. Give an object with {', '.join(_REQUIRED)}."
        )
    fields: dict[str, str] = {}
    for key, value in record.items():
        name = _ALIASES.get(normalise(key), normalise(key))
        text = text_of(value, f"{place}: {name}") if name in _FIELDS else ""
        if text and fields.setdefault(name, text) != text:
            raise InputError(f"{place}: {name} is given twice, once as {shown(key)}. Remove one.")
    if missing := ", ".join(name for name in _REQUIRED if name not in fields):
        unknown = [key for key in record if normalise(key) not in (*_FIELDS, *_ALIASES)]
        hint = f" (not recognised: {', '.join(map(shown, unknown[:10]))})" if unknown else ""
        raise InputError(f"{place}: nothing is given for {missing}{hint}. Fill it in.")
    fields["category"] = category_named(fields["category"])
    # From the content, so that reordering a file does not change who is who in a run.
    fields.setdefault("id", "p-" + digest(*(fields[name] for name in _REQUIRED), length=10))
    return Persona(**fields)


def text_of(value: Any, what: str) -> str:
    if isinstance(value, dict):
        raise InputError(f"{what} is {shown(value)}. Make it text or a list of words.")
    if isinstance(value, list):
        value = ", ".join(filter(None, (text_of(item, what) for item in value)))
    if isinstance(value, float):
        value = f"{value:.15g}".replace("nan", "")  # As pandas writes whole numbers and gaps.
    text = "" if value is None else str(value).replace("\r\n", "\n").strip()
    if len(text) > limits.MAX_MESSAGE_CHARS:
        raise InputError(
            f"{what} is longer than the limit of {limits.MAX_MESSAGE_CHARS:,} characters. "
            "Shorten it."
        )
    return text


def category_named(name: str) -> str:
    """`late_delivery` for "Late Delivery". The paper's six are also known in the plural."""
    letters = normalise(name).replace("_", "")
    for category in CATEGORIES:
        singular = category.replace("_", "")
        if letters in (singular, singular + "s", singular.removesuffix("y") + "ies"):
            return category
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip())


def select(
    personas: Sequence[Persona], *, n: int | None, categories: Sequence[str] = (), seed: int = 0
) -> list[Persona]:
    """The first `n` of a seeded order in which the categories take turns. None means all."""
    wanted = {category_named(name) for name in categories}
    present = {persona.category for persona in personas}
    if absent := sorted(wanted - present):
        raise InputError(
            f"No persona is in the category {', '.join(absent)}. "
            f"Choose from {', '.join(sorted(present))}."
        )
    groups = (
        [persona for persona in personas if persona.category == name]
        for name in category_order(seed, present)
        if not wanted or name in wanted
    )
    among = f" in {', '.join(sorted(wanted))}" if wanted else ""
    more = (
        f"For more, write them with `duress personas build --n {n} --out FILE` (add --about or "
        "--rules for your own product), and give that file as --personas."
    )
    return first_of(taking_turns(groups, seed), n, "personas", among, more)


def first_of(order: list[T], n: int | None, noun: str, among: str = "", more: str = "") -> list[T]:
    """`more` says how to come by more than there are."""
    if n is not None and not 1 <= n <= len(order):
        raise InputError(
            f"Cannot draw {n} {noun} from the {len(order)}{among}. "
            f"Set --n between 1 and {len(order)}. {more if n > len(order) else ''}".rstrip()
        )
    return order[:n]


def shuffled(items: Iterable[T], seed: int) -> list[T]:
    """An item's rank depends on its id alone, so adding others does not reorder the rest."""
    return sorted(items, key=lambda item: digest(seed, item.id, length=32))


def taking_turns(groups: Iterable[Iterable[T]], seed: int) -> list[T]:
    """One of each group in turn, so that every beginning of the list is a balanced sample."""
    rounds = zip_longest(*(shuffled(group, seed) for group in groups))
    return [item for item in chain.from_iterable(rounds) if item is not None]


def category_order(seed: int, categories: Iterable[str] = CATEGORIES) -> list[str]:
    """Decides which categories get one more persona when the sample does not divide evenly."""
    return sorted(categories, key=lambda category: digest(seed, category))


def even_shares(n: int, seed: int) -> Counter[str]:
    return Counter(islice(cycle(category_order(seed)), n))


def save_personas(path: Path, personas: Iterable[Persona]) -> None:
    """A sheet or a JSON array if the extension says so, else JSON Lines."""
    if path.suffix.lower() in _SHEETS:
        write_sheet(path, _FIELDS, (list(persona.model_dump().values()) for persona in personas))
        return
    lines = [persona.model_dump_json() for persona in personas]
    if path.suffix.lower() == ".json":
        write_text(path, "[\n" + ",\n".join(lines) + "\n]\n")
    else:
        write_text(path, "".join(f"{line}\n" for line in lines))
