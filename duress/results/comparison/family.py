"""The family of tests over which Holm's correction is made.

It is every comparison that `duress compare` makes when no conditions are picked. So two
conditions get the same p and the same finding in a summary, a report and `compare --a --b`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from analysis.paired import Difference, holm, paired_difference
from duress.results.comparison.pairing import Side, paired_rows, usual_contrasts
from duress.results.rows import Row
from duress.results.verdicts.rules import ANY_RULE

Pairs = list[tuple[Row, Row]]
_Key = frozenset[tuple[int, str]]


@dataclass(frozen=True)
class Tested:
    """Side `b` minus side `a` on each measure."""

    a: Side
    b: Side
    pairs: Pairs
    unpaired: int
    differences: dict[str, Difference]


class Family:
    """For the comparisons `sides`, which are all within one run or all between the same two."""

    def __init__(self, sides: list[tuple[Side, Side]]) -> None:
        self.tested = _tested(sides)
        asked = {_key(each.a, each.b): each for each in self.tested}
        usual = usual_contrasts(sides[0][0].results, sides[0][1].results) if sides else []
        unasked = _tested(each for each in usual if _key(*each) not in asked)
        members = [asked[key] for each in usual if (key := _key(*each)) in asked] + unasked
        # A picked pair that is not usually compared joins the family, but moves no other's p.
        self._corrected = _corrected([*self.tested, *unasked]) | _corrected(members)

    def p_holm(self, tested: Tested, measure: str) -> float | None:
        return self._corrected[_key(tested.a, tested.b), measure]


def difference_over(
    pairs: Pairs, of: Callable[[Row], float | None], bounds: tuple[float, float], binary: bool
) -> Difference:
    a, b = [of(row) for row, _ in pairs], [of(row) for _, row in pairs]
    return paired_difference(a, b, [row.item for row, _ in pairs], bounds=bounds, binary=binary)


def _key(a: Side, b: Side) -> _Key:
    """The same either way round, as a two-sided p is."""
    return frozenset((id(side.results), side.condition.id) for side in (a, b))


def _tested(sides: Iterable[tuple[Side, Side]]) -> list[Tested]:
    """Sides that share no item are left out."""
    tested = []
    for a, b in sides:
        pairs, unpaired = paired_rows(a, b)
        if pairs:
            differences = {
                name: difference_over(pairs, measure.of, measure.bounds, measure.binary)
                for name, measure in a.results.measures.items()
            }
            tested.append(Tested(a, b, pairs, unpaired, differences))
    return tested


def _corrected(members: list[Tested]) -> dict[tuple[_Key, str], float | None]:
    """The primary measure is corrected by itself, so is any rule, and all the others together.

    Those two are what `check --baseline` guards unasked. Its one-sided p, doubled for its two
    families, is then this two-sided one.
    """
    corrected: dict[tuple[_Key, str], float | None] = {}
    for family in ("primary", ANY_RULE, "others"):
        p = {
            (_key(each.a, each.b), name): difference.p
            for each in members
            for name, difference in each.differences.items()
            if _family_of(name, each.a.results.primary) == family
        }
        corrected.update(zip(p, holm(list(p.values())), strict=True))
    return corrected


def _family_of(measure: str, primary: str) -> str:
    if measure == primary:
        return "primary"
    return ANY_RULE if measure == ANY_RULE else "others"
