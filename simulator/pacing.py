"""The pacing function: which stage of rising emotion each user turn is in."""


def stage_of(turn: int, turns: int, stages: int) -> int:
    """π(t) = ⌈St/T⌉ for S stages, with turns and stages counted from 1."""
    return -(-stages * turn // turns)
