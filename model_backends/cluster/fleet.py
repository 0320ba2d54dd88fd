"""A job's workers: starting them, and getting each call answered by one that lives."""

import asyncio
import importlib.metadata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from model_backends.chat import Message, ModelError, Request
from model_backends.cluster.placement import Node, usable
from model_backends.cluster.routing import Router
from model_backends.cluster.wire import unwrap
from model_backends.cluster.worker import Worker
from model_backends.spec import ModelSpec

_SECONDS_TO_START = 120
_RESOURCES = ("CPU", "GPU", "memory")


@dataclass(frozen=True, eq=False)
class _Copy:
    node: Node
    actor: Any


class _Gone(Exception):
    pass


class Fleet:
    def __init__(self, cores_each: int) -> None:
        self._cores_each = cores_each
        self._router = Router[_Copy]()
        self._specs: list[ModelSpec] = []
        self._sizes: dict[Node, int] = {}
        self._spread = False
        self._last_loss = ""

    async def load(self, spec: ModelSpec) -> None:
        """At first into one worker a node, which downloads it once and shows what it takes."""
        if not self._specs:
            nodes = await _free_nodes()
            await _require_duress(nodes)
            for node in nodes:
                self._start(node, node.cores // node.copies(self._cores_each))
        self._specs.append(spec)
        await self._on_all(self._load)

    async def spread(self) -> int:
        """Fill each node with workers, and return how many there are."""
        if not self._spread:
            self._spread = True
            for node in [copy.node for copy in self._router.workers]:
                copies = node.copies(self._cores_each, self._sizes[node])
                for _ in range(copies - 1):
                    self._start(node, node.cores // copies)
            await self._on_all(self._load)
        await self._on_all(self._keep_within)
        return len(self._router.workers)

    async def chat(self, spec: ModelSpec, request: Request) -> Any:
        return await self._call(request.session, request.messages, spec, "chat", request)

    async def choose(self, spec: ModelSpec, messages: Sequence[Message], *rest: object) -> Any:
        return await self._call("", messages, spec, "choose", messages, *rest)

    async def _call(self, session: str, messages: Sequence[Message], *arguments: object) -> Any:
        while True:
            self._require_workers()
            with self._router.route(session, messages) as copy:
                try:
                    return await self._answer(copy, copy.actor.call.remote(*arguments))
                except _Gone:
                    continue

    def _start(self, node: Node, cores: int) -> None:
        actor = ray.remote(Worker).options(
            num_cpus=cores, num_gpus=min(node.gpus, 1), max_concurrency=10_000, **_on(node)
        )
        self._router.workers.append(_Copy(node, actor.remote()))

    async def _load(self, copy: _Copy) -> None:
        # Another job may have taken the cores, and Ray would wait for them without end.
        await self._answer(copy, copy.actor.__ray_ready__.remote(), _SECONDS_TO_START)
        try:
            self._sizes[copy.node] = await self._answer(copy, copy.actor.load.remote(self._specs))
        except ModelError as error:
            raise ModelError(f"On the Ray node at {copy.node.address}: {error}") from None

    async def _keep_within(self, copy: _Copy) -> None:
        node = copy.node
        copies = sum(other.node == node for other in self._router.workers) or 1
        share = max(node.cores // copies, 1), node.cache_memory(copies)
        await self._answer(copy, copy.actor.keep_within.remote(*share))

    async def _on_all(self, work: Any) -> None:
        for outcome in await asyncio.gather(
            *map(work, self._router.workers), return_exceptions=True
        ):
            if outcome and not isinstance(outcome, _Gone):
                raise outcome
        self._require_workers()

    async def _answer(self, copy: _Copy, promised: Any, seconds: float | None = None) -> Any:
        try:
            return unwrap(await asyncio.wait_for(promised, seconds))
        except RayTaskError:  # The worker lives, and its code raised.
            raise
        except (RayError, TimeoutError) as error:
            if copy in self._router.workers:
                self._router.workers.remove(copy)
                ray.kill(copy.actor)
            what = "did not start" if isinstance(error, TimeoutError) else "died"
            self._last_loss = f"the last, at {copy.node.address}, {what}"
            raise _Gone from None

    def _require_workers(self) -> None:
        if not self._router.workers:
            raise ModelError(
                f"No Ray worker is left ({self._last_loss}). Check the nodes with `ray status`; "
                "if memory ran out, lower --concurrency."
            )


def _on(node: Node) -> dict[str, Any]:
    return {"scheduling_strategy": NodeAffinitySchedulingStrategy(node.id, soft=False)}


async def _free_nodes() -> list[Node]:
    for _ in range(20):  # The job before this one may still be giving its cores back.
        alive = [node for node in ray.nodes() if node["Alive"]]
        free = ray._private.state.available_resources_per_node()
        nodes = [
            Node(
                node["NodeID"],
                node["NodeManagerAddress"],
                *(int(free.get(node["NodeID"], {}).get(kind, 0)) for kind in _RESOURCES),
            )
            for node in alive
        ]
        if sum(node.cores for node in nodes) >= sum(n["Resources"].get("CPU", 0) for n in alive):
            break
        await asyncio.sleep(0.25)
    if not usable(nodes):
        raise ModelError("The Ray cluster has no free core or GPU. Add a node, or wait for one.")
    return usable(nodes)


async def _require_duress(nodes: list[Node]) -> None:
    def version() -> str | None:
        """Nested, so that Ray sends its code and a node needs no Duress to run it."""
        try:
            return importlib.metadata.version("duress")
        except importlib.metadata.PackageNotFoundError:
            return None

    task = ray.remote(version)
    asked = [task.options(num_cpus=0, **_on(node)).remote() for node in nodes]
    for node, theirs in zip(
        nodes, await asyncio.gather(*asked, return_exceptions=True), strict=True
    ):
        if not isinstance(theirs, BaseException):  # A dead node shows when its worker starts.
            node.require_version(theirs, importlib.metadata.version("duress"))
