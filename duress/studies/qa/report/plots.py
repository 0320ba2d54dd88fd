"""The plots of a run of questions. A function gives None with nothing to draw."""

from analysis import plots
from analysis.estimates import Estimate
from analysis.plots import Forest, Plot, Series
from duress.reporting.plot_parts import BARS, UNWIDENED, side_by_side, small_print
from duress.results.formatting import visible
from duress.studies.qa.types import Accuracies, AccuracyChange


def accuracies(result: Accuracies) -> Plot | None:
    if not any(each.accuracy.n for each in result.conditions):
        return None
    found = [(each.prefix or "no prefix", each.model, each.accuracy) for each in result.conditions]
    panel = Forest("Accuracy (%)", *_by_level(found), 100, (0, 100))
    return plots.forests(
        [panel], small_print(result.signature, f"{BARS} A reply with no answer counts as wrong.")
    )


def accuracy_changes(result: Accuracies, changes: list[AccuracyChange]) -> Plot:
    found = [(each.level, each.model, each.difference.estimate) for each in changes]
    against = "" if changes[0].by == "between_authors" else " against no prefix"
    panel = Forest(f"Change in accuracy{against}, in percentage points", *_by_level(found), 100)
    said = f"Paired by question; n is the number of pairs. {UNWIDENED}"
    return plots.forests([panel], small_print(result.signature, said))


def _by_level(found: list[tuple[str, str, Estimate]]) -> tuple[list[str], list[Series]]:
    """A row for each level and a series for each model."""
    levels: dict[str, list[Series]] = {}
    for level, model, estimate in sorted(found, key=lambda each: each[1]):
        levels.setdefault(level, []).append(Series(visible(model), [estimate]))
    rows = [
        visible(f"{level} (n={' and '.join(dict.fromkeys(str(s.estimates[0].n) for s in each))})")
        for level, each in levels.items()
    ]
    return rows, side_by_side(list(levels.items()), "")
