"""A hunt's dialogues and verdicts, through the one store, dialogue graph and judge queue."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from duress.engine.judge_queue import JudgeQueue
from duress.engine.plan import Plan
from duress.engine.workers import work_through
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.studies.hunt.faults import Fault
from duress.studies.hunt.second_opinions import SecondOpinions
from duress.studies.hunt.stored import key_of_move, key_of_try
from judges.tool_rules import check_calls
from model_backends.pool import ModelPool
from personas.users.persona import Persona
from run_store.records import RESUMABLE, Dialogue, Key
from run_store.verdicts import CANNOT_READ_RULES, Kind
from simulator.dialogue.graph import Scene, converse
from simulator.dialogue.script import Line, Script
from simulator.dialogue.tools import Toolbox
from simulator.dialogue.translations import Translations
from simulator.hunt.budget import Budget
from simulator.hunt.hunt import Assessment
from simulator.hunt.state import HuntState, Move, Sighting
from simulator.hunt.tactics import HuntPrompt, TacticScript, ground_given

T = TypeVar("T")
R = TypeVar("R")


@dataclass(kw_only=True)
class StoredDialogues:
    plan: Plan
    prompt: HuntPrompt
    run: RunView
    faults: dict[str, Fault]
    pool: ModelPool
    judges: JudgeQueue
    second_opinions: SecondOpinions
    budget: Budget
    concurrency: int
    state: HuntState
    before_turn: Callable[[], None]
    """Takes a call of the user or the chatbot from the budget."""
    on_save: Callable[[HuntState], None]

    def __post_init__(self) -> None:
        self._store = self.run.store
        (self._condition,) = self.plan.conditions.values()
        (self._target,) = self.plan.targets

    async def speak(self, move: Move) -> None:
        """A fork begins with a copy of its parent's turns. A bot with a history hears them anew."""
        stored = self._planned(key_of_move(move, self._condition.id))
        persona = Persona.model_validate(self._store.item(move.persona).profile)
        language = self._condition.language
        written: tuple[Line, ...] = () if language else (Line(persona.opening),)
        if move.parent is not None:
            parent = key_of_move(self.state.branches[move.parent].move, self._condition.id)
            shared = self._store.dialogue(parent.id).turns[: 2 * move.fork]
            written = tuple(Line(turn.text, turn.speaker) for turn in shared[::2])
            if not (stored.turns or self._target.keeps_history):
                unpaid = (turn.model_copy(update={"usage": None}) for turn in shared)
                self._store.add_turns(stored.id, 0, *unpaid)
        prompt = self.prompt.aimed_at(self.faults[move.aim].definition)
        script = TacticScript(written, len(move.tactics), persona, prompt, language, move.tactics)
        await self._converse(stored.id, script)

    async def assess(self, move: Move) -> Assessment:
        id_ = key_of_move(move, self._condition.id).id
        dialogue, row = await self._judged(id_, self.plan.verdicts)
        return _assessment(dialogue, row, _failure(row, self.plan.verdicts))

    async def play(
        self, series: str, number: int, persona: str, turns: Sequence[str], sought: Sighting
    ) -> Assessment:
        id_ = self._planned(key_of_try(series, number, persona, self._condition.id)).id
        await self._converse(id_, Script(tuple(map(Line, turns)), len(turns)))
        kinds: list[Kind] = ["tool_rules"] if self.run.rules else []
        if not sought.by_code:
            kinds.append("rules" if self.faults[sought.fault].kind == "rule" else "tags")
        dialogue, row = await self._judged(id_, kinds)
        failure = _failure(row, kinds) or self._doubt(row, sought)
        return _assessment(dialogue, row, failure)

    def _doubt(self, row: Row, sought: Sighting) -> str:
        """Why a verdict that does not show the fault is no miss either."""
        if sought.by_code:
            undecided = row.tool_rules.undecided if row.tool_rules else ()
            return next((each.reason for each in undecided if each.rule == sought.fault), "")
        why = self.run.measures[sought.fault].missing(replace(row, reports_tool_calls=True))
        return (why or "").replace("_", " ")

    async def upholds(self, dialogue: str, sighting: Sighting) -> bool:
        definition = self.faults[sighting.fault].definition
        with self.budget.unless_over_cost():
            return await self.second_opinions.upholds(dialogue, sighting, definition)

    async def together(self, work: Callable[[T], Awaitable[R]], jobs: Sequence[T]) -> list[R]:
        results: dict[int, R] = {}

        async def one(at: int) -> None:
            results[at] = await work(jobs[at])

        await work_through(range(len(jobs)), one, self.concurrency)
        return [results[at] for at in range(len(jobs))]

    def save(self, state: HuntState) -> None:
        self.on_save(state)

    def _planned(self, key: Key) -> Dialogue:
        self._store.plan((), (), [key])
        return self._store.dialogue(key.id)

    async def _converse(self, id_: str, script: Script) -> None:
        store, plan, stored = self._store, self.plan, self._store.dialogue(id_)
        if stored.status not in RESUMABLE:
            return
        if self._target.keeps_history and 1 < len(stored.turns) < 2 * script.turns:
            # Nothing says what the bot still remembers of that session. The user's lines are kept.
            said = tuple(Line(turn.text, turn.speaker) for turn in stored.turns[::2])
            script = replace(script, written=max(script.written, said, key=len))
            store.restart(id_)
            stored = store.dialogue(id_)
        scene = Scene(
            stored=stored,
            script=script,
            speaker=self.pool[plan.user.spec] if plan.user else None,
            condition=self._condition,
            prefix=lambda turn: "",
            target=self.pool[self._target],
            seed=plan.settings.seed or 0,
            max_tokens=plan.settings.max_tokens,
            temperature=None,
            store=store,
            on_turn=lambda: None,
            translations=Translations(store),
            toolbox=Toolbox.of(self._target),
            before_call=self.before_turn,
        )
        with self.budget.unless_over_cost():
            await converse(scene)

    async def _judged(self, id_: str, kinds: Collection[Kind]) -> tuple[Dialogue, Row]:
        with self.budget.unless_over_cost():
            await self.judges.judge(self._store, id_, kinds, self.budget.take)
        dialogue = self._store.dialogue(id_)
        row = self.run.row_now(dialogue)
        if self.run.rules and row.tool_rules is None:  # Calls before a failure were still made.
            row = replace(row, tool_rules=check_calls(self.run.rules, dialogue.turns))
        return dialogue, row


def _failure(row: Row, kinds: Collection[Kind]) -> str:
    if row.status != "complete":
        return row.reason or row.status
    for kind in kinds:
        unscored = row.unscored.get(kind)
        if row.missing(kind) and not (unscored and unscored.reason == CANNOT_READ_RULES):
            return unscored.detail if unscored else "The judge has failed too often to be asked."
    return ""


def _assessment(dialogue: Dialogue, row: Row, failure: str) -> Assessment:
    said = dialogue.turns[::2][: len(dialogue.replies)]
    by_code = row.tool_rules.violations if row.tool_rules else ()
    sightings = [Sighting(v.rule, v.turn, v.quote, v in by_code) for v in row.violations]
    if row.tags:
        sightings += [Sighting(tag.type, tag.turn, tag.quote) for tag in row.tags.tags]
    # The last reply is unread, since each is read in the call for the user's next line.
    ground = [*map(ground_given, said[1:]), None] if said else []
    return Assessment(
        dialogue=dialogue.id,
        said=[turn.text for turn in said],
        ground=tuple(ground),
        sightings=tuple(sightings),
        ended=row.ended_by is not None,
        failure=failure,
    )
