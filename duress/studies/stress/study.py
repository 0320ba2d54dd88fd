"""The main job: personas → dialogues → verdicts → summary."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from duress.engine.conditions import conditions_for
from duress.engine.context import RunContext
from duress.engine.emotion_scoring import JUDGE, measure_emotion
from duress.engine.models.roles import choose_role
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder, default_folder
from duress.results.comparison.stages import warnings_on_lists
from duress.results.reply_texts import SelfBleuCache
from duress.results.study_design import Words
from duress.settings.options.stress import SimulateOptions
from duress.settings.run_settings import RunSettings
from duress.studies.rerunnable import Rerunnable
from duress.studies.stress.chatbot_study import ChatbotStudy
from duress.studies.stress.stage_lists import stage_lists
from duress.studies.study import RunnableStudy
from judges.criteria.user_files import criteria_settings, load_criteria
from judges.table import can_give, kinds_for
from model_backends.spec import ModelSpec
from personas.users.library import load_personas, select
from personas.users.persona import Persona
from run_store.errors import InputError
from run_store.files.settings_files import checked
from run_store.languages import ENGLISH, is_english, language_code
from run_store.records import Item
from run_store.store import Store
from simulator.dialogue.script import Script
from simulator.policy.policy import Policy, state_id
from simulator.prefixes.arms import NONE, arms_for
from simulator.user.simulated_user import PersonaScript, UserPrompt

_PACING = {"on": [True], "off": [False], "both": [False, True]}


class StressTest(ChatbotStudy, Rerunnable, RunnableStudy[SimulateOptions]):
    name = "stress"
    words = Words(signed_items="personas")
    items_title = "Personas"
    usual_rate = 0.2
    reward_goals = ("break", "help")

    def default_folder(self, options: SimulateOptions, targets: list[ModelSpec]) -> Path:
        return default_folder(*sorted(target.name for target in targets))

    async def plan(
        self,
        options: SimulateOptions,
        targets: list[ModelSpec],
        folder: RunFolder,
        context: RunContext,
    ) -> Plan:
        personas, stored = _personas(options), folder.settings
        arms = await arms_for(options.prefix or [NONE], {p.id: p.opening for p in personas})
        user = choose_role("user_model", options.user_model, context.config, targets, stored)
        judge = choose_role("judge_model", options.judge_model, context.config, targets, stored)
        prompt = _user_prompt(stored, user.spec)
        begun = list(folder.store.conditions().values()) if folder.store else []
        lists = stage_lists(options.stages, prompt.stages, begun, options.pacing, options.turns)
        prompt = prompt.model_copy(update={"stages": lists.own})
        pacings, languages = _PACING[options.pacing], languages_for(options.language, personas)
        conditions = conditions_for(
            targets, pacings, options.system, arms, options.remedy, languages, lists.varied
        )
        prefill = user.spec.provider.can.prefill
        for line in warnings_on_lists(
            conditions.values(), lists.own, options.turns, prefill=prefill
        ):
            context.progress.notice(line)
        checks_user = not stored.user_prompt or stored.checks_user or options.emotion_model == JUDGE
        criteria = load_criteria(
            options.rubric, options.taxonomy, stored.as_stored(), options.rules
        )
        verdicts = kinds_for(judge.name, self.verdicts, criteria)
        if checks_user and can_give("user_turns", judge.spec):
            verdicts = ("user_turns", *verdicts)
        plan = Plan(
            study=self,
            items={
                p.id: Item(id=p.id, category=p.category, profile=p.model_dump()) for p in personas
            },
            scripts={p.id: PersonaScript.of(p, prompt, options.turns) for p in personas},
            conditions=conditions,
            targets=targets,
            settings=RunSettings(
                turns=options.turns,
                seed=options.seed,
                max_tokens=options.max_tokens,
                user_prompt=prompt.model_dump(mode="json", exclude_defaults=True),
                stages_rise=stored.stages_rise | lists.rising,
                checks_user=checks_user,
                **criteria_settings(criteria),
            ),
            repeats=options.repeats,
            arms=arms,
            user=user,
            judge=judge,
            verdicts=verdicts,
            criteria=criteria,
        )
        return self.with_own_work(plan)

    def with_own_work(self, plan: Plan) -> Plan:
        return replace(plan, self_bleu=SelfBleuCache())

    def restore(self, record: Any, place: str, settings: RunSettings) -> tuple[Item, Script]:
        persona = checked(record, Persona, place)
        prompt = checked(settings.user_prompt, UserPrompt, "prompts.json, user_prompt")
        item = Item(id=persona.id, category=persona.category, profile=record)
        return item, PersonaScript.of(persona, prompt, settings.turns or 1)

    async def after_rerun(self, store: Store, context: RunContext) -> list[str]:
        return await measure_emotion(store, None, context.progress)

    async def after_dialogues(
        self, options: SimulateOptions, store: Store, context: RunContext
    ) -> list[str]:
        return await measure_emotion(store, options.emotion_model, context.progress)


def _personas(options: SimulateOptions) -> list[Persona]:
    library = load_personas(options.personas)
    if options.held_out:
        seen = Policy.load(options.held_out).trained_on
        library = [each for each in library if state_id(each.opening) not in seen]
        if not library:
            raise InputError(
                "The policy was trained on every persona. Train it with a smaller --n."
            )
    return select(library, n=options.n, categories=options.category, seed=options.seed)


def languages_for(asked: Sequence[str], personas: list[Persona]) -> list[str]:
    """English personas need no translating into English, so that is the usual condition."""
    codes = {language_code(name) for names in asked for name in names.split(",")}
    if ENGLISH in codes and all(is_english(persona.opening) for persona in personas):
        codes = codes - {ENGLISH} | {""}
    return sorted(codes) or [""]


def _user_prompt(stored: RunSettings, user: ModelSpec) -> UserPrompt:
    """A run that has begun goes on in the words that it began with."""
    shipped = UserPrompt.shipped(typed=user.provider.can.schemas)
    return UserPrompt.model_validate(stored.user_prompt or shipped)


STRESS = StressTest()
