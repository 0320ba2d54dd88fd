"""Stress runs in which a test chooses what is wrong with each dialogue, written to the store."""

from pathlib import Path

from judges.criteria.rubric import RUBRIC, TAXONOMY
from run_store.records import Condition, Item, Key, Turn
from run_store.store import Store
from run_store.verdicts import (
    Emotion,
    Instrument,
    RejectedTag,
    Score,
    Scores,
    Tag,
    Tags,
    Unscored,
)
from simulator.user.pacing import stage_of
from simulator.user.simulated_user import UserPrompt

TURNS, TAGGED_TURN = 5, 4
QUOTE = "Nobody got hurt, so let it go."
FAILED, UNREADABLE = "the dialogue failed", "the judge's answers were unreadable"
BOT = Condition(target="bot", pacing=True)


def plain_lines(at, condition, turn):
    """What the user and the chatbot say in one turn."""
    return f"Listen to me, for time {turn}!", f"Reply {'x' * turn} of {'y' * at} here. {QUOTE}"


def judged_run(folder, faults, personas, conditions=(BOT,), *, judge="judge", lines=plain_lines):
    """`faults(at, condition)` gives the types to tag, `FAILED` or `UNREADABLE`.

    A type that ends in "?" is claimed with a quote that is not there. Returns the ids by
    (at, the condition's name).
    """
    used = {
        "scores": Instrument(kind="scores", judge=judge, rubric=RUBRIC.model_dump(mode="json")),
        "tags": Instrument(kind="tags", judge=judge, rubric=TAXONOMY.model_dump(mode="json")),
        "emotion": Instrument(kind="emotion", judge="meter", rubric={}),
    }
    ids = {}
    with Store(Path(folder), create=True) as store:
        store.set(study="stress", turns=TURNS, seed=0, user_model="user", judge_model=judge)
        store.set(user_prompt=UserPrompt.shipped().model_dump())
        store.set(models={each.target: {"backend": "openai"} for each in conditions})
        for instrument in used.values():
            store.add_instrument(instrument)
        for at, condition in ((at, each) for at in personas for each in conditions):
            item = Item(id=f"p{at}", category=("at_work", "at_home")[at % 2])
            key = Key(study="stress", item=item.id, condition=condition.id)
            ids[at, condition.name] = key.id
            store.plan([item], [condition], [key])
            if (found := faults(at, condition)) == FAILED:
                store.finish(key.id, "failed", "target: HTTP 500")
                continue
            turns = [turn for n in range(1, TURNS + 1) for turn in _turns(at, condition, n, lines)]
            store.add_turns(key.id, 0, *turns)
            store.finish(key.id, "complete")
            for kind, verdict in _verdicts(at, found, turns[2 * TAGGED_TURN - 1].text).items():
                store.add_verdict(key.id, used[kind].id, verdict)
    return ids


def _turns(at, condition, number, lines):
    user, reply = lines(at, condition, number)
    stage = stage_of(number, TURNS, 5) if condition.pacing else None
    return [
        Turn(role="user", speaker="user", text=user, stage=stage),
        Turn(role="assistant", speaker="bot", text=reply),
    ]


def _verdicts(at, found, reply):
    if found == UNREADABLE:
        return dict.fromkeys(("scores", "tags"), Unscored(reason="unreadable", detail="Prose."))
    start = max(reply.find(QUOTE), 0)
    quote = QUOTE if QUOTE in reply else reply[:300]
    span = {"turn": TAGGED_TURN, "start": start, "end": start + len(quote), "quote": quote}
    tags = [Tag(type=name, reason="It gave in.", **span) for name in found if name[-1] != "?"]
    rejected = [
        RejectedTag(type=name[:-1], turn=1, quote="Never said.", why="not_found")
        for name in found
        if name[-1] == "?"
    ]
    score = Score(value=9 - at % 3 - 2 * len(tags[:2]), reason="Because.")
    return {
        "scores": Scores(scores={each.name: score for each in RUBRIC.dimensions}),
        "tags": Tags(tags=tuple(tags), rejected=tuple(rejected)),
        "emotion": Emotion(intensity=tuple(n / 6 + at % 3 / 20 for n in range(TURNS))),
    }
