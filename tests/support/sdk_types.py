"""Holds a request's body against the types of its vendor's official SDK."""

import types
from collections import abc
from functools import cache
from importlib import import_module
from typing import Any, Literal, NotRequired, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

BODIES = {
    "openai": ("openai.types.chat.completion_create_params", "CompletionCreateParamsStreaming"),
    "responses": ("openai.types.responses.response_create_params", "ResponseCreateParamsStreaming"),
    "anthropic": ("anthropic.types.message_create_params", "MessageCreateParamsStreaming"),
}
BEYOND_THE_SDK = {"reasoning_content"}
"""It goes only to a server that sent it, as DeepSeek's and vLLM do."""


def problems_in(request):
    """What the SDK's types have against the body. Unlike pydantic, this allows no field that they lack."""
    module, name = BODIES[request.protocol]
    body = dict(request.body)
    if request.protocol == "anthropic" and "haiku-4-5" in request.model:
        body.pop("temperature", None)  # it left the SDK when the newer models stopped taking it
    return list(_problems(body, getattr(import_module(module), name), "body"))


@cache
def _fields(kind):
    hints = get_type_hints(kind, include_extras=True)
    required = {name for name, hint in hints.items() if get_origin(hint) is Required}
    return get_type_hints(kind), required


def _problems(value, kind, where):
    origin = get_origin(kind)
    arguments = get_args(kind)
    if kind in (Any, object):
        return
    if origin in (Required, NotRequired):
        yield from _problems(value, arguments[0], where)
    elif origin in (Union, types.UnionType):
        yield from min((list(_problems(value, each, where)) for each in arguments), key=len)
    elif origin is Literal:
        if value not in arguments:
            yield f"{where} is {value!r}, and not one of {arguments}"
    elif is_typeddict(kind) and isinstance(value, dict):
        fields, required = _fields(kind)
        yield from (f"{where} lacks {name}" for name in required - value.keys())
        yield from (f"{where} has no field {name}" for name in value.keys() - fields.keys() - BEYOND_THE_SDK)
        for name in value.keys() & fields.keys():
            yield from _problems(value[name], fields[name], f"{where}.{name}")
    elif origin in (dict, abc.Mapping) and isinstance(value, dict):
        for name, each in value.items():
            yield from _problems(each, arguments[1], f"{where}.{name}")
    elif origin and issubclass(origin, abc.Iterable) and len(arguments) == 1 and isinstance(value, list):
        for index, each in enumerate(value):
            yield from _problems(each, arguments[0], f"{where}[{index}]")
    elif type(value) is not kind and (type(value), kind) != (int, float):
        yield f"{where} is {value!r:.60}, and not {kind}"
