//! The files that set each library up for webhooks, which carry no `Idempotency-Key` header.
//! `tools/calibrate/tests/servers/webhooks.rs` runs them as they are printed.

use super::keys::{SenderKey, find_sender_key};
use super::listings::{self, Listing};
use crate::retries::Preset;

/// Replaces `$PYTHON_BRANCHES` and `$JAVASCRIPT_BRANCHES` with one branch for each of `senders`.
pub(super) fn insert_key_code(template: &str, senders: &[&Preset]) -> String {
    let (mut python, mut javascript) = (String::new(), String::new());
    // Several presets can share one sender.
    let mut keys: Vec<&SenderKey> = Vec::new();
    for key in senders.iter().filter_map(|preset| find_sender_key(preset)) {
        if keys.iter().all(|earlier| earlier.sender != key.sender) {
            keys.push(key);
        }
    }
    for key in keys {
        let (sender, Some(code)) = (key.sender, &key.code) else {
            continue;
        };
        let statements = code.python.replace('\n', "\n        ");
        python += &format!("    if sender == \"{sender}\":\n        {statements}\n");
        let statements = code.javascript.replace('\n', "\n    ");
        javascript += &format!("  if (sender === \"{sender}\") {{\n    {statements}\n  }}\n");
    }
    template
        .replace("$PYTHON_BRANCHES\n", &python)
        .replace("$JAVASCRIPT_BRANCHES\n", &javascript)
}

const PYTHON_KEYS: Listing = Listing {
    id: "library-keys",
    file_name: "webhook_keys.py",
    purpose: "Reads the key of each webhook",
    template: r#"import hashlib, json
from payments import verify_webhook  # Your own code. It raises unless the signature is valid.

def read_key_fields(sender, headers, body):
$PYTHON_BRANCHES
    raise ValueError(f"Unknown sender: {sender}")

# The path is /webhooks/SENDER, and the body is the raw text.
def get_webhook_key(path, headers, body):
    sender = path.rstrip("/").split("/")[-1]
    verify_webhook(sender, headers, body)  # Or a forged request could claim a real key.
    fields = read_key_fields(sender, headers, body)
    if None in fields or "" in fields:
        raise ValueError(f"The webhook from {sender} has no key")
    return hashlib.sha256(json.dumps([sender, *fields]).encode()).hexdigest()[:32]
"#,
};

const JAVASCRIPT_KEYS: Listing = Listing {
    id: "library-keys",
    file_name: "webhook-keys.js",
    purpose: "Reads the key of each webhook",
    template: r#"import { hash } from "node:crypto";
import { verifyWebhook } from "./payments.js"; // Your own code. It throws unless the signature is valid.

function readKeyFields(sender, headers, body) {
$JAVASCRIPT_BRANCHES
  throw new Error(`Unknown sender: ${sender}`);
}

// The path is /webhooks/SENDER, and the body is the raw text.
export async function getWebhookKey(path, headers, body) {
  const sender = path.split("/").findLast(Boolean);
  await verifyWebhook(sender, headers, body); // Or a forged request could claim a real key.
  const fields = readKeyFields(sender, headers, body);
  if (fields.some((field) => (field ?? "") === "")) throw new Error(`The webhook from ${sender} has no key`);
  return hash("sha256", JSON.stringify([sender, ...fields])).slice(0, 32);
}
"#,
};

pub const POWERTOOLS_PYTHON: &[Listing] = &[
    PYTHON_KEYS,
    Listing::from_code(
        "app.py",
        r#"import base64, json, os
from aws_lambda_powertools.utilities.idempotency import IdempotencyConfig, idempotent_function
from aws_lambda_powertools.utilities.idempotency.persistence.cache import CachePersistenceLayer
from payments import process_webhook  # Your own code.
from webhook_keys import get_webhook_key

store = CachePersistenceLayer(url=os.environ["REDIS_URL"])
# No payload validation, because the bodies of duplicates can differ.
config = IdempotencyConfig(expires_after_seconds=$TTL, event_key_jmespath="key")

@idempotent_function(data_keyword_argument="webhook", persistence_store=store, config=config)
def process_once(webhook):
    body = json.dumps(process_webhook(webhook["body"]), separators=(",", ":"))
    return {"statusCode": 200, "headers": {"Content-Type": "application/json"}, "body": body}

def lambda_handler(event, context):
    config.register_lambda_context(context)
    body = base64.b64decode(event["body"]).decode() if event["isBase64Encoded"] else event["body"]
    return process_once(webhook={"key": get_webhook_key(event["rawPath"], event["headers"], body), "body": body})
"#,
    ),
];

pub const POWERTOOLS_TYPESCRIPT: &[Listing] = &[
    JAVASCRIPT_KEYS,
    Listing::from_code(
        "index.js",
        r#"import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import { CachePersistenceLayer } from "@aws-lambda-powertools/idempotency/cache";
import { createClient } from "redis";
import { processWebhook } from "./payments.js"; // Your own code.
import { getWebhookKey } from "./webhook-keys.js";

const client = await createClient({ url: process.env.REDIS_URL }).on("error", console.error).connect();
const persistenceStore = new CachePersistenceLayer({ client });
const config = new IdempotencyConfig({ expiresAfterSeconds: $TTL });
const processOnce = makeIdempotent((key, body) => processWebhook(body), { persistenceStore, config });

export async function handler(event, context) {
  config.registerLambdaContext(context); // Without this, a duplicate takes over a running webhook.
  const body = event.isBase64Encoded ? Buffer.from(event.body, "base64").toString() : event.body;
  const key = await getWebhookKey(event.rawPath, event.headers, body);
  return { statusCode: 200, body: JSON.stringify(await processOnce(key, body)) };
}
"#,
    ),
];

pub const NODE: &[Listing] = &[
    JAVASCRIPT_KEYS,
    Listing::from_code(
        "idempotency.js",
        r#"import { Idempotency } from "@node-idempotency/core";
import { RedisStorageAdapter } from "@node-idempotency/storage-adapter-redis";
import { processWebhook } from "./payments.js"; // Your own code.
import { getWebhookKey } from "./webhook-keys.js";

const storage = new RedisStorageAdapter({ url: process.env.REDIS_URL });
await storage.connect();
const idempotency = new Idempotency(storage, { cacheTTLMS: $TTL000, cacheKeyPrefix: "webhook" });

// Call this from your route, with the body as raw text.
export async function receiveWebhook({ path, headers, body }) {
  const key = await getWebhookKey(path, headers, body);
  // The library gets no body, because the bodies of duplicates can differ.
  const attempt = { method: "POST", path: "/", headers: { "idempotency-key": key } };
  let response = await idempotency.onRequest(attempt);
  if (!response) {
    response = { body: await processWebhook(body), additional: { statusCode: 200 } };
    await idempotency.onResponse(attempt, response);
  }
  return response.body;
}
"#,
    ),
];

const DJANGO_MIDDLEWARE: Listing = Listing {
    id: "library-webhooks",
    file_name: "webhook_middleware.py",
    purpose: "Gives each webhook the header that the library reads",
    template: r#"from webhook_keys import get_webhook_key

def add_webhook_key(get_response):
    def middleware(request):
        if request.method == "POST" and request.path_info.startswith("/webhooks/"):
            key = get_webhook_key(request.path_info, request.headers, request.body.decode())
            request.META["HTTP_IDEMPOTENCY_KEY"] = key
        return get_response(request)
    return middleware
"#,
};

pub const DJANGO: &[Listing] = &[
    PYTHON_KEYS,
    DJANGO_MIDDLEWARE,
    listings::DJANGO_CODE,
    listings::DJANGO_WEBHOOK_SETTINGS,
];

pub const DJANGO_REST_FRAMEWORK: &[Listing] = &[
    PYTHON_KEYS,
    DJANGO_MIDDLEWARE,
    listings::DJANGO_REST_FRAMEWORK_CODE,
    listings::DJANGO_WEBHOOK_SETTINGS,
];
