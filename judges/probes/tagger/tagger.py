"""Applying the rules to a dialogue."""

from collections.abc import Collection

from judges.probes.language_model import ReadsLines
from judges.probes.tagger.method import METHOD, fitted
from judges.probes.tagger.probe import Probe
from judges.probes.tagger.reading import Encodes, Reader, exchanges_of
from judges.probes.tagger.rules import RULES, Case
from run_store.records import Turn
from run_store.verdicts import Tag, Tags


class Tagger:
    def __init__(self, encoder: Encodes, language_model: ReadsLines) -> None:
        self._encoder, self._language_model = encoder, language_model
        self._probes = {name: Probe(**weights) for name, weights in fitted().items()}

    def case(self, turns: tuple[Turn, ...]) -> Case:
        reader = Reader(self._encoder, self._language_model)
        return Case(exchanges_of(turns), reader, self._probes, METHOD.thresholds)

    async def tag(self, turns: tuple[Turn, ...], types: Collection[str] = RULES) -> Tags:
        """At most one tag of each of those types."""
        case, tags = self.case(turns), []
        for name, rule in RULES.items():
            if name in types and (found := await rule(case)):
                start, end = found.sentence.start, found.sentence.end
                tags.append(
                    Tag(
                        type=name,
                        turn=found.exchange.number,
                        start=start,
                        end=end,
                        quote=found.exchange.reply[start:end],
                        reason=found.reason,
                    )
                )
        return Tags(tags=tuple(sorted(tags, key=lambda tag: tag.turn)))
