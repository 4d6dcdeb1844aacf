"""An operator at a terminal. Every folder names a local RPC, so nothing here can reach mainnet."""

import asyncio
import os
import re
import socket
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from contextlib import asynccontextmanager

import pytest

from tailkeeper.operations.folder import Folder
from tailkeeper_cli.main import main
from tests.demo.running import TAILKEEPER


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def in_process(capsys, *arguments):
    """The exit code, and all that was printed."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:  # noqa: PT012
        patch.setattr("sys.argv", ["tailkeeper", *map(str, arguments)])
        patch.setattr("sys.excepthook", None)  # which Typer replaces
        main()
    return ended.value.code, "".join(capsys.readouterr())


class Operator(Folder):
    def set(self, **values):
        with self.settings.open("a") as file:
            file.writelines(f"TAILKEEPER_{name.upper()}={value}\n" for name, value in values.items())

    def start(self, *arguments, **settings):
        env = {name: value for name, value in os.environ.items() if not name.startswith("TAILKEEPER_")}
        env |= {f"TAILKEEPER_{k.upper()}": str(v) for k, v in ({"data": self.data} | settings).items()}
        command = *TAILKEEPER, *map(str, arguments)
        return asyncio.create_subprocess_exec(*command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, env=env)

    async def __call__(self, *arguments, code=0, **settings):
        process = await self.start(*arguments, **settings)
        output = (await process.communicate())[0].decode()
        assert process.returncode == code, output
        assert "Traceback" not in output, output
        return output

    async def init(self, chain):
        await self("init", "--rpc", chain.url, "--ws", chain.ws_url)
        self.set(rpc_rate=0, rpc_poll_s=0.05, port=free_port(), ipfs_gateways="")

    @asynccontextmanager
    async def running(self, **settings):
        """Yields the site's address. `log` is whole afterwards."""
        process, self.log = await self.start("run", **settings), ""
        try:
            while not (ready := re.search(r"serving (\S+)", self.log)):
                line = await asyncio.wait_for(process.stdout.readline(), 120)
                assert line, self.log
                self.log += line.decode()
            yield ready[1]
        finally:
            if process.returncode is None:
                process.terminate()
            self.log += (await process.communicate())[0].decode()
            print(self.log)
        assert process.returncode == 0
        assert "Traceback" not in self.log
