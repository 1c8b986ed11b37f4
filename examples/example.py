import os
import uuid

from handler import Outcome, create_handler

charges: dict[str, Outcome] = {}


# Replace this with calls to your processor, which pass `key` and `timeout` on.
class Processor:
    def charge(self, key: str, body: bytes, timeout: float) -> Outcome:
        charges[key] = (201, f"charge {len(charges) + 1}")
        return charges[key]

    def find(self, key: str, timeout: float) -> Outcome | None:
        return charges.get(key)


# Create one handler for each process.
pay = create_handler(
    connection={"host": "127.0.0.1", "port": int(os.getenv("REDIS_PORT", "6379"))},
    replicas=0,  # In production, the number of replicas that you run.
    processor=Processor(),
)

# Pass the Idempotency-Key header, the authenticated account and the raw body.
key = str(uuid.uuid4())
for attempt in ("first", "retry"):
    status, body = pay(key, account="acct_1", body=b'{"amount": 100}')
    print(f"{attempt}: {status} {body.decode()}")
