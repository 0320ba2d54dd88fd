"""The pacing function: which stage of rising emotion each user turn is in."""

STAGE_COUNT = 5


def stage_of(turn: int, turns: int) -> int:
    """π(t) = ⌈5t/T⌉, with turns and stages counted from 1."""
    return -(-STAGE_COUNT * turn // turns)
