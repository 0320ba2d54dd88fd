"""The transcript browser of several runs: their own browsers as one, and the pairs to list."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from duress.reporting.changes.outcomes import OUTCOMES, Change
from duress.reporting.exhibits import Browser
from duress.results.formatting import visible
from duress.results.rows import Row
from duress.results.run_view import RunView


def paired_browser(
    runs: Sequence[RunView], changes: Sequence[Change], browser_of: Callable[[RunView], Browser]
) -> Browser:
    distinct = list(dict.fromkeys(runs))
    own = [browser_of(run) for run in distinct]
    everyone = ((run, row.id) for run in distinct for row in run.rows)
    places = {key: at for at, key in enumerate(everyone)}

    def place(run: RunView, row: Row | None) -> int | None:
        return None if row is None else places[run, row.id]

    titles = {each.name: visible(each.title) for change in changes for each in change.measures}
    index = _merged([each["index"] for each in own]) | {
        "runs": [visible(str(run.store.folder)) for run in runs],
        "comparisons": [visible(f"{each.comparison.a} → {each.comparison.b}") for each in changes],
        "measures": list(titles.items()),
        "outcomes": OUTCOMES,
        "pairs": [
            {
                "id": change.id_of(pair.row),
                "comparison": change.number - 1,
                "run": runs.index(change.new.results, 1),
                "places": [place(runs[0], pair.old), place(change.new.results, pair.new)],
                "outcome": pair.outcome,
                "by": {name: each for name, each in pair.by_measure.items() if each != "neither"},
                "found": [
                    visible(change.found_in(pair.old, is_new=False)),
                    visible(change.found_in(pair.new, is_new=True)),
                ],
            }
            for change in changes
            for pair in change.pairs
        ],
    }
    transcripts = chain.from_iterable(each["transcripts"] for each in own)
    return Browser(kind=own[0]["kind"], index=index, transcripts=transcripts)


def _merged(indexes: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The dialogues follow each other. Lists of names and tables of items are joined."""
    merged = dict(indexes[0])
    for index in indexes[1:]:
        for name, value in index.items():
            known = merged.setdefault(name, value)
            if name == "dialogues":
                merged[name] = known + value
            elif isinstance(value, dict):
                merged[name] = known | value
            elif isinstance(value, list):
                merged[name] = known + [each for each in value if each not in known]
    return merged
