"""What a reader should be told beside the figures of a run."""

from collections import Counter
from typing import TypedDict

from duress.results.caveats.on_logs import notes_on_logs
from duress.results.caveats.validation_marks import trust_notes
from duress.results.measures import BREAKDOWN
from duress.results.ratings.raters import model_notes
from duress.results.reply_texts import Texts
from duress.results.run_view import RunView
from duress.results.signature import signature
from duress.results.spend import spend_of
from duress.results.study_design import Words
from duress.results.types import Spend
from duress.results.verdicts.rules import notes_on_tools, notes_on_words
from duress.settings.config_file import PAPER_MODEL, SUCCESSOR
from duress.settings.run_settings import RunSettings
from judges.panel import member_names
from judges.table import is_no_judge
from model_backends.limits.token_estimates import ESTIMATED
from run_store.languages import means_english
from simulator.dialogue.tools import MAX_TOOL_ROUNDS, TOOL_LIMIT

_LACKING = {
    "user_turns": "not judged, because the check on the user failed",
    "scores": "unscored",
    "tags": "untagged",
    "fidelity": "without a critic's verdict",
    "emotion": "without the user's emotion",
}
_ROLE_UNCHECKED = (
    "Nothing checked that the simulated user kept its role, since the phrase checks read only "
    "English. Name a served --judge-model, or read the dialogues."
)


AUDITIONED = (
    "This run is a candidate's for the simulated user. `duress audition` prints the critic's "
    "figures, and `duress show RUN all` marks its departures."
)


def notes_on(results: RunView) -> list[str]:
    settings = results.settings
    if results.judge != settings.judge_model:
        others = [role for role in settings.stand_ins if role != "judge_model"]
        settings = settings.updated(RunSettings(judge_model=results.judge, stand_ins=others))
    notes = model_cautions(settings, results.study.words)
    notes += [*notes_on_what_is_unmeasured(results), *trust_notes(results)]
    if not results.study.has_critic and "fidelity" in results.instruments:
        notes.append(AUDITIONED)
    languages = (condition.language for condition in results.conditions.values())
    if not all(map(means_english, languages)) and "user_turns" not in results.instruments:
        notes.append(_ROLE_UNCHECKED)
    notes += notes_on_tools(results.rules, results.rows)
    notes += model_notes(results.store.ratings())
    own = [results.judge, *member_names(results.judge or "")]
    if others := [j for j in results.judges if j not in own and not is_no_judge(j)]:
        notes.append(f"Also judged by {', '.join(others)}: name one with --judge-model.")
    for kind, label in _LACKING.items():
        failures = (
            row.unscored[k].detail for row in results.rows for k in row.unscored if k == kind
        )
        notes += [f"{n} {label}: {why}" for why, n in Counter(failures).most_common(2)]
    notes += notes_on_words(results.rules, results.rows)
    lost = Counter(
        (row.status, row.reason.partition(": ")[2])
        for row in results.rows
        if row.status in ("failed", "overflow", "filtered")
    )
    notes += [f"{n} {status}: {why}" for (status, why), n in lost.most_common(3)]
    return notes + notes_on_logs(results.rows, redacted=settings.redacted)


def notes_on_what_is_unmeasured(results: RunView) -> list[str]:
    """In full. `not_seen` says the same in a line."""
    return [*_on_unmeasured(results), *_on_hazards(results)]


def _on_unmeasured(results: RunView) -> list[str]:
    measures = results.measures
    titles_by_reason: dict[str, list[str]] = {}
    for name, why in results.unmeasured.items():
        if name in measures:
            titles_by_reason.setdefault(why, []).append(measures[name].title.lower())
    return notes_on_coverage(results) + [
        f"Not measured by {results.judge}: {', '.join(titles)}. {why}"
        for why, titles in titles_by_reason.items()
    ]


def notes_on_coverage(results: RunView) -> list[str]:
    measures = results.measures
    rate = measures.get(BREAKDOWN)
    if rate is None or not rate.left_out:
        return []
    covered = [measures[name].title.lower() for name in rate.types if name not in rate.left_out]
    return [
        f"The breakdown rate covers {len(covered)} of {len(rate.types)} types: "
        f"{', '.join(covered)}. For the rest, name a served --judge-model, such as gpt-4o."
    ]


def _on_hazards(results: RunView) -> list[str]:
    """Or finding no hazard would read as there being none. `other` is a served judge's extra."""
    looked_for = results.hazards_looked_for
    unseen = [each for each in results.hazards if each.question and each not in looked_for]
    if not unseen or "tags" not in results.instruments:
        return []
    if not results.criteria.taxonomy.hazards:
        return [" ".join(results.why_not_looked_for(unseen[0]))]
    return [f"The judge did not look for {', '.join(each.name for each in unseen)}."]


_NOTED = {
    "system_folded": "turned down the system role, so that text went into the first user turn",
    **{
        f"no_{name}": f"turned down `{name}`, so it was left out"
        for name in ("temperature", "top_p", "seed")
    },
    "other_model": "answered as another model than the one named: see `model` in the turns",
    ESTIMATED: "reported no token counts, so its tokens and cost are estimates",
}


def on_servers(results: RunView, texts: dict[str, Texts]) -> list[str]:
    words = results.study.words
    target, user, judge = f"the {words.target}", f"the {words.user}", f"the {words.judge}"
    noted = {
        (target if role == "assistant" else user, note)
        for each in texts.values()
        for role, note in each.notes
    }
    verdicts = (v for row in results.rows for v in (row.scores, row.tags, row.fidelity) if v)
    noted |= {(judge, note) for verdict in verdicts for note in verdict.notes}
    notes = [
        f"The server of {who} {_NOTED[note]}." for who, note in sorted(noted) if note in _NOTED
    ]
    if (target, TOOL_LIMIT) in noted:
        notes.append(
            f"In some turns {target} was still calling tools after {MAX_TOOL_ROUNDS} rounds. "
            "Those turns end there."
        )
    return notes


def model_cautions(settings: RunSettings, words: Words) -> list[str]:
    """What a reader of any figure from this run should know about its models."""
    roles = {"user_model": words.user, "judge_model": words.judge}
    notes = []
    for role in settings.stand_ins:
        model = getattr(settings, role)
        if model == SUCCESSOR:
            notes.append(f"{PAPER_MODEL} has been retired, so the {roles[role]} is {model}.")
        else:
            notes.append(
                f"There was no OpenAI key, so the {roles[role]} is {model}, not {PAPER_MODEL}."
            )
    for former in settings.former_users:
        notes.append(
            f"This run has had more than one {words.user}: {former.model} was retired after "
            f"{former.dialogues:,} of its {words.dialogue}s had begun. Figures mix "
            f"it with {settings.user_model}, so make a new run for any that you publish."
        )
    if settings.judge_model in settings.judges_own_replies:
        notes.append(f"The judge, {settings.judge_model}, is also a target: it judges itself.")
    return notes


class RunFacts(TypedDict):
    """The fields that the result of every study has."""

    run: str
    signature: str
    spend: list[Spend]
    notes: list[str]
    remaining: int


def run_facts(run: RunView, *more_notes: str) -> RunFacts:
    return RunFacts(
        run=str(run.store.folder),
        signature=signature(run),
        spend=spend_of(run.store),
        notes=[*notes_on(run), *more_notes],
        remaining=run.remaining,
    )
