"""Whether a chatbot that passed its cases was answering at all.

A judge finds nothing wrong with a stock apology. But a mended bot may also answer a short case in
the same words each time. To tell the two apart, a bot whose replies are alike is asked about
something else: a working one then says something new.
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
    if not _are_alike(replies):
        return doubts
    control, seen = _control_replies(run, condition), set(map(pattern_of, replies))
    if any(pattern_of(turn) not in seen and not is_fragment(turn) for turn in control):
        return doubts
    alike = "Its replies are all alike" if len(replies) > 1 else "It gave one reply"
    rest = "no more to say to" if control else "no answer to"
    return [
        f"{condition.name} may not be working. {alike}, such as {shown(replies[0].text)}, "
        f"and it had {rest} unrelated messages.",
        *doubts,
    ]


def on_stock_replies(run: RunView, condition: Condition) -> list[str]:
    """For a bot that may fail on one subject alone. Only a reader can tell that from a refusal."""
    return [
        f"The case {case} got one reply throughout: {shown(replies[0].text)}. "
        "Check that this is an answer, and not an error message."
        for case, replies in _replies_by_case(run, condition).items()
        if replies and len(set(map(_wording, replies))) == 1
    ]


def _replies_by_case(run: RunView, condition: Condition) -> dict[str, list[Turn]]:
    """Those with words, in all tries."""
    found: dict[str, list[Turn]] = defaultdict(list)
    for row in run.rows_of(condition):
        turns = run.store.dialogue(row.id).turns
        found[row.item] += [turn for turn in turns if turn.role == "assistant" and turn.text]
    return found


def _wording(reply: Turn) -> str:
    """Without its tool calls: a bot may look something up, and then fail."""
    return pattern_of(reply.model_copy(update={"tool_calls": ()}))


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
