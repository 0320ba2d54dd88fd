"""How many workers each node gets."""

from dataclasses import dataclass

from model_backends.chat import ModelError

_FOR_WEIGHTS = 2 / 3
"""Of a node's memory. The rest is for what the models have read."""


@dataclass(frozen=True)
class Node:
    """With what is free on it."""

    id: str
    address: str
    cores: int
    gpus: int
    memory: float

    def copies(self, cores_each: int, size: int = 1) -> int:
        """`size` is the memory that one worker takes with every model loaded."""
        held = int(self.memory * _FOR_WEIGHTS // size)
        return self.gpus or max(1, min(self.cores // cores_each, held))

    def cache_memory(self, copies: int) -> int:
        return int(self.memory * (1 - _FOR_WEIGHTS) / copies)

    def require_version(self, theirs: str | None, ours: str) -> None:
        if theirs != ours:
            has = f"Duress {theirs}" if theirs else "no Duress"
            raise ModelError(
                f"The Ray node at {self.address} has {has}. Install Duress {ours} there, with its "
                "`local` and `ray` extras, and start the node again."
            )


def usable(nodes: list[Node]) -> list[Node]:
    """Beside GPUs, a CPU would hold its dialogues up, and answer in another precision."""
    return [node for node in nodes if node.gpus] or [node for node in nodes if node.cores]
