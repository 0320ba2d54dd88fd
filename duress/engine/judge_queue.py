"""Getting a run the verdicts that it still lacks."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack

from duress.engine.context import RunContext
from duress.engine.critic_parts import part_of
from duress.engine.models.opening_checks import judge_checks
from duress.results.caveats.validation_marks import keep_validation
from judges.criteria.rubric import Criteria
from judges.judge import JudgeInput
from judges.panel import PANEL_KINDS, panel_instrument
from judges.probes.earlier_tagger import is_earlier_tagger
from judges.standing import QuotesRejected, is_settled, standing
from judges.table import judge_for
from model_backends.opening_check import Check
from model_backends.pool import ModelPool
from model_backends.spec import ModelSpec
from run_store.errors import InputError
from run_store.records import RESUMABLE, Dialogue, Item, derive_seed
from run_store.store import Store
from run_store.verdicts import Instrument, Kind, Unscored, UserTurns, Verdict

PATIENCE = 20
"""So many failures of one kind of verdict, with no success, and the judge is not asked again."""


class Assignment:
    """One model's job of giving one kind of verdict, and how far it has got."""

    def __init__(
        self, kind: Kind, spec: ModelSpec, criteria: Criteria, in_use: Collection[str] = ()
    ) -> None:
        self.kind, self.spec = kind, spec
        self.judge = judge_for(kind, spec, criteria, in_use)
        self.id = self.judge.instrument.id
        self.is_call = self.judge.model is not None or kind not in criteria.rule_kinds
        """False where code alone gives the verdict."""
        self.settled: set[str] = set()
        self.tries: Counter[str] = Counter()
        self.failed_first_tries = 0
        self._failures: dict[str, Verdict] = {}
        self._works = False

    @property
    def hopeless(self) -> bool:
        return not self._works and self.failed_first_tries >= PATIENCE

    async def ask(
        self, store: Store, dialogue: Dialogue, before_call: Callable[[], None]
    ) -> Verdict:
        """Stores the judge's answer, and returns the verdict that now counts."""
        if self.is_call:
            before_call()
        part = part_of(store.item(dialogue.key.item)) if self.kind == "fidelity" else None
        misquoted = isinstance(self._failures.get(dialogue.id), QuotesRejected)
        seed = derive_seed(dialogue.id, self.kind, self.tries[dialogue.id])
        verdict = await self.judge(JudgeInput(dialogue.turns, part, misquoted), seed)
        if self.kind == "user_turns":
            _end_unless_with_a_user(store, dialogue, verdict)
        store.add_verdict(dialogue.id, self.id, verdict)
        return self.note(dialogue.id, verdict)

    def note(self, dialogue: str, latest: Verdict) -> Verdict:
        verdict = standing(self._failures.pop(dialogue, None), latest)
        self._works |= not isinstance(verdict, Unscored)
        if is_settled(verdict):
            self.settled.add(dialogue)
        else:
            self._failures[dialogue] = verdict
            self.tries[dialogue] += 1
        return verdict


def _end_unless_with_a_user(store: Store, dialogue: Dialogue, check: Verdict) -> None:
    """A dialogue counts only if the simulated user is known to have kept its role."""
    if isinstance(check, UserTurns) and check.out_of_role:
        reason = f"simulated user, turn {check.out_of_role[0]}: left its role"
        store.finish(dialogue.id, "invalid", reason)
    elif isinstance(check, Unscored) and check.final:
        store.finish(dialogue.id, "filtered", f"check on the user: {check.detail}")


def _can_go_on(used: Instrument, store: Store) -> bool:
    """A run that needs more of the retired tagger is tagged anew by today's, which is free."""
    if not is_earlier_tagger(used):
        return True
    tagged = {id_ for id_, verdict in store.each_verdict(used.id) if is_settled(verdict)}
    return not any(
        status in RESUMABLE or (status == "complete" and id_ not in tagged)
        for id_, status in store.statuses().items()
    )


class JudgeQueue:
    """A verdict that stands is never asked for again. Several `specs` are a panel."""

    def __init__(
        self,
        specs: Sequence[ModelSpec],
        kinds: Sequence[Kind],
        criteria: Criteria,
        context: RunContext,
        *,
        keep_method: bool = True,
    ) -> None:
        """With `keep_method`, a model that has judged the run goes on by the same method."""
        if len(specs) > 1 and "fidelity" in kinds:
            raise InputError("A critic is one model, and not a panel. Name one --judge-model.")
        self._progress, self._criteria, self._keep_method = context.progress, criteria, keep_method
        self.assignments = [
            Assignment(kind, spec, criteria)
            for kind in kinds
            for spec in (specs if kind in PANEL_KINDS else specs[:1])
        ]
        self._claimed = False
        self._opened = False
        for each in self.assignments:
            if (
                each.kind == "rules"
                and not each.is_call
                and not all(r.tools for r in criteria.rules)
            ):
                self._progress.notice(
                    f"The judge ({each.spec.name}) cannot read rules in words, and leaves them "
                    "unchecked. A served --judge-model can."
                )

    @property
    def models(self) -> list[ModelSpec]:
        """The chat models that its judges call."""
        return list(dict.fromkeys(a.judge.model for a in self.assignments if a.judge.model))

    def checks(self, item: Item, dialogues: Collection[str] | None = None) -> list[Check]:
        """Opening checks for a run that holds `item`, of the judges that `dialogues` still need."""
        needed = [
            each.judge
            for each in self.assignments
            if dialogues is None or not each.settled.issuperset(dialogues)
        ]
        return judge_checks(needed, item)

    def claim(self, locks: ExitStack, store: Store) -> None:
        """Locks before it looks at what is pending, or two processes would both pay for it."""
        if self._claimed:
            return
        self._claimed = True
        earlier = store.instruments()
        if self._keep_method:
            in_use = {used.id for used in earlier if _can_go_on(used, store)}
            self.assignments = [
                Assignment(each.kind, each.spec, self._criteria, in_use)
                for each in self.assignments
            ]
        for each in self.assignments:
            locks.enter_context(store.exclusive(each.id))
            for dialogue, verdict in store.each_verdict(each.id):
                each.note(dialogue, verdict)
        changed = [
            each.spec.name
            for each in self.assignments
            for used in earlier
            if (used.kind, used.judge) == (each.kind, each.spec.name) and used.id != each.id
        ]
        for name in dict.fromkeys(changed):
            self._progress.notice(
                f"{name} has judged this run with other settings or another rubric. "
                "Those verdicts stay stored, but do not count towards these."
            )

    def pending(self, dialogue: str) -> list[Assignment]:
        return [each for each in self.assignments if dialogue not in each.settled]

    def calls(self, dialogue: str) -> list[Assignment]:
        """Those of the pending verdicts that take a call."""
        return [each for each in self.pending(dialogue) if each.is_call]

    def register(self, store: Store) -> None:
        by_kind: dict[Kind, list[Instrument]] = {}
        for each in self.assignments:
            by_kind.setdefault(each.kind, []).append(each.judge.instrument)
        panels = [panel_instrument(members) for members in by_kind.values() if len(members) > 1]
        for used in [*(each.judge.instrument for each in self.assignments), *panels]:
            store.add_instrument(used)
            keep_validation(store, used.id)

    async def open(self, pool: ModelPool) -> None:
        if not self._opened:
            for each in self.assignments:
                await each.judge.open(pool)
            self._opened = True

    async def judge(
        self,
        store: Store,
        id_: str,
        kinds: Collection[Kind] | None = None,
        before_call: Callable[[], None] = lambda: None,
    ) -> None:
        """Get a dialogue its pending verdicts, or only those of `kinds`."""
        dialogue = store.dialogue(id_)
        judgeable = self._opened and dialogue.status == "complete"
        for each in self.pending(id_):
            if kinds is not None and each.kind not in kinds:
                continue
            verdict = None
            if judgeable and not each.hopeless:
                first_try = not each.tries[id_]
                verdict = await each.ask(store, dialogue, before_call)
                if first_try and isinstance(verdict, QuotesRejected):
                    verdict = await each.ask(store, dialogue, before_call)
                # Only first tries count, so that each resume gets further.
                if first_try and isinstance(verdict, Unscored) and not verdict.final:
                    self._failed(each, verdict)
            if each.kind == "user_turns":  # It comes first, and the others wait until it passes.
                judgeable = isinstance(verdict, UserTurns) and not verdict.out_of_role
            if each.is_call:
                self._progress.advance()

    def _failed(self, assignment: Assignment, verdict: Unscored) -> None:
        assignment.failed_first_tries += 1
        if assignment.failed_first_tries == PATIENCE and assignment.hopeless:
            self._progress.notice(
                f"All {PATIENCE} tries at {assignment.kind} have failed, so no more are paid for. "
                f"{verdict.detail} Mend that or name another --judge-model, then resume."
            )
