import asyncio

from tests.demo.running import running_demo
from tests.wire import eventually

DEEDS = {"burn": "burned", "buy_back": "bought", "take_profit": "sold", "restock": "gave away"}


async def test_all_three_examples_act_in_the_demo():
    async def each_deed_is_told():
        await asyncio.sleep(2)
        told = [entry["journal"] or "" for mint in await demo.mints() for entry in await demo.log(mint)]
        return all(
            any(line.startswith(f"Chose {option} ") and deed in line for line in told)
            for option, deed in DEEDS.items()
        )

    async with running_demo("--speed", 30) as demo:
        await eventually(each_deed_is_told, 400)
