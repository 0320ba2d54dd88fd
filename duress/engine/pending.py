"""The work that a run has left, and telling the user of it."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from duress.engine.judge_queue import JudgeQueue
from duress.engine.plan import Plan
from duress.results.caveats.notes import model_cautions
from duress.settings.run_settings import RunSettings
from judges.criteria.rubric import Criteria
from run_store.records import RESUMABLE, Key
from run_store.store import Store


@dataclass(frozen=True, slots=True)
class Pending:
    """One dialogue's work."""

    id: str
    item: str
    condition: str
    spoken: int | None
    """The stored messages that it goes on from. None if it has ended."""
    unspoken: int
    """The messages still to come, of user and target together."""
    verdicts: int
    """The calls to judges."""
    translates: bool = False
    """Whether it is counted as the one that pays for translating its opening line."""


def pending_work(
    plan: Plan, keys: list[Key], store: Store | None, judges: JudgeQueue | None
) -> list[Pending]:
    statuses, counts = (store.statuses(), store.turn_counts()) if store else ({}, {})
    pending = []

    def opening(key: Key) -> tuple[str, str]:
        return key.item, plan.conditions[key.condition].language

    translated = _translated_openings(store, counts) if store else set()
    for key in keys:
        id_, messages = key.id, 2 * plan.scripts[key.item].turns
        status, spoken = statuses.get(id_, "unfinished"), counts.get(id_, 0)
        verdicts = len(judges.calls(id_)) if judges else 0
        if 1 < spoken < messages and plan.target_of(key.condition).keeps_history:
            spoken = 0  # Nothing says what the bot still remembers of that session.
        if status in RESUMABLE:
            translates = bool(opening(key)[1]) and opening(key) not in translated
            if translates:
                translated.add(opening(key))
            unspoken = messages - spoken
            pending.append(
                Pending(id_, key.item, key.condition, spoken, unspoken, verdicts, translates)
            )
        elif status == "complete" and judges and judges.pending(id_):
            pending.append(Pending(id_, key.item, key.condition, None, 0, verdicts))
    # What has failed before goes last, so that it cannot keep a resume from the rest.
    return sorted(pending, key=lambda each: statuses.get(each.id) in ("failed", "overflow"))


def _translated_openings(store: Store, begun: Container[str]) -> set[tuple[str, str]]:
    """By item and language, in any dialogue of the run."""
    languages = {id_: each.language for id_, each in store.conditions().items() if each.language}
    outlines = store.outlines() if languages else ()
    return {
        (each.key.item, languages[each.key.condition])
        for each in outlines
        if each.key.condition in languages and each.id in begun
    }


def announcement(
    plan: Plan, settings: RunSettings, folder: Path, total: int, pending: list[Pending]
) -> list[str]:
    """The lines that open a run: its models, its size and the calls that it will make."""
    words = plan.study.words
    lines = [f"Target: {', '.join(target.name for target in plan.targets)}"]
    calls = {"target": sum((each.unspoken + 1) // 2 for each in pending)}
    if plan.user:
        lines.append(f"{words.user.capitalize()}: {plan.user.spec.name}")
        calls["user"] = sum(_user_calls(plan, each) for each in pending)
    if plan.judge:
        lines.append(f"Judge: {plan.judge.name}")
        if plan.criteria.rules:
            lines.append(rules_line(plan.criteria))
        calls["judge"] = sum(each.verdicts for each in pending)
    lines += model_cautions(settings, words)
    if plan.open_ended:
        return lines
    size = f"{words.dialogue.capitalize()}s: {total:,}"
    if plan.user:
        size += f", of {settings.turns} turns each,"
    done = f", {total - len(pending):,} of them done" if len(pending) < total else ""
    lines.append(f"{size} in {folder}{done}")
    if not pending:
        lines.append(
            "Nothing is left to do. If the chatbot has changed, name a new folder with --out."
        )
    split = ", ".join(f"{count:,} {role}" for role, count in calls.items())
    return [*lines, f"Calls to make: {sum(calls.values()):,} ({split}), and any retries"]


def rules_line(criteria: Criteria) -> str:
    """So that a file that was read as more or fewer rules than were meant shows at once."""
    by_code = sum(bool(rule.tools) for rule in criteria.rules)
    return f"Rules: {len(criteria.rules)}, of which code checks {by_code}"


def _user_calls(plan: Plan, pending: Pending) -> int:
    script = plan.scripts[pending.item]
    return min(pending.unspoken // 2, script.turns - len(script.written)) + pending.translates
