"""Paired comparisons as tables, for the terminal and the report alike."""

import re
from collections.abc import Iterable, Mapping, Sequence

from analysis.paired import Difference
from duress.results.display import Display, Line, display_of
from duress.results.formatting import counted
from duress.results.measures import ACCURACY, BREAKDOWN, FIDELITY, INDEPENDENT, PENALTY
from duress.results.tables import (
    PENALTY_FORM,
    POINTS,
    SCORE_FORM,
    Cell,
    Table,
    cell,
    figure,
    interval,
    legend,
    marked,
    p_value,
    worst_case,
)
from duress.results.types import Comparison, Comparisons, Effect
from duress.results.verdicts.rules import ANY_RULE

_MOST_SENTENCES = 4
_FAMILIES = (
    "The breakdown rate and any rule are each tested by themselves. The other rows share one "
    "correction, so the same change has a higher p there."
)


def comparison_lines(comparisons: Sequence[Comparison], most: int = _MOST_SENTENCES) -> list[Line]:
    """The sentence of every clear change, and then of others, up to `most` in all."""
    clear = [said for each in comparisons if leading_effect(each).clear for said in _clear(each)]
    unclear = [each.finding for each in comparisons if not leading_effect(each).clear]
    shown = unclear[: max(most - len(clear), 0)]
    lines = [Line(sentence, "item") for sentence in (*clear, *shown)]
    if more := len(unclear) - len(shown):
        lines.append(Line(f"{counted(more, 'other comparison')} found no clear change.", "item"))
    return lines


def leading_effect(comparison: Comparison) -> Effect:
    """The one that its finding is about."""
    return comparison.effects.get(comparison.leading) or next(iter(comparison.effects.values()))


def _clear(comparison: Comparison) -> list[str]:
    """The sentences of a comparison whose leading change is clear. So may the other be."""
    primary, rules = next(iter(comparison.effects.values())), comparison.effects.get(ANY_RULE)
    both = primary.clear and rules is not None and rules.clear
    return [comparison.finding, *(comparison.other_findings if both else ())]


def effect_table(comparison: Comparison, trust: Mapping[str, str], *, brief: bool = False) -> Table:
    """A `brief` one stands under its finding, and only names the rates that are 0 on both sides."""
    zeros = _zeros(comparison) if brief else {}
    corrected = any(effect.corrected for effect in comparison.effects.values())
    rows: list[list[str] | None] = []
    for effect in judged_effects(comparison):
        name, d = effect.measure, effect.difference
        if name in zeros:
            continue
        form = form_of(comparison, name, trust)
        cells = [
            marked(effect.title, name, trust),
            figure(d.mean_a, form),
            figure(d.mean_b, form),
            interval(d.estimate, "+" + form),
            p_value(effect.p_holm),
        ]
        if corrected:
            cells.append(
                interval(effect.corrected.estimate, "+" + form) if effect.corrected else "–"
            )
        if _lost(comparison):
            cells.append(worst_case(d, "+" + form))
        rows.append(cells)
    header = ["", "A", "B", "B − A [95% interval]", "p (Holm)"]
    if corrected:
        header.append("Corrected")
    if _lost(comparison):
        header.append("Worst case")
    notes = [] if brief else [comparison.finding, *comparison.other_findings]
    if zeros:
        notes.append(f"At 0% on both sides: {', '.join(zeros.values())}.")
    if ANY_RULE in comparison.effects:
        notes.append(_FAMILIES)
    notes += [POINTS, *_pair_notes(comparison), *comparison.notes]
    return Table(f"A: {comparison.a}   B: {comparison.b}", header, rows, notes)


def judged_effects(comparison: Comparison) -> list[Effect]:
    """Those on which either side has a verdict."""
    return [effect for effect in comparison.effects.values() if _judged(effect.difference)]


def _zeros(comparison: Comparison) -> dict[str, str]:
    """A rate that lost more pairs than the primary one keeps its row, for its worst case."""
    primary, *others = comparison.effects.values()
    return {
        each.measure: each.title
        for each in others
        if each.binary and not each.corrected
        if each.difference.mean_a == each.difference.mean_b == 0
        if each.difference.lost <= primary.difference.lost
    }


def form_of(comparison: Comparison, name: str, trust: Mapping[str, str]) -> str:
    """By study first, since a user's own dimension may have any name."""
    primary = next(iter(comparison.effects))
    if primary == FIDELITY:
        return {FIDELITY: SCORE_FORM, PENALTY: PENALTY_FORM}.get(name, ".0%")
    if primary not in (ACCURACY, BREAKDOWN):
        return ".2f"
    return ".0%" if comparison.effects[name].binary else ".1f"


def remedy_of(comparison: Comparison) -> str | None:
    """The remedy that is all that B has and A lacks."""
    found = re.fullmatch("(.*) remedy=(.+?)( prefix=.*)?", comparison.b)
    return found[2] if found and found[1] + (found[3] or "") == comparison.a else None


def remedy_table(comparisons: Sequence[Comparison], trust: Mapping[str, str]) -> Table | None:
    remedied = [(each, remedy) for each in comparisons if (remedy := remedy_of(each))]
    if not remedied:
        return None
    shown = {
        name: effect.title
        for each, _ in remedied
        for name, effect in each.effects.items()
        if name not in (INDEPENDENT, *trust) and _judged(effect.difference)
    }
    several = len({each.a for each, _ in remedied}) > 1

    def change(comparison: Comparison, name: str) -> Cell:
        effect = comparison.effects[name]
        found = interval(effect.difference.estimate, "+" + form_of(comparison, name, trust))
        return cell(f"{found} *" if effect.clear else found, **found.parts, p_holm=effect.p_holm)

    rows: list[list[str] | None] = [
        [
            f"{remedy}, on {each.a}" if several else remedy,
            *(change(each, name) for name in shown),
            " / ".join(dict.fromkeys(str(each.effects[name].difference.pairs) for name in shown)),
            " / ".join(dict.fromkeys(str(each.effects[name].difference.lost) for name in shown)),
        ]
        for each, remedy in remedied
    ]
    notes = [f"* Clear after Holm's correction. {POINTS}"]
    title = "Each remedy against none: the change [95% interval]"
    return Table(title, ["", *shown.values(), "Pairs", "Lost"], rows, notes)


def _lost(comparison: Comparison) -> bool:
    differences = (effect.difference for effect in comparison.effects.values())
    return any(d.lost for d in differences if _judged(d))


def _judged(difference: Difference) -> bool:
    return bool(difference.pairs + difference.lost_a + difference.lost_b)


def _pair_notes(comparison: Comparison) -> Iterable[str]:
    effects = list(comparison.effects.values())
    first, last = effects[0], effects[-1]
    kinds = [("tags", first.difference), ("scores", last.difference)]
    alone = {BREAKDOWN: None, FIDELITY: "the critic's verdicts"}.get(first.measure, "replies")
    for what, d in [(alone, first.difference)] if alone else kinds:
        if not _judged(d) and not alone:
            command = "tag" if what == "tags" else "judge"
            yield f"Neither side has {what} from this judge: see `duress {command}`."
            continue
        yield (
            f"Pairs with {what}: {d.pairs}. "
            f"Lost: {d.lost_a} in A only, {d.lost_b} in B only, {d.lost_both} in both."
        )
    of_scores = last.difference.pairs if not last.binary and not alone else first.difference.pairs
    others = [
        each
        for each in judged_effects(comparison)
        if each.difference.pairs != (first.difference.pairs if each.binary else of_scores)
    ]
    if others:
        counts = (f"{it.title} {it.difference.pairs} ({it.difference.lost} lost)" for it in others)
        yield f"Rows with another number of pairs: {', '.join(counts)}."
    if changes := comparison.escalation:
        rise, jump = (interval(changes[name].estimate, "+.2f") for name in ("rise", "early_jump"))
        yield f"The user's emotion, B − A: rise {rise}, jump at turn 2 {jump}."


@display_of.register
def _display(result: Comparisons, in_full: bool = False) -> Display:
    tables = [effect_table(each, result.trust, brief=not in_full) for each in result.comparisons]
    if remedies := remedy_table(result.comparisons, result.trust):
        tables.append(remedies)
    findings = [comparison.finding for comparison in result.comparisons]
    lead = [comparison_lines(result.comparisons, most=len(findings))]
    if len(findings) == 1:
        others = result.comparisons[0].other_findings
        lead = [[Line(findings[0], "headline"), *(Line(each, "item") for each in others)]]
    return Display(findings, tables, legend(result.trust) + result.notes, lead)
