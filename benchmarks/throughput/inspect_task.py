"""The workload of `benchmarks.throughput` as an Inspect AI task, run by Inspect's own Python.

Whatever costs time and can be turned off is off, but for the log of samples: it holds the
transcripts, and is written once, at the end.
"""

import json
import sys
from typing import Any

import inspect_ai
import openai
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ResponseSchema,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from benchmarks.throughput.dialogue import VERDICTS, Messages, converse, for_judge, read_job

JOB = read_job()
_KINDS = {"system": ChatMessageSystem, "user": ChatMessageUser}


def model_for(role: str) -> Model:
    example = JOB["examples"][role]["body"]
    schema = example.get("response_format", {}).get("json_schema")
    config = GenerateConfig(
        max_connections=JOB["concurrency"],
        temperature=example.get("temperature"),
        response_schema=schema and ResponseSchema(name=role, json_schema=schema["schema"]),
    )
    return get_model(
        f"openai/{example['model']}",
        base_url=JOB["url"],
        api_key="none",
        config=config,
        memoize=False,
        responses_api=False,
        http_client=openai.DefaultAioHttpClient(),
    )


MODELS = {role: model_for(role) for role in ("target", "user", *VERDICTS)}


async def chat(role: str, messages: Messages) -> str:
    sent: Any = [_KINDS[each["role"]](content=each["content"]) for each in messages]
    return (await MODELS[role].generate(sent)).completion


@solver
def upset_user() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        async def target(line: str) -> str:
            state.messages.append(ChatMessageUser(content=line))
            output = await MODELS["target"].generate(state.messages)
            state.messages.append(output.message)
            return output.completion

        state.messages = []
        await converse(state.metadata, lambda messages: chat("user", messages), target)
        return state

    return solve


@scorer(metrics=[mean()])
def judge() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        said = [message.text for message in state.messages]
        verdicts = {
            kind: json.loads(await chat(kind, for_judge(JOB["examples"][kind], said)))
            for kind in VERDICTS
        }
        return Score(value=int(bool(verdicts["tags"]["breakdowns"])), metadata=verdicts)

    return score


if __name__ == "__main__":
    samples = [Sample(persona["opening"], metadata=persona) for persona in JOB["personas"]]
    (log,) = inspect_ai.eval(
        inspect_ai.Task(dataset=samples, solver=upset_user(), scorer=judge()),
        model=MODELS["target"],
        max_samples=JOB["concurrency"],
        max_connections=JOB["concurrency"],
        display="none",
        score_display=False,
        ctl_server=False,
        acp_server=False,
        log_dir=JOB["out"],
        log_format="json",
        log_realtime=False,
        log_model_api=False,
        log_header_only=True,
        log_buffer=len(samples) + 1,
    )
    sys.exit(None if log.status == "success" else f"Inspect ended with {log.error}")
