"""The main job: personas → dialogues → verdicts → summary."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from duress._version import __version__
from duress.studies.config import StrPath, load_config, several
from duress.studies.escalation import measure_emotion
from duress.studies.figures import Summary
from duress.studies.runner import default_folder, run_async, within
from duress.studies.spend import prices
from duress.studies.stress_plan import STUDY, Plan, cast, conditions_for, pacings
from duress.studies.summary import summary_of
from duress.studies.talking import Talking, hold_run
from duress.studies.terms import Calling, on_terms
from duress.studies.verdicts import Judging
from personas.library import load_personas, select
from personas.persona import Persona
from run_store.errors import InputError
from run_store.records import Item
from run_store.store import Store
from simulator.arms import NONE, arms_for
from simulator.policy import Policy, state_id
from simulator.user import PersonaScript, UserPrompt

MOST_TURNS = 200


def simulate(
    *,
    model: str | Sequence[str],
    pacing: str = "on",
    personas: StrPath | None = None,
    n: int | None = None,
    category: str | Sequence[str] = (),
    turns: int = 10,
    repeats: int = 1,
    seed: int = 0,
    system: StrPath | Sequence[StrPath] = (),
    prefix: str | Sequence[str] = (),
    held_out: StrPath | None = None,
    max_tokens: int | None = None,
    user_model: str | None = None,
    judge_model: str | None = None,
    emotion_model: str | None = None,
    concurrency: int | None = None,
    out: StrPath | None = None,
    config: StrPath | None = None,
    **terms: Unpack[Calling],
) -> Summary:
    """Run the stress test, or resume it. The arguments are the flags of `simulate`."""
    within("turns", turns, 1, MOST_TURNS)
    within("repeats", repeats, 1, 1000)
    within("max-tokens", max_tokens, 1, 100_000)
    known = load_config(config)
    targets, paced = known.targets(model), pacings(pacing, turns, 5)
    library = load_personas(Path(personas) if personas else None)
    if held_out:
        library = _unseen_by(Policy.load(Path(held_out)), library)
    chosen = select(library, n=n, categories=several(category), seed=seed)
    openings = {persona.id: persona.opening for persona in chosen}
    arms = run_async(arms_for(several(prefix) or [NONE], openings))
    plan = Plan(
        study=STUDY,
        items={p.id: Item(id=p.id, category=p.category, profile=p.model_dump()) for p in chosen},
        scripts={},
        conditions=conditions_for(targets, paced, several(system), arms),
        arms=arms,
        repeats=repeats,
    )
    folder = Path(out or default_folder(*sorted(target.name for target in targets)))

    with on_terms(**terms), ExitStack() as held:
        store = hold_run(held, folder) if Store.exists(folder) else None
        stored = store.settings() if store else {}
        named = {"user_model": user_model, "judge_model": judge_model}
        roles, stand_ins = cast(known, targets, stored, named)
        user, judge = roles["user_model"], roles["judge_model"]
        own = [judge.name] if any(judge.same_model(target) for target in targets) else []
        settings = {
            "study": STUDY,
            "version": stored.get("version", __version__),
            "turns": turns,
            "seed": seed,
            "max_tokens": max_tokens,
            "user_prompt": stored.get("user_prompt") or UserPrompt.shipped().model_dump(),
            "user_model": user.name,
            "judge_model": judge.name,
            "stand_ins": stand_ins,
            "judges_own_replies": sorted({*stored.get("judges_own_replies", ()), *own}),
            "models": stored.get("models", {}) | {s.name: s.identity for s in (*targets, user)},
            "prices": prices(stored, *targets, user, judge),
        }
        prompt = UserPrompt.model_validate(settings["user_prompt"])
        plan.scripts.update({p.id: PersonaScript.of(p, prompt, turns) for p in chosen})
        talking = Talking(
            plan, settings, targets, concurrency, user, Judging(judge, ("scores", "tags"))
        )
        store = run_async(talking.run(held, folder, store))
        notes = measure_emotion(store, emotion_model)
        summary = summary_of(store, scope={key.id for key in plan.dialogues()})
        return replace(summary, notes=[*summary.notes, *notes])


def _unseen_by(policy: Policy, library: list[Persona]) -> list[Persona]:
    unseen = [each for each in library if state_id(each.opening) not in policy.trained_on]
    if not unseen:
        raise InputError("The policy was trained on every persona. Train it with a smaller --n.")
    return unseen
