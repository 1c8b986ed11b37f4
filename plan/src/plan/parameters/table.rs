//! Every input of a plan, declared once. The page's fields, the link, the command's flags and the
//! JSON all come from this list, in this order.

use super::values::{
    assign_field, format_byte_count, format_optional, list_library_choices, parse_attempt_timeout,
    parse_budget, parse_choice, parse_in_range, parse_integer, parse_optional, parse_shape,
    redact_key,
};
use super::{Control, Declaration, Topic};
use crate::hosts::HOSTS;
use crate::plan::{
    Budget, Connections, Headroom, LibraryChoice, PeakLength, Replicas, RequestBytes, RequestRate,
    RequestSize, Shards, Ttl, ValueError,
};
use crate::retries::{AttemptTimeout, MAX_WAITS, Retries};
use idempotency_calculator::format::format_with_separators;
use idempotency_calculator::sizing::{KeyBytes, ResponseBytes, Server};

macro_rules! parameters {
    ($($variant:ident => $declaration:expr,)+) => {
        /// An input of a plan. It dereferences to its [`Declaration`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each has a label and a hint")]
        pub enum Parameter {
            $($variant,)+
        }

        impl Parameter {
            pub(super) const ALL: &[Self] = &[$(Self::$variant,)+];
        }

        pub static DECLARATIONS: &[Declaration] = &[$($declaration,)+];
    };
}

parameters! {
    Retries => Declaration {
        name: "retries",
        label: "Retries",
        hint: "Senders (stripe, shopify), the waits between attempts (5s, 5m, 2h), or a backoff (5s, factor 2, max 1m, 9 retries). Put | between two lists or backoffs. Count any jitter at its longest.",
        topic: Topic::Retries,
        control: Control::Text(|| format!("up to {} waits", format_with_separators(MAX_WAITS as u64))),
        parse: |plan, text| {
            let retries = Retries::parse(text).map_err(ValueError::Retries)?;
            plan.set_retries(retries, plan.attempt_timeout);
            Ok(())
        },
        format: |plan| format_optional(plan.retries.as_ref()),
    },
    AttemptTimeout => Declaration {
        name: "attempt-timeout",
        label: "Attempt timeout",
        hint: "The longest that one attempt takes before the next wait begins, such as 30s.",
        topic: Topic::Retries,
        control: Control::Text(|| AttemptTimeout::RANGE.into()),
        parse: |plan, text| {
            plan.set_retries(plan.retries.clone(), parse_attempt_timeout(text)?);
            Ok(())
        },
        format: |plan| plan.attempt_timeout.to_string(),
    },
    Hours => Declaration {
        name: "hours",
        label: "TTL",
        hint: "How long each key is kept, such as 20s or 30 days. A plain number means hours.",
        topic: Topic::Ttl,
        control: Control::Text(|| Ttl::RANGE.into()),
        parse: |plan, text| assign_field(&mut plan.traffic.ttl, parse_in_range(text, Ttl::RANGE)),
        format: |plan| plan.traffic.ttl.to_string(),
    },
    Rate => Declaration {
        name: "rate",
        label: "Rate",
        hint: "Requests with a new key, outside any peak, such as 400/s or 1M per day. A plain number means per minute.",
        topic: Topic::Rate,
        control: Control::Text(|| RequestRate::RANGE.into()),
        parse: |plan, text| assign_field(&mut plan.traffic.rate, parse_in_range(text, RequestRate::RANGE)),
        format: |plan| plan.traffic.rate.to_string(),
    },
    PeakRate => Declaration {
        name: "peak-rate",
        label: "Peak rate",
        hint: "The rate at the busiest time of each day. A plain number means per minute.",
        topic: Topic::Peak,
        control: Control::Text(|| RequestRate::RANGE.into()),
        parse: |plan, text| {
            assign_field(
                &mut plan.traffic.peak_rate,
                parse_optional(text, |text| parse_in_range(text, RequestRate::RANGE)),
            )
        },
        format: |plan| format_optional(plan.traffic.peak_rate),
    },
    PeakHours => Declaration {
        name: "peak-hours",
        label: "Peak length",
        hint: "How long the peak lasts each day. A plain number means hours.",
        topic: Topic::Peak,
        control: Control::Text(|| PeakLength::RANGE.into()),
        parse: |plan, text| assign_field(&mut plan.traffic.peak_length, parse_in_range(text, PeakLength::RANGE)),
        format: |plan| plan.traffic.peak_length.to_string(),
    },
    ResponseBytes => Declaration {
        name: "response-bytes",
        label: "Response size",
        hint: "The size of a response’s body, such as 1214 or 2 KB. If the library is None, give the stored value’s size, from STRLEN.",
        topic: Topic::Response,
        control: Control::Text(|| "0 to 8 MB".into()),
        parse: |plan, text| {
            let text = text.strip_prefix("(integer)").unwrap_or(text);
            assign_field(&mut plan.record.response, parse_integer(text, ResponseBytes::LIMITS))
        },
        format: |plan| format_byte_count(plan.record.response.get()),
    },
    ResponseShape => Declaration {
        name: "response-shape",
        label: "Response shape",
        hint: "The counts that the page takes from a pasted response.",
        topic: Topic::Response,
        control: Control::Hidden,
        parse: |plan, text| assign_field(&mut plan.record.shape, parse_optional(text, parse_shape)),
        format: |plan| format_optional(plan.record.shape),
    },
    Library => Declaration {
        name: "library",
        label: "Library",
        hint: "A library stores more than the response itself.",
        topic: Topic::Library,
        control: Control::Choice(|| list_library_choices().map(|(_, id, name)| (id, name)).collect()),
        parse: |plan, text| assign_field(&mut plan.record.library, parse_choice(text, list_library_choices())),
        format: |plan| match plan.record.library {
            LibraryChoice::Unchosen => String::new(),
            LibraryChoice::None => "none".into(),
            LibraryChoice::Unknown => "unknown".into(),
            LibraryChoice::Library(library) => library.id.into(),
        },
    },
    KeyBytes => Declaration {
        name: "key-bytes",
        label: "Key length",
        hint: "A length in bytes, or an example key. A UUID has 36 bytes. Include a prefix only if the library is None.",
        topic: Topic::Record,
        control: Control::Text(|| KeyBytes::LIMITS.format_range()),
        parse: |plan, text| {
            assign_field(
                &mut plan.record.key,
                parse_integer(&redact_key(text), KeyBytes::LIMITS),
            )
        },
        format: |plan| format_byte_count(plan.record.key.get()),
    },
    RequestSize => Declaration {
        name: "request-size",
        label: "Request size",
        hint: "The request’s headers and body. Only express-idempotency and an unlisted library count it.",
        topic: Topic::Record,
        control: Control::Text(|| "0 to 8 MB".into()),
        parse: |plan, text| assign_field(&mut plan.record.request, parse_integer(text, RequestSize::LIMITS)),
        format: |plan| format_byte_count(plan.record.request.get()),
    },
    RequestBytes => Declaration {
        name: "request-bytes",
        label: "Measured cost",
        hint: "The memory that one request takes, as the check command measured it. This figure replaces all the sizes above.",
        topic: Topic::Record,
        control: Control::Text(|| RequestBytes::LIMITS.format_range()),
        parse: |plan, text| {
            assign_field(
                &mut plan.record.measured,
                parse_optional(text, |text| parse_integer(text, RequestBytes::LIMITS)),
            )
        },
        format: |plan| format_optional(plan.record.measured.map(|cost| format_byte_count(cost.get()))),
    },
    Headroom => Declaration {
        name: "headroom",
        label: "Headroom",
        hint: "Spare memory for growth and for larger responses, as a percentage of the keys’ memory.",
        topic: Topic::Record,
        control: Control::Text(|| Headroom::LIMITS.format_range()),
        parse: |plan, text| {
            assign_field(
                &mut plan.deployment.headroom,
                parse_integer(text, Headroom::LIMITS),
            )
        },
        format: |plan| format!("{}%", plan.deployment.headroom.get()),
    },
    Host => Declaration {
        name: "host",
        label: "Host",
        hint: "Your own servers, or a managed service.",
        topic: Topic::Host,
        control: Control::Choice(|| HOSTS.iter().map(|host| (host.id, host.name)).collect()),
        parse: |plan, text| {
            assign_field(
                &mut plan.deployment.host,
                parse_choice(text, HOSTS.iter().map(|host| (host, host.id, host.name))),
            )
        },
        format: |plan| plan.deployment.host.id.into(),
    },
    Server => Declaration {
        name: "server",
        label: "Server",
        hint: "The memory for each key depends on the version.",
        topic: Topic::Servers,
        control: Control::Choice(|| {
            Server::ALL
                .iter()
                .map(|server| (server.id, server.name))
                .collect()
        }),
        parse: |plan, text| {
            assign_field(
                &mut plan.deployment.server,
                parse_choice(text, Server::ALL.iter().map(|server| (server, server.id, server.name))),
            )
        },
        format: |plan| plan.deployment.server.id.into(),
    },
    Replicas => Declaration {
        name: "replicas",
        label: "Replicas",
        hint: "The number of replicas of each primary.",
        topic: Topic::Servers,
        control: Control::Text(|| Replicas::LIMITS.format_range()),
        parse: |plan, text| {
            assign_field(
                &mut plan.deployment.replicas,
                parse_integer(text, Replicas::LIMITS),
            )
        },
        format: |plan| format_with_separators(plan.deployment.replicas.get()),
    },
    Shards => Declaration {
        name: "shards",
        label: "Shards",
        hint: "The number of primaries in cluster mode. Leave this empty for no cluster.",
        topic: Topic::Servers,
        control: Control::Text(|| Shards::LIMITS.format_range()),
        parse: |plan, text| {
            assign_field(
                &mut plan.deployment.shards,
                parse_optional(text, |text| parse_integer(text, Shards::LIMITS)),
            )
        },
        format: |plan| format_optional(plan.deployment.shards.map(Shards::get)),
    },
    Connections => Declaration {
        name: "connections",
        label: "Connections",
        hint: "The most client connections that each primary has at once.",
        topic: Topic::Servers,
        control: Control::Text(|| Connections::LIMITS.format_range()),
        parse: |plan, text| {
            assign_field(
                &mut plan.deployment.connections,
                parse_integer(text, Connections::LIMITS),
            )
        },
        format: |plan| format_with_separators(plan.deployment.connections.get()),
    },
    BudgetMb => Declaration {
        name: "budget-mb",
        label: "Memory limit",
        hint: "An existing server’s maxmemory, such as 512 MB. On a managed service, give the node’s size or type.",
        topic: Topic::Budget,
        control: Control::Text(|| Budget::RANGE.into()),
        parse: |plan, text| assign_field(&mut plan.budget, parse_optional(text, parse_budget)),
        format: |plan| format_optional(plan.budget),
    },
}
