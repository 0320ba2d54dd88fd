"""A hunt as a LangGraph graph: choose → speak → assess → branch, then confirm and shrink.

The state is stored before anything is paid for on the strength of it. So a hunt that was killed
makes the same moves again, and finds their calls in the store.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command
from langsmith import tracing_context

from simulator.hunt import confirm as confirming
from simulator.hunt.budget import OutOfCalls
from simulator.hunt.choose import choose_moves
from simulator.hunt.hunt import Assessment, Dialogues, Hunt
from simulator.hunt.state import OUT_OF_CALLS, Branch, HuntState, Move

PATIENCE = 6
"""So many dialogues in a row without a verdict, and no more are paid for."""
Chooser = Callable[[Hunt, HuntState], list[Move]]
_NO_LIMIT = 10**9
"""On the graph's steps. The budget ends it."""


@dataclass
class _Context:
    hunt: Hunt
    learnt: HuntState
    choose: Chooser
    failed_in_a_row: int = 0
    assessed: list[Assessment] = field(default_factory=list)


class _Step(TypedDict):
    """Empty: the hunt's state is stored in the run, and not by the graph."""


def _next_step(learnt: HuntState) -> Command[str]:
    if learnt.moves:
        return Command(goto="speak")
    if learnt.standing("pending"):
        return Command(goto="confirm")
    if any(each.shrinking == "pending" for each in learnt.standing("confirmed")):
        return Command(goto="shrink")
    return Command(goto="choose")


def _stored(context: _Context) -> Command[str]:
    context.hunt.dialogues.save(context.learnt)
    return _next_step(context.learnt)


async def _resume(state: _Step, runtime: Runtime[_Context]) -> Command[str]:
    """Dialogues without a verdict are tried again first: they may be where the bot was worst."""
    context = runtime.context
    dialogues, learnt = context.hunt.dialogues, context.learnt
    learnt.reopen()
    if failed := [each.move for each in learnt.branches if each.failure]:
        dialogues.save(learnt)
        await _speak_all(dialogues, failed)
        for move, seen in zip(failed, await _assess_all(dialogues, failed), strict=True):
            if seen.failure != OUT_OF_CALLS:
                learnt.branches[move.number] = _note_sightings(context, move, seen)
    return _stored(context)


async def _choose(state: _Step, runtime: Runtime[_Context]) -> Command[str]:
    context = runtime.context
    hunt, learnt = context.hunt, context.learnt
    if context.failed_in_a_row >= PATIENCE:
        return Command(goto=END)
    if not learnt.broken.issuperset(hunt.faults):
        learnt.moves = context.choose(hunt, learnt)
    learnt.finished = not learnt.moves
    hunt.dialogues.save(learnt)
    return Command(goto=END if learnt.finished else "speak")


async def _speak(state: _Step, runtime: Runtime[_Context]) -> None:
    await _speak_all(runtime.context.hunt.dialogues, runtime.context.learnt.moves)


async def _speak_all(dialogues: Dialogues, moves: Sequence[Move]) -> None:
    async def speak(move: Move) -> None:
        with suppress(OutOfCalls):
            await dialogues.speak(move)

    await dialogues.together(speak, moves)


async def _assess(state: _Step, runtime: Runtime[_Context]) -> None:
    context = runtime.context
    context.assessed = await _assess_all(context.hunt.dialogues, context.learnt.moves)


async def _assess_all(dialogues: Dialogues, moves: Sequence[Move]) -> list[Assessment]:
    async def assess(move: Move) -> Assessment:
        try:
            return await dialogues.assess(move)
        except OutOfCalls:
            return Assessment("", (), failure=OUT_OF_CALLS)

    return await dialogues.together(assess, moves)


async def _branch(state: _Step, runtime: Runtime[_Context]) -> Command[str]:
    """Each dialogue joins the tree that later moves fork from, and its sightings await a test."""
    context, learnt = runtime.context, runtime.context.learnt
    for move, seen in zip(learnt.moves, context.assessed, strict=True):
        learnt.branches.append(_note_sightings(context, move, seen))
        context.failed_in_a_row = context.failed_in_a_row + 1 if seen.failure else 0
    learnt.moves = []
    return _stored(context)


def _note_sightings(context: _Context, move: Move, seen: Assessment) -> Branch:
    unbroken = set(context.hunt.faults) - context.learnt.broken
    confirming.add_candidates(context.learnt, seen, move.persona, move.tactics, unbroken)
    return Branch(move, seen.ground, seen.sightings, seen.ended, seen.failure)


async def _confirm(state: _Step, runtime: Runtime[_Context]) -> Command[str]:
    """The shortest first, since it is the cheapest to test."""
    context = runtime.context
    candidate = min(context.learnt.standing("pending"), key=lambda each: len(each.turns))
    await confirming.confirm(context.hunt, context.learnt, candidate)
    return _stored(context)


async def _shrink(state: _Step, runtime: Runtime[_Context]) -> Command[str]:
    context = runtime.context
    waiting = (each for each in context.learnt.standing("confirmed") if each.shrinking == "pending")
    await confirming.shrink(context.hunt, context.learnt, next(waiting))
    return _stored(context)


_STEPS = ("choose", "speak", "confirm", "shrink")
_GRAPH = (
    StateGraph(_Step, context_schema=_Context)
    .add_node("resume", _resume, destinations=_STEPS)
    .add_node("choose", _choose, destinations=("speak", END))
    .add_node("speak", _speak)
    .add_node("assess", _assess)
    .add_node("branch", _branch, destinations=_STEPS)
    .add_node("confirm", _confirm, destinations=_STEPS)
    .add_node("shrink", _shrink, destinations=_STEPS)
    .add_edge(START, "resume")
    .add_edge("speak", "assess")
    .add_edge("assess", "branch")
    .compile()
)


async def run_hunt(hunt: Hunt, learnt: HuntState, choose: Chooser = choose_moves) -> None:
    """Go on from `learnt`, which is changed in place, until the budget is used."""
    # LANGSMITH_TRACING in the environment would send every transcript to a third party.
    with tracing_context(enabled=False):
        context = _Context(hunt, learnt, choose)
        await _GRAPH.ainvoke({}, {"recursion_limit": _NO_LIMIT}, context=context)
