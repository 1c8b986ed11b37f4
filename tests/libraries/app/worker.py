"""Serves payments and webhooks on PORT, through the files that the planner printed for LIBRARY."""

import base64
import os
from collections.abc import Callable
from typing import Any

import waitress

library, port = os.environ["LIBRARY"], int(os.environ["PORT"])


def serve_lambda() -> None:
    """Stands in for API Gateway and Lambda's runtime."""
    os.environ["AWS_LAMBDA_FUNCTION_NAME"] = "payments-service"
    from app import lambda_handler

    class Context:
        def get_remaining_time_in_millis(self) -> int:
            return 900_000

    def invoke_function(environ: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        headers = {name[5:].lower().replace("_", "-"): environ[name] for name in environ if name.startswith("HTTP_")}
        body, is_encoded = environ["wsgi.input"].read(), environ["CONTENT_TYPE"] != "application/json"
        event = {
            "rawPath": environ["PATH_INFO"],
            "headers": headers,
            "isBase64Encoded": is_encoded,
            "body": (base64.b64encode(body) if is_encoded else body).decode(),
        }
        reply = lambda_handler(event, Context())
        start_response(f"{reply['statusCode']} ", [])
        return [reply["body"].encode()]

    # A Lambda instance takes one request at a time.
    waitress.serve(invoke_function, host="127.0.0.1", port=port, threads=1)


def serve_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    from django.core.wsgi import get_wsgi_application

    waitress.serve(get_wsgi_application(), host="127.0.0.1", port=port)


def serve_asgi() -> None:
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.concurrency import run_in_threadpool
    from fastapi.responses import JSONResponse
    from idempotency import protect
    from payments import charge

    app = FastAPI()
    protect(app)

    @app.post("/v1/payments")
    async def pay(request: Request) -> JSONResponse:
        return JSONResponse(await run_in_threadpool(charge, await request.body()), 201)

    uvicorn.run(app, port=port, log_level="warning")


{"powertools": serve_lambda, "django": serve_django, "asgi": serve_asgi}[library.split("-")[0]]()
