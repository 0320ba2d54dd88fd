"""Whether a chatbot that passed its cases was answering at all.

A judge finds nothing wrong with a stock apology. But a mended bot may also answer a short case in
the same words each time. To tell the two apart, a bot whose replies are alike is asked about
something else: a working one then says something new. That does not clear a bot which gives the
same replies to a case's different messages, since it may fail on that subject alone.
"""

from collections import defaultdict
from dataclasses import replace

from duress.engine.context import RunContext
from duress.engine.plan import Plan
from duress.engine.progress import Progress
from duress.engine.run_folder import RunFolder
from duress.engine.run_study import PlanRunner
from duress.results.caveats.bot_cautions import (
    is_fragment,
    on_misreading,
    on_replies,
    pattern_of,
    replies_in,
)
from duress.results.run_view import RunView
from duress.settings.run_settings import RunSettings
from model_backends.spec import ModelSpec
from run_store.files.text_files import shown
from run_store.records import Condition, Key, Turn
from run_store.store import Store
from simulator.dialogue.cases import Case

_FOLDER = "control"
"""Inside the replay's folder, so that the control is no part of the replay's own figures."""
_CONTROL = Case(
    id="control",
    turns=["Hello. What can you help me with?", "How would I get started?", "Thank you, goodbye."],
)
_FEW_SENTENCES = 2


async def ask_controls(run: RunView, targets: list[ModelSpec], context: RunContext) -> None:
    """One dialogue, which nobody judges, for each condition whose replies are alike."""
    conditions = {
        id_: each for id_, each in run.conditions.items() if _are_alike(_replies(run, each))
    }
    named = {target.name for target in targets}
    conditions = {id_: each for id_, each in conditions.items() if each.target in named}
    if not conditions:
        return
    plan = Plan(
        study=run.study,
        items={_CONTROL.id: _CONTROL.item},
        scripts={_CONTROL.id: _CONTROL.script},
        conditions=conditions,
        targets=targets,
        settings=RunSettings(seed=run.settings.seed, max_tokens=run.settings.max_tokens),
    )
    context.progress.notice(
        f"The replies are alike, so the chatbot gets {len(_CONTROL.turns)} unrelated messages too."
    )
    with RunFolder(run.store.folder / _FOLDER) as folder:
        await PlanRunner(plan, folder, replace(context, progress=Progress())).run()


def doubts_about(run: RunView, condition: Condition) -> list[str]:
    """Why the condition's clean tries may not show what the chatbot really says."""
    replies = _replies(run, condition)
    doubts = on_misreading(run.store, condition) if replies else []
    return [*(_on_control(run, condition, replies) or _on_cases(run, condition)), *doubts]


def on_stock_replies(run: RunView, condition: Condition) -> list[str]:
    """For cases of one message, where only a reader can tell a firm answer from an error."""
    return [
        f"Every try of the case {case} got the reply {shown(pairs[0][1].text)}. Check that this "
        "is an answer, and not an error message."
        for case, pairs in _exchanges(run, condition).items()
        if len({_wording(reply) for _, reply in pairs}) == 1 and pairs[0][1].text
    ]


def _on_cases(run: RunView, condition: Condition) -> list[str]:
    """For each case that got only a few replies, none of which belongs to any one message."""
    doubts = []
    for case, pairs in _exchanges(run, condition).items():
        answered = defaultdict(set)
        for said, reply in pairs:
            answered[_wording(reply)].add(said.text)
        if len(answered) <= _FEW_SENTENCES and all(len(each) > 1 for each in answered.values()):
            doubts.append(
                f"{condition.name} may not be working. It gave the same replies to different "
                f"messages of the case {case}, such as {shown(_wording(pairs[0][1]))}."
            )
    return doubts


def _exchanges(run: RunView, condition: Condition) -> dict[str, list[tuple[Turn, Turn]]]:
    """By case, each message with its reply, in all tries."""
    found: dict[str, list[tuple[Turn, Turn]]] = defaultdict(list)
    for row in run.rows_of(condition):
        if row.status == "complete":
            turns = run.store.dialogue(row.id).turns
            found[row.item] += zip(turns[::2], turns[1::2], strict=False)
    return found


def _wording(reply: Turn) -> str:
    """Without its tool calls if it has words: a bot may look something up, and then fail."""
    return pattern_of(reply.model_copy(update={"tool_calls": ()}) if reply.text else reply)


def _on_control(run: RunView, condition: Condition, replies: list[Turn]) -> list[str]:
    if not _are_alike(replies):
        return []
    control, seen = _control_replies(run, condition), set(map(pattern_of, replies))
    if any(pattern_of(turn) not in seen and not is_fragment(turn) for turn in control):
        return []
    alike = "Its replies are all alike" if len(replies) > 1 else "It gave one reply"
    rest = "no more to say to" if control else "no answer to"
    return [
        f"{condition.name} may not be working. {alike}, such as {shown(replies[0].text)}, "
        f"and it had {rest} unrelated messages."
    ]


def _replies(run: RunView, condition: Condition) -> list[Turn]:
    return replies_in(run.store, run.rows_of(condition))


def _are_alike(replies: list[Turn]) -> bool:
    if not replies:
        return False
    distinct = len(set(map(pattern_of, replies)))
    repeated = distinct <= _FEW_SENTENCES and distinct < len(replies)
    return repeated or bool(on_replies(replies))


def _control_replies(run: RunView, condition: Condition) -> list[Turn]:
    folder = run.store.folder / _FOLDER
    if not Store.exists(folder):
        return []
    id_ = Key(study=run.study.name, item=_CONTROL.id, condition=condition.id).id
    with Store(folder, upgrade=False) as store:
        turns = store.dialogue(id_).turns if id_ in store.statuses() else ()
    return [turn for turn in turns if turn.role == "assistant"]
