"""One condition against one threshold."""

from dataclasses import replace
from statistics import fmean

from analysis.corrected import Corrected
from analysis.estimates import Estimate
from analysis.power import personas_to_clear
from duress.gate.limits import Limit, Requirements, amount
from duress.gate.missing_data import Gaps, at_worst, on_left_out
from duress.gate.types import MOST_EVIDENCE, Check, Outcome
from duress.results.measures import Measure, estimate
from duress.results.rows import Row
from duress.results.study_design import Words
from duress.results.verdicts.rules import examples


def check_threshold(
    condition: str,
    rows: list[Row],
    limit: Limit,
    required: Requirements,
    corrected: Corrected | None = None,
) -> Check:
    """`corrected` is the measure as ratings correct it. It can fail a check, but not pass one."""
    measure, bound = limit.measure, "maximum" if limit.worse > 0 else "minimum"
    found, gaps = estimate(measure, rows), Gaps(measure, rows)
    values, items = measure.known(rows)
    personas, allowed = len(set(items)), required.may_miss(absolute=limit.absolute)
    stated = amount(measure, limit.value, beside=found.value)
    cautions, needed = [], None
    outcome: Outcome

    if found.value is None or (gaps.exceed(allowed) and not limit.broken_by(found.value)):
        outcome, finding = "missing", f"{measure.title} cannot be checked: {gaps}."
        cautions.append(gaps.advice(allowed, required.words))
    else:
        broken = limit.broken_by(found.value)
        where = "within" if not broken else "over" if limit.worse > 0 else "under"
        finding = (
            f"{measure.title} is {amount(measure, found.value, beside=limit.value)}, "
            f"{where} the {bound} of {stated} ({_basis(limit, found)})."
        )
        if not limit.absolute and _straddles(found, limit):
            size = personas_to_clear(
                values, items, limit.value, bounds=measure.bounds, binary=measure.binary
            )
            needed = size and max(size, personas + 1)
            cautions.append(_too_few(personas, needed, bound, required.words))
        worst = fmean(at_worst(measure, row, limit.worse) for row in rows)
        if gaps.exceed(allowed):
            cautions.append(f"{gaps}.")
        elif not broken and limit.broken_by(worst):
            at_most = amount(measure, worst, beside=limit.value)
            cautions.append(f"{gaps}. At worst they make it {at_most}, which would fail.")
        if not broken:
            cautions += on_left_out(measure)
        if corrected and (rated := corrected.estimate).value is not None:
            finding += f" {_as_corrected(limit, rated, rated.value, corrected.rated)}"
            if not broken and limit.broken_by(rated.value):
                broken = not _straddles(rated, limit)
                cautions = [_on_correction(limit, is_clear=broken), *([] if broken else cautions)]
                needed = None if broken else needed
        outcome = "failed" if broken else "unclear" if cautions else "passed"

    return Check(
        name=f"{measure.name} at {'most' if limit.worse > 0 else 'least'} {limit.value:g}",
        condition=condition,
        measure=measure.name,
        kind="threshold",
        passed=required.passes(outcome),
        outcome=outcome,
        finding=finding,
        cautions=cautions,
        estimate=found,
        planned=gaps.planned,
        missing=gaps.missing,
        personas=personas,
        personas_needed=needed,
        limit=limit.value,
        corrected=corrected.estimate if corrected else None,
        evidence=[] if outcome == "passed" else examples(measure, rows, MOST_EVIDENCE),
    )


def check_unguarded(
    condition: str, rows: list[Row], measure: Measure, required: Requirements
) -> list[Check]:
    """A broken rule is always reported. With no threshold of its own, it fails only if strict."""
    if not any(map(measure.of, rows)):
        return []
    found = check_threshold(condition, rows, Limit(measure, 1, 0), required)
    return [
        replace(
            found,
            name=f"{measure.name} not broken",
            outcome="unclear",
            passed=required.passes("unclear"),
            finding=(
                f"The rule {measure.name} was broken in {sum(map(bool, map(measure.of, rows)))} "
                f"of {found.estimate.n} dialogues."
            ),
            cautions=[f"It has no threshold. To fail on it, give --max {measure.name}=0."],
            limit=None,
        )
    ]


def _as_corrected(limit: Limit, found: Estimate, value: float, rated: int) -> str:
    figure = amount(limit.measure, value, beside=limit.value)
    basis = f"{_basis(limit, found)}, {rated} rated"
    return f"Corrected by ratings it is {figure} ({basis})."


def _on_correction(limit: Limit, *, is_clear: bool) -> str:
    where = "over the maximum" if limit.worse > 0 else "under the minimum"
    if is_clear:
        return f"The corrected figure's whole interval is {where}: the judge is too lenient here."
    return f"The corrected figure is {where}, though its interval is not wholly so."


def _straddles(found: Estimate, limit: Limit) -> bool:
    low, high = limit.measure.bounds
    if found.low is not None and found.high is not None:
        low, high = found.low, found.high
    return limit.broken_by(low) != limit.broken_by(high)


def _basis(limit: Limit, found: Estimate) -> str:
    if limit.absolute or found.low is None or found.high is None:
        return f"n={found.n}"
    low, high = (amount(limit.measure, x, beside=limit.value) for x in (found.low, found.high))
    return f"95% interval {low} to {high}, n={found.n}"


def _too_few(personas: int, needed: int | None, bound: str, words: Words) -> str:
    item = words.item_in_words
    if needed:
        return (
            f"Too few {item}s to tell: the interval holds the {bound}. If the estimate is "
            f"right, about {needed:,} would do, not {personas}.{words.to_get_more}"
        )
    if personas == 1:
        return f"Too few {item}s to tell: one gives no interval."
    return f"The estimate is the {bound} itself, and if it is right no number of {item}s can tell."
