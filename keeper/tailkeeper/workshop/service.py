"""A submission's way: taken, built and read, and then rejected, or approved on chain by the admin."""

import asyncio
import secrets
from contextlib import suppress

from msgspec import structs
from solders.pubkey import Pubkey
from sqlalchemy import Connection

from tailkeeper.companions.context import Context
from tailkeeper.launching.errors import NotNow, NotYours, Unknown
from tailkeeper.loops import Loops, report
from tailkeeper.models.chat import Chat
from tailkeeper.store import agents, submissions
from tailkeeper.workshop import job, prose
from tailkeeper.workshop.settings import WorkshopSettings
from tailkeeper_sdk.approval import terms_for
from tailkeeper_sdk.bundled import Program
from tailkeeper_sdk.companion.accounts import Approval, Config
from tailkeeper_sdk.companion.addresses import approval_address, config_address
from tailkeeper_sdk.companion.deployment import Deployment, program_data_address
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.keys import address
from tailkeeper_sdk.loader import program_address
from tailkeeper_sdk.replies.workshop import Dossier, Submission, Upload
from tailkeeper_sdk.source import Source
from tailkeeper_sdk.toolchain import install, sandbox

_LOOK_S = 10
_ADMIN_FRESH_S = 10


class Workshop:
    def __init__(self, context: Context, settings: WorkshopSettings, chat: Chat | None) -> None:
        self._context, self._settings, self._chat = context, settings, chat
        self._database = context.database
        self._arrived = asyncio.Event()
        self._admin: tuple[float, Pubkey] | None = None

    def start(self, loops: Loops) -> None:
        loops.forever("workshop", self._work)

    async def submit(self, upload: Upload, builder: str, client: str) -> Submission:
        source = await asyncio.to_thread(Source.of, upload.name, upload.files)
        await asyncio.to_thread(_require_means)
        seed = secrets.token_hex(16)
        new = self._new(source, builder, program_address(await self._admin_key(), seed))
        id_ = await self._database.write(self._admit, structs.replace(new, seed=seed, client=client))
        self._arrived.set()
        return await self.get(id_)

    async def shelve(self, script: Program, builder: Pubkey) -> None:
        """Publishes a script that ships with Tailkeeper, and is already approved on chain."""
        if await self._database.read(submissions.published, str(script.id)):
            return
        source = Source.bundled(script)
        new = structs.replace(
            self._new(source, str(builder), script.id), status="ready", binary=script.binary
        )

        def add(connection: Connection) -> None:
            submissions.add(connection, new)
            submissions.approve(connection, new.id, _declared(new.script, source))

        await self._database.write(add)
        self._arrived.set()

    async def get(self, id_: str) -> Submission:
        if submission := await self._database.read(submissions.get, id_):
            return submission
        raise Unknown("there is no submission with that id")

    async def dossier(self, id_: str) -> Dossier:
        if dossier := await self._database.read(submissions.dossier, id_, str(self._context.program)):
            return dossier
        raise Unknown("there is no submission with that id")

    async def require_admin(self, wallet: str) -> None:
        if wallet != str(admin := await self._admin_key()):
            raise NotYours(f"only the companion program's admin, {admin}, may do that")

    async def reject(self, id_: str, reasons: str) -> Submission:
        if not reasons.strip():
            raise BadInput("a rejection needs reasons, which the builder will read")
        dossier = await self.dossier(id_)
        if await self._approval(dossier):
            raise NotNow("it is approved on chain: revoke it instead")
        if not await self._database.write(submissions.reject, id_, reasons.strip()):
            raise NotNow(
                f"only an open submission can be rejected, and this one is {dossier.submission.status}"
            )
        return await self.get(id_)

    async def publish(self, id_: str) -> Submission:
        """Once the chain's approval binds this very source and binary."""
        dossier = await self.dossier(id_)
        if not (dossier.binary and (approval := await self._approval(dossier))):
            raise NotNow("the chain has no approval of it yet")
        source = await asyncio.to_thread(Source.of, dossier.submission.name, dossier.files)
        wanted = terms_for(
            source.declarations,
            binary=dossier.binary,
            source=source.digest(),
            builder=address(dossier.submission.builder),
            builder_bps=approval.terms.builder_bps,
        )
        if approval.terms != wanted:
            raise NotNow("the chain's approval binds other terms than this submission's")
        await self._database.write(submissions.approve, id_, _declared(dossier.script, source))
        return await self.get(id_)

    def _new(self, source: Source, builder: str, script: Pubkey) -> submissions.New:
        return submissions.New(
            id=secrets.token_hex(12),
            name=source.name,
            kind="pair" if source.is_pair else "companion",
            builder=builder,
            source_hash=source.digest().hex(),
            submitted_at=self._context.clock.now(),
            script=str(script),
            files=source.files,
        )

    def _admit(self, connection: Connection, new: submissions.New) -> str:
        if twin := submissions.twin(connection, new):
            return twin
        if submissions.count_open(connection) >= self._settings.workshop_max_open:
            raise NotNow("this Workshop takes no more submissions just now")
        if submissions.count_open(connection, new) >= (most := self._settings.workshop_max_each):
            raise NotNow(f"your wallet or network has the most open submissions allowed, {most}")
        submissions.add(connection, new)
        return new.id

    async def _admin_key(self) -> Pubkey:
        """A few seconds old at most, so that visitors cannot spend the RPC's quota."""
        now = asyncio.get_running_loop().time()
        if self._admin is None or now > self._admin[0] + _ADMIN_FRESH_S:
            config = await self._context.rpc.account(config_address(self._context.program))
            self._admin = now, Config.from_bytes(config.data if config else b"").roles.admin
        return self._admin[1]

    async def _approval(self, dossier: Dossier) -> Approval | None:
        at = approval_address(self._context.program, address(dossier.script))
        account = await self._context.rpc.account(at)
        return Approval.from_bytes(account.data) if account and account.data else None

    async def _work(self) -> None:
        """One at a time, oldest first. A build that a restart cut short starts again."""
        while True:
            self._arrived.clear()
            while id_ := await self._database.read(submissions.unread):
                await self._read(await self.dossier(id_))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), _LOOK_S)

    async def _read(self, dossier: Dossier) -> None:
        submission = dossier.submission
        code = await self._context.rpc.account(program_data_address(self._context.program))
        companion = Deployment.from_bytes(code.data if code else b"").binary
        limits = self._settings.limits
        outcome = await job.run(
            job.Job(
                submission.name,
                dossier.files,
                dossier.script,
                dossier.program,
                companion,
                limits,
                dossier.binary,
            )
        )
        reading = outcome.reading
        if reading and self._chat and submission.status == "building":
            reading = structs.replace(reading, prose=await prose.describe(self._chat, dossier.files, reading))
        await self._database.write(
            submissions.record_build, submission.id, outcome.log, outcome.binary, reading
        )


def _require_means() -> None:
    try:
        install.require_supported_system()
        sandbox.require_sandbox()
    except TailkeeperError as error:
        report("workshop", error)
        raise TailkeeperError("this keeper has no working sandbox, so its Workshop builds nothing") from None


def _declared(script: str, source: Source) -> agents.Declared:
    _, *files = source.declarations
    agent, rules = (file.normal_form() if file else None for file in files)
    return agents.Declared(script, source.name, agent, rules)
