"""The tools and the answer's schema in a client's request."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from aia import Tool, ToolUse, shorten

from .fields import Fields, Json, checked
from .refusals import Refusal


class ClientTools(NamedTuple):
    """The client's own tools that the model may call, and the rules for its calls."""

    offered: tuple[Tool, ...]
    must_call: bool
    one_call: bool


def read_tools(body: Fields) -> ClientTools:
    tools = {tool.name: tool for tool in map(_tool, body.objects("tools"))}
    rule, names = _choice(body)
    for name in names or ():
        if name not in tools:
            raise _bad_choice(f"names '{shorten(name)}', which is not among `tools`")
    offered = tuple(tool for name, tool in tools.items() if names is None or name in names)
    if rule not in ("auto", "required", "none"):
        raise _bad_choice("must be auto, required, none or an object")
    if rule == "required" and not offered:
        raise _bad_choice("requires a call, but there are no `tools`")
    one_call = body.value("parallel_tool_calls") is not None and not body.get("parallel_tool_calls", bool)
    return ClientTools(() if rule == "none" else offered, rule == "required", one_call)


def _choice(body: Fields) -> tuple[str, list[str] | None]:
    """Whether a call is `required`, left to the model or forbidden, and the tools that it is limited to."""
    if not isinstance(body.value("tool_choice"), dict):
        return body.get("tool_choice", str) or "auto", None
    choice = body.object("tool_choice")
    if choice.value("type") != "allowed_tools":
        return "required", [_function(choice).required("name")]
    allowed = choice.object("allowed_tools")
    return allowed.required("mode"), [_function(each).required("name") for each in allowed.objects("tools")]


def _bad_choice(problem: str) -> Refusal:
    return Refusal(400, f"`tool_choice` {problem}.", param="tool_choice")


def _function(holder: Fields) -> Fields:
    holder.only("type", "function")
    return holder.object("function")


def _tool(given: Fields) -> Tool:
    given.accept("cache_control")
    function = _function(given)
    parameters = function.get("parameters", dict) or {"type": "object", "properties": {}}
    strict = function.get("strict", bool)
    if strict:
        _check_schema(parameters, function.path_of("parameters"))
    name = function.required("name")
    return Tool(name, function.get("description", str), parameters, _run_by_the_client, strict=strict)


async def _run_by_the_client(use: ToolUse) -> None:
    raise Refusal(500, f"{use.tool.name} is the client's tool, which the server does not run.")


def read_schema(response_format: Fields) -> Json | None:
    response_format.only("type", "text", "json_object", "json_schema")
    kind = response_format.value("type")
    if kind != "json_schema":
        return {"type": "object"} if kind == "json_object" else None
    given = response_format.object("json_schema")
    given.accept("name", "strict")  # every reply is checked
    schema: Json = given.get("schema", dict)
    _check_schema(schema, given.path_of("schema"))
    if description := given.get("description", str):
        descriptions = dict.fromkeys(filter(None, (description, schema.get("description"))))
        schema = schema | {"description": "\n\n".join(descriptions)}
    return schema


def _check_schema(schema: Json, path: str) -> None:
    """Refuses a schema against which no reply could be checked, before a reply is paid for."""
    from jsonschema import SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    checked(schema.get("$schema", ""), str, f"{path}.$schema")
    try:
        validator_for(schema).check_schema(schema)
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        for reference in _references(schema):
            resolver.lookup(reference)
    except SchemaError as error:
        problem = f"is broken at {error.json_path}: {shorten(error.message, 200)}"
        raise Refusal(400, f"`{path}` {problem}.", param=path) from None
    except Unresolvable as error:
        raise Refusal(400, f"`{path}` refers to {shorten(error.ref)}, which it lacks.", param=path) from None


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and isinstance(node.get("$ref"), str):
        yield node["$ref"]
    if isinstance(node, dict | list):
        for inner in node.values() if isinstance(node, dict) else node:
            yield from _references(inner)
