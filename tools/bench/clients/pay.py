"""pay.py PORT COUNT CONCURRENCY: prints the seconds for COUNT payments, and then for their replays."""

import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from handler import Outcome, create_handler


class Processor:
    def charge(self, key: str, body: bytes, timeout: float) -> Outcome:
        return 201, "r" * 1200

    def find(self, key: str, timeout: float) -> None:
        return None


port, count, concurrency = map(int, sys.argv[1:])
pay = create_handler(connection={"host": "127.0.0.1", "port": port}, replicas=1, processor=Processor())

keys = [str(uuid.uuid4()) for _ in range(count)]
with ThreadPoolExecutor(concurrency) as pool:
    for _ in range(2):
        start_seconds = time.perf_counter()
        assert set(pool.map(lambda key: pay(key, "shop", b"{}").status, keys)) == {201}
        print(time.perf_counter() - start_seconds)
