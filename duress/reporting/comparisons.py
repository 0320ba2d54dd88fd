"""Every measure of a paired comparison, as a table and as a plot."""

from collections.abc import Mapping
from dataclasses import replace

from analysis import plots
from analysis.plots import Forest, Plot, Series
from duress.reporting.exhibits import Exhibit, table_exhibit
from duress.reporting.plot_parts import UNWIDENED, never_found_note, small_print
from duress.results.comparison.tables import effect_table, judged_effects
from duress.results.formatting import counted, visible
from duress.results.tables import legend, marked, ruled
from duress.results.types import Comparison, Effect


def measures_exhibit(
    name: str, comparison: Comparison, trust: Mapping[str, str], signature: str, *, folded: bool
) -> Exhibit:
    """The table that `compare` prints, with each row's pairs. What neither side shows goes last."""
    table, effects = effect_table(comparison, trust), judged_effects(comparison)
    rows = {
        effect.measure: [*row, str(effect.difference.pairs), str(effect.difference.lost)]
        for row, effect in zip(filter(None, table.rows), effects, strict=True)
    }
    table = replace(
        table,
        title=f"Every measure. A: {comparison.a}; B: {comparison.b}",
        header=[*table.header, "Pairs", "Lost"],
        rows=list(rows.values()),
    )
    zeros = [rows.pop(each.measure) for each in effects[1:] if _is_never_found(each)]
    shown = replace(table, rows=ruled(list(rows.values()), zeros))
    return table_exhibit(name, table, signature, *legend(trust), folded=folded, shown_as=shown)


def _is_never_found(effect: Effect) -> bool:
    return effect.binary and not effect.difference.mean_a and not effect.difference.mean_b


def difference_plot(
    comparisons: Mapping[str, Comparison],
    axis: str,
    trust: Mapping[str, str],
    signature: str,
    *notes: str,
) -> Plot | None:
    """A row for each measure, and a series for each labelled comparison."""
    effects = next(iter(comparisons.values())).effects
    in_each = {name: [each.effects[name] for each in comparisons.values()] for name in effects}
    paired = [name for name, own in in_each.items() if any(e.difference.pairs for e in own)]
    if not paired:
        return None
    absent = [name for name in paired[1:] if all(map(_is_never_found, in_each[name]))]
    drawn = [name for name in paired if name not in absent]

    def pairs(comparison: Comparison) -> str:
        numbers = [comparison.effects[name].difference.pairs for name in drawn]
        fewest, most = min(numbers), counted(max(numbers), "pair")
        return most if fewest == max(numbers) else f"{fewest:,} to {most}"

    def panel(names: list[str], unit: str, scale: float) -> Forest:
        series = [
            Series(
                visible(f"{label} ({pairs(each)})" if label else pairs(each)),
                [each.effects[name].difference.estimate for name in names],
            )
            for label, each in comparisons.items()
        ]
        rows = [visible(marked(effects[name].title, name, trust)) for name in names]
        return Forest(f"{axis}, in {unit}", rows, series, scale)

    panels = [
        panel([name for name in drawn if effects[name].binary], "percentage points", 100),
        panel([name for name in drawn if not effects[name].binary], "points of the score", 1),
    ]
    marks = legend({name: trust[name] for name in drawn if name in trust})
    said = " ".join([*notes, UNWIDENED, *never_found_note(len(absent), "complete pair")])
    return plots.forests(
        [each for each in panels if each.rows], small_print(signature, said, *marks)
    )
