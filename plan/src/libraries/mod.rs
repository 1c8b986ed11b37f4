//! Idempotency libraries: what each stores, how to set it up, and what it cannot do.

pub(crate) mod keys;
pub(crate) mod layouts;
mod listings;
mod webhooks;

pub use listings::Listing;

use idempotency_calculator::units::{DAY_MS, HOUR_MS, SECOND_MS};
use layouts::{Payloads, StoredSizes};

/// A library, with its Redis store.
#[derive(Debug)]
pub struct Library {
    /// The value of the planner's `library` parameter.
    pub id: &'static str,
    /// The name that people know it by.
    pub name: &'static str,
    /// How long it keeps a key by default, in milliseconds.
    pub default_ttl_ms: u64,
    /// The name of a set that every caller's key joins, and none leaves.
    pub non_expiring_set: Option<&'static str>,
    /// The files that set it up.
    pub listings: &'static [Listing],
    /// The files that replace those for webhooks. Empty if the library takes its key only from a header.
    pub webhook_listings: &'static [Listing],
    /// The setting of its TTL in words, with `$TTL` for the seconds.
    pub(crate) ttl_setting: &'static str,
    /// Its code; `None` for our own.
    pub(crate) source: Option<&'static str>,
    /// What it stores, and what else a team must know.
    pub(crate) description: &'static str,
    /// How it charges twice, whatever its settings.
    pub(crate) defect: Option<&'static str>,
    pub(crate) size_record: fn(Payloads) -> StoredSizes,
}

const ARTICLE: Library = Library {
    id: "article",
    name: "The article’s pattern",
    default_ttl_ms: DAY_MS,
    non_expiring_set: None,
    listings: &[],
    webhook_listings: &[],
    ttl_setting: "`ttl: $TTL` (seconds) in the options of createHandler",
    source: None,
    description: "The article’s handlers store a hash of the request, the status and the response.",
    defect: None,
    size_record: layouts::size_article_record,
};

const DJANGO: Library = Library {
    id: "django-idempotency-key",
    name: "django-idempotency-key",
    default_ttl_ms: 300 * SECOND_MS,
    listings: listings::DJANGO,
    webhook_listings: webhooks::DJANGO,
    ttl_setting: "`\"TIMEOUT\": $TTL` (seconds) in the library’s entry of CACHES in settings.py",
    source: Some("https://github.com/yoyowallet/django-idempotency-key"),
    description: "The library pickles the whole response. Every POST, PUT, PATCH and DELETE needs an `Idempotency-Key` header, unless its view has `@idempotency_key_exempt`. Anonymous callers share one set of keys. After a crash or a 5xx, retries get 409 until the key expires.",
    size_record: layouts::size_django_record,
    ..ARTICLE
};

/// Every library, in the order that the planner lists them.
pub const LIBRARIES: &[Library] = &[
    ARTICLE,
    Library {
        id: "powertools-python",
        name: "Powertools for AWS Lambda, Python",
        default_ttl_ms: HOUR_MS,
        listings: listings::POWERTOOLS_PYTHON,
        webhook_listings: webhooks::POWERTOOLS_PYTHON,
        ttl_setting: "`expires_after_seconds=$TTL` in IdempotencyConfig",
        source: Some("https://github.com/aws-powertools/powertools-lambda-python"),
        description: "The library stores the API Gateway response, so the body is escaped twice. Renaming the function loses every key. A duplicate of a running payment gets an error. After an exception or a timeout, a retry runs your code again.",
        size_record: layouts::size_powertools_python_record,
        ..ARTICLE
    },
    Library {
        id: "powertools-typescript",
        name: "Powertools for AWS Lambda, TypeScript",
        default_ttl_ms: HOUR_MS,
        listings: listings::POWERTOOLS_TYPESCRIPT,
        webhook_listings: webhooks::POWERTOOLS_TYPESCRIPT,
        ttl_setting: "`expiresAfterSeconds: $TTL` in IdempotencyConfig",
        source: Some("https://github.com/aws-powertools/powertools-lambda-typescript"),
        description: "The library stores what the wrapped function returns. Renaming the function loses every key. A duplicate of a running payment gets an error. After an exception or a timeout, a retry runs your code again.",
        size_record: layouts::size_powertools_typescript_record,
        ..ARTICLE
    },
    Library {
        id: "node-idempotency",
        name: "node-idempotency",
        listings: listings::NODE,
        webhook_listings: webhooks::NODE,
        ttl_setting: "`cacheTTLMS: $TTL000` (milliseconds) in the options of Idempotency",
        source: Some("https://github.com/mahendraHegde/node-idempotency"),
        description: "The library stores a hash of the request, the status and the response. After a crash or an exception, retries get an error until the key expires.",
        size_record: layouts::size_node_record,
        ..ARTICLE
    },
    Library {
        id: "hono-idempotency",
        name: "hono-idempotency",
        listings: listings::HONO,
        ttl_setting: "`ttl: $TTL` (seconds) in the options of redisStore",
        source: Some("https://github.com/paveg/hono-idempotency"),
        description: "The library stores a hash of the request, the status, the headers and the response. After an exception or any status but 2xx, a retry runs your code again.",
        size_record: layouts::size_hono_record,
        ..ARTICLE
    },
    Library {
        id: "express-idempotency",
        name: "express-idempotency",
        listings: listings::EXPRESS,
        ttl_setting: "`ttl: $TTL` (seconds) in the options of the Redis adapter",
        source: Some("https://github.com/VilledeMontreal/express-idempotency"),
        description: "The library stores the response and the whole request, so Redis holds each `Authorization` header. All accounts share one set of keys.",
        defect: Some(
            "The library reads a key and then writes it, so two attempts that arrive together are both charged.",
        ),
        size_record: layouts::size_express_record,
        ..ARTICLE
    },
    DJANGO,
    Library {
        id: "django-idempotency-key-drf",
        name: "django-idempotency-key, with Django REST Framework",
        listings: listings::DJANGO_REST_FRAMEWORK,
        webhook_listings: webhooks::DJANGO_REST_FRAMEWORK,
        size_record: layouts::size_django_rest_framework_record,
        ..DJANGO
    },
    Library {
        id: "asgi-idempotency-header",
        name: "asgi-idempotency-header",
        non_expiring_set: Some("idempotency-key-keys"),
        listings: listings::ASGI,
        ttl_setting: "`expiry=$TTL` (seconds) in the options of RedisBackend",
        source: Some("https://github.com/snok/asgi-idempotency-header"),
        description: "The library stores the status and the response. All accounts share one set of keys. After a crash, or after the TTL, retries get 409 for ever.",
        size_record: layouts::size_asgi_record,
        ..ARTICLE
    },
];

/// Replaces `$TTL` in `template` with `ttl_ms`, rounded up to whole seconds.
pub(crate) fn substitute_ttl(template: &str, ttl_ms: u64) -> String {
    template.replace("$TTL", &ttl_ms.div_ceil(SECOND_MS).to_string())
}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
