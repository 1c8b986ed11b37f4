"""Serves the Python handler over stdin and stdout. tests/handler/worker.js describes the messages."""

import json
import os
import re
import sys
import threading
import uuid
from concurrent.futures import Future

from handler import create_handler

outcomes = {}
stdout_lock = threading.Lock()


def send_message(**message):
    with stdout_lock:
        print(json.dumps(message), flush=True)


def call_processor(action, key, timeout):
    call_id = str(uuid.uuid4())
    future = outcomes[call_id] = Future()
    send_message(callId=call_id, action=action, key=key)
    if outcome := future.result(timeout):
        return outcome["status"], bytes.fromhex(outcome["hex"]) if "hex" in outcome else outcome.get("body")


class Processor:
    def charge(self, key, body, timeout):
        return call_processor("charge", key, timeout)

    def find(self, key, timeout):
        return call_processor("find", key, timeout)


def convert_keys_to_snake_case(mapping):
    return {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in mapping.items()}


def serve_request(request_id, request):
    try:
        status, body = pay(request.get("key"), request.get("account"), request["body"].encode())
        send_message(id=request_id, status=status, hex=body.hex())
    except Exception as error:
        send_message(id=request_id, error=repr(error))


options = json.loads(sys.argv[1], object_hook=convert_keys_to_snake_case)
if sentinels := options["connection"].get("sentinels"):
    options["connection"]["sentinels"] = [(sentinel["host"], sentinel["port"]) for sentinel in sentinels]
pay = create_handler(**{"processor": Processor(), **options})

send_message(ready=True)
for message in map(json.loads, sys.stdin):
    if "callId" in message:
        outcomes.pop(message["callId"]).set_result(message.get("outcome"))
    else:
        threading.Thread(target=serve_request, args=(message["id"], message["request"])).start()
os._exit(0)
