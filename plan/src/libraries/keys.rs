//! Where each sender puts the idempotency key of a webhook or a message.

use crate::retries::{Preset, SenderKind};

/// One sender's key.
#[derive(Debug)]
pub(crate) struct SenderKey {
    /// The id of the sender's preset, and the start of the ids of its longer presets.
    pub sender: &'static str,
    advice: &'static str,
    /// `None` if the key is not in an HTTP request.
    pub code: Option<KeyCode>,
}

/// Statements that return the key's fields from `headers` and the raw `body`.
#[derive(Debug)]
pub(crate) struct KeyCode {
    pub python: &'static str,
    pub javascript: &'static str,
}

const JSON_ID: Option<KeyCode> = Some(KeyCode {
    python: r#"return [json.loads(body)["id"]]"#,
    javascript: r#"return [JSON.parse(body).id];"#,
});

const SENDER_KEYS: &[SenderKey] = &[
    SenderKey {
        sender: "adyen",
        advice: "Make the key from `eventCode`, `pspReference` and `success`, because a success can follow a failure with the same reference. Duplicates can differ, so do not compare bodies.",
        code: Some(KeyCode {
            python: r#"item = json.loads(body)["notificationItems"][0]["NotificationRequestItem"]
return [item["eventCode"], item["pspReference"], item["success"]]"#,
            javascript: r#"const item = JSON.parse(body).notificationItems[0].NotificationRequestItem;
return [item.eventCode, item.pspReference, item.success];"#,
        }),
    },
    SenderKey {
        sender: "app-store",
        advice: "Use the signed payload’s `notificationUUID` as the key.",
        code: Some(KeyCode {
            python: r#"from base64 import urlsafe_b64decode
claims = json.loads(body)["signedPayload"].split(".")[1]
return [json.loads(urlsafe_b64decode(claims + "=="))["notificationUUID"]]"#,
            javascript: r#"const claims = JSON.parse(body).signedPayload.split(".")[1];
return [JSON.parse(Buffer.from(claims, "base64url")).notificationUUID];"#,
        }),
    },
    SenderKey {
        sender: "braintree",
        advice: "A notification has no id, so make the key from its kind, timestamp and subject, which `bt_payload` holds.",
        code: Some(KeyCode {
            python: r#"from urllib.parse import parse_qs
return parse_qs(body)["bt_payload"]  # The kind, the timestamp and the subject."#,
            javascript: r#"return [new URLSearchParams(body).get("bt_payload")]; // The kind, the timestamp and the subject."#,
        }),
    },
    SenderKey {
        sender: "checkout",
        advice: "Use the event’s `id` as the key.",
        code: JSON_ID,
    },
    SenderKey {
        sender: "mollie",
        advice: "Mollie sends the same payment id for a refund or a chargeback, so that id alone would drop later events. Fetch the payment, and add its state to the key.",
        code: None,
    },
    SenderKey {
        sender: "paddle",
        advice: "Use `event_id` as the key.",
        code: Some(KeyCode {
            python: r#"return [json.loads(body)["event_id"]]"#,
            javascript: r#"return [JSON.parse(body).event_id];"#,
        }),
    },
    SenderKey {
        sender: "paypal",
        advice: "Use the event’s `id` as the key.",
        code: JSON_ID,
    },
    SenderKey {
        sender: "shopify",
        advice: "Make the key from the `X-Shopify-Topic` and `X-Shopify-Event-Id` headers.",
        code: Some(KeyCode {
            python: r#"return [headers["x-shopify-topic"], headers["x-shopify-event-id"]]"#,
            javascript: r#"return [headers["x-shopify-topic"], headers["x-shopify-event-id"]];"#,
        }),
    },
    SenderKey {
        sender: "standard-webhooks",
        advice: "Use the `webhook-id` header as the key.",
        code: Some(KeyCode {
            python: r#"return [headers["webhook-id"]]"#,
            javascript: r#"return [headers["webhook-id"]];"#,
        }),
    },
    SenderKey {
        sender: "stripe",
        advice: "Use the event’s id as the key. Stripe can also send two events for one change, with the same type and object id.",
        code: JSON_ID,
    },
    SenderKey {
        sender: "svix",
        advice: "Use the `svix-id` header as the key.",
        code: Some(KeyCode {
            python: r#"return [headers["svix-id"]]"#,
            javascript: r#"return [headers["svix-id"]];"#,
        }),
    },
    SenderKey {
        sender: "sqs",
        advice: "Use an id that the producer puts in the message as the key, because a message that is redriven from a dead-letter queue gets a new `MessageId`.",
        code: None,
    },
    SenderKey {
        sender: "pubsub",
        advice: "Use an id that the publisher puts in the message as the key, because a message that is published again gets a new `messageId`.",
        code: None,
    },
];

pub(crate) fn find_sender_key(preset: &Preset) -> Option<&'static SenderKey> {
    (SENDER_KEYS.iter()).find(|key| preset.id.starts_with(key.sender))
}

/// What to use as the idempotency key of what `preset` sends.
pub(crate) fn get_key_advice(preset: &Preset) -> &'static str {
    match find_sender_key(preset) {
        Some(key) => key.advice,
        None if preset.kind == SenderKind::Jobs => {
            "A longer TTL here does not make your processor keep its own keys for longer."
        }
        None => "Use an id that is the same in every delivery as the key.",
    }
}
