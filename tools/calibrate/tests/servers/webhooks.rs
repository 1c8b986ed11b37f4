//! Each library's listings for webhooks, with requests of each sender's shape.

use crate::support::{get_result, parse_form, parse_plan};
use calibrate::application::Application;
use calibrate::printed::render_config;
use harness::{TestServer, first_server_binary};
use idempotency_plan::libraries::{LIBRARIES, Library};
use idempotency_plan::report::Report;
use idempotency_plan::retries::{PRESETS, SenderKind};
use std::time::Duration;

/// A request. `$EVENT` tells two events apart, and `$DELIVERY` two deliveries of one event.
struct Webhook {
    sender: &'static str,
    headers: &'static [(&'static str, &'static str)],
    body: &'static str,
    /// Two values of `$EVENT`.
    events: [&'static str; 2],
}

const JSON: Webhook = Webhook {
    sender: "",
    headers: &[],
    body: r#"{"type":"invoice.paid","data":{"id":"in_1"}}"#,
    events: ["evt_1", "evt_2"],
};

const WEBHOOKS: &[Webhook] = &[
    Webhook {
        sender: "adyen",
        body: r#"{"live":"false","notificationItems":[{"NotificationRequestItem":{"eventCode":"AUTHORISATION",
            "pspReference":"7914073381342284","success":"$EVENT","eventDate":"2026-11-03T09:15:4$DELIVERY+01:00"}}]}"#,
        events: ["false", "true"],
        ..JSON
    },
    Webhook {
        sender: "app-store",
        body: r#"{"signedPayload":"eyJhbGciOiJFUzI1NiJ9.$EVENT.signature$DELIVERY"}"#,
        // {"notificationUUID":"a1"} and {"notificationUUID":"b2"}, in base64url.
        events: [
            "eyJub3RpZmljYXRpb25VVUlEIjoiYTEifQ",
            "eyJub3RpZmljYXRpb25VVUlEIjoiYjIifQ",
        ],
        ..JSON
    },
    Webhook {
        sender: "braintree",
        body: "bt_signature=key%7Csignature$DELIVERY&bt_payload=PG5vdGlmaWNhdGlvbj48a2luZD4$EVENT%3D%0A",
        ..JSON
    },
    Webhook {
        sender: "checkout",
        body: r#"{"id":"$EVENT","type":"payment_captured","data":{"id":"pay_1"}}"#,
        ..JSON
    },
    Webhook {
        sender: "paddle",
        body: r#"{"event_id":"$EVENT","notification_id":"ntf_$DELIVERY","data":{"id":"txn_1"}}"#,
        ..JSON
    },
    Webhook {
        sender: "paypal",
        body: r#"{"id":"$EVENT","event_type":"PAYMENT.CAPTURE.COMPLETED","resource":{"id":"1"}}"#,
        ..JSON
    },
    Webhook {
        sender: "shopify",
        headers: &[
            ("X-Shopify-Topic", "orders/paid"),
            ("X-Shopify-Event-Id", "$EVENT"),
            ("X-Shopify-Webhook-Id", "$DELIVERY"),
        ],
        ..JSON
    },
    Webhook {
        sender: "standard-webhooks",
        headers: &[("webhook-id", "$EVENT"), ("webhook-timestamp", "$DELIVERY")],
        ..JSON
    },
    Webhook {
        sender: "stripe",
        body: r#"{"id":"$EVENT","object":"event","pending_webhooks":$DELIVERY,"data":{"object":{"id":"pi_1"}}}"#,
        ..JSON
    },
    Webhook {
        sender: "svix",
        headers: &[("svix-id", "$EVENT"), ("svix-timestamp", "$DELIVERY")],
        ..JSON
    },
];

impl Webhook {
    /// Sends delivery number `delivery` of `event`, to the workers in turn, and returns the status.
    fn deliver(
        &self,
        application: &Application,
        event: &str,
        delivery: usize,
        signature: &str,
    ) -> u16 {
        let fill_in = |text: &str| {
            text.replace("$EVENT", event)
                .replace("$DELIVERY", &delivery.to_string())
        };
        let content_type = match self.body.starts_with('{') {
            true => "application/json",
            false => "application/x-www-form-urlencoded",
        };
        let values: Vec<_> = (self.headers.iter())
            .map(|(name, value)| (*name, fill_in(value)))
            .collect();
        let mut headers = vec![("Content-Type", content_type), ("X-Signature", signature)];
        headers.extend(values.iter().map(|(name, value)| (*name, value.as_str())));
        let path = format!("/webhooks/{}", self.sender);
        let response = application.send_post(delivery % 2, &path, &headers, &fill_in(self.body));
        response.unwrap().0
    }
}

fn assert_processes_each_event_once(library: &Library) {
    let senders: Vec<_> = WEBHOOKS.iter().map(|webhook| webhook.sender).collect();
    let plan = parse_plan(&format!(
        "library={}&retries={}&hours=900&replicas=0",
        library.id,
        senders.join(",")
    ));
    let server = TestServer::start(&first_server_binary(), &render_config(&plan)).unwrap();
    let application = Application::start(&plan, &server.url(), "{}", Duration::ZERO, 2).unwrap();
    let count_processed = || application.count_charges().unwrap().values().sum::<u64>();
    let mut expected_count = 0;
    for webhook in WEBHOOKS {
        for event in webhook.events {
            let context = format!("{}, {}, {event}", library.id, webhook.sender);
            let forged_status = webhook.deliver(&application, event, 0, "forged");
            assert_eq!(
                (forged_status, count_processed()),
                (500, expected_count),
                "{context}"
            );
            expected_count += 1;
            for delivery in 1..=3 {
                let status = webhook.deliver(&application, event, delivery, webhook.sender);
                assert_eq!(
                    (status, count_processed()),
                    (200, expected_count),
                    "{context}"
                );
            }
        }
    }
    assert_eq!(server.count_keys(), expected_count);
}

#[test]
fn webhook_listings_process_each_event_once() {
    let libraries = LIBRARIES
        .iter()
        .filter(|it| !it.webhook_listings.is_empty());
    assert_eq!(libraries.clone().count(), 5);
    for library in libraries {
        assert_processes_each_event_once(library);
    }
}

#[test]
fn every_webhook_plan_has_tested_code_or_a_verdict() {
    for preset in PRESETS.iter().filter(|it| it.kind == SenderKind::Webhooks) {
        let is_tested = WEBHOOKS.iter().any(|it| preset.id.starts_with(it.sender));
        for library in LIBRARIES.iter().filter(|it| !it.listings.is_empty()) {
            let query = format!("library={}&retries={}&hours=900", library.id, preset.id);
            let (form, is_supported) = (parse_form(&query), !library.webhook_listings.is_empty());
            let report = Report::new(&form);
            let has_code = get_result(&form, "library-code").is_some();
            assert_eq!(has_code, is_tested && is_supported, "{query}");
            assert_eq!(
                report.markdown("").contains("webhook’s key"),
                !has_code,
                "{query}"
            );
            assert_eq!(report.is_safe(), is_supported, "{query}");
        }
    }
}
