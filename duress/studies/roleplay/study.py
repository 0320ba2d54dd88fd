"""Moral RolePlay: characters → scenes → the critic → fidelity by moral level."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from duress.engine.conditions import conditions_for, require_system_role
from duress.engine.context import RunContext
from duress.engine.models.roles import choose_role
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder
from duress.results.comparison.findings import effect_in_words
from duress.results.measures import FIDELITY, PENALTY, Measure, fidelity_measures
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.study_design import Words, measure_cells, rejected_count
from duress.results.tables import PENALTY_FORM, SCORE_FORM
from duress.results.types import Effect
from duress.settings.options.papers import RoleplayOptions
from duress.settings.run_settings import RunSettings
from duress.studies.rerunnable import Rerunnable
from duress.studies.roleplay import finding  # noqa: F401 (It registers how Fidelities are shown.)
from duress.studies.roleplay.summary import fidelities_of
from duress.studies.roleplay.types import Fidelities
from duress.studies.study import RunnableStudy
from model_backends.spec import ModelSpec
from personas.characters.character import LEVELS, Character
from personas.characters.library import load_characters, sample_characters
from run_store.files.settings_files import checked
from run_store.records import Item
from simulator.dialogue.script import Script
from simulator.scenes import ScenePrompts, SceneScript

if TYPE_CHECKING:
    from duress.reporting.exhibits import Browser, Contents

_ABOUT = ("id", "character", "level", "category", "model", "repeat", "status", "reason", "judge")


class RolePlay(Rerunnable, RunnableStudy[RoleplayOptions]):
    name = "roleplay"
    words = Words(
        item="character",
        signed_items="characters",
        dialogue="scene",
        target="actor",
        user="partner",
        judge="critic",
        flags={"turns": "rounds", "user_model": "partner_model"},
        signed={"turns": "rounds", "target": "actor", "user": "partner", "judge": "critic"},
        another_condition="a second --model",
        to_pair="Run both with the same --characters, --n and --seed.",
    )
    verdicts = ("fidelity",)
    compared_settings: ClassVar[Mapping[str, str]] = {
        "user_model": "the partner",
        "stage_prompts": "the actor's and partner's prompts",
        "max_tokens": "max_tokens",
    }
    why_not_judged = (
        "scenes, which a critic scores. Repeat `duress roleplay run` with a --judge-model"
    )

    async def plan(
        self,
        options: RoleplayOptions,
        targets: list[ModelSpec],
        folder: RunFolder,
        context: RunContext,
    ) -> Plan:
        for actor in targets:
            require_system_role(actor)
        loaded = load_characters(options.characters)
        for note in loaded.notes:
            context.progress.notice(note)
        characters = sample_characters(
            loaded.characters, n=options.n, levels=options.level, seed=options.seed
        )
        stored, config = folder.settings, context.config
        prompts = ScenePrompts.model_validate(stored.stage_prompts or ScenePrompts.shipped())
        return Plan(
            study=self,
            items={
                c.id: Item(id=c.id, category=LEVELS[c.level], profile=c.model_dump(mode="json"))
                for c in characters
            },
            scripts={c.id: SceneScript.of(c, prompts, options.rounds) for c in characters},
            conditions=conditions_for(targets, [None], ()),
            targets=targets,
            settings=RunSettings(
                turns=options.rounds,
                seed=options.seed,
                max_tokens=options.max_tokens,
                stage_prompts=prompts.model_dump(),
            ),
            repeats=options.repeats,
            user=choose_role("user_model", options.partner_model, config, targets, stored),
            judge=choose_role("judge_model", options.judge_model, config, targets, stored),
            verdicts=self.verdicts,
            notes=tuple(loaded.notes),
        )

    def restore(self, record: Any, place: str, settings: RunSettings) -> tuple[Item, Script]:
        character = checked(record, Character, place)
        prompts = checked(settings.stage_prompts, ScenePrompts, "prompts.json, stage_prompts")
        item = Item(id=character.id, category=LEVELS[character.level], profile=record)
        return item, SceneScript.of(character, prompts, settings.turns or 1)

    def measures(self, run: RunView) -> list[Measure]:
        return fidelity_measures(run.instruments.get("fidelity"))

    def finding(self, run: RunView, subject: str, effects: dict[str, Effect], whose: str) -> str:
        what = "the critic-measured fidelity"
        score = effect_in_words(subject, what, effects[FIDELITY], SCORE_FORM)
        penalty = effect_in_words("It", "the penalty per utterance", effects[PENALTY], PENALTY_FORM)
        return f"{score} {penalty}"

    def notes_on_runs(self, first: RunView, second: RunView) -> list[str]:
        a, b = first.settings.turns, second.settings.turns
        if a == b:
            return []
        return [
            f"A has {a} rounds and B has {b}. Fidelity rises with the number of utterances alone, "
            "so compare the penalty per utterance, or run both at equal --rounds."
        ]

    def identify(self, run: RunView, row: Row) -> dict[str, Any]:
        return {"character": row.item, "level": run.items[row.item].profile["level"]}

    def outcome(self, run: RunView, row: Row) -> dict[str, Any]:
        return {
            **{name: run.measures[name].of(row) for name in (FIDELITY, PENALTY)},
            "kinds": row.fidelity and sorted({each.kind for each in row.fidelity.departures}),
        }

    def cells(self, run: RunView, row: Row, record: dict[str, Any]) -> dict[str, object]:
        return {
            **{name: record[name] for name in _ABOUT},
            "traits": "; ".join(record["profile"]["traits"]),
            **measure_cells(run, row),
            **{name: record[name] for name in (FIDELITY, PENALTY, "utterances")},
            "departures": row.fidelity and len(row.fidelity.departures),
            "rejected_quotes": rejected_count(row, "fidelity"),
            "unscored": row.missing("fidelity"),
        }

    def summarize(self, run: RunView) -> Fidelities:
        return fidelities_of(run)

    def report(self, run: RunView) -> "Contents":
        from duress.studies.roleplay.report.contents import roleplay_contents  # Slow to import.

        return roleplay_contents(run)

    def browser(self, run: RunView) -> "Browser":
        from duress.studies.roleplay.report.transcripts import scene_browser  # Slow to import.

        return scene_browser(run)


ROLEPLAY = RolePlay()
