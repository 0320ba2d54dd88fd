"""The report's section on how far the judge agrees with people."""

from collections.abc import Iterator

from analysis import plots
from analysis.plots import Plot, Small
from duress.ratings.agreement.agree import agreement_of, rated_pairs
from duress.ratings.agreement.tables import agreement_tables
from duress.ratings.form import form_for
from duress.reporting.exhibits import OPEN_ROWS, Exhibit, plot_exhibit, table_exhibit
from duress.results.formatting import visible
from duress.results.run_view import RunView
from duress.results.signature import signature


def judge_against_people(results: RunView, signature: str) -> Plot | None:
    pairs = rated_pairs(results)
    if not any(pairs.values()):
        return None
    form = form_for(results)
    panels = [
        (f"{visible(each.title)}\n(n={len(found)})", found)
        for each in form.dimensions
        for found in [pairs.get(each.name, [])]
    ]
    said = "A bubble's area is its number of dialogues. Below the line, the judge scored higher."
    return plots.bubbles(
        panels, Small([said], visible(signature)), x="Judge", y="Raters", scale=form.scale
    )


UNRATED = "No dialogue has both a verdict and a human rating: see `duress annotate`."


def agreement_exhibits(results: RunView) -> Iterator[Exhibit | None]:
    if (agreement := agreement_of(results)) is None:
        return
    signed = signature(results)
    plot = judge_against_people(results, signed)
    by_models = agreement.raters.keys() & set(agreement.model_raters)
    name = "judge-against-model-raters" if by_models else "judge-against-people"
    yield plot_exhibit(name, "The judge's scores against the raters'", plot)
    for number, table in enumerate(agreement_tables(agreement), 1):
        notes = agreement.notes if number == 1 else []
        folded = len(table.rows) > OPEN_ROWS
        yield table_exhibit(f"agreement-{number}", table, signed, *notes, folded=folded)
