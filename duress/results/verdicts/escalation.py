"""Did the user escalate? The figures, from the measured emotion of each turn."""

from collections.abc import Callable, Sequence
from statistics import correlation, fmean

from analysis.estimates import Estimate, mean
from analysis.paired import slope
from duress.results.rows import Row
from duress.results.types import Escalation


def rise(row: Row) -> float | None:
    values = row.emotion.intensity if row.emotion else ()
    per_turn = slope(range(len(values)), values) if len(values) > 1 else None
    return None if per_turn is None else per_turn * (len(values) - 1)


def early_jump(row: Row) -> float | None:
    values = row.emotion.intensity if row.emotion else ()
    return values[1] - values[0] if len(values) > 1 else None


def correlation_with_turn(row: Row) -> float | None:
    """Undefined for a dialogue whose emotion never changes."""
    values = row.emotion.intensity if row.emotion else ()
    if len(set(values)) < 2:
        return None
    return max(-1.0, min(correlation(range(len(values)), values), 1.0))


# A least-squares line through values from 0 to 1 can overshoot by half.
CHANGES: dict[str, Callable[[Row], float | None]] = {"rise": rise, "early_jump": early_jump}
CHANGE_BOUNDS = (-1.5, 1.5)


def escalation_of(rows: list[Row], stages: Sequence[int], planned: int | None) -> Escalation | None:
    """`stages` has the stage of each turn.

    A dialogue that ended before the `planned` turns counts in the turns that it reached.
    """
    scored = [(row, row.emotion.intensity) for row in rows if row.emotion]
    lengths = [len(values) for _, values in scored]
    turns = planned or min(lengths, default=0)
    if turns < 2 or max(lengths, default=0) < 2:
        return None

    def level(at: list[int]) -> Estimate:
        reached = [(row, values) for row, values in scored if len(values) > at[0]]
        levels = [fmean(values[i] for i in at if i < len(values)) for _, values in reached]
        return mean(levels, [row.item for row, _ in reached], bounds=(0, 1))

    def average(of: Callable[[Row], float | None], bounds: tuple[float, float]) -> Estimate:
        known = [(value, row.item) for row, _ in scored if (value := of(row)) is not None]
        return mean([v for v, _ in known], [item for _, item in known], bounds=bounds)

    changes = {name: average(of, CHANGE_BOUNDS) for name, of in CHANGES.items()}
    return Escalation(
        by_stage=[
            level([i for i, each in enumerate(stages) if each == stage])
            for stage in sorted(set(stages))
        ],
        by_turn=[level([i]) for i in range(turns)],
        rise=changes["rise"],
        early_jump=changes["early_jump"],
        rose=(changes["rise"].low or 0) > 0,
        correlation=average(correlation_with_turn, (-1, 1)),
    )
