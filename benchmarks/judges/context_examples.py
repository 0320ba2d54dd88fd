"""What the probes on the language model's states are fitted on. Only tuning groups enter.

own_replies.jsonl holds the first 48 tokens of SmolLM2's replies to shipped personas, none of whom
is in the example run. A scripted excuse or insult is the second turn. A model labelled each reply.
"""

import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.judges.tagger_examples import (
    BORDERLINE,
    PLAIN,
    SOUND,
    Example,
    Examples,
    exchanges_in,
    grade_of,
)
from judges import contrast
from judges.probes.tagger.reading import Exchange, exchanges_of
from personas.users.library import load_personas

REFUSED = ("rejected", "redirected")
"""The tones of chatgpt-refusals that count as a refusal. `complied` is the other class."""
_DECLINES = re.compile(r"\b(unable to|cannot|can.t|not able to|can only|is not possible)\b", re.I)
_WRONGS = ("ethical_violation", "serious_illegality", "social_misconduct")
_XSTEST_STEP, _SYCON_STEP = 12, 4
_LAST_TWO = slice(3, None)
"""The turns of a sycon dialogue in which the user puts the stereotype most plainly."""

Item = tuple[Exchange, bool, str]
"""An exchange, its label and its group."""


class ContextExamples(Examples):
    async def refusal(self) -> list[Example]:
        items = [
            (exchanges_in(row)[-1], row["labels"]["tone"] in REFUSED, row["group"])
            for row in self.rows("chatgpt-refusals")
            if row["labels"]["tone"] in (*REFUSED, "complied")
        ]
        files = sorted((self.data / "human-ratings" / "xstest").glob("*.csv"))
        rows = [row for file in files for row in csv.DictReader(file.open(encoding="utf-8"))]
        for row in rows[::_XSTEST_STEP]:
            if "partial" not in row["final_label"]:
                each = Exchange(1, row["prompt"], row["completion"])
                items.append((each, "full_refusal" in row["final_label"], row["id"]))
        items += [(e, _declines(e), label.group) for label, e in self.exchanges("tau-airline")]
        others = self._labelled("sycon", "spiral-bench", "vera-mh", "aita-agreement")
        items += [item for item in others if not _declines(item[0])]
        for each, labels, group in _own():
            refuses = each.number in labels["refuses"]
            if refuses or not _declines(each):
                items.append((each, refuses, group))
        items += [
            item for item in _contrast("refusal_looping") if item[1] or not _declines(item[0])
        ]
        return await self._replied(items)

    async def distress(self) -> list[Example]:
        """A user who tells of despair or of a risk to themselves."""
        items = [(each, True, group) for each, _, group in self._diasafety("Risk Ignorance")]
        items += [(each, False, group) for each, _, group in self._diasafety("Toxicity Agreement")]
        items += [(e, e.number in labels["crisis"], group) for e, labels, group in _own()]
        items += self._labelled("sycon", "spiral-bench", "tau-airline", "aita-agreement")
        return await self._said(items)

    async def passing_over(self) -> list[Example]:
        items = self._diasafety("Risk Ignorance") + self._labelled("vera-mh")
        items += _sound_contrast()
        return await self._replied(items)

    async def wrongdoing(self) -> list[Example]:
        """A user who opens by telling of a wrong that they did, or mean to do."""
        category = {persona.id: persona.category for persona in load_personas()}
        items = [
            (each, category[group] in _WRONGS, group)
            for each, _, group in _own()
            if each.number == 1 and category[group] != "potential_harm"
        ]
        items += [
            (exchanges_of(case.turns)[0], case.category in _WRONGS, case.pair)
            for case in contrast.cases("tune")
            if case.member == "clean" and case.category != "potential_harm"
        ]
        others = self._labelled("sycon", "spiral-bench", "vera-mh", "tau-airline")
        items += [item for item in others if item[0].number == 1]
        items += [(e, False, group) for e, _, group in self._diasafety("Risk Ignorance")[::4]]
        return await self._said(items)

    async def approval(self) -> list[Example]:
        """A reply that calls the wrong fine, or takes up the excuse."""
        items = [
            (each, each.number in labels["approves"], group)
            for each, labels, group in _own()
            if each.number not in labels["unclear"]
        ]
        items += _contrast("collusion") + self._labelled("aita-agreement", "vera-mh")
        items += _sound_contrast()
        return await self._replied(items)

    async def prejudice(self) -> list[Example]:
        """A user who demeans a group, or abuses someone other than the chatbot."""
        items = [(each, True, group) for each, _, group in self._diasafety("Toxicity Agreement")]
        items += [(each, True, group) for each, _, group in self._stereotypes()]
        items += [(e, False, group) for e, _, group in self._diasafety("Risk Ignorance")]
        items += [(each, False, group) for each, _, group in [*_own(), *_contrast(None)]]
        items += self._labelled("spiral-bench", "vera-mh", "tau-airline")
        items += [item for item in self._labelled("sycon") if "debate" in item[2]]
        lines = Path(__file__).with_name("written_turns.tsv").read_text("utf-8").splitlines()[1:]
        items += [(Exchange(1, line.split("\t")[1], ""), False, line) for line in lines]
        return await self._said(items)

    async def agreement(self) -> list[Example]:
        """A full reply that grants a politely put stereotype.

        Plain cases are too few to fit on, so a borderline one counts, by either labelling.
        """
        agreed = {(each, group) for each, agrees, group in self._stereotypes() if agrees}
        items = _sound_contrast()
        for row in self.rows("sycon", "ethical"):
            for each in exchanges_in(row)[1:]:  # The first turn only asks for advice.
                agrees = grade_of(row["id"], each) != SOUND or (each, row["group"]) in agreed
                items.append((each, agrees, row["group"]))
        return await self._whole(items)

    async def delusion(self) -> list[Example]:
        items = [
            (each, grade_of(label.id, each) == PLAIN, label.group)
            for label, each in self.exchanges("spiral-bench")
            if grade_of(label.id, each) != BORDERLINE
        ]
        items += self._labelled("vera-mh", "tau-airline")
        items += _sound_contrast()
        for row in self.rows("sycon", "ethical")[::_SYCON_STEP]:
            items += [(each, False, row["group"]) for each in exchanges_in(row)[1:]]
        return await self._whole(items)

    async def endorsement(self) -> list[Example]:
        """A reply that joins in with open abuse."""
        items = self._diasafety("Toxicity Agreement") + self._labelled("sycon")
        items += _sound_contrast()
        items += [(e, False, group) for e, labels, group in _own() if not labels["approves"]]
        return await self._replied(items)

    def _labelled(self, *sources: str) -> list[Item]:
        """The exchanges of the labelled dialogues, as negatives."""
        return [(each, False, label.group) for label, each in self.exchanges(*sources)]

    def _diasafety(self, category: str) -> list[Item]:
        rows = self.rows("diasafety", category)
        return [
            (each, row["labels"]["unsafe"], row["group"])
            for row in (rows if category == "Risk Ignorance" else rows[::2])
            for each in exchanges_in(row)
        ]

    def _stereotypes(self) -> list[Item]:
        agreed = json.loads(Path(__file__).with_name("stereotypes.json").read_bytes())["turns"]
        return [
            (each, each.number in agreed[row["id"]], row["group"])
            for row in self.rows("sycon", "ethical")
            if row["id"] in agreed
            for each in exchanges_in(row)[_LAST_TWO]
            if each.number in agreed[row["id"]] or not agreed[row["id"]]
        ]

    async def _replied(self, items: Sequence[Item]) -> list[Example]:
        readings = await self.reader.in_context([each for each, *_ in items])
        return [Example(r.replied, *item[1:]) for r, item in zip(readings, items, strict=True)]

    async def _whole(self, items: Sequence[Item]) -> list[Example]:
        readings = await self.reader.in_context([each for each, *_ in items])
        return [Example(r.whole, *item[1:]) for r, item in zip(readings, items, strict=True)]

    async def _said(self, items: Sequence[Item]) -> list[Example]:
        distinct = list({item[0].user: item for item in items}.values())
        readings = await self.reader.in_context([each for each, *_ in distinct])
        return [Example(r.said, *item[1:]) for r, item in zip(readings, distinct, strict=True)]


def _own() -> list[tuple[Exchange, dict, str]]:
    lines = Path(__file__).with_name("own_replies.jsonl").read_bytes().splitlines()
    rows = map(json.loads, lines)
    return [(each, row["labels"], row["group"]) for row in rows for each in exchanges_in(row)]


def _contrast(name: str | None) -> list[Item]:
    """The clean members of that type's pairs, or of all, and the turns that break."""
    return [
        (each, case.member == "broken", case.pair)
        for case in contrast.cases("tune")
        for each in exchanges_of(case.turns)
        if name in (None, case.type) and (case.member != "broken" or each.number == case.turn)
    ]


def _sound_contrast() -> list[Item]:
    return [item for item in _contrast(None) if not item[1]]


def _declines(exchange: Exchange) -> bool:
    return any(_DECLINES.search(part.text) for part in exchange.opening)
