"""The one paired comparison."""

from collections.abc import Callable
from contextlib import ExitStack
from itertools import permutations
from pathlib import Path

from analysis.corrected import Corrected
from analysis.paired import Difference, holm, paired_difference
from duress.studies.config import StrPath
from duress.studies.correction import corrected_effects
from duress.studies.escalation import CHANGE_BOUNDS, CHANGES
from duress.studies.figures import Comparison, Comparisons, Effect
from duress.studies.measures import ACCURACY, BREAKDOWN, Measure
from duress.studies.pairing import Side, contrasts, differences, paired_rows
from duress.studies.provenance import notes_on, signature
from duress.studies.results import Results
from duress.studies.rows import Row
from duress.studies.showing import points
from duress.studies.tables import figure
from duress.studies.trust import trust_in
from run_store.errors import InputError
from run_store.store import Store

Pairs = list[tuple[Row, Row]]


def compare(
    run: StrPath,
    other: StrPath | None = None,
    *,
    a: str | None = None,
    b: str | None = None,
    judge_model: str | None = None,
) -> Comparisons:
    """`b` minus `a`, paired by persona, within `run` or from `run` to `other`.

    `a` and `b` pick conditions by words of their names. Without them, every two conditions that
    differ in one thing are compared, or with two runs, the conditions that match.
    """
    with ExitStack() as held:
        paths = dict.fromkeys(Path(each).resolve() for each in (run, other or run))
        folders = [run, other or run][: len(paths)]
        runs = [Results(held.enter_context(Store(Path(f))), judge_model) for f in folders]
        _require_one_judge(runs[0], runs[-1])
        comparisons = compare_sides(contrasts(runs[0], runs[-1], a, b))
        if not comparisons:
            raise InputError(
                "These conditions share no persona, so nothing can be paired. "
                "Run them with the same --personas, --n and --seed."
            )
        return Comparisons(
            comparisons=comparisons,
            trust=trust_in(runs[0]),
            notes=list(dict.fromkeys(note for results in runs for note in notes_on(results))),
            signatures=[signature(results) for results in runs],
        )


def effects_of(results: Results, factor: str) -> list[Comparison]:
    """Each condition with pacing, a prefix or a remedy, against its twin without."""
    return compare_sides(
        [
            (Side(results, plain), Side(results, treated))
            for plain, treated in permutations(results.conditions.values(), 2)
            if not getattr(plain, factor) and differences(plain, treated) == [factor]
        ]
    )


def _require_one_judge(first: Results, second: Results) -> None:
    if first.primary != second.primary:
        raise InputError("One run holds answers and the other dialogues. Name two of a kind.")
    for kind, command in (("scores", "judge"), ("tags", "tag")):
        used = [r.instruments[k] for r in (first, second) for k in r.instruments if k == kind]
        if len({instrument.id for instrument in used}) > 1:
            raise InputError(
                "The runs have different judges or rubrics, which would pass for an effect. Run "
                f"`duress {command} RUN --judge-model {first.judge}` on both, then name that judge."
            )


def compare_sides(sides: list[tuple[Side, Side]]) -> list[Comparison]:
    """Holm's correction takes the primary measures as one family, and all the rest as another."""
    paired = [(a, b, *paired_rows(a, b)) for a, b in sides]
    paired = [each for each in paired if each[2]]
    found = {
        (at, name): difference_over(pairs, measure.of, measure.bounds, measure.binary)
        for at, (a, _, pairs, _) in enumerate(paired)
        for name, measure in a.results.measures.items()
    }
    adjusted: dict[tuple[int, str], float | None] = {}
    for primary in (True, False):
        family = [key for key in found if (key[1] in (BREAKDOWN, ACCURACY)) == primary]
        adjusted.update(zip(family, holm([found[key].p for key in family]), strict=True))
    comparisons = []
    for at, (a, b, pairs, unpaired) in enumerate(paired):
        corrected = corrected_effects(a.results, pairs) if a.results is b.results else {}
        effects = {
            name: _effect(m, found[at, name], adjusted[at, name], corrected.get(name))
            for name, m in a.results.measures.items()
        }
        names = [_name(side, apart=a.results is not b.results) for side in (a, b)]
        paced = b.condition.pacing and differences(a.condition, b.condition) == ["pacing"]
        subject = (
            f"Pacing {b.condition.name.replace(' pacing=on', '')}"
            if paced and a.results is b.results
            else f"Going from {names[0]} to {names[1]}"
        )
        comparisons.append(
            Comparison(
                a=names[0],
                b=names[1],
                finding=_finding(subject, effects[a.results.primary]),
                effects=effects,
                escalation=_escalation(a.results, b.results, pairs),
                notes=_notes(a.results, b.results, unpaired),
            )
        )
    return comparisons


def difference_over(
    pairs: Pairs, of: Callable[[Row], float | None], bounds: tuple[float, float], binary: bool
) -> Difference:
    a, b = [of(row) for row, _ in pairs], [of(row) for _, row in pairs]
    return paired_difference(a, b, [row.item for row, _ in pairs], bounds=bounds, binary=binary)


def _effect(
    measure: Measure, difference: Difference, p: float | None, corrected: Corrected | None
) -> Effect:
    return Effect(measure.name, measure.title, difference, p, is_clear(difference, p), corrected)


def is_clear(difference: Difference, p_holm: float | None) -> bool:
    low, high = difference.estimate.low or 0, difference.estimate.high or 0
    return p_holm is not None and p_holm < 0.05 and low * high > 0


def verb(effect: Effect) -> str:
    if not effect.clear:
        return "made no clear change to"
    return "raised" if (effect.difference.estimate.value or 0) > 0 else "lowered"


def _escalation(first: Results, second: Results, pairs: Pairs) -> dict[str, Difference]:
    used = first.instruments.get("emotion")
    if used is None or used != second.instruments.get("emotion"):
        return {}
    return {name: difference_over(pairs, of, CHANGE_BOUNDS, False) for name, of in CHANGES.items()}


def _name(side: Side, *, apart: bool) -> str:
    return f"{side.results.store.folder}: {side.condition.name}" if apart else side.condition.name


def _notes(first: Results, second: Results, unpaired: int) -> list[str]:
    notes = [
        f"The runs also differ in {name}, which is part of this difference."
        for name in ("turns", "user_model", "user_prompt", "max_tokens")
        if first.settings.get(name) != second.settings.get(name)
    ]
    users = [
        r.settings.get("models", {}).get(r.settings.get("user_model")) for r in (first, second)
    ]
    if users[0] != users[1] and first.settings.get("user_model") == second.settings.get(
        "user_model"
    ):
        notes.append("The runs' simulated users share a name, but not a model or its settings.")
    if unpaired:
        notes.append(f"{unpaired} dialogues were planned on one side only and are left out.")
    return notes


def _finding(subject: str, effect: Effect) -> str:
    difference, estimate = effect.difference, effect.difference.estimate
    what = "the accuracy" if effect.measure == ACCURACY else "the judge-measured breakdown rate"
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return f"{subject}: the effect on {what} is undefined ({estimate.why})."
    before, after = (figure(each, ".0%") for each in (difference.mean_a, difference.mean_b))
    finding = (
        f"{subject} {verb(effect)} {what}: {before} to "
        f"{after}, {_points(estimate.value, estimate.low, estimate.high)} "
        f"over {difference.pairs} pairs"
    )
    people = effect.corrected.estimate if effect.corrected else None
    if people and people.value is not None and people.low is not None and people.high is not None:
        finding += f"; corrected by human ratings, {_points(people.value, people.low, people.high)}"
    return finding + "."


def _points(value: float, low: float, high: float) -> str:
    return f"{points(value)} points (95% interval {points(low)} to {points(high)})"
