"""The signature that stands beside every figure."""

from analysis.diversity import DEFAULT_TOKENIZER, tokenizer_for
from duress.logs.fields import signed_part
from duress.results.run_view import RunView
from run_store.records import Stage, digest
from run_store.verdicts import Kind
from simulator.prefixes.built_in import BUILT_IN

_SIGNED: tuple[Kind, ...] = ("scores", "tags", "fidelity", "answer", "tool_rules", "rules")


def signature(results: RunView) -> str:
    """The settings behind a result, as in sacrebleu. Equal signatures mean the same experiment."""
    settings, conditions = results.settings, results.conditions.values()
    items = sorted((item.id, signed_part(item)) for item in results.items.values())
    prompt = settings.user_prompt
    systems = sorted({condition.system for condition in conditions})
    prefixes = sorted({condition.prefix for condition in conditions} - {""})
    remedies = sorted({condition.remedy for condition in conditions} - {""})
    former_users = [each.model for each in settings.former_users]
    languages = sorted({condition.language for condition in conditions} - {""})
    lists = sorted(
        {f"{each.stages_name}#{_stages_id(each.stages)}" for each in conditions if each.stages}
    )
    emotion = results.instruments.get("emotion")
    parts: dict[str, object] = {
        "duress": settings.version,
        results.study.words.signed_items: f"{len(items)}#{digest(items)}",
        "schedule": _schedule(results),
        "stages": bool(lists) and ",".join(lists),
        "turns": settings.turns,
        "max_tokens": settings.max_tokens,
        "target": ",".join(dict.fromkeys(condition.target for condition in conditions)),
        "user": settings.user_model and ">".join([*former_users, settings.user_model]),
        "judge": results.judge,
        "emotion": emotion and emotion.judge,
        "models": settings.has("models") and digest(settings.models),
        "system": any(systems) and digest(systems),
        "prefixes": bool(prefixes) and digest(prefixes, BUILT_IN),
        "remedies": bool(remedies) and ",".join(remedies),
        "languages": bool(languages) and ",".join(languages),
        "tok": _tokenizers(results),
        "stage_prompts": settings.stage_prompts and digest(settings.stage_prompts),
        "tactics": settings.hunt_prompt and digest(settings.hunt_prompt),
        "budget": settings.budget,
        "noise": settings.judge_noise,
        "user_prompt": prompt and digest(prompt["system"], prompt["script"]),
        **{
            kind: results.instruments[kind].id[:8]
            for kind in _SIGNED
            if kind in results.instruments
        },
        "seed": settings.seed,
    }
    words = results.study.words.signed
    return "|".join(
        f"{words.get(k, k)}:{v}" for k, v in parts.items() if v is not None and v is not False
    )


def _schedule(results: RunView) -> str | None:
    """The run's own stages, unless every condition has others."""
    stages = results.stages
    if not stages or all(each.stages for each in results.conditions.values()):
        return None
    rule = "by_turn" if any(stage.turns for stage in stages) else f"ceil({len(stages)}t/T)"
    return f"{rule}#{_stages_id(stages)}"


def _stages_id(stages: tuple[Stage, ...]) -> str:
    return digest([stage.model_dump() for stage in stages])


def _tokenizers(results: RunView) -> str | None:
    """Those behind Self-BLEU and Distinct-n, other than the usual one."""
    if not results.instruments.keys() & {"scores", "tags"}:
        return None
    used = set(map(tokenizer_for, results.store.replies_beyond_ascii())) - {DEFAULT_TOKENIZER}
    return ",".join(sorted(used)) or None
