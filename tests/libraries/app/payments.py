"""A team's own code, which knows nothing of idempotency. Each charge adds a line to the file `charges`."""

import json
import os
import time
from pathlib import Path
from typing import Any

RESPONSE = json.loads(Path("response").read_bytes())


def charge(body: str) -> Any:
    with open("charges", "a") as charges:
        charges.write(json.loads(body)["order"] + "\n")
    time.sleep(int(os.environ["CHARGE_DELAY_MS"]) / 1000)
    return RESPONSE


def parse_account(authorization: str) -> str:
    """A token is an account's id, a full stop, and text that changes when the token is refreshed."""
    return authorization.removeprefix("Bearer ").split(".")[0]


def account_of(event: dict[str, Any]) -> str:
    return parse_account(event["headers"]["authorization"])


def verify_webhook(sender: str, headers: dict[str, str], body: str) -> None:
    """Stands in for each sender's signature scheme."""
    if headers.get("x-signature") != sender:
        raise PermissionError("The signature is invalid")


def process_webhook(body: str | bytes) -> Any:
    return charge('{"order": "webhook"}')
