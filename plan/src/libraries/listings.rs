//! The files that set each library up. `tools/calibrate/tests/servers/libraries.rs` runs them as they are printed.

use super::webhooks;
use crate::retries::Preset;

/// One file, or what to add to one.
#[derive(Debug)]
pub struct Listing {
    /// The id of the block in a report.
    pub id: &'static str,
    /// The name to save it under.
    pub file_name: &'static str,
    /// What it is for.
    pub purpose: &'static str,
    /// The text, with `$TTL` for the TTL in seconds, and the placeholders of [`webhooks`].
    pub(super) template: &'static str,
}

impl Listing {
    /// The text, for a TTL of `ttl_ms` and the webhooks of `senders`.
    pub(crate) fn render_text(&self, ttl_ms: u64, senders: &[&Preset]) -> String {
        webhooks::insert_key_code(&super::substitute_ttl(self.template, ttl_ms), senders)
    }

    pub(super) const fn from_code(file_name: &'static str, template: &'static str) -> Self {
        Self {
            id: "library-code",
            file_name,
            purpose: "Runs your code once for each key",
            template,
        }
    }
}

pub const POWERTOOLS_PYTHON: &[Listing] = &[Listing::from_code(
    "app.py",
    r#"import json, os
from aws_lambda_powertools.utilities.idempotency import IdempotencyConfig, idempotent_function
from aws_lambda_powertools.utilities.idempotency.persistence.cache import CachePersistenceLayer
from payments import account_of, charge  # Your own code.

store = CachePersistenceLayer(url=os.environ["REDIS_URL"])
config = IdempotencyConfig(
    expires_after_seconds=$TTL,
    event_key_jmespath="key",
    payload_validation_jmespath="body",
)

@idempotent_function(data_keyword_argument="payment", persistence_store=store, config=config)
def pay(payment):
    body = json.dumps(charge(payment["body"]), separators=(",", ":"))
    return {"statusCode": 201, "headers": {"Content-Type": "application/json"}, "body": body}

def lambda_handler(event, context):
    config.register_lambda_context(context)
    key = [account_of(event), event["headers"]["idempotency-key"]]
    return pay(payment={"key": key, "body": event["body"]})
"#,
)];

pub const POWERTOOLS_TYPESCRIPT: &[Listing] = &[Listing::from_code(
    "index.js",
    r#"import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import { CachePersistenceLayer } from "@aws-lambda-powertools/idempotency/cache";
import { createClient } from "redis";
import { accountOf, charge } from "./payments.js"; // Your own code.

const client = await createClient({ url: process.env.REDIS_URL }).on("error", console.error).connect();
const persistenceStore = new CachePersistenceLayer({ client });
const config = new IdempotencyConfig({ expiresAfterSeconds: $TTL });
const pay = makeIdempotent((key, body) => charge(body), { persistenceStore, config });

export async function handler(event, context) {
  config.registerLambdaContext(context); // Without this, a duplicate takes over a running payment.
  const key = event.headers["idempotency-key"];
  if (!key) return { statusCode: 400 };
  return { statusCode: 201, body: JSON.stringify(await pay([accountOf(event), key], event.body)) };
}
"#,
)];

pub const NODE: &[Listing] = &[Listing::from_code(
    "idempotency.js",
    r#"import { Idempotency } from "@node-idempotency/core";
import { RedisStorageAdapter } from "@node-idempotency/storage-adapter-redis";
import { accountOf, charge } from "./payments.js"; // Your own code.

const storage = new RedisStorageAdapter({ url: process.env.REDIS_URL });
await storage.connect();
const idempotency = new Idempotency(storage, { cacheTTLMS: $TTL000, enforceIdempotency: true });

// Call this from your route, after authentication.
export async function pay(request) {
  const { method, path, headers, body } = request;
  const attempt = { method, path, headers, body, options: { cacheKeyPrefix: accountOf(request) } };
  let response = await idempotency.onRequest(attempt);
  if (!response) {
    const additional = { statusCode: 201, "Content-Type": "application/json" };
    response = { body: await charge(body), additional };
    await idempotency.onResponse(attempt, response);
  }
  return response.body;
}
"#,
)];

pub const HONO: &[Listing] = &[Listing::from_code(
    "idempotency.js",
    r#"import { idempotency } from "hono-idempotency";
import { redisStore } from "hono-idempotency/stores/redis";
import { createClient } from "redis";
import { accountOf } from "./payments.js"; // Your own code.

const client = await createClient({ url: process.env.REDIS_URL }).on("error", console.error).connect();
const store = redisStore({ client, ttl: $TTL }); // In seconds.

// Add this middleware to your route, after authentication.
export const once = idempotency({ store, required: true, cacheKeyPrefix: accountOf });
"#,
)];

pub const EXPRESS: &[Listing] = &[Listing::from_code(
    "idempotency.js",
    r#"import { getSharedIdempotencyService, idempotency } from "express-idempotency";
import adapter from "express-idempotency-redis-adapter";

const connectionConfig = { url: process.env.REDIS_URL };
const dataAdapter = new adapter.default({ connectionConfig, ttl: $TTL }); // In seconds.
await dataAdapter.connect();

// Add this middleware to your route, after authentication.
export const once = [
  idempotency({ dataAdapter }),
  // Without this, your route runs again after each replay.
  (request, response, next) => getSharedIdempotencyService().isHit(request) || next(),
];
"#,
)];

pub const ASGI: &[Listing] = &[Listing::from_code(
    "idempotency.py",
    r#"import os
from idempotency_header_middleware import IdempotencyHeaderMiddleware
from idempotency_header_middleware.backends import RedisBackend
from redis.asyncio import Redis

# Call this with your application, before you add authentication.
def protect(app):
    backend = RedisBackend(Redis.from_url(os.environ["REDIS_URL"]), expiry=$TTL)  # In seconds.
    app.add_middleware(IdempotencyHeaderMiddleware, backend=backend)
"#,
)];

/// Django's settings, followed by `$extra_lines`.
macro_rules! django_settings {
    ($extra_lines:literal) => {
        Listing {
            id: "library-settings",
            file_name: "settings_additions.py",
            purpose: "Add this to the end of settings.py",
            template: concat!(r#"import os

CACHES = globals().get("CACHES", {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}})
CACHES["idempotency"] = {
    "BACKEND": "django.core.cache.backends.redis.RedisCache",
    "LOCATION": os.environ["REDIS_URL"],
    "TIMEOUT": $TTL,  # In seconds.
}
IDEMPOTENCY_KEY = {
    "ENCODER_CLASS": "idempotency.Encoder",
    "STORAGE": {"CLASS": "idempotency_key.storage.CacheKeyStorage", "CACHE_NAME": "idempotency"},
}
MIDDLEWARE = [*MIDDLEWARE, "idempotency.Middleware"]  # Replaces the library's own.
"#, $extra_lines),
        }
    };
}

const DJANGO_SETTINGS: Listing = django_settings!("");
pub(super) const DJANGO_WEBHOOK_SETTINGS: Listing =
    django_settings!("MIDDLEWARE = [\"webhook_middleware.add_webhook_key\", *MIDDLEWARE]\n");

/// The Django middleware, with what Django REST Framework adds to it.
macro_rules! django_code {
    ($imports:literal, $find_user:literal, $methods:literal) => {
        Listing::from_code(
            "idempotency.py",
            concat!(
                "# Save this file beside manage.py.
import hashlib, pickle
from django.core.cache import caches
from django.http import HttpResponse
from idempotency_key.middleware import IdempotencyKeyMiddleware
",
                $imports,
                r#"
IN_PROGRESS = pickle.dumps(HttpResponse(status=409))

# The default encoder hashes the token, so a retry with a refreshed token is charged again.
class Encoder:
    def encode_key(self, request, key):
"#,
                $find_user,
                r#"        caller = user or request.headers.get("Authorization")
        return hashlib.sha256(repr([caller, request.method, request.path, key]).encode()).hexdigest()

# The library's lock ends before the view runs, so claim each key first.
class Middleware(IdempotencyKeyMiddleware):
    def generate_response(self, request, key):
        if not caches["idempotency"].add(key, IN_PROGRESS):
            return pickle.loads(caches["idempotency"].get(key, IN_PROGRESS))
        request.claim = key

    def process_response(self, request, response):
        if not hasattr(request, "claim"):
            return response
        if 400 <= response.status_code < 500:  # Nothing was charged.
            caches["idempotency"].delete(request.claim)
        return super().process_response(request, response)
"#,
                $methods
            ),
        )
    };
}

pub const DJANGO: &[Listing] = &[DJANGO_CODE, DJANGO_SETTINGS];
pub const DJANGO_REST_FRAMEWORK: &[Listing] = &[DJANGO_REST_FRAMEWORK_CODE, DJANGO_SETTINGS];

pub(super) const DJANGO_CODE: Listing =
    django_code!("", "        user = str(request.user.pk or \"\")\n", "");

pub(super) const DJANGO_REST_FRAMEWORK_CODE: Listing = django_code!(
    "from copy import copy
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.views import APIView
",
    r#"        # Authenticate a copy, and keep the body, so that the view gets the request unchanged.
        request.body
        view = getattr(request.resolver_match.func, "cls", APIView)()
        try:
            user = str(Request(copy(request), authenticators=view.get_authenticators()).user.pk or "")
        except APIException:
            user = ""
"#,
    r#"
    # The library fails on a method that a viewset lacks, such as OPTIONS.
    def process_view(self, request, view, *rest):
        if not hasattr(view, "actions") or request.method.lower() in view.actions:
            return super().process_view(request, view, *rest)
"#
);
