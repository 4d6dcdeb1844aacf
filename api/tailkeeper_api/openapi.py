"""The OpenAPI document, made from the handlers' own annotations."""

import inspect
import re
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

import msgspec

from tailkeeper_api import problems
from tailkeeper_api.routing import JSON, Endpoint
from tailkeeper_api.signin import COOKIE
from tailkeeper_sdk import replies
from tailkeeper_sdk.replies.service import Problem

Json = dict[str, Any]
VERSION = version("tailkeeper")

_ERRORS = {
    "query": [400],
    "body": [400, 408, 415],
    "coin": [404],
    "wallet": [401],
    "own_coin": [401, 403, 404],
}
_REFERENCE = "#/components/schemas/{name}"


def document(endpoints: Sequence[Endpoint]) -> Json:
    named = [
        Problem,
        *filter(None, (shape for each in endpoints for shape in (_reply(each), each.hints.get("body")))),
    ]
    schemas, components = msgspec.json.schema_components(named, ref_template=_REFERENCE)
    schema_of = dict(zip(named, schemas, strict=True))
    paths: Json = {}
    for each in endpoints:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each, schema_of)
    session = {"type": "apiKey", "in": "cookie", "name": COOKIE}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tailkeeper", "version": VERSION, "description": inspect.getdoc(replies)},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"session": session}},
    }


def _reply(endpoint: Endpoint) -> Any:
    return endpoint.reply or (endpoint.hints["return"] if endpoint.media == JSON else None)


def _operation(endpoint: Endpoint, schema_of: dict[Any, Json]) -> Json:
    def content(media: str, shape: Any) -> Json:
        return {"content": {media: {"schema": schema_of[shape]} if shape else {}}}

    handler, needs = endpoint.handler, endpoint.needs
    errors = {429, *endpoint.errors, *(status for name in needs for status in _ERRORS.get(name, ()))}
    errors |= {403, 413} if endpoint.method != "GET" else set()
    responses = {"200": {"description": "OK", **content(endpoint.media, _reply(endpoint))}}
    for status in sorted(errors):
        responses[str(status)] = {
            "description": HTTPStatus(status).phrase,
            **content(problems.MEDIA_TYPE, Problem),
        }
    operation: Json = {
        "operationId": handler.__name__,
        "summary": inspect.getdoc(handler),
        "tags": [handler.__module__.rpartition(".")[2]],
        "parameters": _parameters(endpoint),
        "responses": responses,
    }
    if "body" in needs:
        operation["requestBody"] = {"required": True, **content(JSON, endpoint.hints["body"])}
    if "wallet" in needs or "own_coin" in needs:
        operation["security"] = [{"session": []}]
    return operation


def _parameters(endpoint: Endpoint) -> list[Json]:
    found: list[Json] = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", endpoint.path)
    ]
    for each in msgspec.structs.fields(endpoint.hints["query"]) if "query" in endpoint.needs else ():
        schema = msgspec.json.schema(each.type)
        # A query has no null: it leaves the parameter out.
        [schema] = [option for option in schema.get("anyOf", [schema]) if option != {"type": "null"}]
        found.append({"name": each.name, "in": "query", "schema": schema})
    return found
