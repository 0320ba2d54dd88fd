"""Names and titles of criteria become JSON keys and the columns of sheets, so none may clash."""

import re
from pathlib import Path

from judges.criteria.rubric import Criteria
from run_store.errors import InputError
from run_store.files.sheets import normalise
from run_store.files.text_files import shown

_USABLE = re.compile(r"[a-z][a-z0-9_]{0,47}")
_TAKEN = re.compile(
    # Other measures.
    r"breakdown|breakdown_rate|breakdown_without_escalation_types|accuracy|no_answer|fidelity|"
    r"any_rule|penalty_per_utterance|departed|rate_without_looping_and_mismatch|"
    # The other columns of scores.csv.
    r"id|persona|category|condition|model|pacing|prefix|remedy|stage_list|repeat|status|reason|judge|"
    r"first_breakdown_turn|rejected_quotes|unscored|untagged|self_bleu|distinct_\d|signature|"
    # What a sheet of ratings may call its other columns.
    r"(dialogue|conversation|transcript|item|rater|annotator)(_id)?|rater_name|coder|reviewer|"
    r"dimension|measure|question|criterion|variable|metric|tag|type|value|score|rating|answer|"
    r"notes?|comments?|done|finished|turn(_\d+)?(_part_\d+)?"
)


def usable_name(typed: str, path: Path) -> str:
    """`brand_voice` for "Brand voice"."""
    name = normalise(typed)
    if not _USABLE.fullmatch(name):
        raise InputError(
            f"{path}: {shown(typed)} cannot be a name. Start with a letter and use up to 48 of "
            "a-z, 0-9 and _, as in brand_voice. Other words can go in title."
        )
    return name


def is_free(name: str) -> bool:
    return bool(_USABLE.fullmatch(name)) and not _TAKEN.fullmatch(name)


def require_distinct(criteria: Criteria, place: str) -> None:
    """A rater's column goes by name or by title, so each spelling must mean one thing."""
    meanings: dict[str, str] = {}
    for noun, group in (
        ("dimension", criteria.rubric.dimensions),
        ("type", criteria.taxonomy.types),
        ("rule", criteria.rules),
    ):
        for each in group:
            this = f"the {noun} {each.name}"
            for key, typed in (("name", each.name), ("title", each.title)):
                spelling, own = normalise(typed), f"own_{each.name}"
                if not spelling:
                    raise InputError(f"{place}: the title of {this} has no word. Give it one.")
                if _TAKEN.fullmatch(spelling):
                    raise InputError(
                        f"{place}: the {key} {shown(typed)} is taken by another measure or "
                        f"column. Choose another, such as {own}."
                    )
                if (other := meanings.setdefault(spelling, this)) != this:
                    raise InputError(
                        f"{place}: {other} and {this} both go by {shown(typed)}. "
                        "Give yours another name or title."
                    )
