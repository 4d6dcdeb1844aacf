from contextlib import aclosing

from markdown_it import MarkdownIt
from playwright.async_api import expect
from starlette.responses import JSONResponse

from tailkeeper.models.settings import ModelSettings
from tailkeeper.trading.settings import TradingSettings
from tests.api.stand import WITH_AGENT, standing
from tests.browser.visiting import fits
from tests.companions.rig import declarations
from tests.declarations.samples import starter
from tests.wire import serving

SPEED = 8
NAME = "<img src=x onerror=alert(1)>"


def markup(source):
    """Names where it came from, and would leave an <ins> in the page if it were ever taken for HTML."""
    return f"\"'></textarea><ins>{source}</ins><script>alert(1)</script>"


async def test_markup_stays_text_on_every_page_in_the_pad_and_in_the_stream(page, start_localnet, tmp_path):
    said = {"role": "assistant", "content": f"ACTION: CALL C1\nWHY: {markup('reply')}"}
    model = JSONResponse({"choices": [{"message": said, "finish_reason": "stop"}]})
    declared = declarations(
        instruction=markup("instruction") + "x" * 300,
        options=[option | {"about": markup("about")} for option in starter()["options"]],
        sizes=[markup(f"s{level}") for level in range(3)],
        gates=[gate | {"ask": markup("gate")} for gate in starter()["gates"]],
        nlg="Be brief.",
    )
    directive = f"{markup('directive')}\n# [a](javascript:alert(1)) ![b](http://x.invalid/b.png)"
    async with (
        serving(model) as url,
        standing(
            start_localnet("--speed", SPEED),
            tmp_path,
            speed=SPEED,
            declared=declared,
            name=markup("agent"),
            desks=TradingSettings(hunt_min_score=0, hunt_interval=10),
            models=ModelSettings(chat_url=url, chat_model=markup("model"), companion_model="rules"),
        ) as stand,
    ):
        mint = await (await stand.user()).launch(**WITH_AGENT, name=NAME, directive=directive)
        for path, shown in (
            (f"/coin/{mint}", {"h1": NAME, "#brief": markup("directive"), "#agent": markup("instruction")}),
            (None, {"#journal": markup("reply"), "#calls": markup("reply"), "#log": markup("reply")}),
            (None, {"#calls": markup("model"), "#decisions": markup("s0"), "#agent": markup("about")}),
            ("/", {"#coins": NAME, "#calls": markup("reply"), "#wire": markup("reply")}),
            ("/launch", {"#companion": markup("gate"), ".offer:nth-of-type(2) b": markup("agent")}),
            (f"/coins?find={NAME}", {"#found": NAME}),
            ("/insights", {}),
        ):
            if path:
                await page.goto(stand.url + path)
            for where, text in shown.items():
                await expect(page.locator(where)).to_contain_text(text)
            assert await page.locator("ins, main img, body script").count() == 0
            await page.set_viewport_size({"width": 375, "height": 800})
            assert await fits(page), page.url
        await page.goto("about:blank")

        pad = MarkdownIt("commonmark", {"html": True}).render(await stand.client.pad(mint))
        assert "&lt;ins&gt;directive&lt;/ins&gt;" in pad
        assert not any(tag in pad for tag in ("<ins", "<script", "<a ", "<img"))
        async with aclosing(stand.client.events(mint=mint, types=["call"], after=0)) as calls:
            assert (await anext(calls)).data.why == markup("reply")
