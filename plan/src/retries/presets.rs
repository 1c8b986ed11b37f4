//! Published retry schedules.

use super::{Origin, Schedule};
use crate::input::is_same_name;
use idempotency_calculator::units::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};

/// A sender whose schedule is published.
#[derive(Debug, PartialEq, Eq)]
pub struct Preset {
    /// The value of the planner's `retries` parameter.
    pub id: &'static str,
    /// The name that people know it by.
    pub name: &'static str,
    /// What it sends.
    pub kind: SenderKind,
    /// The schedule in words.
    pub note: &'static str,
    /// Where it is published.
    pub source: &'static str,
    /// The id of a preset for the same sender that goes on for longer.
    pub longer: Option<&'static str>,
    timing: Timing,
}

/// What a sender sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SenderKind {
    /// Events, over HTTP.
    Webhooks,
    /// Messages.
    Queues,
    /// Your own jobs.
    Jobs,
}

#[derive(Debug, PartialEq, Eq)]
enum Timing {
    Waits(&'static [u64]),
    /// Each wait may be this many percent longer.
    Jittered(u64, &'static [u64]),
    /// Only the time of the last retry is published.
    Until(u64),
    Sidekiq,
}

/// The first wait is 5 s, but a minute after a timeout or a 429.
#[rustfmt::skip]
const SVIX_WAITS_MS: &[u64] = &[MINUTE_MS, 5 * MINUTE_MS, 30 * MINUTE_MS, 2 * HOUR_MS, 5 * HOUR_MS, 10 * HOUR_MS, 10 * HOUR_MS];

/// Every preset, by kind.
#[rustfmt::skip]
pub const PRESETS: &[Preset] = &[
    Preset {
        id: "adyen",
        name: "Adyen webhooks",
        kind: SenderKind::Webhooks,
        note: "Waits grow from seconds to 8 h, and retries go on for 30 days.",
        source: "https://docs.adyen.com/development-resources/webhooks/troubleshoot",
        longer: None,
        timing: Timing::Until(30 * DAY_MS),
    },
    Preset {
        id: "app-store",
        name: "App Store notifications",
        kind: SenderKind::Webhooks,
        note: "Version 2 makes 5 retries, with waits from 1 h to 72 h.",
        source: "https://developer.apple.com/documentation/appstoreservernotifications/responding-to-app-store-server-notifications",
        longer: None,
        timing: Timing::Waits(&[HOUR_MS, 12 * HOUR_MS, DAY_MS, 2 * DAY_MS, 3 * DAY_MS]),
    },
    Preset {
        id: "braintree",
        name: "Braintree webhooks",
        kind: SenderKind::Webhooks,
        note: "Retries come every hour for 24 h.",
        source: "https://developer.paypal.com/braintree/docs/guides/webhooks/parse",
        longer: None,
        timing: Timing::Waits(&[HOUR_MS; 24]),
    },
    Preset {
        id: "checkout",
        name: "Checkout.com webhooks",
        kind: SenderKind::Webhooks,
        note: "There are 8 retries, with waits from 5 min to 12 h.",
        source: "https://www.checkout.com/docs/workflows",
        longer: None,
        timing: Timing::Waits(&[5 * MINUTE_MS, 10 * MINUTE_MS, 15 * MINUTE_MS, 30 * MINUTE_MS, HOUR_MS, 4 * HOUR_MS, 12 * HOUR_MS, 12 * HOUR_MS]),
    },
    Preset {
        id: "mollie",
        name: "Mollie webhooks",
        kind: SenderKind::Webhooks,
        note: "There are 9 retries, with waits from 1 min to 22 h.",
        source: "https://github.com/mollie/api-documentation/blob/6afcf8a6eba6638d1fe6131f82dc5b2601c4b174/source/overview/webhooks.rst",
        longer: None,
        timing: Timing::Waits(&[MINUTE_MS, 2 * MINUTE_MS, 4 * MINUTE_MS, 8 * MINUTE_MS, 16 * MINUTE_MS, 29 * MINUTE_MS, HOUR_MS, 2 * HOUR_MS, 22 * HOUR_MS]),
    },
    Preset {
        id: "paddle",
        name: "Paddle webhooks",
        kind: SenderKind::Webhooks,
        note: "There are 60 retries over 3 days, at times that are not published.",
        source: "https://developer.paddle.com/webhooks/about/respond-to-webhooks",
        longer: None,
        timing: Timing::Until(3 * DAY_MS),
    },
    Preset {
        id: "paypal",
        name: "PayPal webhooks",
        kind: SenderKind::Webhooks,
        note: "There are up to 25 retries over 3 days, at times that are not published. Confirm this on PayPal’s page, which we know only from quotations.",
        source: "https://developer.paypal.com/api/rest/webhooks",
        longer: None,
        timing: Timing::Until(3 * DAY_MS),
    },
    Preset {
        id: "shopify",
        name: "Shopify webhooks",
        kind: SenderKind::Webhooks,
        note: "There are 8 retries over 4 h, at times that are not published.",
        source: "https://shopify.dev/changelog/updates-to-webhook-retry-mechanism",
        longer: None,
        timing: Timing::Until(4 * HOUR_MS),
    },
    Preset {
        id: "standard-webhooks",
        name: "Standard Webhooks",
        kind: SenderKind::Webhooks,
        note: "The specification’s example has 9 retries, with waits from 5 s to 24 h. The plan counts no jitter, since no amount is given.",
        source: "https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md",
        longer: None,
        timing: Timing::Waits(&[5 * SECOND_MS, 5 * MINUTE_MS, 30 * MINUTE_MS, 2 * HOUR_MS, 5 * HOUR_MS, 10 * HOUR_MS, 14 * HOUR_MS, 20 * HOUR_MS, DAY_MS]),
    },
    Preset {
        id: "stripe",
        name: "Stripe webhooks",
        kind: SenderKind::Webhooks,
        note: "Retries go on for 3 days, at times that are not published.",
        source: "https://docs.stripe.com/webhooks",
        longer: Some("stripe-resends"),
        timing: Timing::Until(3 * DAY_MS),
    },
    Preset {
        id: "stripe-resends",
        name: "Stripe webhooks, with resends by hand",
        kind: SenderKind::Webhooks,
        note: "An event can be resent for 15 days from the dashboard, and for 30 days from the CLI.",
        source: "https://docs.stripe.com/webhooks",
        longer: None,
        timing: Timing::Until(30 * DAY_MS),
    },
    Preset {
        id: "svix",
        name: "Svix",
        kind: SenderKind::Webhooks,
        note: "There are 7 retries, with waits of up to 10 h. The plan counts 20% of jitter, and no Retry-After header.",
        source: "https://github.com/svix/svix-webhooks/blob/main/server/svix-server/src/worker.rs",
        longer: Some("svix-retry-after"),
        timing: Timing::Jittered(20, SVIX_WAITS_MS),
    },
    Preset {
        id: "svix-retry-after",
        name: "Svix, with Retry-After",
        kind: SenderKind::Webhooks,
        note: "A Retry-After header in your reply can double each wait.",
        source: "https://github.com/svix/svix-webhooks/blob/main/server/svix-server/src/worker.rs",
        longer: None,
        // Twice as long, and then 20% longer.
        timing: Timing::Jittered(140, SVIX_WAITS_MS),
    },
    Preset {
        id: "sqs",
        name: "Amazon SQS",
        kind: SenderKind::Queues,
        note: "A message returns after each visibility timeout, for 4 days by default.",
        source: "https://github.com/boto/botocore/tree/develop/botocore/data/sqs",
        longer: Some("sqs-longest"),
        timing: Timing::Until(4 * DAY_MS),
    },
    Preset {
        id: "sqs-longest",
        name: "Amazon SQS, at its longest retention",
        kind: SenderKind::Queues,
        note: "A queue can keep a message for 14 days.",
        source: "https://github.com/boto/botocore/tree/develop/botocore/data/sqs",
        longer: None,
        timing: Timing::Until(14 * DAY_MS),
    },
    Preset {
        id: "pubsub",
        name: "Google Pub/Sub",
        kind: SenderKind::Queues,
        note: "A message returns for as long as it is kept, 7 days by default.",
        source: "https://github.com/googleapis/googleapis/blob/master/google/pubsub/v1/pubsub.proto",
        longer: Some("pubsub-longest"),
        timing: Timing::Until(7 * DAY_MS),
    },
    Preset {
        id: "pubsub-longest",
        name: "Google Pub/Sub, at its longest retention",
        kind: SenderKind::Queues,
        note: "A subscription can keep a message for 31 days.",
        source: "https://github.com/googleapis/googleapis/blob/master/google/pubsub/v1/pubsub.proto",
        longer: None,
        timing: Timing::Until(31 * DAY_MS),
    },
    Preset {
        id: "celery",
        name: "Celery task",
        kind: SenderKind::Jobs,
        note: "There are 3 retries, 180 s apart.",
        source: "https://github.com/celery/celery/blob/main/celery/app/task.py",
        longer: None,
        timing: Timing::Waits(&[180 * SECOND_MS; 3]),
    },
    Preset {
        id: "sidekiq",
        name: "Sidekiq",
        kind: SenderKind::Jobs,
        note: "There are 25 retries, with jitter counted at its worst.",
        source: "https://github.com/sidekiq/sidekiq/blob/main/lib/sidekiq/job_retry.rb",
        longer: None,
        timing: Timing::Sidekiq,
    },
];

impl Preset {
    /// The preset with this id or name, whatever its case, spaces and hyphens.
    pub fn from_name(input: &str) -> Option<&'static Self> {
        let is_match = |name| is_same_name(input, name);
        PRESETS
            .iter()
            .find(|preset| is_match(preset.id) || is_match(preset.name))
    }

    pub(super) fn build_schedule(&'static self) -> Schedule {
        // c⁴ + 15 + rand(10(c + 1)) seconds, and `rand(n)` is at most n − 1.
        let compute_sidekiq_wait_ms = |c: u64| (c.pow(4) + 15 + 10 * (c + 1) - 1) * SECOND_MS;
        let origin = Origin::Preset(self);
        let waits_ms = match self.timing {
            Timing::Waits(waits_ms) => waits_ms.to_vec(),
            Timing::Jittered(percent, waits_ms) => waits_ms
                .iter()
                .map(|wait_ms| wait_ms + wait_ms * percent / 100)
                .collect(),
            Timing::Until(period_ms) => return Schedule::from_period(period_ms, origin),
            Timing::Sidekiq => (0..25).map(compute_sidekiq_wait_ms).collect(),
        };
        Schedule::from_waits(waits_ms, origin)
    }
}
