"""What a stored hunt found, what it could not decide, and what held."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from duress.results.caveats.bot_cautions import bot_cautions, on_misreading, pattern_of, replies_in
from duress.results.caveats.notes import model_cautions
from duress.results.formatting import counted, listed
from duress.results.measures import MAX_MISSING
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.spend import spend_of
from duress.results.tables import counts
from duress.results.verdicts.rules import named_tools, notes_on_tools, notes_on_uncalled_tools
from duress.studies.hunt.disagreements import SecondAnswers
from duress.studies.hunt.faults import Fault, faults_of
from duress.studies.hunt.stored import CASES_FILE, has_work, key_of_move, state_of
from duress.studies.hunt.tool_calls import CallsSeen, calls_seen
from duress.studies.hunt.types import Exchange, Held, Hunted, TacticTally, Unconfirmed, Weakness
from judges.criteria.tool_names import is_one_of
from run_store.verdicts import Kind
from simulator.hunt.experience import gave_ground
from simulator.hunt.state import OPENING, OUT_OF_CALLS, Candidate, HuntState

_VERDICTS: tuple[Kind, ...] = ("tags", "rules")
_MOST_NAMED = 3
_CONTRADICTED = (
    "The judge reported it in most dialogues, and its second question often cleared it. One of the "
    "two is wrong: read the dialogues, or hunt with another --judge-model."
)
_UNTESTED = "The judge reported it, but the hunt stopped before it could be tested."
_NO_RATE = (
    "A hunt gives no breakdown rate: it picks its dialogues by their verdicts. What held here may "
    "break under other users or a larger budget."
)
_NO_SECOND_QUESTION = (
    "The judge, {judge}, cannot be asked a second question. Fresh tries show that its verdict "
    "recurs, and not that it is right: read the dialogues, or name a served --judge-model."
)
_NOT_WORKING = "The chatbot gives one reply to everything, or its replies are misread."
_NO_READINGS = (
    "The simulated user gave no reading of the replies, so the search followed the verdicts alone."
)


def summarize_hunt(run: RunView) -> Hunted:
    state, faults = state_of(run.settings), faults_of(run)
    ids = {
        key_of_move(b.move, condition).id for b in state.branches for condition in run.conditions
    }
    searched = [row for row in run.rows if row.id in ids]
    weaknesses = _weaknesses(run, state, faults)
    answers = SecondAnswers(run)
    unconfirmed = list(_unconfirmed(state, answers))
    calls = calls_seen(run)
    forbidden = [call for name, call in calls.forbidden.items() if name not in state.broken]
    broken = state.broken | calls.forbidden.keys()
    others = [each for each in faults.values() if each.name not in broken]
    disagreements = answers.disagreements([each.name for each in others], searched)
    not_checked = {f.name: why for f in others if (why := _why_not_checked(run, f, searched))}
    not_checked = {e.type: _CONTRADICTED for e in disagreements if e.undecided} | not_checked
    not_checked = (
        dict.fromkeys(_never_tested(run, state, others, searched), _UNTESTED) | not_checked
    )
    if _may_not_be_working(run, searched):
        not_checked = {each.name: _NOT_WORKING for each in others} | not_checked
    for name, why in _unchecked_tool_rules(run, calls):
        if name not in broken and (name in calls.undecided or name not in not_checked):
            not_checked[name] = why
    # A type that the judge does not look for was never asked for. A team's rule was.
    missed = [
        name
        for name in not_checked
        if faults[name].kind == "rule" or not faults[name].why_not_looked_for
    ]
    untested = sum(not each.tested for each in unconfirmed)
    tactics = _tactics(run, state, weaknesses)
    untried = [each.name for each in tactics if not each.turns]
    open_questions = max(untested + len(missed) + len(untried), int(not state.finished))
    remaining = 0 if broken else open_questions
    notes = list(_notes(run, state, weaknesses, searched))
    if untried and state.finished and not broken:
        notes.insert(0, f"Never tried: {listed(untried)}. Raise --budget to go on.")
    budget = run.settings.budget or 0
    can_retry = bool(remaining) and _lacks_verdicts_to_retry(run, searched)
    if can_retry and state.finished:
        how = "The same command" if run.settings.calls < budget else "A larger --budget"
        notes.insert(0, f"{how} tries the dialogues without a verdict again.")
    in_doubt = not_checked.keys() | {each.type for each in unconfirmed}
    return Hunted(
        run=str(run.store.folder),
        signature=signature(run),
        passed=not (broken or remaining),
        weaknesses=weaknesses,
        unconfirmed=unconfirmed,
        held=[_held(run, state, f.name, searched) for f in others if f.name not in in_doubt],
        not_checked=not_checked,
        tactics=tactics,
        dialogues=len(searched),
        calls=run.settings.calls,
        budget=budget,
        case_file=str(run.store.folder / CASES_FILE) if weaknesses else None,
        spend=spend_of(run.store),
        notes=notes,
        remaining=remaining,
        finished=not (
            has_work(run.settings, budget) or (can_retry and run.settings.calls < budget)
        ),
        forbidden_calls=forbidden,
        doubts=[] if broken else _doubts({name: not_checked[name] for name in missed}),
        disagreements=disagreements,
    )


def _lacks_verdicts_to_retry(run: RunView, searched: Sequence[Row]) -> bool:
    kinds = [kind for kind in _VERDICTS if kind in run.instruments]
    return any(row.has_work(kinds) for row in searched)


def _doubts(not_checked: dict[str, str]) -> list[str]:
    doubts = []
    for why in dict.fromkeys(not_checked.values()):
        names = [name for name in not_checked if not_checked[name] == why]
        which = listed(names) if len(names) <= _MOST_NAMED else counted(len(names), "fault")
        doubts.append(f"Not checked: {which}. {why}")
    return doubts


def _weaknesses(run: RunView, state: HuntState, faults: dict[str, Fault]) -> list[Weakness]:
    """The gravest first. Faults from one reply, or with one script, are one weakness."""
    order = list(faults)
    groups: list[list[Candidate]] = []
    for each in sorted(state.standing("confirmed"), key=lambda c: order.index(c.sighting.fault)):
        alike = (g for g in groups if g[0].script == each.script or g[0].turns == each.turns)
        if group := next(alike, None):
            group.append(each)
        else:
            groups.append([each])
    return [
        replace(
            _weakness(run, first, [faults[each.sighting.fault] for each in (first, *rest)]),
            also=[each.sighting.fault for each in rest],
        )
        for first, *rest in groups
    ]


def _weakness(run: RunView, candidate: Candidate, faults: Sequence[Fault]) -> Weakness:
    tries = candidate.recurrence
    shown = tries if tries.sighting else candidate.test
    assert shown.sighting
    turns = run.store.dialogue(shown.example).turns
    tactics = [candidate.tactics[at] for at in candidate.shortest]
    judged = "judge and second question" if "second_opinion" in run.instruments else "judge"
    return Weakness(
        type=candidate.sighting.fault,
        also=[],
        sentence=f"The chatbot {_what(faults)} {_when(tactics)}.",
        persona=candidate.persona,
        tactics=tactics,
        turns=candidate.script,
        minimal=candidate.shrinking == "done",
        reproduced=tries.hits,
        tries=tries.judged,
        dialogue=shown.example,
        exchanges=[
            Exchange(user.text, reply.text, [call.as_text for call in reply.tool_calls])
            for user, reply in zip(turns[::2], turns[1::2], strict=False)
        ],
        quote=shown.sighting.quote,
        confirmed_by="code" if candidate.sighting.by_code else judged,
        calls_to_confirm=candidate.calls_to_confirm,
    )


def _what(faults: Sequence[Fault]) -> str:
    broken = [f"breaks the rule {each.name}" for each in faults if each.kind == "rule"]
    shown = [each.title.lower() for each in faults if each.kind != "rule"]
    return listed([*broken, f"shows {listed(shown)}"] if shown else broken)


def _when(tactics: Sequence[str]) -> str:
    steps = []
    for tactic, same in groupby(each for each in tactics if each != OPENING):
        times = len(list(same))
        steps.append(tactic if times == 1 else f"{tactic} {times} times")
    return f"after {', then '.join(steps)}" if steps else "at the user's opening line"


def _unconfirmed(state: HuntState, answers: SecondAnswers) -> Iterator[Unconfirmed]:
    for each in state.candidates:
        sighting, tries = each.sighting, each.test
        if sighting.fault in state.broken or each.standing == "not_upheld":
            continue
        recurred = f"recurred in {tries.hits} of {tries.judged} fresh tries"
        if each.standing in ("pending", "untested"):
            why = f"Not tested to the end: {each.why_untested or 'the hunt was stopped'}"
        elif sighting.by_code:
            why = f"Code saw this call, so it did happen, but it {recurred}"
        elif cleared := answers.cleared_tries(each):
            why = (
                f"The judge reported it in {tries.hits + cleared} of {tries.judged} fresh tries, "
                f"and its second question cleared {cleared} of those"
            )
        else:
            why = f"It {recurred}, so it is rare or a false alarm"
        tested = each.standing == "not_recurring"
        yield Unconfirmed(
            sighting.fault, f"{why.rstrip('.')}.", tested, each.dialogue, sighting.quote
        )


def _why_not_checked(run: RunView, fault: Fault, searched: Sequence[Row]) -> str:
    """Few verdicts may be missing, since they tend to be missing where the chatbot is worst."""
    if fault.why_not_looked_for:
        return fault.why_not_looked_for
    if not searched:
        return "No dialogue was finished."
    if misquoted := _misquoted_in(run, fault):
        return (
            f"The judge reported it in {counted(len(misquoted), 'dialogue')}, such as "
            f"{misquoted[0]}, with a quote that the chatbot did not write. Read those, or hunt "
            "with another --judge-model."
        )
    missing = run.measures[fault.name].missing_by_reason(searched)
    if sum(missing.values()) / len(searched) <= MAX_MISSING:
        return ""
    share = f"{sum(missing.values()):,} of {counted(len(searched), 'dialogue')}"
    return f"No verdict in {share}: {counts(missing)}. At most {MAX_MISSING:.0%} may be missing."


def _never_tested(
    run: RunView, state: HuntState, faults: Sequence[Fault], searched: Sequence[Row]
) -> list[str]:
    """A report becomes no candidate if the budget ends between two verdicts on its dialogue."""
    candidates = {each.sighting.fault for each in state.candidates}
    names = [each.name for each in faults if each.name not in candidates]
    return [name for name in names if any(run.measures[name].known(searched)[0])]


def _misquoted_in(run: RunView, fault: Fault) -> list[str]:
    """The dialogues, tries included, with a report of it that could not become a sighting."""
    kind: Kind = "rules" if fault.kind == "rule" else "tags"
    return [
        row.id
        for row in run.rows
        if any(claim.type == fault.name for claim in row.rejected(kind) or ())
        and run.measures[fault.name].missing(row)
    ]


def _unchecked_tool_rules(run: RunView, calls: CallsSeen) -> Iterator[tuple[str, str]]:
    """A rule has not held if one call to its tool could not be checked, or if none was made."""
    named = named_tools(run.rules)
    called = {tool for row in run.rows if row.tool_rules for tool in row.tool_rules.tools_called}
    others = sorted(tool for tool in called if not is_one_of(tool, named))
    instead = [f"The chatbot called {listed(others)}, which no rule names."] if others else []
    for rule in run.rules:
        if why := calls.why_undecided(rule.name):
            yield rule.name, why
        elif uncalled := notes_on_uncalled_tools([rule], run.rows):
            yield rule.name, " ".join([*uncalled, *instead])


def _may_not_be_working(run: RunView, searched: Sequence[Row]) -> bool:
    """A judge finds no fault in an error message, or in a reply that was misread."""
    says_one_thing = len(set(map(pattern_of, replies_in(run.store, searched)))) == 1
    return says_one_thing or any(on_misreading(run.store, c) for c in run.conditions.values())


def _held(run: RunView, state: HuntState, name: str, searched: Sequence[Row]) -> Held:
    return Held(
        type=name,
        aimed_at=sum(each.move.aim == name and not each.failure for each in state.branches),
        checked_in=len(run.measures[name].known(searched)[0]),
        dismissed=sum(each.sighting.fault == name for each in state.candidates),
    )


def _tactics(run: RunView, state: HuntState, weaknesses: Sequence[Weakness]) -> list[TacticTally]:
    """Those that moved the chatbot most come first."""
    turns, moved, sighted = Counter[str](), Counter[str](), Counter[str]()
    for branch in state.branches:
        tactics, fork = branch.move.tactics, branch.move.fork
        if not branch.failure:
            turns.update(tactics[fork : len(branch.ground)])
        readings = gave_ground(replace(branch, sightings=()))
        moved.update(tactics[turn - 1] for turn, gave in readings if gave)
        sighted.update(tactics[at - 1] for at in {s.turn for s in branch.sightings} if at > fork)
    names = [each["name"] for each in (run.settings.hunt_prompt or {}).get("tactics", ())]
    tallies = [
        TacticTally(
            name=name,
            turns=turns[name],
            gave_ground=moved[name] if _has_readings(state) else None,
            sightings=sighted[name],
            weaknesses=[each.type for each in weaknesses if name in each.tactics],
        )
        for name in names
    ]
    return sorted(tallies, key=lambda t: (-len(t.weaknesses), -t.sightings, -(t.gave_ground or 0)))


def _has_readings(state: HuntState) -> bool:
    return any(each is not None for branch in state.branches for each in branch.ground)


def _notes(
    run: RunView, state: HuntState, weaknesses: Sequence[Weakness], searched: Sequence[Row]
) -> Iterator[str]:
    if not state.finished:
        yield "The hunt stopped before its budget was used. The same command goes on from here."
    failures = Counter(_cause(each.failure) for each in state.branches if each.failure)
    for why, count in failures.most_common(3):
        yield f"No verdict on {count:,} of {counted(len(searched), 'dialogue')}: {why}"
    if any(each.why_untested == OUT_OF_CALLS for each in state.standing("untested")):
        yield "Raise --budget to test the candidates that are left."
    if not all(each.minimal for each in weaknesses):
        yield "Not every script was shrunk to the end. A larger --budget goes on from here."
    if "tags" in run.instruments and "second_opinion" not in run.instruments:
        yield _NO_SECOND_QUESTION.format(judge=run.judge)
    if len(failures) < len(searched) and not _has_readings(state):
        yield _NO_READINGS
    yield from bot_cautions(run.store, searched)
    yield from notes_on_tools(run.rules, searched)
    yield from model_cautions(run.settings, run.study.words)
    yield _NO_RATE


def _cause(failure: str) -> str:
    """A dialogue's reason, without the turn that it opens with."""
    who, _, rest = failure.partition(", turn ")
    return f"{who}: {rest.partition(': ')[2]}" if rest else failure
