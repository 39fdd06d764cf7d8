"""A tool is a decorated function. Its docstring and annotations are what a model reads, and what a call must fit."""

import asyncio
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, cast, get_args, get_origin, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from tillkeeper.domain.errors import InvalidInput, TillkeeperError

Function = Callable[..., Any]
SUPPLIED = ("customer_id", "action_id")  # by the desk: no model sees them, or can set them


class ToolError(TillkeeperError):
    """Raise it in a tool to tell the model what went wrong. In a write tool it means that nothing was done."""

    def __init__(self, message: str, *, retry: bool = False, code: str = "refused") -> None:
        super().__init__(message)
        self.retry, self.code = retry, code


@dataclass(frozen=True, eq=False)
class Tool:
    """Still callable as the function that it was made from."""

    function: Function
    writes: bool = False
    independent: bool = False
    timeout: float | None = None  # None for the desk's own tools, which run on the caller's thread
    examples: Sequence[str] = ()
    wording: str = ""
    was_done: Callable[[str], bool] | None = None

    def __call__(self, *args: Any, **named: Any) -> Any:
        return self.function(*args, **named)

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def supplied(self) -> list[str]:
        return [name for name in inspect.signature(self.function).parameters if name in SUPPLIED]

    @cached_property
    def spec(self) -> dict[str, Any]:
        description = " ".join((inspect.getdoc(self.function) or "").split())
        schema = self._arguments.model_json_schema()
        named = schema.pop("$defs", {})
        return {"name": self.name, "description": description, "parameters": _plain(schema, named)}

    def validate(self, args: object) -> dict[str, Any]:
        """The arguments as the function takes them."""
        return dict(self._checked(args))

    def as_json(self, args: object) -> dict[str, Any]:
        return self._checked(args).model_dump(mode="json", exclude_none=True)

    def run(self, args: object, **supplied: str | None) -> Any:
        value = self.function(**self.validate(args), **{name: supplied[name] for name in self.supplied})
        return asyncio.run(value) if inspect.iscoroutine(value) else value

    def _checked(self, args: object) -> BaseModel:
        try:
            return self._arguments.model_validate(args)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, f['loc'])) or 'arguments'}: {f['msg']}" for f in error.errors()[:5])
            raise ToolError("; ".join(faults), code="invalid_arguments") from None

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        hints, fields = get_type_hints(self.function, include_extras=True), {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            if name in SUPPLIED:
                continue
            if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise InvalidInput(f'tool "{self.name}": "{name}" must be a named argument with a type annotation')
            fields[name] = _described(hints[name]), ... if parameter.default is parameter.empty else parameter.default
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **cast(Any, fields))


@overload
def read_tool(function: Function, /) -> Tool: ...
@overload
def read_tool(
    *, independent: bool = ..., timeout: float = ..., examples: Sequence[str] = ...
) -> Callable[[Function], Tool]: ...
def read_tool(
    function: Function | None = None,
    /,
    *,
    independent: bool = False,
    timeout: float = 10.0,
    examples: Sequence[str] = (),
) -> Any:
    """A function that changes nothing, so that a model may call it freely.

    `independent` lets it run beside other such tools. `examples` are requests that it serves, to find it by.
    """
    return _decorator(function, independent=independent, timeout=timeout, examples=examples)


@overload
def write_tool(function: Function, /) -> Tool: ...
@overload
def write_tool(
    *, wording: str = ..., was_done: Callable[[str], bool] | None = ..., examples: Sequence[str] = ...
) -> Callable[[Function], Tool]: ...
def write_tool(
    function: Function | None = None,
    /,
    *,
    wording: str = "",
    was_done: Callable[[str], bool] | None = None,
    examples: Sequence[str] = (),
) -> Any:
    """A function that changes something. A model can only propose it; the gate calls it.

    `wording` follows "I can" in the quote, with {argument} placeholders. `was_done(action_id)` settles a call whose
    outcome is unknown; without it, staff do.
    """
    return _decorator(function, writes=True, wording=wording, was_done=was_done, examples=examples)


def _decorator(function: Function | None, **options: Any) -> Any:
    def decorate(function: Function) -> Tool:
        made = Tool(function, **options)
        if not re.fullmatch(r"[a-zA-Z]\w{0,63}", getattr(function, "__name__", ""), re.ASCII):
            raise InvalidInput(f"{function!r} cannot be a tool: give the function a plain name of up to 64 letters")
        try:
            description = made.spec["description"]
        except (PydanticUserError, NameError, RecursionError) as error:
            raise InvalidInput(f'tool "{made.name}": its arguments must have types that JSON can hold') from error
        if not description:
            raise InvalidInput(f'tool "{made.name}" needs a docstring: that is how a model knows when to use it')
        if "action_id" in made.supplied and not made.writes:
            raise InvalidInput(f'tool "{made.name}": only a write tool has an action_id')
        if isinstance(made.examples, str):
            raise InvalidInput(f'tool "{made.name}": examples must be a list of texts')
        return made

    return decorate(function) if function else decorate


def _described(hint: Any) -> Any:
    """In `Annotated[int, "how many"]`, the text is the argument's description."""
    texts = [note for note in get_args(hint)[1:] if isinstance(note, str)] if get_origin(hint) is Annotated else []
    return Annotated[hint, Field(description=texts[0])] if texts else hint


def _plain(schema: Any, named: Mapping[str, Any]) -> Any:
    """With references written out and no titles, which only cost tokens."""
    if isinstance(schema, list):
        return [_plain(each, named) for each in schema]
    if not isinstance(schema, dict):
        return schema
    whole = named.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
    kept = {
        key: value for key, value in whole.items() if key != "$ref" and not (key == "title" and isinstance(value, str))
    }
    return {key: _plain(value, named) for key, value in kept.items()}
