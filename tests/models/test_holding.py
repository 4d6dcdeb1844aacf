"""Both clients, against a server that misbehaves."""

import json
import math

import pytest
from starlette.responses import Response

from tailkeeper.models.probe import probe
from tailkeeper.models.server import MAX_REPLY_BYTES
from tailkeeper_sdk.decisions.record import RULES_MODEL
from tailkeeper_sdk.decisions.verdict import Reason
from tests.models.provider import KEY, decide, first_token, recorded

FAILED, BAD = Reason.MODEL_FAILED, Reason.BAD_ANSWER


def check_hold(result, reason, detail=""):
    assert (result.outcome.option, result.outcome.reason, result.probabilities) == (0, reason, None)
    assert detail in (result.outcome.detail or "")
    assert "SECRET" not in str(result)
    assert "127.0.0.1" not in str(result)


async def test_a_good_answer_acts_and_names_its_model_and_its_cost(provider, models):
    result = await decide(models)
    path = {"chat": "/v1/chat/completions", "systemone": "/v1/systemone"}[provider.kind]
    name = {"chat": recorded("option")["model"], "systemone": "jev-1.2"}[provider.kind]
    assert (result.outcome.option, result.outcome.size, result.outcome.confidence_bps) == (1, 1, 8500)
    assert result.probabilities.gates == {"abandoned": 100_000}
    assert (result.model, result.usage.tokens, result.usage.cost) == (name, 303, 3030)
    assert set(provider.seen) == {(path, f"Bearer {KEY}")}
    assert all(each["model"] == "alias" and "a deep dip" in str(each) for each in provider.requests)


@pytest.mark.parametrize(("status", "tries"), [(401, 1), (307, 1), (429, 3), (529, 3)])
async def test_a_refusal_holds_and_costs_nothing(provider, models, status, tries):
    provider.answer = lambda _: Response(f"bad key {KEY}", status, {"location": "/elsewhere"})
    result = await decide(models)
    check_hold(result, FAILED, f"HTTP {status}")
    assert (len(provider.requests), result.usage.tokens, result.cost) == (tries, 0, 0)


async def test_a_timeout_holds_and_is_paid_for(provider, models):
    provider.answer = lambda _: None
    result = await decide(models, within_s=1)
    check_hold(result, Reason.LATE)
    assert (result.cost > 0, result.usage.latency_ms >= 900) == (True, True)


async def test_a_reply_that_is_cut_off_or_no_reply_at_all_holds(provider, models):
    def half(request):
        return json.dumps(provider.usual(request))[:150]

    async def dropped(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"999")]})
        await send({"type": "http.response.body", "body": b'{"model"', "more_body": True})

    for answer, detail in [
        (lambda request: Response(half(request)), "reply is not"),
        (lambda _: dropped, "RemoteProtocolError"),
        (lambda _: Response(f"<html>{KEY}"), "reply is not"),
        (lambda _: Response('{"x":' + "[" * 100_000), "reply is not"),
        (lambda _: Response(b'{"model": "\xff"}'), "reply is not"),
        (lambda _: Response(" " * (MAX_REPLY_BYTES + 1)), "is over"),
    ]:
        provider.answer = answer
        check_hold(await decide(models), FAILED, detail)


@pytest.mark.parametrize("provider", ["chat"], indirect=True)
async def test_chat_holds_without_usable_logprobs(provider, models):
    for reply, reason, detail in [
        (recorded("prose"), FAILED, "no logprobs"),
        (first_token({}), FAILED, "no logprobs"),
        (first_token({"B": math.nan}), FAILED, "not a chat completion"),
        (first_token({"B": 2}), BAD, "not that of a probability"),
        (first_token({"B": 0.9, " B": 0.9}), BAD, "more than 1"),
        (first_token({"D": 0.9, "B": 0.1}), BAD, "only 10%"),
        (first_token({"<think>": 1}), BAD, "only 0%"),
    ]:
        provider.answer = lambda _, reply=reply: reply
        check_hold(await decide(models), reason, detail)


@pytest.mark.parametrize("provider", ["chat"], indirect=True)
async def test_a_gate_that_fails_holds_and_the_option_is_still_paid_for(provider, models):
    provider.answer = lambda request: (
        Response("", 400) if "Yes or" in str(request) else provider.usual(request)
    )
    result = await decide(models)
    check_hold(result, FAILED, "HTTP 400")
    assert result.cost >= 1010


@pytest.mark.parametrize("provider", ["systemone"], indirect=True)
async def test_systemone_holds_without_usable_probabilities(provider, models):
    for question, fields, reason, detail in [
        ("option", {"confidence": 0, "probabilities": {}}, BAD, "add up"),
        ("option", {"probabilities": None}, FAILED, "reply is not"),
        ("option", {"probabilities": {"hold": 0, "burn": 0.01, "keep": 0}}, BAD, "add up"),
        ("option", {"probabilities": {"hold": 0, "burn": math.nan, "keep": 0}}, FAILED, "reply is not"),
        ("option", {"probabilities": {"hold": 0, "burn": 0.9, "drain": 0.1}}, BAD, "declared options"),
        ("size", {"probabilities": {"0": 0, "1": 0, "7": 1}}, BAD, "leaves out"),
        ("gate_abandoned", {"noul": math.nan}, FAILED, "reply is not"),
        ("gate_abandoned", {"type": "new"}, BAD, "leaves out"),
    ]:

        def answer(request, question=question, fields=fields):
            reply = provider.usual(request)
            reply["answers"][question] |= fields
            return reply

        provider.answer = answer
        check_hold(await decide(models), reason, detail)


async def test_a_server_cannot_pass_for_the_rules_or_swell_the_bill(provider, models):
    usage = dict.fromkeys(["prompt_tokens", "total_tokens", "input_tokens"], 10**15)
    provider.answer = lambda request: provider.usual(request) | {"model": RULES_MODEL, "usage": usage}
    result = await decide(models)
    assert (result.model, 0 < result.usage.tokens < 2000) == ("alias", True)


async def test_the_probe_tells_a_working_model_from_a_refused_key(provider, models):
    if provider.kind == "systemone":
        option = {"type": "choice", "choice": "buy", "confidence": 1, "probabilities": {"hold": 0, "buy": 1}}
        provider.answer = lambda _: {"model": "jev-1.2", "usage": {}, "answers": {"option": option}}
    assert {each.ok for each in await probe(models)} == {True}
    provider.answer = lambda _: Response("", 401)
    assert {(each.ok, "HTTP 401" in each.detail) for each in await probe(models)} == {(False, True)}
