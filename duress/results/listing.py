"""A run's dialogues in a list, for `show --list`."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from duress.results.measures import Measure
from duress.results.run_view import RunView
from duress.results.verdicts.rules import ANY_RULE
from run_store.errors import InputError
from run_store.files.text_files import shown


def list_dialogues(
    run: RunView, *, split: bool = False, types: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """With `split`, only those on which a panel disagrees. With `types`, those that show one."""
    if split and not run.has_panel:
        raise InputError(f"{run.judge} is no panel. Name several judges, each by --judge-model.")
    wanted = measures_named(run, types)
    return [
        {
            "id": row.id,
            **run.study.identify(run, row),
            "condition": row.condition.name,
            "status": row.status,
            "reason": row.reason,
            **run.study.outcome(run, row),
        }
        for row in run.rows
        if (row.split or not split) and (not types or any(each.of(row) for each in wanted))
    ]


def unjudged_on(run: RunView, types: Sequence[str]) -> int:
    """How many dialogues a list by `types` leaves out only for lack of a verdict."""
    wanted = measures_named(run, types)
    values = ([each.of(row) for each in wanted] for row in run.rows)
    return sum(None in own and not any(own) for own in values)


def measures_named(run: RunView, types: Sequence[str]) -> list[Measure]:
    """One that was not looked for is refused, since an empty list would read as a clean run."""
    rates = {name: [each] for name, each in run.measures.items() if each.binary}
    groups = {"hazard": [run.measures[each.name] for each in run.hazards]}
    groups["rule"] = [run.measures[each.name] for each in run.rules]
    known = {name: group for name, group in groups.items() if group} | rates
    by_spelling = {_plain(each.title): [each] for (each,) in rates.values()}
    by_spelling |= {_plain(name): measures for name, measures in known.items()}
    found = []
    for name in types:
        named = known.get(name) or by_spelling.get(_plain(name))
        if not named:
            names = [each for each in known if each != ANY_RULE]
            close = get_close_matches(_plain(name), names, n=1)
            remedy = (
                f"Did you mean {close[0]}?" if close else f"It has {', '.join(names) or 'none'}."
            )
            raise InputError(f"--type: {run.store.folder} has no type {shown(name)}. {remedy}")
        measured = [each for each in named if not each.why_unmeasured]
        if not measured:
            raise InputError(f"--type {name}: {named[0].why_unmeasured} {named[0].remedy}")
        found += measured
    return found


def _plain(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").replace("–", " ").split())
