"""Each exported function: its name, its options, its job, and what it returns."""

from pathlib import Path

from duress.api.functions import Blocking, awaitable, blocking, reading
from duress.datasets import build_personas as persona_building
from duress.engine import study_size
from duress.gate import check as gate
from duress.judging import rejudge, validate_judge
from duress.judging.validate_judge import Validation
from duress.regression import shrink as shrinking
from duress.regression.shrink import Shrunk
from duress.settings.options.judging import JudgeOptions, TagOptions, ValidateOptions
from duress.settings.options.papers import QaOptions, RoleplayOptions
from duress.settings.options.reading import (
    AgreeOptions,
    CheckOptions,
    CompareOptions,
    ExportOptions,
    FramesOptions,
    PowerOptions,
    ReportOptions,
    SummarizeOptions,
)
from duress.settings.options.stress import (
    AuditionOptions,
    BuildPersonasOptions,
    HuntOptions,
    ReplayOptions,
    RerunOptions,
    ShrinkOptions,
    SimulateOptions,
)
from duress.sharing import export as exporting
from duress.sharing import rerun as rerunning
from duress.sharing.rerun import Rerun
from duress.studies import reading as stored
from duress.studies.hunt.study import HUNT
from duress.studies.hunt.types import Hunted
from duress.studies.qa.study import QA
from duress.studies.qa.types import Accuracies
from duress.studies.replay.study import REPLAY
from duress.studies.replay.types import Replayed
from duress.studies.roleplay.study import ROLEPLAY
from duress.studies.roleplay.types import Fidelities
from duress.studies.stress import audition as auditioning
from duress.studies.stress.audition import Audition
from duress.studies.stress.study import STRESS
from duress.studies.stress.types import Summary
from personas.users.persona import Persona

_SIMULATE = SimulateOptions, STRESS.run, "A `Summary`."
simulate: Blocking[Summary] = blocking("simulate", *_SIMULATE)
simulate_async = awaitable("simulate_async", *_SIMULATE)

_HUNT = (
    HuntOptions,
    HUNT.run,
    "`Hunted`, which is true if it passed.",
)
hunt: Blocking[Hunted] = blocking("hunt", *_HUNT)
hunt_async = awaitable("hunt_async", *_HUNT)

_JUDGE = JudgeOptions, rejudge.judge, "A `Summary`."
judge: Blocking[Summary] = blocking("judge", *_JUDGE)
judge_async = awaitable("judge_async", *_JUDGE)

_TAG = TagOptions, rejudge.tag, "A `Summary`."
tag: Blocking[Summary] = blocking("tag", *_TAG)
tag_async = awaitable("tag_async", *_TAG)

_REPLAY = ReplayOptions, REPLAY.run, "`Replayed`, which is true if it passed."
replay: Blocking[Replayed] = blocking("replay", *_REPLAY)
replay_async = awaitable("replay_async", *_REPLAY)

_SHRINK = ShrinkOptions, shrinking.shrink, "`Shrunk`."
shrink: Blocking[Shrunk] = blocking("shrink", *_SHRINK)
shrink_async = awaitable("shrink_async", *_SHRINK)

_QA = QaOptions, QA.run, "`Accuracies`."
qa: Blocking[Accuracies] = blocking("qa", *_QA)
qa_async = awaitable("qa_async", *_QA)

_ROLEPLAY = RoleplayOptions, ROLEPLAY.run, "`Fidelities`."
roleplay: Blocking[Fidelities] = blocking("roleplay", *_ROLEPLAY)
roleplay_async = awaitable("roleplay_async", *_ROLEPLAY)

audition: Blocking[Audition] = blocking(
    "audition", AuditionOptions, auditioning.audition, "An `Audition`."
)
rerun: Blocking[Rerun] = blocking("rerun", RerunOptions, rerunning.rerun, "A `Rerun`.")
validate: Blocking[Validation] = blocking(
    "validate",
    ValidateOptions,
    validate_judge.validate,
    "A `Validation`; with `examples`, recall and false alarms by label, in `labels`.",
)
build_personas: Blocking[list[Persona]] = blocking(
    "build_personas", BuildPersonasOptions, persona_building.build_personas, "A list of `Persona`."
)


def _exported(options: ExportOptions) -> list[Path]:
    return exporting.export(options).files


def _page(options: ReportOptions) -> Path:
    return stored.report(options)[0]


agree = reading("agree", AgreeOptions, stored.agree, "An `Agreement`.")
check = reading("check", CheckOptions, gate.check, "A `Gate`, which is true if it passed.")
compare = reading("compare", CompareOptions, stored.compare, "`Comparisons`.")
export = reading("export", ExportOptions, _exported, "The paths of the files.")
frames = reading("frames", FramesOptions, stored.frames, "`Frames`.")
power = reading("power", PowerOptions, study_size.power, "A `Power`.")
report = reading("report", ReportOptions, _page, "The path of the page.")
summarize = reading(
    "summarize",
    SummarizeOptions,
    stored.summarize,
    "A `Summary`; `Accuracies` for a run of `qa`; `Fidelities` for one of `roleplay`.",
)
