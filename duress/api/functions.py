"""Making a public function from a job and its `Options` class: keywords, checks and `help()`."""

import inspect
import textwrap
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Protocol, TypeVar, overload

from duress.cli.progress import TerminalProgress
from duress.engine.context import RunContext
from duress.engine.cost.forecast import Forecast
from duress.engine.models.retirement import with_successor
from duress.engine.progress import CallbackProgress, Progress
from duress.engine.workers import run_async
from duress.settings.arguments import options_and_config, options_from
from duress.settings.options.declare import About, Option, Options
from duress.settings.options.shared import CallOptions, ForecastOptions
from run_store.errors import InputError

Returned = TypeVar("Returned")
Returned_co = TypeVar("Returned_co", covariant=True)
Job = Callable[[Any, RunContext], Coroutine[Any, Any, Any]]
_PROGRESS = Option(
    "progress",
    bool | Callable[..., Any],
    False,
    About("True shows a bar. A function is called with each `ProgressEvent`."),
)


class Blocking(Protocol[Returned_co]):
    @overload
    def __call__(self, *args: Any, dry_run: Literal[True], **keywords: Any) -> Forecast: ...

    @overload
    def __call__(self, *args: Any, **keywords: Any) -> Returned_co: ...


def reading(
    name: str, kind: type[Options], job: Callable[[Any], Returned], returns: str
) -> Callable[..., Returned]:
    """For a job that calls no model."""

    def function(*args: Any, **keywords: Any) -> Returned:
        return job(options_from(kind, _by_name(name, kind, args, keywords)))

    _describe(function, name, kind, returns)
    return function


def awaitable(
    name: str, kind: type[CallOptions], job: Job, returns: str
) -> Callable[..., Coroutine[Any, Any, Any]]:
    """For a job that calls models, on the caller's event loop."""

    async def function(*args: Any, progress: Any = False, **keywords: Any) -> Any:
        options, config = options_and_config(kind, _by_name(name, kind, args, keywords))
        with _reporting(progress) as reporter:
            return await with_successor(job, options, RunContext.of(options, config, reporter))

    _describe(function, name, kind, returns)
    return function


def blocking(name: str, kind: type[CallOptions], job: Job, returns: str) -> Any:
    """The same as a plain function, which also works where a loop is running, as in a notebook."""
    start = awaitable(name, kind, job, returns)

    def function(*args: Any, **keywords: Any) -> Any:
        return run_async(start(*args, **keywords))

    _describe(function, name, kind, returns)
    return function


def _by_name(
    name: str, kind: type[Options], args: tuple[Any, ...], keywords: dict[str, Any]
) -> dict[str, Any]:
    arguments, rest = dict(keywords), list(args)
    for each in kind.declared().values():
        if each.about.positional and rest:
            if each.name in arguments:
                raise InputError(f"{each.name} is given twice. Leave out one.")
            arguments[each.name], rest = (rest, []) if each.is_list else (rest[0], rest[1:])
    if rest:
        example = next(each.name for each in kind.declared().values() if not each.about.positional)
        raise InputError(f"{name} takes {rest[0]!r} only by a keyword, such as {example}=.")
    return arguments


@contextmanager
def _reporting(progress: Any) -> Iterator[Progress]:
    if callable(progress):
        yield CallbackProgress(progress)
    elif progress is True:
        with TerminalProgress() as bar:
            yield bar
    elif progress in (False, None):
        yield Progress()
    else:
        raise InputError(f"progress is {progress!r}. Give True, or a function to call.")


def _describe(function: Any, name: str, kind: type[Options], returns: str) -> None:
    """Gives `function` the name, signature and docstring that `help()` and editors show."""
    options = list(kind.declared().values())
    if issubclass(kind, CallOptions):
        options.append(_PROGRESS)
    if issubclass(kind, ForecastOptions):
        returns += " With `dry_run=True`, a `Forecast`."
    lines = [kind.description(), "", "Args:"]
    for each in options:
        several = " One value or a list." if each.is_list and each.about.words != "one" else ""
        lines.append(_indented(f"{each.name}: {each.description}{several}"))
    lines += ["", "Returns:", _indented(returns), "", "Raises:"]
    lines.append(_indented("InputError: An argument or a file is wrong. Its message says which."))
    if issubclass(kind, CallOptions):
        lines.append(_indented("ModelError: A model cannot be used. What was paid for is stored."))
    function.__name__ = function.__qualname__ = name
    function.__module__ = "duress"
    function.__doc__ = "\n".join(lines)
    function.__signature__ = inspect.Signature([_parameter(each) for each in options])


def _indented(text: str) -> str:
    return textwrap.fill(text, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)


def _parameter(each: Option) -> inspect.Parameter:
    kinds = inspect.Parameter
    if each.about.positional and each.is_list:
        return inspect.Parameter(each.name, kinds.VAR_POSITIONAL)
    kind = kinds.POSITIONAL_OR_KEYWORD if each.about.positional else kinds.KEYWORD_ONLY
    return inspect.Parameter(
        each.name, kind, default=kinds.empty if each.required else each.default
    )
