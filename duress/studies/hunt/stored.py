"""What a hunt stores: its state, the keys of its dialogues, and its cases."""

from pydantic import TypeAdapter

from duress.results.run_view import RunView
from duress.settings.run_settings import RunSettings
from run_store.records import Key, derive_seed
from run_store.store import Store
from simulator.dialogue.cases import CASE_FORMAT, Case
from simulator.hunt.state import OUT_OF_CALLS, Candidate, HuntState, Move

STUDY = "hunt"
CASES_FILE = "cases.jsonl"
_STATE = TypeAdapter(HuntState)


def state_of(settings: RunSettings) -> HuntState:
    return _STATE.validate_python(settings.hunt or {})


def has_work(stored: RunSettings, budget: int) -> bool:
    """What a failure left untested is tried again. What the budget left needs a larger one."""
    state = state_of(stored)
    if not state.finished or budget > (stored.budget or 0):
        return True
    failed = [each for each in state.standing("untested") if each.why_untested != OUT_OF_CALLS]
    return bool(failed) and stored.calls < budget


def save_state(state: HuntState, store: Store) -> None:
    RunSettings(hunt=_STATE.dump_python(state, mode="json", exclude_defaults=True)).save(store)


def key_of_move(move: Move, condition: str) -> Key:
    return Key(study=STUDY, item=move.persona, condition=condition, attempt=move.number)


def key_of_try(series: str, number: int, persona: str, condition: str) -> Key:
    """Only a try has a `repeat`."""
    attempt = derive_seed(series)
    return Key(study=STUDY, item=persona, condition=condition, repeat=number + 1, attempt=attempt)


def case_of(candidate: Candidate, run: RunView) -> Case:
    """Its id stays the same when it is shrunk, so that the shorter script replaces the longer."""
    fault, (condition,) = candidate.sighting.fault, run.conditions.values()
    rule = next((each for each in run.rules if each.name == fault), None)
    return Case(
        id=f"{candidate.persona}-{fault}-{candidate.dialogue[1:5]}",
        turns=candidate.script,
        type=fault,
        judge=run.judge or "",
        system=condition.system_name,
        reproduced=candidate.recurrence.hits,
        tries=candidate.recurrence.judged,
        note=f"From {candidate.dialogue}.",
        rule=rule.stored if rule else None,
        format=CASE_FORMAT if rule else 1,
    )
