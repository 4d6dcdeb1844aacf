"""JSON-RPC: requests, batches, typed parameters and a node's errors."""

import inspect
import logging
from collections.abc import Callable, Iterable, Sized
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from tailkeeper_sdk.errors import TailkeeperError
from tailkeeper_sdk.localnet.chain import Chain, Commitment
from tailkeeper_sdk.localnet.records import Block

T = TypeVar("T")
Json = dict[str, Any]
Count = Annotated[int, Meta(ge=0)]

NODE_VERSION = "4.1.2"
MAX_REQUEST_BYTES = 50 * 1024

encode = msgspec.json.Encoder(enc_hook=str).encode
_log = logging.getLogger(__name__)


class Fault(TailkeeperError):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.error: Json = {"code": code, "message": message} | ({} if data is None else {"data": data})


class BadParams(Fault):
    def __init__(self, message: str) -> None:
        super().__init__(-32602, message)


class Config(Struct, frozen=True, rename="camel"):
    commitment: Commitment = "finalized"
    min_context_slot: Count = 0

    def block(self, chain: Chain) -> Block:
        block = chain.block(self.commitment)
        if block.slot < self.min_context_slot:
            raise Fault(-32016, "Minimum context slot has not been reached", {"contextSlot": block.slot})
        return block


def in_context(block: Block, value: object) -> Json:
    return {"context": {"apiVersion": NODE_VERSION, "slot": block.slot}, "value": value}


def at_most(limit: int, items: Sized) -> None:
    if len(items) > limit:
        raise BadParams(f"Too many inputs provided; max {limit}")


class _Request(Struct):
    jsonrpc: str
    method: str
    params: Any = None
    id: int | str | msgspec.UnsetType | None = msgspec.UNSET


def _parse(kind: type[Any], text: object) -> object:
    if not isinstance(text, str):
        raise TypeError(f"expected a {kind.__name__} in base58")
    return kind.from_string(text)


def _without_nulls(value: Any) -> Any:
    """Clients send null for an option that they leave out."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return value


def _field(parameter: inspect.Parameter) -> Any:
    name, kind = parameter.name, parameter.annotation
    if name == "config":  # every method's last parameter, which may be left out
        return name, kind, kind()
    return (name, kind) if parameter.default is parameter.empty else (name, kind, parameter.default)


class Methods(Generic[T]):
    """Serves each function under its name in camel case. Its annotations check the parameters."""

    def __init__(self, functions: Iterable[Callable[..., object]]) -> None:
        self._methods: dict[str, tuple[Callable[..., object], type[Struct]]] = {}
        for function in functions:
            first, *others = function.__name__.split("_")
            _, *parameters = inspect.signature(function).parameters.values()
            fields = map(_field, parameters)
            shape = msgspec.defstruct("Params", fields, array_like=True, forbid_unknown_fields=True)
            self._methods[first + "".join(map(str.title, others))] = function, shape

    def answer(self, subject: T, body: bytes | str) -> bytes:
        """Empty when the body holds only notifications."""
        try:
            parsed = msgspec.json.decode(body)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return encode(_failure(None, Fault(-32700, "Parse error")))
        if isinstance(parsed, list) and parsed:
            replies = [reply for request in parsed if (reply := self._answer_one(subject, request))]
            return encode(replies) if replies else b""
        reply = self._answer_one(subject, parsed)
        return encode(reply) if reply else b""

    def _answer_one(self, subject: T, parsed: object) -> Json | None:
        try:
            request = msgspec.convert(parsed, _Request)
        except msgspec.ValidationError:
            return _failure(None, Fault(-32600, "Invalid request"))
        try:
            reply = {"jsonrpc": "2.0", "result": self._call(subject, request), "id": request.id}
        except Fault as fault:
            reply = _failure(request.id, fault)
        except Exception:
            _log.exception("%s failed", request.method)
            reply = _failure(request.id, Fault(-32603, "Internal error"))
        return None if request.id is msgspec.UNSET else reply

    def _call(self, subject: T, request: _Request) -> object:
        if request.method not in self._methods:
            raise Fault(-32601, "Method not found")
        function, shape = self._methods[request.method]
        if not isinstance(request.params, list | None):
            raise BadParams("`params` should be an array")
        try:
            params = [_without_nulls(param) for param in request.params or ()]
            while params and params[-1] is None:
                params.pop()
            checked = msgspec.convert(params, shape, dec_hook=_parse)
        except (msgspec.ValidationError, RecursionError) as error:
            raise BadParams(f"Invalid params: {error}") from None
        return function(subject, *msgspec.structs.astuple(checked))


def _failure(request_id: object, fault: Fault) -> Json:
    return {"jsonrpc": "2.0", "error": fault.error, "id": request_id}
