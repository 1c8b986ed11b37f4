"""Charges each idempotency key once. Needs redis-py 8, claim.lua and finish.lua."""

import hashlib
import json
import logging
import re
import time
import uuid
from pathlib import Path
from threading import Timer
from typing import Any, NamedTuple, Protocol

from redis import ReadOnlyError, Redis, RedisError, Sentinel
from redis.backoff import NoBackoff
from redis.retry import Retry

CLAIM = Path(__file__).with_name("claim.lua").read_text()
FINISH = Path(__file__).with_name("finish.lua").read_text()
MAX_KEY_BYTES = 255
WAIT_TIMEOUT_MS = 1000
RELEASE_INTERVAL_SECONDS = 0.2
RETRYABLE_STATUSES = (408, 409, 425, 429)
ERROR_TITLES = {
    400: f"The idempotency key must be 1 to {MAX_KEY_BYTES} bytes",
    409: "A request with this key is in progress",
    422: "This key was used for another request",
    503: "Retry with the same key",
}
logger = logging.getLogger(__name__)

Outcome = tuple[int, Any]  # The status and the body.


class Response(NamedTuple):
    status: int
    body: bytes


class Processor(Protocol):
    def charge(self, key: str, body: bytes, timeout: float) -> Outcome: ...
    def find(self, key: str, timeout: float) -> Outcome | None: ...


class Handler(Protocol):
    def __call__(
        self, key: str | None, account: str | int, body: bytes
    ) -> Response: ...


def create_handler(
    *,
    connection: dict[str, Any],
    processor: Processor,
    replicas: int,
    wait_for: int | None = None,
    ttl: int = 86400,
    lease: int = 30,
) -> Handler:
    """Returns a thread-safe function. `ttl` and `lease` are in seconds."""
    wait_for = replicas if wait_for is None else wait_for
    check_integer("replicas", replicas, 0)
    check_integer("wait_for", wait_for, 0, replicas)
    check_integer("ttl", ttl, 1)
    check_integer("lease", lease, 1, ttl)
    if not (hasattr(processor, "charge") and hasattr(processor, "find")):
        raise TypeError("processor must have charge and find")
    redis = create_client(**connection)
    redis.ping()

    def claim_key(args: list[str]) -> bytes:
        # WAIT counts only its own connection's writes, and does not wait in MULTI.
        pipeline = redis.pipeline(transaction=False)
        pipeline.eval(CLAIM, 1, *args, lease)
        if wait_for > 0:
            pipeline.wait(wait_for, WAIT_TIMEOUT_MS)
        reply, *wait_replies = pipeline.execute()
        replica_count = wait_replies[0] if wait_replies else 0
        if reply in (b"claimed", b"takeover") and replica_count < wait_for:
            release_claim(args, time.monotonic() + lease)
            raise RedisError(f"{replica_count} of {wait_for} replicas have the claim")
        return bytes(reply)

    def release_claim(args: list[str], deadline: float) -> None:
        """Retries in the background, since a primary with no replica refuses writes."""
        try:
            redis.eval(FINISH, 1, *args)
        except RedisError:
            if time.monotonic() < deadline:
                Timer(RELEASE_INTERVAL_SECONDS, release_claim, [args, deadline]).start()

    def attempt_payment(key: str, request_hash: str, body: bytes) -> Response:
        # A replay must not wait for the replicas.
        record, done_prefix = redis.get(f"idem:{key}"), f"{request_hash} done ".encode()
        if isinstance(record, bytes) and record.startswith(done_prefix):
            return decode_response(record.removeprefix(done_prefix))

        # The charge must end well before the lease does.
        deadline = time.monotonic() + lease / 2
        args = [f"idem:{key}", request_hash, str(uuid.uuid4()), str(ttl)]
        reply = claim_key(args)
        if reply in (b"409", b"422"):
            return create_error_response(int(reply))
        if reply not in (b"claimed", b"takeover"):
            return decode_response(reply)

        outcome = None
        if reply == b"takeover":
            outcome = processor.find(key, get_timeout(deadline))
        if not outcome:
            outcome = processor.charge(key, body, get_timeout(deadline))

        response = encode_response(*outcome)
        try:
            if redis.eval(FINISH, 1, *args, response) == b"lost":
                return create_error_response(409)
        except RedisError:  # A retry takes over, and finds the same outcome.
            logger.exception("The response was not stored")
        return decode_response(response)

    def pay(key: str | None, account: str | int, body: bytes) -> Response:
        request_hash = hash_request(account, body)
        if not isinstance(key, str) or not 0 < len(key.encode()) <= MAX_KEY_BYTES:
            return create_error_response(400)
        try:
            return attempt_payment(key, request_hash, body)
        except Exception:  # After an unknown outcome, the claim stays for its lease.
            logger.exception("The payment must be retried")
            return create_error_response(503)

    return pay


def create_client(
    sentinels: list[tuple[str, int]] | None = None,
    name: str = "",
    sentinel_username: str | None = None,
    sentinel_password: str | None = None,
    **connection: Any,
) -> Redis:
    if not (sentinels or connection.get("host") or connection.get("unix_socket_path")):
        raise TypeError("connection must have host, sentinels or unix_socket_path")
    options = {
        "socket_timeout": 2,
        "socket_connect_timeout": 2,
        "max_connections": 10_000,  # Each thread needs one, or replays are refused.
        **connection,
        "decode_responses": False,
        # The default is 10 retries, which would resend a lone WAIT on a new connection.
        "retry": Retry(NoBackoff(), 0),
        "retry_on_error": [ReadOnlyError],  # Leaves a primary that has been replaced.
    }
    if not sentinels:
        return Redis(**options)
    # The Sentinels get the same timeouts and TLS options as the primary.
    login = {"username": sentinel_username, "password": sentinel_password, "db": 0}
    sentinel = Sentinel(sentinels, sentinel_kwargs=options | login, **options)
    primary: Redis = sentinel.master_for(name)
    return primary


def hash_request(account: str | int, body: bytes) -> str:
    if type(account) not in (str, int) or not re.fullmatch("[^ ]+", str(account)):
        raise TypeError("account must be an integer, or a string with no spaces")
    return hashlib.sha256(f"{account} ".encode() + body).hexdigest()[:16]


def get_timeout(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError("Half of the lease has passed")
    return seconds


def encode_response(status: int, body: Any) -> bytes:
    """Raises unless `status` is final."""
    if status not in range(200, 500) or status in RETRYABLE_STATUSES:
        raise ValueError(f"The outcome is unknown: the processor answered {status}")
    if not isinstance(body, str | bytes):
        body = "" if body is None else json.dumps(body, separators=(",", ":"))
    return b"%d %b" % (status, body.encode() if isinstance(body, str) else body)


def decode_response(response: bytes) -> Response:
    return Response(int(response[:3]), response[4:])


def create_error_response(status: int) -> Response:
    """A problem document (RFC 9457)."""
    return Response(status, json.dumps({"title": ERROR_TITLES[status]}).encode())


def check_integer(name: str, value: int, low: int, high: float = float("inf")) -> None:
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"{name} must be an integer from {low} to {high}: {value!r}")
