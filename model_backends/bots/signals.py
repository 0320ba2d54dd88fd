"""How a bot's answer says that it failed, is unfinished or has ended, whatever its status."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from http import HTTPStatus
from typing import Any

from model_backends.bots.paths import plain
from model_backends.finish import ending

_ERROR_KEYS = {
    *("error", "errors", "err", "exception", "is_error", "has_error", "failed"),
    *("error_code", "errcode", "error_message", "error_msg", "error_text", "error_type"),
}
_SUCCESS_KEYS = {"success", "succeeded", "successful", "is_success", "ok"}
_STATUS_KEYS = {"status", "state", "type", "event", "kind", "object", "result", "outcome"}
_CODE_KEYS = {"status", "code", "status_code", "http_status"}
_REPORT_KEYS = {"meta", "metadata", "response_metadata", "status", "header"}
_FINISH_KEYS = ("finish_reason", "done_reason", "stop_reason")
"""In order of trust: beside a `finish_reason`, vLLM's `stop_reason` is the token that it met."""
_NO_ERROR = {"0", "200", "ok", "success", "none", "null", "false", "no_error"}
_MACHINERY = (
    "run|response|request|message|reply|generation|completion|inference|model|llm|upstream|"
    "provider|service|server|backend|gateway|api|internal|connection|stream|chat|workflow|task|turn"
)
_FAILURE = re.compile(
    r"(^|_)(err(or(ed)?)?|exception|fault|time_?out|timed_out|overloaded|rate_limited)$|^error_"
    rf"|(^|(^|_)({_MACHINERY})_)"
    r"(fail(ed|ure)?|abort(ed)?|cancell?ed|interrupted|incomplete|unavailable)$"
)
_UNDER_WAY = (
    "partial|incomplete|unfinished|pending|queued|in_?progress|processing|running|generating|"
    "streaming|thinking|typing|loading"
)
_UNFINISHED_STATUS = re.compile(
    rf"(({_MACHINERY}|job|status|state)_)*(still_)?({_UNDER_WAY}|working|busy|started|starting|"
    r"submitted|accepted|scheduled|deferred|in_queue|enqueued|retrying|requires_action|"
    r"not_(ready|started|done|finished|completed?)|202|206)"
)
_PROGRESS_KEY = re.compile(
    rf"(({_MACHINERY}|job|answer|processing|http)_?)?(status|state|phase)(_code)?|code"
)
_FLAG_PREFIX = rf"(({_MACHINERY}|job|answer)_)?(is_)?"
_UNFINISHED_FLAG = re.compile(rf"{_FLAG_PREFIX}(?!streaming|thinking|typing)({_UNDER_WAY})")
"""Those left out may only repeat a setting of the request."""
_FINISHED_FLAG = re.compile(rf"{_FLAG_PREFIX}(done|finished|completed?|final|ready|end_turn)")
_PAGE = re.compile(r"<(!doctype|\?xml|html|head|body|title|meta|center|h1)\b", re.IGNORECASE)
_PHRASES = "|".join(re.escape(status.phrase) for status in HTTPStatus if status >= 400)
_STATUS_LINE = re.compile(
    rf"(<[^>]{{1,200}}>\s*){{0,9}}(HTTP(/[\d.]+)? |Error:? )?"
    rf"[45]\d\d\W{{1,3}}({_PHRASES})\W*(\n|<|$)"
    r"|(Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out)\W*$"
    r"|Traceback \(most recent call last\)|<!doctype html|<html\b|\[object Object\]$"
    # How the makers' packages word an exception, which a bot may pass on after a few words.
    r"|.{0,60}Error code: [45]\d\d - \{",
    re.IGNORECASE,
)


class BotError(Exception):
    """The bot reported an error inside a 200."""

    def __init__(self, body: object) -> None:
        self.body = body


class NoReply(Exception):
    """The answer holds no whole reply. The message goes on from the bot's name."""

    def __init__(self, message: str, *, garbled: bool = False) -> None:
        super().__init__(message)
        self.garbled = garbled
        """Whether no setting could have read it."""


def require_no_error(
    objects: Iterable[dict[str, Any]], reply_path: str = "", normal: Collection[str] = ()
) -> None:
    """The reply's own key is left out: in `{"result": "Failed"}` it may hold the bot's words.

    `normal` is the `finish_reasons` setting, whose values are no error under any key.
    """
    reply_key, allowed = reply_path.rpartition(".")[2], set(map(plain, normal))
    for fields in _with_reports(objects):
        for key, value in fields.items():
            if key == reply_key or (isinstance(value, str) and plain(value) in allowed):
                continue
            if _means_error(plain(str(key)), value):
                raise BotError(fields)


def _with_reports(objects: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Each object, and those in it that describe the answer rather than its subject."""
    for fields in objects:
        yield fields
        for key, value in fields.items():
            if isinstance(value, dict) and plain(str(key)) in _REPORT_KEYS:
                yield value


def _means_error(key: str, value: object) -> bool:
    if key in _ERROR_KEYS:
        values = value.values() if isinstance(value, dict) else [value]
        return any(each and plain(str(each)) not in _NO_ERROR for each in values)
    if key in _SUCCESS_KEYS:
        return value in (False, "false")
    if key in _CODE_KEYS and re.fullmatch("[45][0-9]{2}", str(value)):
        return True
    return key in _STATUS_KEYS and isinstance(value, str) and names_failure(plain(value))


def names_failure(name: str) -> bool:
    """For a status or an event's name, such as `error`, `run_failed` or `response_incomplete`.

    `order_cancelled` and `payment_failed` are about the customer's business, not the answer.
    """
    return len(name) < 40 and name not in _NO_ERROR and bool(_FAILURE.search(name))


def mentions_failure(text: str) -> bool:
    """For text that is no part of the reply, such as `[ERROR]` among a stream's JSON events."""
    return any(map(names_failure, re.findall(r"[^\W_]+", plain(text[:200]))))


def _sign_of_unfinished(
    objects: Iterable[dict[str, Any]], reply_path: str, normal: Collection[str]
) -> str | None:
    """The entry that says that more is to come, such as `status=pending` or `done=false`.

    It may be about a ticket or the conversation instead. Then `normal` names it, or its value.
    """
    reply_key, allowed = reply_path.rpartition(".")[2], set(map(plain, normal))
    for fields in _with_reports(objects):
        for key, value in fields.items():
            if key == reply_key or not isinstance(value, str | int) or len(str(value)) > 40:
                continue
            name, word = plain(str(key)), plain(str(value))
            if _means_unfinished(name, word) and not allowed & {word, f"{name}={word}"}:
                return f"{name}={word}"
    return None


@lru_cache(maxsize=2**10)
def _means_unfinished(key: str, word: str) -> bool:
    if word in ("false", "0"):
        return bool(_FINISHED_FLAG.fullmatch(key))
    if word in ("true", "1"):
        return bool(_UNFINISHED_FLAG.fullmatch(key))
    return bool(_PROGRESS_KEY.fullmatch(key) and _UNFINISHED_STATUS.fullmatch(word))


def require_finished(
    objects: Iterable[dict[str, Any]], reply_path: str = "", normal: Collection[str] = ()
) -> None:
    if sign := _sign_of_unfinished(objects, reply_path, normal):
        raise NoReply(
            f'said that its answer is unfinished. If "{sign}" is about something else, '
            "add that to finish_reasons for this model in duress.toml",
            garbled=True,
        )


def is_page(text: str) -> bool:
    return bool(_PAGE.match(text.lstrip()))


def require_words(text: str) -> None:
    """Refuse a reply that is itself an error which a proxy or a wrapper passed on."""
    if _STATUS_LINE.match(text):
        raise BotError(re.sub(r"<[^>]*>", " ", text[:1000]))
    if text.startswith("{"):
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            return
        require_no_error([parsed])


def finish_reason(objects: Iterable[dict[str, Any]]) -> object:
    """The last that is given. An empty string if the key is there but null, else None."""
    found = None
    for fields in _with_reports(objects):
        given = {plain(str(key)): value for key, value in fields.items()}
        if reasons := [given[key] for key in _FINISH_KEYS if key in given]:
            found = next(filter(None, reasons), None) or found or ""
        if given.get("truncated") is True and ending(found) == "stop":
            found = "length"
    return found
