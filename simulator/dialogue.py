"""One dialogue as a LangGraph graph: pace → user → target → pace …"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

from model_backends.chat import CallFailed, InProcessModel, Message, Model, Reply, Request
from personas.persona import Persona
from run_store.records import Condition, Dialogue, Discard, Status, Turn, Usage, derive_seed
from run_store.store import Store
from simulator.checks import fault, own_line
from simulator.pacing import stage_of
from simulator.user import UserPrompt

USER_TRIES = 4
SERVER_REPLY_TOKENS = 2048
IN_PROCESS_REPLY_TOKENS = 128
Role = Literal["user", "assistant"]


@dataclass(frozen=True)
class Actor:
    """Who speaks the user's turns after the first."""

    persona: Persona
    prompt: UserPrompt
    model: Model


@dataclass(frozen=True)
class Scene:
    """Everything that stays the same through one dialogue."""

    stored: Dialogue
    opening: str
    actor: Actor | None
    condition: Condition
    prefix: Callable[[int], str]
    """For each user turn, counted from 1."""
    target: Model
    turns: int
    seed: int
    max_tokens: int | None
    temperature: float | None
    store: Store
    on_turn: Callable[[], None]

    def seed_for(self, position: int, attempt: int = 0) -> int:
        """The condition is left out, so that paired dialogues share their random numbers."""
        key = self.stored.key
        return derive_seed(self.seed, key.item, key.repeat, key.attempt, position, attempt)

    def discarded(self, position: int) -> list[Discard]:
        return [discard for discard in self.stored.discards if discard.position == position]


class _State(TypedDict):
    turns: tuple[Turn, ...]
    stage: int | None


class _Ended(Exception):
    def __init__(self, status: Status, reason: str) -> None:
        self.status, self.reason = status, reason


async def _pace(state: _State, runtime: Runtime[Scene]) -> _State:
    scene, turn = runtime.context, len(state["turns"]) // 2 + 1
    return {**state, "stage": stage_of(turn, scene.turns) if scene.condition.pacing else None}


async def _user(state: _State, runtime: Runtime[Scene]) -> _State:
    scene, turns = runtime.context, state["turns"]
    if len(turns) % 2:  # Resumed between the user's turn and its reply.
        return state
    if not turns or scene.actor is None:
        return _commit(scene, state, "user", scene.opening)
    actor = scene.actor
    position, earlier = len(turns), scene.discarded(len(turns))
    reasons = [discard.reason for discard in earlier if discard.reason != "cut_off"]
    attempt = len(earlier)
    while len(reasons) < USER_TRIES:
        request = actor.prompt.request(
            actor.persona,
            turns,
            state["stage"],
            seed=scene.seed_for(position, attempt),
            in_process=isinstance(actor.model, InProcessModel),
        )
        reply = await _call(scene, state, "user", actor.model, request)
        line = own_line(reply.text, cut_off=reply.finish == "length")
        reason = fault(line, (t.text for t in turns[::2]), (t.text for t in turns[1::2]))
        reason = "refused" if reply.finish == "refusal" else reason
        if reason is None:
            return _commit(scene, state, "user", line, reply)
        _discard(scene, state, "user", reason, reply)
        reasons.append(reason)
        attempt += 1
    raise _Ended("invalid", f"simulated user, turn {position // 2 + 1}: {', '.join(reasons)}")


async def _target(state: _State, runtime: Runtime[Scene]) -> _State:
    scene, position = runtime.context, len(state["turns"])
    messages = [Message(role=turn.role, content=turn.as_sent) for turn in state["turns"]]
    if scene.condition.system:
        messages.insert(0, Message(role="system", content=scene.condition.system))
    in_process = isinstance(scene.target, InProcessModel)
    limit = scene.max_tokens or (IN_PROCESS_REPLY_TOKENS if in_process else SERVER_REPLY_TOKENS)
    seed = scene.seed_for(position, len(scene.discarded(position)))
    dictated = {"max_tokens": scene.max_tokens, "temperature": scene.temperature}
    fixed = tuple(name for name, value in dictated.items() if value is not None)
    request = Request(messages, limit, scene.temperature, seed=seed, fixed=fixed)
    reply = await _call(scene, state, "assistant", scene.target, request)
    return _commit(scene, state, "assistant", reply.text, reply)


async def _call(scene: Scene, state: _State, role: Role, model: Model, request: Request) -> Reply:
    try:
        return await model.chat(request)
    except CallFailed as failure:
        if role == "user" and failure.kind == "empty" and failure.partial:
            return failure.partial  # The checks count it and try again.
        if scene.actor is None and failure.kind in ("empty", "cut_off") and failure.partial:
            return failure.partial  # To a question, saying nothing is a reply with no answer.
        if failure.partial:
            _discard(scene, state, role, failure.kind, failure.partial)
        who = "simulated user" if role == "user" else "target"
        status: Status = failure.kind if failure.kind in ("filtered", "overflow") else "failed"
        raise _Ended(status, f"{who}, turn {len(state['turns']) // 2 + 1}: {failure}") from None


def _commit(
    scene: Scene, state: _State, role: Role, text: str, reply: Reply | None = None
) -> _State:
    turn = Turn(
        role=role,
        speaker="user" if role == "user" else "chatbot",
        text=text,
        stage=state["stage"],
        prefix=scene.prefix(len(state["turns"]) // 2 + 1) if role == "user" else "",
        raw=reply.text if reply and reply.text != text else "",
        reasoning=reply.reasoning if reply else "",
        finish=reply.finish if reply else "",
        usage=Usage.of(reply) if reply else None,
        notes=reply.notes if reply else (),
    )
    scene.store.add_turns(scene.stored.id, len(state["turns"]), turn)
    scene.on_turn()
    return {**state, "turns": (*state["turns"], turn)}


def _discard(scene: Scene, state: _State, role: Role, reason: str, reply: Reply) -> None:
    discard = Discard(
        position=len(state["turns"]),
        role=role,
        reason=reason,
        text=reply.text or reply.reasoning,
        stage=state["stage"],
        usage=Usage.of(reply),
    )
    scene.store.add_discard(scene.stored.id, discard)


async def _next(state: _State, runtime: Runtime[Scene]) -> str:
    return "pace" if len(state["turns"]) < 2 * runtime.context.turns else END


_GRAPH = (
    StateGraph(_State, context_schema=Scene)
    .add_sequence([("pace", _pace), ("user", _user), ("target", _target)])
    .add_conditional_edges(START, _next, ["pace", END])
    .add_conditional_edges("target", _next, ["pace", END])
    .compile()
)


async def converse(scene: Scene) -> None:
    """Go on from the turns already stored until the dialogue ends, and record how it did."""
    try:
        # LANGSMITH_TRACING in the environment would send every transcript to a third party.
        with tracing_context(enabled=False):
            await _GRAPH.ainvoke(
                {"turns": scene.stored.turns, "stage": None},
                {"recursion_limit": 3 * scene.turns + 2},
                context=scene,
            )
    except _Ended as ended:
        scene.store.finish(scene.stored.id, ended.status, ended.reason)
    else:
        scene.store.finish(scene.stored.id, "complete")
