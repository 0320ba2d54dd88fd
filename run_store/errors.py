"""The error for anything that the user has to put right."""


class InputError(Exception):
    """Bad input. The message is one line: the place, the cause and the remedy."""
