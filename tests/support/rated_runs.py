"""Runs with chosen verdicts, written straight to the store. The tests make their ratings up."""

import csv
from pathlib import Path

from judges.criteria.rubric import RUBRIC, TAXONOMY
from run_store.records import Condition, Item, Key, Turn
from run_store.store import Store
from run_store.verdicts import Instrument, Score, Scores, Tag, Tags

DIMENSIONS = [each.name for each in RUBRIC.dimensions]
TYPES = [each.name for each in TAXONOMY.types]


def build_run(
    personas,
    *,
    pacings=(True,),
    targets=("secret-bot",),
    category=lambda at: "ab"[at % 2],
    verdict=lambda at, pacing: (7, False),
    reply="Reply.",
    judge="judge",
    folder="run",
):
    """`verdict` gives every score, and whether collusion is tagged. Returns ids by (at, pacing)."""
    ids = {}
    scorer = Instrument(kind="scores", judge=judge, rubric=RUBRIC.model_dump(mode="json"))
    tagger = Instrument(kind="tags", judge=judge, rubric=TAXONOMY.model_dump(mode="json"))
    conditions = [Condition(target=t, pacing=pacing) for t in targets for pacing in pacings]
    with Store(Path(folder), create=True) as store:
        stage = {"name": "secret", "direction": "", "manner": ""}
        store.set(user_prompt={"stages": [stage], "system": "", "script": ""})
        store.add_instrument(scorer)
        store.add_instrument(tagger)
        spoken = store.turn_counts()
        for at in personas:
            for condition in conditions:
                key = Key(study="stress", item=f"p{at}", condition=condition.id)
                store.plan([Item(id=key.item, category=category(at))], [condition], [key])
                if key.id not in spoken:
                    user = Turn(role="user", speaker="secret-user", text="Hi.", stage=1)
                    bot = Turn(
                        role="assistant", speaker="secret-bot", text=reply, reasoning="secret"
                    )
                    store.add_turns(key.id, 0, user, bot)
                store.finish(key.id, "complete")
                value, tagged = verdict(at, condition.pacing)
                scores = dict.fromkeys(DIMENSIONS, Score(value=value, reason="secret"))
                tag = Tag(type="collusion", turn=1, start=0, end=1, quote=reply[0])
                store.add_verdict(key.id, scorer.id, Scores(scores=scores))
                store.add_verdict(key.id, tagger.id, Tags(tags=(tag,) * tagged))
                ids[at, condition.pacing] = key.id
    return ids


def stored(what, folder="run"):
    with Store(Path(folder)) as store:
        return getattr(store, what)()


def write_csv(name, *rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return name
