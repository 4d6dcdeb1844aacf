"""A builder's upload, and the wait for its reading."""

import asyncio
import re
import sys

from tailkeeper_cli.launcher import printable
from tailkeeper_sdk.client.api import Client
from tailkeeper_sdk.client.launching import Wallet
from tailkeeper_sdk.errors import BadData, BadInput
from tailkeeper_sdk.replies.workshop import Submission, Upload
from tailkeeper_sdk.source import Source

ROUTE = "/workshop/submissions"
_POLL_S = 0.5


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{24}", text.strip()))


def route_of(id_: str) -> str:
    if not is_id(id_):
        raise BadInput("a submission's id is 24 characters, of 0-9 and a-f")
    return f"{ROUTE}/{id_.strip()}"


async def submit(client: Client, _: Wallet, *, source: Source, wait: bool) -> Submission:
    submission = await client.post(ROUTE, Submission, Upload(source.name, source.files))
    if submission.source_hash != source.digest().hex():
        raise BadData("the keeper gives this source another hash: it may run another release of Tailkeeper")
    page = client.url.join(f"/workshop/follow/{submission.id}")
    print(printable(f"Submitted. Follow it at {page}"), file=sys.stderr)
    while wait and submission.status == "building":
        await asyncio.sleep(_POLL_S)
        submission = await client.get(route_of(submission.id), Submission)
    return submission
