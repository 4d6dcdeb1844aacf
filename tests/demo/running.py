"""`tailkeeper demo` as a user starts it."""

import asyncio
import json
import os
import re
import signal
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager

import httpx

TAILKEEPER = (sys.executable, "-m", "tailkeeper_cli")


async def tailkeeper(*arguments, **env):
    """Runs a command to its end, and gives its exit code and all that it printed."""
    process = await asyncio.create_subprocess_exec(
        *TAILKEEPER, *map(str, arguments), stdout=PIPE, stderr=asyncio.subprocess.STDOUT, env=os.environ | env
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


class Demo:
    def __init__(self, process, pages, rpc, http):
        self.process, self.pages, self.rpc, self.http = process, pages, rpc, http

    async def get(self, path, **params):
        return (await self.http.get(path, params=params)).raise_for_status().json()

    async def mints(self):
        return [coin["mint"] for coin in (await self.get("/tokens"))["items"]]

    async def log(self, mint):
        reply = await self.http.get(f"/tokens/{mint}/decisions.jsonl")
        return [json.loads(line) for line in reply.raise_for_status().text.splitlines()]

    async def verify(self, mint):
        code, output = await tailkeeper("verify", mint, "--rpc", self.rpc, "--log", self.pages, "--json")
        return code, json.loads(output)

    async def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole group. Gives the exit code and the log."""
        os.killpg(self.process.pid, signal.SIGINT)
        _, log = await asyncio.wait_for(self.process.communicate(), 30)
        return self.process.returncode, log.decode()


@asynccontextmanager
async def running_demo(*flags, **env):
    command = (*TAILKEEPER, "demo", "--port", "0", *map(str, flags))
    process = await asyncio.create_subprocess_exec(
        *command, stdout=PIPE, stderr=PIPE, env=os.environ | env, start_new_session=True
    )
    try:
        said = ""
        while not (ready := re.search(r"Pages +(\S+)\nRPC +(\S+)\n", said)):
            line = await asyncio.wait_for(process.stdout.readline(), 300)
            assert line, (await process.stderr.read()).decode()
            said += line.decode()
        async with httpx.AsyncClient(base_url=ready[1], timeout=30) as http:
            yield Demo(process, ready[1], ready[2], http)
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()
