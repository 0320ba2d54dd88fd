"""Agreement as tables of text, for the terminal and the report."""

from collections import Counter

from analysis.agreement import ICC_FORMS
from analysis.estimates import Estimate
from analysis.raters import GAP_RATIO
from duress.ratings.agreement.by_rater import SUMMARY_TAGS, finding_on_raters
from duress.ratings.agreement.types import Agreement, CorrectedFigure, Disagreement
from duress.results.display import Display, display_of
from duress.results.measures import BREAKDOWN, FIDELITY
from duress.results.tables import Table, figure, interval, legend, marked, with_n

_NAMED_AT_MOST = 20
_STANDS_OUT = {True: "yes", False: "no", None: "too few to tell"}
_FORMS = {"1": "one-way", "2": "absolute", "3": "consistency"}


def agreement_tables(agreement: Agreement) -> list[Table]:
    """The tables that have rows. Show `agreement.notes` with them."""
    tables = [
        _scores(agreement),
        _icc_forms(agreement),
        _tags(agreement),
        _by_rater(agreement, binary=False),
        _by_rater(agreement, binary=True),
        _worst(agreement),
        *(
            _corrected(f"{name}, corrected by ratings", figures, agreement, paired=False)
            for name, figures in agreement.corrected.items()
        ),
        *(
            _corrected(f"{name} minus off, corrected by ratings", figures, agreement, paired=True)
            for name, figures in agreement.corrected_effects.items()
        ),
        _unmatched(agreement),
    ]
    return [table for table in tables if table.rows]


def _compared_with(agreement: Agreement) -> str:
    by_models = agreement.raters.keys() & set(agreement.model_raters)
    return agreement.against or ("the model raters" if by_models else "the raters")


def _if_several_raters(agreement: Agreement, cell: str) -> list[str]:
    return [cell] if len(agreement.raters) > 1 else []


def _scores(agreement: Agreement) -> Table:
    rows: list[list[str] | None] = [
        [
            each.title,
            interval(each.icc["ICC(2,1)"], ".2f"),
            interval(each.spearman, ".2f"),
            interval(each.bias, "+.2f"),
            interval(each.raw_agreement, ".0%"),
            str(each.bias.n),
            str(each.dropped),
            *_if_several_raters(agreement, with_n(each.alpha, ".2f")),
        ]
        for each in agreement.scores.values()
    ]
    header = ["", "ICC(2,1)", "Spearman", "Bias", "Same score", "n", "Dropped"]
    notes = [f"Bias is the judge minus {_compared_with(agreement)}. Intervals are at 95%."]
    notes += _if_several_raters(
        agreement,
        "The judge is set against the raters' mean, which is steadier than one rater, "
        "so it can pass their alpha.",
    )
    title = f"Scores: {agreement.judge} against {_compared_with(agreement)}"
    return Table(title, header + _if_several_raters(agreement, "Alpha among raters"), rows, notes)


def _icc_forms(agreement: Agreement) -> Table:
    rows: list[list[str] | None] = [
        [each.title, *(interval(each.icc[form], ".2f") for form in ICC_FORMS)]
        for each in agreement.scores.values()
    ]
    header = ["", *(f"{form} {_FORMS[form[4]]}" for form in ICC_FORMS)]
    return Table("The six ICC forms", header, rows, ["k is for the mean of the two sides."])


def _tags(agreement: Agreement) -> Table:
    rows: list[list[str] | None] = [
        [
            marked(each.title, name, agreement.trust),
            with_n(each.precision, ".0%"),
            with_n(each.recall, ".0%"),
            interval(each.kappa, ".2f"),
            interval(each.raw_agreement, ".0%"),
            str(each.kappa.n),
            str(each.dropped),
            *_if_several_raters(agreement, str(each.ties)),
            *_if_several_raters(agreement, with_n(each.alpha, ".2f")),
        ]
        for name, each in agreement.tags.items()
    ]
    header = ["", "Precision", "Recall", "Kappa", "Same answer", "n", "Dropped"]
    header += _if_several_raters(agreement, "Ties") + _if_several_raters(
        agreement, "Alpha among raters"
    )
    truth = agreement.against or "the raters' majority"
    notes = [f"Precision and recall take {truth} as the truth."]
    notes += _if_several_raters(agreement, "Ties among the raters count in alpha alone.")
    title = f"Tags: {agreement.judge} against {_compared_with(agreement)}"
    return Table(title, header, rows, notes + legend(agreement.trust))


def _by_rater(agreement: Agreement, *, binary: bool) -> Table:
    """Those who stand out come first, then the rest from the furthest to the closest."""
    by_rater = agreement.tags_by_rater if binary else agreement.scores_by_rater
    measures = agreement.tags if binary else agreement.scores
    names = [name for name in SUMMARY_TAGS if name in measures] or list(measures)
    form = ".0%" if binary else ".2f"
    order = sorted(by_rater.items(), key=lambda r: (not r[1].stands_out, -(r[1].gap.value or 0)))
    rows: list[list[str] | None] = [
        [
            rater,
            _STANDS_OUT[each.stands_out],
            interval(each.gap, form),
            figure(each.others_gap.value, form),
            interval(each.bias, f"+{form}"),
            _span([each.by_measure[name] for name in names if name in each.by_measure]),
            str(each.gap.n),
        ]
        for rater, each in order[:_NAMED_AT_MOST]
    ]
    header = ["Rater", "Stands out", "Gap", "Others' gap", "Bias"]
    header += ["Kappa" if binary else "Spearman", "n"]
    if binary:
        on = f" on {measures[names[0]].title}" if len(names) == 1 else ", lowest to highest"
        notes = [f"Gap is the share of tags that differ. Kappa is with the others' majority{on}."]
    else:
        notes = [
            "Gap is the mean difference in points. Spearman is with the others' mean, from the "
            "lowest of the scores to the highest."
        ]
    if any(each.stands_out for each in by_rater.values()):
        notes.append(
            f"A rater stands out with a gap of {GAP_RATIO} times the others' or more, beyond "
            "chance. That rater still counts, and may be careless, stricter, or right."
        )
    if more := len(order) - len(rows):
        notes.append(f"{more} more are listed by --json.")
    title = f"{'Tags' if binary else 'Scores'}: each rater against the others"
    return Table(title, header, rows, notes)


def _span(estimates: list[Estimate]) -> str:
    values = sorted(each.value for each in estimates if each.value is not None)
    if not values:
        return interval(estimates[0], ".2f") if estimates else "–"
    return " to ".join(dict.fromkeys(figure(end, ".2f") for end in (values[0], values[-1])))


def _worst(agreement: Agreement) -> Table:
    def row(each: Disagreement) -> list[str]:
        binary = each.measure in agreement.tags
        title = (agreement.tags if binary else agreement.scores)[each.measure].title

        def said(value: float) -> str:
            return ("yes" if value else "no") if binary else f"{value:g}"

        if len(each.ratings) > 4:
            counts = sorted(Counter(each.ratings.values()).items())
            others = ", ".join(f"{said(value)} from {n}" for value, n in counts)
        else:
            others = ", ".join(f"{rater}: {said(value)}" for rater, value in each.ratings.items())
        return [each.id, marked(title, each.measure, agreement.trust), said(each.judge), others]

    header = ["Id", "On", "Judge", "Other judge" if agreement.against else "Raters"]
    return Table("The worst disagreements", header, [row(each) for each in agreement.worst])


def _corrected(
    title: str, figures: dict[str, CorrectedFigure], agreement: Agreement, *, paired: bool
) -> Table:
    rows: list[list[str] | None] = []
    for name, each in figures.items():
        score_form = ".2f" if name == FIDELITY else ".1f"
        form = ".0%" if each.binary else score_form
        if paired:
            form = f"+{form}"
        rows.append(
            [
                marked(each.title, name, agreement.trust),
                figure(each.judge, form),
                interval(each.corrected.estimate, form),
                interval(each.corrected.ratings_alone, form),
                str(each.corrected.estimate.n),
                str(each.corrected.rated),
                str(each.corrected.left_out),
            ]
        )
    unit = "pairs" if paired else "dialogues"
    header = ["", "Judge", "Corrected", "Ratings alone", f"Judged {unit}", "Rated", "Left out"]
    more = figures[BREAKDOWN].corrected.more_ratings if BREAKDOWN in figures else None
    notes = [f"About {more} more rated {unit} would halve the breakdown rate's interval."]
    return Table(title, header, rows, notes if more else [])


def _unmatched(agreement: Agreement) -> Table:
    rows: list[list[str] | None] = [
        [each.place, each.id, each.why] for each in agreement.unmatched[:_NAMED_AT_MOST]
    ]
    more = len(agreement.unmatched) - len(rows)
    notes = [f"{more} more are listed by --json."] if more else []
    return Table("Rows that match nothing, and are left out", ["Place", "Id", "Why"], rows, notes)


@display_of.register
def _display(agreement: Agreement, in_full: bool = False) -> Display:
    raters = [f"{name} ({count})" for name, count in agreement.raters.items()]
    who = ", ".join(raters) if len(raters) <= 10 else f"{len(raters)} raters"
    headline = f"Items rated by both sides: {agreement.items}. Rated by {who}."
    finding = finding_on_raters(agreement)
    headlines = [headline, finding] if finding else [headline]
    return Display(headlines, agreement_tables(agreement), agreement.notes)
