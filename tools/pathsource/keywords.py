"""Command options as Python keywords: in signatures, docstrings and messages."""

import functools
import inspect
import re
import shlex
import textwrap
from collections.abc import Callable

from pathsource.commands import COMMANDS
from pathsource.core.declaration import format_flag
from pathsource.core.messages import translate_messages

_OPTIONS = {
    format_flag(name): option for command in COMMANDS.values() for name, option in command.options.items()
}
_MENTION = re.compile(r"`[^`]*`|(?<![^\s(])(--[a-z][a-z-]*)(?: ([a-z-]+\b))?")


def translate_to_keywords(message: str) -> str:
    """Replace each flag in `message` by its keyword. Whole command lines stay as they are."""

    def translate_mention(mention: re.Match[str]) -> str:
        if mention[0].startswith("`--"):
            return _format_as_keywords(mention[0][1:-1])
        if mention[1] not in _OPTIONS:
            return mention[0]
        if mention[2] in _OPTIONS[mention[1]].choices:
            return _format_as_keywords(mention[0])
        return _format_as_keywords(mention[1]) + mention[0][len(mention[1]) :]

    return _MENTION.sub(translate_mention, message)


def _format_as_keywords(command_line: str) -> str:
    values: dict[str, list[str]] = {}
    try:
        for word in shlex.split(command_line):
            if word in _OPTIONS or not values:
                current = values.setdefault(word[2:].replace("-", "_"), [])
            else:
                current.append(word)
    except ValueError:  # a user's name holds a lone quote
        return f"`{command_line}`"
    keywords = (f"{name}={' '.join(words)!r}" if words else name for name, words in values.items())
    return f"`{', '.join(keywords)}`"


def expose_options[**Parameters, Returned](
    command: str | None = None,
) -> Callable[[Callable[Parameters, Returned]], Callable[Parameters, Returned]]:
    """Decorate a function so that its messages name keywords, and its `**options` are those of `command`."""

    def decorate(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
        @functools.wraps(function)
        def wrapper(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            with translate_messages(translate_to_keywords):
                return function(*arguments, **keywords)

        if command:
            options = COMMANDS[command].options
            signature = inspect.signature(function)
            *explicit, _ = signature.parameters.values()
            derived = [
                inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
                for name, option in options.items()
                if name not in signature.parameters
            ]
            wrapper.__signature__ = signature.replace(parameters=[*explicit, *derived])  # type: ignore[attr-defined]
            entries = (
                f"{name}\n{_format_description(option.description, option.choices)}"
                for name, option in options.items()
            )
            wrapper.__doc__ = "\n".join(
                [inspect.getdoc(function) or "", "", "Parameters", "-" * 10, *entries]
            )
        return wrapper

    return decorate


def _format_description(description: str, choices: tuple[str, ...]) -> str:
    text = translate_to_keywords(description)
    text = f"{text[0].upper()}{text[1:]}." + (f" One of {', '.join(map(repr, choices))}." if choices else "")
    return textwrap.indent(textwrap.fill(text), "    ")
