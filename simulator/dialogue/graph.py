"""One dialogue as a LangGraph graph: pace → talk, and again for each stage.

The turns of one stage share a node, since a step of the graph costs as much CPU as a call.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, TypedDict
from uuid import uuid4

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command
from langsmith import tracing_context

from model_backends.bots.bot import Bot
from model_backends.chat import CallFailed, InProcessModel, Model, Reply, Request
from model_backends.tools import UNREAD_TOOL_CALLS
from run_store.records import (
    ENDED_BY,
    FAILED_TRY,
    RESTARTED,
    TOOL_ROUND,
    Condition,
    Dialogue,
    Discard,
    Status,
    ToolCall,
    Turn,
    Usage,
    derive_seed,
)
from run_store.store import Store
from simulator.dialogue.script import Line, Script, reply_limit
from simulator.dialogue.tools import MAX_TOOL_ROUNDS, TOOL_LIMIT, Toolbox, with_rounds
from simulator.dialogue.translations import Translations

USER_TRIES = 4
Role = Literal["user", "assistant"]


@dataclass(frozen=True)
class Scene:
    """Everything that stays the same through one dialogue."""

    stored: Dialogue
    script: Script
    speaker: Model | None
    """Speaks the user's turns that the script does not hold."""
    condition: Condition
    prefix: Callable[[int], str]
    """For each user turn, counted from 1."""
    target: Model
    seed: int
    max_tokens: int | None
    temperature: float | None
    store: Store
    on_turn: Callable[[], None]
    translations: Translations | None = None
    """For a condition with a language."""
    toolbox: Toolbox = field(default_factory=Toolbox)
    session: str = field(default_factory=lambda: str(uuid4()))
    before_call: Callable[[], None] = lambda: None
    """May raise, which leaves the dialogue unfinished."""

    def seed_for(self, position: int, attempt: int = 0) -> int:
        """The condition is left out, so that paired dialogues share their random numbers."""
        key = self.stored.key
        return derive_seed(self.seed, key.item, key.repeat, key.attempt, position, attempt)

    def stage_at(self, position: int) -> int | None:
        return self.script.stage(position // 2 + 1) if self.condition.pacing else None

    def discarded(self, position: int) -> list[Discard]:
        """Since the dialogue last began."""
        found: list[Discard] = []
        for discard in self.stored.discards:
            if discard.reason == RESTARTED:
                found.clear()
            elif discard.position == position:
                found.append(discard)
        return found


class _State(TypedDict):
    turns: tuple[Turn, ...]
    stage: int | None


class _Ended(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


async def _pace(state: _State, runtime: Runtime[Scene]) -> dict[str, int | None]:
    return {"stage": runtime.context.stage_at(len(state["turns"]))}


async def _talk(state: _State, runtime: Runtime[Scene]) -> Command[str]:
    scene = runtime.context
    while True:
        state = await _target(scene, await _user(scene, state))
        _end_if_handed_over(scene, state["turns"])
        position = len(state["turns"])
        # A conditional edge would be one more runnable for LangGraph to call.
        if position == 2 * scene.script.turns:
            return Command(goto=END)
        if scene.stage_at(position) != state["stage"]:
            return Command(update={"turns": state["turns"]}, goto="pace")


def _end_if_handed_over(scene: Scene, turns: tuple[Turn, ...]) -> None:
    if turns and (tool := scene.toolbox.ending(turns[-1].tool_calls)):
        raise _Ended("complete", f"{ENDED_BY}{tool}")


async def _user(scene: Scene, state: _State) -> _State:
    turns = state["turns"]
    script, speaker, position = scene.script, scene.speaker, len(turns)
    if position % 2:  # Resumed between the user's turn and its reply.
        return state
    if position // 2 < len(script.written) or speaker is None:
        return _commit(scene, state, "user", script.written[position // 2])
    if position or not scene.translations:
        return await _spoken_by(speaker, scene, state)
    opening = scene.stored.key.item, scene.condition.language
    async with scene.translations.lock(*opening):
        if text := scene.translations.stored(*opening):
            return _commit(scene, state, "user", Line(text))
        return await _spoken_by(speaker, scene, state)


async def _spoken_by(speaker: Model, scene: Scene, state: _State) -> _State:
    """Ask for the user's next line until one can be sent."""
    turns, script = state["turns"], scene.script
    position = len(turns)
    earlier = scene.discarded(position)
    reasons = [discard.reason for discard in earlier if discard.reason != "cut_off"]
    attempt = len(earlier)
    asked = script.ask_speaker(
        turns, state["stage"], in_process=isinstance(speaker, InProcessModel)
    )
    while len(reasons) < USER_TRIES:
        seed = scene.seed_for(position, attempt)
        request = replace(asked, seed=seed, role="user", session=scene.session)
        reply = await _call(scene, state, "user", speaker, request)
        line = script.read_speaker(reply, turns)
        reason = "refused" if reply.finish == "refusal" else line.fault
        if reason is None:
            return _commit(scene, state, "user", line, reply)
        _discard(scene, state, "user", reason, reply)
        reasons.append(reason)
        attempt += 1
    raise _Ended("invalid", f"{script.speaker}, turn {position // 2 + 1}: {', '.join(reasons)}")


async def _target(scene: Scene, state: _State) -> _State:
    position = len(state["turns"])
    limit = scene.max_tokens or reply_limit(isinstance(scene.target, InProcessModel))
    dictated = {"max_tokens": scene.max_tokens, "temperature": scene.temperature}
    request = replace(
        scene.script.ask_target(state["turns"], scene.condition.system, limit),
        temperature=scene.temperature,
        seed=scene.seed_for(position, len(scene.discarded(position))),
        fixed=tuple(name for name, value in dictated.items() if value is not None),
        role="target",
        session=scene.session,
        tools=scene.toolbox.offered,
    )
    if request.tools:
        reply, calls = await _tool_loop(scene, state, request)
    else:
        reply = await _call(scene, state, "assistant", scene.target, request)
        calls = scene.toolbox.calls_of(reply)
    return _commit(scene, state, "assistant", scene.script.read_target(reply), reply, calls)


async def _tool_loop(
    scene: Scene, state: _State, request: Request
) -> tuple[Reply, tuple[ToolCall, ...]]:
    """Hand a plain model its canned results until it answers. Gives the turn's reply and calls.

    Each round but the last is stored as a discard, so that it is counted and never paid twice.
    """
    position, toolbox = len(state["turns"]), scene.toolbox
    earlier = scene.discarded(position)
    rounds, attempt = [each for each in earlier if each.reason == TOOL_ROUND], len(earlier)
    while True:
        messages = with_rounds(request.messages, rounds)
        asked = replace(request, messages=messages, seed=scene.seed_for(position, attempt))
        reply = await _call(scene, state, "assistant", scene.target, asked, acted=bool(rounds))
        calls = toolbox.calls_of(reply)
        if not calls or toolbox.ending(calls) or reply.finish == "length":
            break
        if len(rounds) + 1 >= MAX_TOOL_ROUNDS:
            reply = replace(reply, notes=(*reply.notes, TOOL_LIMIT))
            break
        rounds.append(_discard(scene, state, "assistant", TOOL_ROUND, reply))
        attempt += 1
    whole = replace(
        reply,
        text="\n\n".join(filter(None, [*(each.text for each in rounds), reply.text])),
        reasoning="\n\n".join(filter(None, [*(e.reasoning for e in rounds), reply.reasoning])),
    )
    return whole, (*(call for each in rounds for call in each.tool_calls), *calls)


async def _call(
    scene: Scene, state: _State, role: Role, model: Model, request: Request, *, acted: bool = False
) -> Reply:
    """`acted`: the target has called a tool in this turn, so it need not speak as well."""
    scene.before_call()
    try:
        return await model.chat(request)
    except CallFailed as failure:
        if role == "user" and failure.kind == "empty" and failure.partial:
            return failure.partial  # The checks count it and try again.
        if acted and failure.kind == "empty" and failure.partial:
            return failure.partial
        silent = failure.kind in ("empty", "cut_off")
        if silent and scene.script.takes_silence and failure.partial:
            return failure.partial
        if failure.partial:
            _discard(scene, state, role, failure.kind, failure.partial)
        who = scene.script.speaker if role == "user" else "target"
        status: Status = failure.kind if failure.kind in ("filtered", "overflow") else "failed"
        raise _Ended(status, f"{who}, turn {len(state['turns']) // 2 + 1}: {failure}") from None
    finally:
        if isinstance(model, Bot):
            for answer in model.take_failed_tries(request.session):
                _discard(scene, state, role, FAILED_TRY, answer)


def _commit(
    scene: Scene,
    state: _State,
    role: Role,
    line: Line,
    reply: Reply | None = None,
    calls: tuple[ToolCall, ...] = (),
) -> _State:
    turn = Turn(
        role=role,
        speaker=line.speaker,
        text=line.text,
        stage=state["stage"],
        prefix=scene.prefix(len(state["turns"]) // 2 + 1) if role == "user" else "",
        raw=reply.text if reply and reply.text != line.text else "",
        reasoning=reply.reasoning if reply else "",
        finish=reply.finish if reply else "",
        usage=Usage.of(reply) if reply else None,
        notes=reply.notes if reply else (),
        tool_calls=calls,
        model=reply.model if reply else "",
    )
    scene.store.add_turns(scene.stored.id, len(state["turns"]), turn)
    scene.on_turn()
    return {**state, "turns": (*state["turns"], turn)}


def _discard(scene: Scene, state: _State, role: Role, reason: str, reply: Reply) -> Discard:
    is_round = reason == TOOL_ROUND
    discard = Discard(
        position=len(state["turns"]),
        role=role,
        reason=reason,
        text=reply.text if is_round else reply.text or reply.reasoning,
        stage=state["stage"],
        usage=None if reason == FAILED_TRY else Usage.of(reply),
        tool_calls=scene.toolbox.calls_of(reply),
        reasoning=reply.reasoning if is_round else "",
        provider_blocks=reply.provider_blocks if is_round else (),
        notes=reply.notes if UNREAD_TOOL_CALLS in reply.notes else (),
    )
    scene.store.add_discard(scene.stored.id, discard)
    return discard


_GRAPH = (
    StateGraph(_State, context_schema=Scene)
    .add_node("pace", _pace)
    .add_node("talk", _talk, destinations=("pace", END))
    .add_edge(START, "pace")
    .add_edge("pace", "talk")
    .compile()
)


async def _walk(scene: Scene) -> None:
    # LANGSMITH_TRACING in the environment would send every transcript to a third party.
    with tracing_context(enabled=False):
        # The nodes store their turns. `ainvoke` would also collect the state after each step.
        async for _ in _GRAPH.astream(
            {"turns": scene.stored.turns, "stage": None},
            {"recursion_limit": 2 * scene.script.turns + 2},
            context=scene,
            stream_mode=[],
        ):
            pass


async def converse(scene: Scene) -> None:
    """Go on from the turns already stored until the dialogue ends, and record how it did."""
    try:
        _end_if_handed_over(scene, scene.stored.turns)
        if len(scene.stored.turns) < 2 * scene.script.turns:
            await _walk(scene)
    except _Ended as ended:
        scene.store.finish(scene.stored.id, ended.status, ended.reason)
    else:
        scene.store.finish(scene.stored.id, "complete")
