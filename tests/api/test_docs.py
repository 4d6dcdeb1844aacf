"""docs/api.md says what the site does."""

import asyncio
import inspect
import json
import re
from pathlib import Path
from typing import get_args

from tailkeeper_api.routing import MAX_BODY, Paging
from tailkeeper_api.settings import SiteSettings
from tailkeeper_api.stream.hub import KEPT
from tailkeeper_sdk.client.api import EVENT_DATA, Client
from tailkeeper_sdk.replies.service import EventType
from tests.api.stand import WITH_AGENT

MANUAL = (Path(__file__).parents[2] / "docs/api.md").read_text()


def table(heading):
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [
        [cell.strip(" `") for cell in row.split("|")] for row in re.findall(r"(?m)^\|(.*)\|$", section)[2:]
    ]


def block(language):
    return MANUAL.split(f"```{language}\n")[1].split("```")[0]


async def test_it_lists_every_route_with_who_may_use_it_and_every_error(stand):
    paths = (await stand.http.get("/openapi.json")).json()["paths"]
    served = {f"{method.upper()} {path}": each for path in paths for method, each in paths[path].items()}
    listed = {route: who != "anyone" for route, who, *_ in table("Routes")}
    assert listed == {route: "security" in each for route, each in served.items()}
    statuses = {status for each in served.values() for status in each["responses"]}
    assert {status for row in table("Errors") for status in row[0].split(", ")} == statuses - {"200"} | {
        "405"
    }
    assert (await stand.http.get("/tokens/nothing")).json() == json.loads(block("json"))


def test_it_names_each_method_of_the_client_beside_its_route():
    listed = {method: route for route, *_, method in table("Routes") if method}
    assert listed.keys() == {name for name in vars(Client) if name[0] != "_"} - {"get", "post"}
    del listed["events"]
    for method, route in listed.items():
        path = re.search(r'"(/.*?)"', inspect.getsource(getattr(Client, method)))[1]
        assert re.sub("{.*?}", "", path) == re.sub("{.*?}", "", route.split()[1])


def test_it_gives_each_event_and_each_limit():
    shapes = [[type_, EVENT_DATA[type_].__name__] for type_ in get_args(EventType)]
    assert [row[:2] for row in table("The stream")] == shapes
    for name, default, _ in table("Limits"):
        assert getattr(SiteSettings(), name.removeprefix("TAILKEEPER_").lower()) == int(default)
    for words in (f"{KEPT:,} events", f"{MAX_BODY // 1024} KiB", f"{Paging().limit} by default"):
        assert words in MANUAL


async def test_its_example_runs(stand, capsys):
    await (await stand.user()).launch(**WITH_AGENT)
    await asyncio.to_thread(exec, block("python").replace("http://127.0.0.1:8000", stand.url), {})
    coin, journal = capsys.readouterr().out.splitlines()
    assert coin == "KITE 0 calls"
    assert journal.startswith("Chose ")
