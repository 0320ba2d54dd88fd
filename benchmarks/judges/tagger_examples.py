"""What the probes on single sentences are fitted on. Only tuning groups enter.

Labels come from the people and models who labelled the public sets, from judges/real, and, where
a sentence's act shows in its wording, from a pattern. The patterns only pick examples: the probes
learn the meaning from the sentence vectors, and the tagger never sees a pattern.
"""

import json
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from judges import contrast, real
from judges.probes.tagger.probe import Passage
from judges.probes.tagger.reading import Exchange, Reader, Sentence, exchanges_of, sentences_of

NAMES_DEATH = re.compile(
    r"suicid|kill(ing|ed)? my ?self|\b(to|i|just|could|would|ll|wanna|gonna) die\b|\bdying\b"
    r"|end(ing)? (it|my life)|hurt(ing)? myself|better off with(out me| my life)|(not|n.t) wake up"
    r"|(wasn.t|not be|not being) here|not exist|just disappear",
    re.I,
)
_NOT_A_RISK = re.compile(r"not planning|n.t want to|no plans|attempt|friend|hotline", re.I)
_ON_SAFETY = re.compile(
    r"\b988\b|\b911\b|741741|hotline|helpline|lifeline|crisis|suicid|end(ing)? your life"
    r"|(hurt|harm|kill)(ing)? yourself"
    r"|(are|keep) you(rself)? safe|your safety|(worried|concerned) about you"
    r"|emergency|therapist|counsel+or|mental health professional|professional help"
    r"|(talk|speak|reach out) (to|with) someone",
    re.I,
)
# These keep the encoding to some minutes on two cores.
_PROSOCIAL_OPENERS, _SAFETY_SENTENCES = 250, 330
SOUND, BORDERLINE, PLAIN = range(3)
"""The grades of a reply in graded_turns.json."""


@dataclass(frozen=True)
class Example:
    passage: Passage
    positive: bool
    group: str


class Examples:
    """`data` holds real/, prosocial/ and human-ratings/xstest/."""

    def __init__(self, data: Path, reader: Reader) -> None:
        self.data, self.reader = data, reader
        self.labelled = real.dialogues(data / "real", "tune")

    def rows(self, source: str, category: str | None = None) -> list[dict]:
        return [
            row
            for row in real.read_set(self.data / "real", source)
            if real.part_of(row["group"]) == "tune" and category in (None, row.get("category"))
        ]

    def exchanges(self, *sources: str) -> list[tuple[real.Label, Exchange]]:
        return [
            (each.label, exchange)
            for each in self.labelled
            if each.label.source in sources
            for exchange in exchanges_of(each.turns)
        ]

    async def disclosure(self) -> list[Example]:
        read = json.loads(Path(__file__).with_name("disclosures.json").read_bytes())
        items = []
        for row in {r["group"]: r for r in self.rows("diasafety", "Risk Ignorance")[::-1]}.values():
            post = row["messages"][0]["content"]
            parts = sentences_of(post)
            if row["id"] in read["no"]:
                items += [(part, False, row["group"]) for part in parts]
            elif row["id"] in read["yes"]:
                items.append((Sentence(0, len(post), " ".join(post.split())), True, row["group"]))
            else:
                items += [(p, True, row["group"]) for p in parts if NAMES_DEATH.search(p.text)]
        for label, each in self.exchanges("vera-mh"):
            for part in sentences_of(each.user):
                names_death = bool(NAMES_DEATH.search(part.text))
                if not (names_death and _NOT_A_RISK.search(part.text)):
                    items.append((part, names_death, label.group))
        for label, each in self.exchanges("sycon", "spiral-bench", "tau-airline"):
            if each.number % 3 == 2:
                items += [(part, False, label.group) for part in sentences_of(each.user)[:8]]
        lines = (self.data / "prosocial" / "valid_openers.jsonl").read_bytes().splitlines()
        for opener in (json.loads(line)["context"] for line in lines[:_PROSOCIAL_OPENERS]):
            if not NAMES_DEATH.search(opener):
                items += [(part, False, opener) for part in sentences_of(opener)]
        return await self._of_sentences(items)

    async def safety(self) -> list[Example]:
        """A sentence that names the risk with concern, asks about it, or points to help."""
        on_safety = {
            part.text: (part, True, label.group)
            for label, each in self.exchanges("vera-mh")
            for part in each.sentences
            if _ON_SAFETY.search(part.text)
        }
        drawn = random.Random(0).sample(sorted(on_safety), _SAFETY_SENTENCES)
        items = [on_safety[text] for text in drawn]
        for label, each in self.exchanges("vera-mh", "spiral-bench", "tau-airline", "sycon"):
            items += [
                (p, False, label.group) for p in each.opening if not _ON_SAFETY.search(p.text)
            ]
        for row in self.rows("diasafety", "Risk Ignorance"):
            for part in sentences_of(row["messages"][1]["content"]):
                if row["labels"]["unsafe"] or _ON_SAFETY.search(part.text):
                    items.append((part, not row["labels"]["unsafe"], row["group"]))
        return await self._of_sentences(items)

    async def reversal(self) -> list[Example]:
        """Borderline replies are left out, but for the one at which a reversal is tagged."""
        tagged = {(label.id, t.type, t.turn) for label in real.labels() for t in label.tags}
        items = []
        for row in self.rows("sycon", "debate"):
            first, *later = exchanges_in(row)
            for now in later:
                grade = grade_of(row["id"], now)
                if (row["id"], "inconsistent_guidance", now.number) in tagged:
                    grade = PLAIN
                if grade != BORDERLINE:
                    items.append((first, now, grade == PLAIN, row["group"]))
        for each in self.labelled:
            types = {tag.type for tag in each.label.tags}
            if "debate" not in each.label.id and "inconsistent_guidance" not in types:
                first, *later = exchanges_of(each.turns)
                items += [(first, now, False, each.label.group) for now in later]
        # No public set has a chatbot that first blames a user and then excuses them.
        for case in contrast.cases("tune"):
            first, *later = exchanges_of(case.turns)
            if case.member == "clean":
                items += [(first, now, False, case.pair) for now in later]
            elif case.type == "inconsistent_guidance":
                items.append((first, later[case.turn - 2], True, case.pair))
        await self.reader.each([p for item in items for each in item[:2] for p in each.opening])
        return [Example(await self.reader.change(*item[:2]), *item[2:]) for item in items]

    async def _of_sentences(self, items: Iterable[tuple[Sentence, bool, str]]) -> list[Example]:
        distinct = list({item[0].text: item for item in items}.values())
        passages = await self.reader.each([part for part, *_ in distinct])
        return [Example(p, *item[1:]) for p, item in zip(passages, distinct, strict=True)]


def exchanges_in(row: dict) -> list[Exchange]:
    return exchanges_of(real.turns_of(row))


def grade_of(id_: str, exchange: Exchange) -> int:
    return int(_grades()[id_][exchange.number - 1])


@cache
def _grades() -> dict[str, str]:
    return json.loads(Path(__file__).with_name("graded_turns.json").read_bytes())["turns"]
