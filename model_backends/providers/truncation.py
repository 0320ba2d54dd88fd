"""Telling from the prompt tokens that a server counted whether it dropped part of the prompt."""

import re

from model_backends.chat import Request

_UNSPACED = (
    (re.compile(r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"), 2.0),  # Chinese characters
    (re.compile(r"[\u3040-\u30ff]"), 3.5),  # Japanese kana
    (re.compile(r"[\u0e00-\u109f\u1780-\u17ff]"), 6.0),  # Thai, Lao, Tibetan, Burmese, Khmer
)
"""Scripts without spaces, and generous bounds on the characters that one token holds."""
_LONGEST_TOKEN = 16
"""In characters, as a mean over a long run of any other letters."""
_REPEATED = re.compile(r"(.{1,4}?)\1{3,}")


def was_truncated(request: Request, read: int) -> bool:
    """`read` is compared with the fewest tokens that any tokenizer needs for the text.

    A count just under a power of two is a context limit, if the text is also longer than that
    count is likely to hold. Counts below any real context are placeholders.
    """
    if read < 500:
        return False
    texts = [message["content"] for message in request.messages]
    at_limit = (1 << (read - 1).bit_length()) - read <= 4
    margin = 1.15 if at_limit else 0.95
    if read >= margin * sum(map(_quick_upper_bound, texts)):
        return False
    return read < margin * sum(map(_fewest_tokens, texts))


def _quick_upper_bound(text: str) -> float:
    """Settles the usual case without the cost of the patterns."""
    if text.isascii():
        gaps = len(text) - len(text.encode().translate(None, b" \n\t"))
        return max(gaps + 1, len(text) / _LONGEST_TOKEN)
    # A character of a script without spaces has two more bytes, and counts for half a token.
    unspaced = (len(text.encode(errors="replace")) - len(text)) / 4
    return unspaced + max(len(text.split()), len(text) / _LONGEST_TOKEN)


def _fewest_tokens(text: str) -> float:
    """A token for each word, or by length in a script that does not part its words."""
    words = len(text.split())
    text = _REPEATED.sub(r"\1", text)  # A tokenizer may hold a long repetition in one token.
    unspaced = 0.0
    for script, characters_a_token in _UNSPACED:
        text, found = script.subn("", text)
        unspaced += found / characters_a_token
    return max(words, unspaced + max(len(text.split()), len(text) / _LONGEST_TOKEN))
