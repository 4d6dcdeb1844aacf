import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.responses import Response

from tailkeeper.models.chat import Token
from tailkeeper.models.logprobs import shares
from tailkeeper_sdk.decisions.verdict import Reason
from tailkeeper_sdk.errors import BadData
from tests.declarations.samples import agent
from tests.models.provider import decide, first_token, recorded

only_chat = pytest.mark.parametrize("provider", ["chat"], indirect=True)


@given(
    st.dictionaries(st.sampled_from(["A", "B", " b", "C", "The"]), st.none() | st.floats() | st.floats(-3, 0))
)
def test_no_action_gets_more_than_the_model_gave_it(logprobs):
    with suppress(BadData):
        found = shares([Token(*each) for each in logprobs.items()], "ABC")
        given_to_b = sum(math.exp(logprobs[each]) for each in ("B", " b") if logprobs.get(each) is not None)
        assert (sum(found), min(found) >= 0, found[1] <= given_to_b + 1e-9) == (pytest.approx(1), True, True)


@only_chat
async def test_the_replies_of_a_real_llama_server_are_read(provider, models):
    def answer(request):
        question = request["messages"][1]["content"]
        return recorded("gate" if "Yes or" in question else "size" if "how large" in question else "option")

    provider.answer = answer
    result = await decide(models)
    top = recorded("option")["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    burn = sum(math.exp(each["logprob"]) for each in top if each["token"] == "B")
    assert result.probabilities.options["burn"] == pytest.approx(burn * 1e6, abs=1)
    assert result.usage.tokens == sum(
        recorded(each)["usage"]["total_tokens"] for each in ("option", "size", "gate")
    )
    assert len({each["messages"][0]["content"] for each in provider.requests}) == 1


@only_chat
async def test_the_sixteenth_option_can_be_chosen_and_needs_one_request(provider, models):
    options = [{"code": code, "name": f"do{code}" if code else "hold", "about": "x"} for code in range(16)]
    provider.answer = lambda _: first_token({"R": 0.95, "I": 0.05})
    result = await decide(models, declared=agent(options=options, sizes=None, gates=None))
    assert (result.outcome.reason, result.outcome.option, len(provider.requests)) == (Reason.ACT, 15, 1)
    assert "\nR. do15: x\n" in provider.requests[0]["messages"][1]["content"]


@only_chat
@pytest.mark.parametrize(
    ("accepts", "refusals"),
    [
        (
            lambda asked: asked.get("max_completion_tokens", 0) >= 4 and asked["reasoning_effort"] == "none",
            1,
        ),
        (lambda asked: "reasoning_effort" not in asked, 2),
    ],
    ids=["a reasoning model", "an older model on Azure"],
)
async def test_a_server_that_lists_five_tokens_is_asked_in_its_own_way(provider, models, accepts, refusals):
    provider.answer = lambda asked: (
        provider.usual(asked) if asked["top_logprobs"] <= 5 and accepts(asked) else Response("", 400)
    )
    assert (await decide(models)).outcome.reason is Reason.ACT
    assert len(provider.requests) == refusals + 3
