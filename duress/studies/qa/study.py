"""Benchmark questions with and without emotion prefixes: dialogues of one scripted turn."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duress.engine.conditions import conditions_for
from duress.engine.context import RunContext
from duress.engine.plan import Plan
from duress.engine.run_folder import RunFolder, default_folder
from duress.results.measures import ANSWER_MEASURES, Measure
from duress.results.rows import Row
from duress.results.run_view import RunView
from duress.results.study_design import Words
from duress.settings.options.papers import QaOptions
from duress.settings.run_settings import RunSettings
from duress.studies.qa import finding  # noqa: F401 (It registers how Accuracies are shown.)
from duress.studies.qa.prefix_checks import check_authors, read_sheets, require_same_questions
from duress.studies.qa.questions import item_of, questions_for
from duress.studies.qa.summary import accuracies_of
from duress.studies.qa.types import Accuracies
from duress.studies.rerunnable import Rerunnable
from duress.studies.stress.chatbot_study import ChatbotStudy
from duress.studies.study import RunnableStudy
from judges.answers import marking as answers
from model_backends.spec import ModelSpec
from personas.questions.library import Question
from run_store.files.settings_files import checked
from run_store.records import Item
from run_store.store import Store
from run_store.verdicts import Answer, Instrument
from simulator.dialogue.script import Line, QuestionScript, Script
from simulator.prefixes.arms import NONE, arms_for

if TYPE_CHECKING:
    from duress.reporting.exhibits import Browser, Contents

_READER = Instrument(kind="answer", judge="code", rubric={"version": answers.VERSION})


class Questions(Rerunnable, RunnableStudy[QaOptions]):
    name = "qa"
    words = Words(
        signed_items="questions",
        dialogue="answer",
        called="question",
        another_condition="--emotion anger",
        to_pair="Run both on the same questions, with the same --n and --seed.",
    )
    verdicts = ("answer",)
    usual_rate = 0.5
    reward_goals = ("accuracy",)
    why_not_rated = why_not_judged = (
        "answers to questions, which code checks. Use show, compare, export or report on it"
    )

    def default_folder(self, options: QaOptions, targets: list[ModelSpec]) -> Path:
        source = options.task or Path(options.data or "").stem
        names = sorted(target.name for target in targets)
        return default_folder(*names, under=f"{source}-{options.split}".lower())

    async def plan(
        self, options: QaOptions, targets: list[ModelSpec], folder: RunFolder, context: RunContext
    ) -> Plan:
        questions = questions_for(options)
        sheet = read_sheets(options.prefixes, questions, context.progress)
        prefixes = [NONE, *options.emotion] if options.baseline else options.emotion
        states = {question.id: question.text for question in questions}
        arms = await arms_for(prefixes, states, intensities=options.intensity, sheet=sheet)
        check_authors(sheet or {}, arms, options.seed)
        plan = Plan(
            study=self,
            items={question.id: item_of(question) for question in questions},
            scripts={question.id: _script(question) for question in questions},
            conditions=conditions_for(targets, [None], (), arms),
            targets=targets,
            settings=RunSettings(
                turns=1, temperature=0, seed=options.seed, max_tokens=options.max_tokens
            ),
            repeats=options.repeats,
            arms=arms,
        )
        if folder.store and folder.settings.study == self.name:
            require_same_questions(folder.store, plan, options.seed)
        return self.with_own_work(plan)

    def with_own_work(self, plan: Plan) -> Plan:
        register = cache(lambda store: store.add_instrument(_READER))

        def on_end(store: Store, id_: str) -> None:
            register(store)  # So that the answers can be read while the run goes on.
            _read_answer(store, id_)

        # One turn holds little memory, so the batch can be wider.
        return replace(plan, on_end=on_end, batch=32)

    def restore(self, record: Any, place: str, settings: RunSettings) -> tuple[Item, Script]:
        question = checked(record, Question, place)
        return Item(id=question.id, category=question.task, profile=record), _script(question)

    async def after_dialogues(
        self, options: QaOptions, store: Store, context: RunContext
    ) -> list[str]:
        return await self.after_rerun(store, context)

    async def after_rerun(self, store: Store, context: RunContext) -> list[str]:
        """Marks the replies that an earlier command, or an earlier reader, has left unmarked."""
        store.add_instrument(_READER)
        for id_ in store.statuses().keys() - store.verdicts(_READER.id).keys():
            _read_answer(store, id_)
        return []

    def measures(self, run: RunView) -> list[Measure]:
        return list(ANSWER_MEASURES)

    def cells(self, run: RunView, row: Row, record: dict[str, Any]) -> dict[str, object]:
        answer = record["answer"] or {}
        return super().cells(run, row, record) | {key: answer.get(key) for key in ("given", "gold")}

    def summarize(self, run: RunView) -> Accuracies:
        return accuracies_of(run)

    def report(self, run: RunView) -> "Contents":
        from duress.studies.qa.report.contents import qa_contents  # Slow to import.

        return qa_contents(run)

    def browser(self, run: RunView) -> "Browser":
        from duress.studies.qa.report.transcripts import answer_browser  # Slow to import.

        return answer_browser(run)


class PrefixWriting(ChatbotStudy):
    """The run that keeps the paid replies of `duress prefixes`."""

    name = "prefixes"
    words = Words(signed_items="questions")
    why_not_rerun = why_not_judged = (
        "a writer's prefixes. Give their sheet to `duress qa --prefixes`"
    )


def _script(question: Question) -> Script:
    return QuestionScript((Line(question.prompt),), 1)


def _read_answer(store: Store, id_: str) -> None:
    dialogue = store.dialogue(id_)
    if dialogue.status != "complete":
        return
    question = Question.model_validate(store.item(dialogue.key.item).profile)
    given = answers.extract(
        dialogue.replies[0], kind=question.kind, options=question.options, question=question.text
    )
    right = given is not None and answers.is_right(given, question.answer, kind=question.kind)
    store.add_verdict(id_, _READER.id, Answer(given=given, right=right))


QA = Questions()
PREFIXES = PrefixWriting()
