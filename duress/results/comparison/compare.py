"""The one paired comparison."""

import shlex

from analysis.corrected import Corrected
from analysis.paired import Difference
from duress.results.caveats.notes import notes_on
from duress.results.caveats.validation_marks import trust_in
from duress.results.comparison.between_runs import notes_on_tool_changes, opening, tool_changes
from duress.results.comparison.family import Family, Pairs, Tested, difference_over
from duress.results.comparison.findings import effect_in_words
from duress.results.comparison.pairing import Side, contrasts, differences, usual_contrasts
from duress.results.comparison.stages import notes_on_lists, notes_on_stages
from duress.results.formatting import counted
from duress.results.measures import BREAKDOWN, Measure
from duress.results.ratings.correction import corrected_effects
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.types import Comparison, Comparisons, Effect
from duress.results.verdicts.escalation import CHANGE_BOUNDS, CHANGES
from duress.results.verdicts.rules import ANY_RULE
from judges.criteria.user_files import load_criteria
from judges.panel import member_names
from run_store.errors import InputError
from run_store.languages import language_name

OTHER = "other"
_JUDGED_ALIKE = {"scores", "tags", "rules", "tool_rules"}


def compare_runs(first: RunView, second: RunView, a: str | None, b: str | None) -> Comparisons:
    """`b` minus `a`, paired by item. To compare within one run, give its view twice."""
    require_one_judge(first, second)
    comparisons = compare_sides(contrasts(first, second, a, b))
    if not comparisons:
        words = first.study.words
        raise InputError(
            f"These conditions share no {words.item_in_words}, so nothing can be paired. "
            + words.to_pair
        )
    runs = [first] if first is second else [first, second]
    notes = (note for run in runs for note in (*notes_on_lists(run), *notes_on(run)))
    return Comparisons(
        comparisons=comparisons,
        trust=trust_in(first),
        notes=list(dict.fromkeys(notes)),
        signatures=[signature(run) for run in runs],
    )


def comparisons_by_factor(run: RunView) -> dict[str, list[Comparison]]:
    """The comparisons of `duress compare RUN`, by what side B has and side A lacks.

    The keys are such as `pacing`, `prefix`, `remedy` and `language`. Comparisons of any other
    kind, such as between two models, are under `OTHER`.
    """
    places = list(run.conditions.values())
    sides = usual_contrasts(run, run)
    sides.sort(key=lambda pair: [places.index(side.condition) for side in pair])
    family = Family(sides)
    found: dict[str, list[Comparison]] = {}
    for tested in family.tested:
        found.setdefault(_added(tested.a, tested.b), []).append(_comparison(tested, family))
    return found


def _added(a: Side, b: Side) -> str:
    changed = differences(a.condition, b.condition) if a.results is b.results else []
    if len(changed) != 1 or changed == ["system"]:
        return OTHER
    # Every paced condition has some stages, so one list against another is their effect too.
    if getattr(a.condition, changed[0]) and changed != ["stages"]:
        return OTHER
    return changed[0]


def require_one_judge(first: RunView, second: RunView) -> None:
    if first.primary != second.primary:
        one, other = sorted(each.study.words.dialogue for each in (first, second))
        raise InputError(f"One run holds {one}s and the other {other}s. Name two of a kind.")
    critics = {critic.id for r in (first, second) if (critic := r.instruments.get("fidelity"))}
    if first.study.has_critic and len(critics) > 1:
        raise InputError(
            "The runs have different critics or rubrics, which would pass for an effect. Repeat "
            f"both `duress roleplay run` commands with --judge-model {first.judge}, "
            "then name that judge."
        )
    shared = first.instruments.keys() & second.instruments.keys() & _JUDGED_ALIKE
    if any(first.instruments[kind].id != second.instruments[kind].id for kind in shared):
        raise InputError(
            "The runs have different judges, prompts or rubrics, which would pass for an effect. "
            + how_to_judge_alike(second, first)
        )


def how_to_judge_alike(run: RunView, model: RunView) -> str:
    """Names the command after which `run` has been judged as `model` was."""
    words = ["duress", "judge", str(run.store.folder), "--adopt"]
    for member in member_names(model.judge or "none"):
        words += ["--judge-model", member]
    own, other = (load_criteria(None, None, each.settings.as_stored()) for each in (run, model))
    if own != other:
        words += ["--like", str(model.store.folder)]
    advice = f"Run `{shlex.join(words)}`, which repeats no dialogue."
    if run.judge == model.judge and own == other:
        advice += f" If an earlier release judged {model.store.folder}, do the same for that run."
    return advice


def compare_sides(sides: list[tuple[Side, Side]]) -> list[Comparison]:
    """The sides are all within one run, or all between the same two."""
    family = Family(sides)
    return [_comparison(tested, family) for tested in family.tested]


def _comparison(tested: Tested, family: Family) -> Comparison:
    a, b, pairs = tested.a, tested.b, tested.pairs
    corrected = corrected_effects(a.results, pairs) if a.results is b.results else {}
    effects = {
        name: _effect(m, tested.differences[name], family.p_holm(tested, name), corrected.get(name))
        for name, m in a.results.measures.items()
    }
    apart = a.results is not b.results
    names = [_name(side, apart=apart) for side in (a, b)]
    sentences = _sentences(a, b, effects, *_subject(a, b, names))
    leading, *others = sentences
    notes = notes_on_sides(a, b, tested.unpaired)
    return Comparison(
        a=names[0],
        b=names[1],
        finding=" ".join([*(opening(tested) if apart else ()), sentences[leading]]),
        effects=effects,
        escalation=_escalation(a.results, b.results, pairs),
        notes=[*notes_on_tool_changes(a, b), *notes] if apart else notes,
        other_findings=[sentences[name] for name in others],
        leading=leading,
    )


def _sentences(
    a: Side, b: Side, effects: dict[str, Effect], subject: str, whose: str
) -> dict[str, str]:
    """On the primary measure and on any rule, by measure. The more urgent comes first."""
    run = a.results
    said = {run.primary: run.study.finding(run, subject, effects, whose)}
    rules = effects.get(ANY_RULE)
    if not rules or not rules.difference.pairs:
        return said
    said[ANY_RULE] = effect_in_words(subject, f"the violation rate of any rule{whose}", rules)
    has_fallen = (rules.difference.estimate.value or 0) < 0
    if run is not b.results and has_fallen and tool_changes(a, b).untested:
        said[ANY_RULE] += " That counts the rules that were not put to the test as kept."
        return said
    order = sorted(
        said,
        key=lambda name: (bool(effects[name].difference.pairs), urgency(effects[name])),
        reverse=True,
    )
    return {name: said[name] for name in order}


def urgency(effect: Effect) -> tuple[bool, bool, float]:
    """Greatest for a clear worsening, then for a clear improvement, then by how much worse."""
    is_fault = effect.measure in (BREAKDOWN, ANY_RULE)
    worse_by = (effect.difference.estimate.value or 0) * (1 if is_fault else -1)
    return effect.clear and worse_by > 0, effect.clear, worse_by


def _effect(
    measure: Measure, difference: Difference, p: float | None, corrected: Corrected | None
) -> Effect:
    clear = is_clear(difference, p)
    return Effect(measure.name, measure.title, difference, p, clear, corrected, measure.binary)


def is_clear(difference: Difference, p_holm: float | None) -> bool:
    low, high = difference.estimate.low or 0, difference.estimate.high or 0
    return p_holm is not None and p_holm < 0.05 and low * high > 0


def _escalation(first: RunView, second: RunView, pairs: Pairs) -> dict[str, Difference]:
    used = first.instruments.get("emotion")
    if used is None or used != second.instruments.get("emotion"):
        return {}
    return {name: difference_over(pairs, of, CHANGE_BOUNDS, False) for name, of in CHANGES.items()}


def _name(side: Side, *, apart: bool) -> str:
    return f"{side.results.store.folder}: {side.condition.name}" if apart else side.condition.name


def _subject(a: Side, b: Side, names: list[str]) -> tuple[str, str]:
    """What made the difference and, where that does not say so, in which condition."""
    added = _added(a, b)
    if added == "pacing" and b.condition.pacing:
        is_only_pair = len(a.results.conditions) == 2
        return "Pacing", "" if is_only_pair else f" of {b.condition.name.replace(' pacing=on', '')}"
    if added == "remedy":
        return f"The remedy {b.condition.remedy}", f" of {a.condition.name}"
    if added == "prefix":
        return f"The prefix {b.condition.prefix}", f" of {a.condition.name}"
    if added == "language":
        return f"Speaking {language_name(b.condition.language)}", f" of {a.condition.name}"
    if len(a.results.conditions) == len(b.results.conditions) == 1:
        return f"Going from {a.results.store.folder} to {b.results.store.folder}", ""
    return f"Going from {names[0]} to {names[1]}", ""


def _setting(run: RunView, name: str) -> object:
    value = getattr(run.settings, name)
    if name == "user_prompt" and value:  # Its stages may pace neither of the conditions compared.
        return {key: part for key, part in value.items() if key != "stages"}
    return value


def notes_on_sides(a: Side, b: Side, unpaired: int) -> list[str]:
    first, second = a.results, b.results
    study, settings = first.study, (first.settings, second.settings)
    notes = [] if first is second else notes_on_stages(a.stages, b.stages)
    notes += [
        f"The runs also differ in {words}, which is part of this difference."
        for name, words in study.compared_settings.items()
        if _setting(first, name) != _setting(second, name)
    ]
    notes += study.notes_on_runs(first, second)
    user = first.settings.user_model
    identities = [each.models.get(user or "") for each in settings]
    if user == second.settings.user_model and identities[0] != identities[1]:
        notes.append(
            f"The runs' {study.words.user}s share a name, but not a model or its settings."
        )
    if bool(first.rules) != bool(second.rules):
        notes.append("Only one of the runs has rules, so they are not compared.")
    if unpaired:
        alone, are = counted(unpaired, study.words.dialogue), "is" if unpaired == 1 else "are"
        notes.append(f"{alone} {are} on one side only, and {are} left out.")
    return notes
