"""The one shape of errors: RFC 9457's."""

from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from tailkeeper.keystore import KeystoreError
from tailkeeper.launching.errors import NotNow, NotYours, Unknown
from tailkeeper.loops import report
from tailkeeper.trading.reasons import Refused
from tailkeeper_sdk.errors import BadInput, TailkeeperError
from tailkeeper_sdk.replies.service import Problem
from tailkeeper_sdk.rpc import RpcError

MEDIA_TYPE = "application/problem+json"
EXPECTED = (HTTPException, TailkeeperError, ClientDisconnect)

_STATUSES = {
    BadInput: 400,
    ClientDisconnect: 400,
    NotYours: 403,
    Unknown: 404,
    NotNow: 409,
    Refused: 409,
    TailkeeperError: 503,
}


def problem(status: int, detail: str) -> Problem:
    return Problem(status, HTTPStatus(status).phrase, detail)


def problem_of(error: Exception) -> Problem:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail)
    if isinstance(error, RpcError):
        # A provider's own words may name it, or its key.
        report("site", error)
        return problem(503, "the chain cannot be reached just now")
    if isinstance(error, KeystoreError):
        # It names the operator's files, and is no fault of the request.
        report("site", error)
        return problem(503, "the agent wallets cannot be used just now; the keeper's log says why")
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None)
    return problem(status, str(error)) if status else problem(500, "the keeper failed; its log says why")


def problem_response(body: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(body), body.status, headers, MEDIA_TYPE)
