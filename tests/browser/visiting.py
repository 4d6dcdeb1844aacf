"""What a visitor brings, and what is checked on each page that they see."""

from pathlib import Path

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect


class Extension:
    """Declines the request whose number, from 1, is in `declines`."""

    def __init__(self, key):
        self.key, self.asked, self.declines = key, 0, set()

    async def install(self, page):
        await page.expose_function("signBytes", self._sign)
        source = Path(__file__).with_name("wallet.js").read_text()
        await page.add_init_script(f"({source})('{self.key.pubkey()}')")

    def _sign(self, message):
        self.asked += 1
        if self.asked in self.declines:
            raise PermissionError("User rejected the request")
        return list(bytes(self.key.sign_message(bytes(message))))


async def sign_in(page, wallet):
    await page.get_by_role("button", name="Sign in").click()
    await page.get_by_role("button", name=wallet).click()
    await expect(page.get_by_role("button", name="Sign out")).to_be_visible()


async def tab_to(page, target):
    for _ in range(60):
        await page.keyboard.press("Tab")
        if await target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"the keyboard never reaches {target}")


async def fits(page):
    return await page.evaluate("document.documentElement.scrollWidth <= innerWidth")


async def audit(page):
    """On a phone in the dark and on a desktop in the light: it fits, and axe-core finds nothing serious."""
    await page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
    for width, scheme in ((375, "dark"), (1440, "light")):
        await page.set_viewport_size({"width": width, "height": 900})
        await page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert await fits(page), f"{page.url} is wider than {width} px"
        found = (await Axe().run(page)).response["violations"]
        serious = [
            (each["id"], [node["html"] for node in each["nodes"][:3]])
            for each in found
            if each["impact"] in ("serious", "critical")
        ]
        assert serious == [], f"{page.url} at {width} px, {scheme}"
