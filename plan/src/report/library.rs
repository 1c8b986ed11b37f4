//! How to set up the plan's library.

use super::record::build_measurement_guide;
use super::sections::get_sizable_plan;
use super::{Block, Severity};
use crate::libraries::keys::{find_sender_key, get_key_advice};
use crate::libraries::{Library, Listing, substitute_ttl};
use crate::plan::{Form, LibraryChoice, Plan, Ttl};
use crate::retries::{Preset, SenderKind};

/// The setting, in words, that makes `library` keep keys for `ttl_ms`.
pub fn format_ttl_setting(library: &Library, ttl_ms: u64) -> String {
    substitute_ttl(library.ttl_setting, ttl_ms)
}

/// The library's TTL setting, and a verdict for each webhook whose key the printed code cannot read.
pub(super) fn build_summary(form: &Form) -> Vec<Block> {
    let Some(plan) = get_sizable_plan(form) else {
        return Vec::new();
    };
    let LibraryChoice::Library(library) = plan.record.library else {
        return Vec::new();
    };
    let mut blocks = check_webhooks(library, &list_webhook_senders(form));
    blocks.push(Block::Text(format!(
        "The TTL is {} by default, and the plan needs {}.",
        Ttl::format_duration(library.default_ttl_ms),
        format_ttl_setting(library, plan.traffic.ttl.millis()),
    )));
    blocks
}

pub(super) fn build_step_blocks(form: &Form, plan: &Plan) -> Vec<Block> {
    let (record, senders) = (&plan.record, list_webhook_senders(form));
    let mut blocks = match record.library {
        LibraryChoice::Library(library) => {
            let mut blocks = match library.listings {
                [] => build_handler_setup(plan, library, &senders),
                _ => build_library_setup(plan, library, &senders),
            };
            blocks.push(Block::Text(library.description.into()));
            blocks.extend(library.source.map(|url| Block::Source(library.name, url)));
            blocks
        }
        LibraryChoice::Unknown if record.measured.is_none() => build_measurement_guide(plan),
        _ => return Vec::new(),
    };
    if record.shape.is_none() && record.measured.is_none() {
        blocks.push(Block::Note(
            "The figures assume a typical JSON response in ASCII. Paste a response for a closer figure.".into(),
        ));
    }
    blocks
}

fn list_webhook_senders(form: &Form) -> Vec<&'static Preset> {
    let mut senders = form.senders();
    senders.retain(|sender| sender.kind == SenderKind::Webhooks);
    senders
}

/// The last segment of the route for `sender`, if the printed code can read its key.
fn find_route_name(sender: &Preset) -> Option<&'static str> {
    let key = find_sender_key(sender)?;
    key.code.is_some().then_some(key.sender)
}

fn check_webhooks(library: &Library, senders: &[&Preset]) -> Vec<Block> {
    if senders.is_empty() || library.listings.is_empty() {
        return Vec::new();
    }
    if library.webhook_listings.is_empty() {
        return vec![Block::verdict(
            Severity::Bad,
            "This library does not read a webhook’s key.",
            "Its middleware reads the Idempotency-Key header, which webhooks do not have. Use another library.",
        )];
    }
    let build_warning = |sender: &&Preset| {
        let (name, advice) = (sender.name, get_key_advice(sender));
        Block::verdict(
            Severity::Caution,
            "A webhook’s key is not in its request.",
            format!("The plan prints no code for {name}. {advice}"),
        )
    };
    let unsupported = senders.iter().filter(|it| find_route_name(it).is_none());
    unsupported.map(build_warning).collect()
}

/// The article's handlers are on the site, so the plan has no listing for them.
fn build_handler_setup(plan: &Plan, library: &Library, senders: &[&Preset]) -> Vec<Block> {
    let mut text = format!(
        "Download the handler for Node or Python from `handlers.html`, beside the article. Set {}, and `replicas: {}`.",
        format_ttl_setting(library, plan.traffic.ttl.millis()),
        plan.effective_deployment().replicas.get(),
    );
    if !senders.is_empty() {
        text += " For a webhook, verify the signature first. As `body`, pass only the fields that you act on, because the bodies of duplicates can differ.";
    }
    vec![Block::Text(text)]
}

fn build_library_setup(plan: &Plan, library: &Library, senders: &[&Preset]) -> Vec<Block> {
    let routes: Vec<_> = (senders.iter().filter_map(|it| find_route_name(it)))
        .map(|name| format!("`/webhooks/{name}`"))
        .collect();
    let listings = match senders {
        [] => library.listings,
        _ if !routes.is_empty() && !library.webhook_listings.is_empty() => library.webhook_listings,
        // Code that reads `Idempotency-Key` would refuse every webhook.
        _ => return Vec::new(),
    };
    let render_listing = |listing: &Listing| {
        let text = listing.render_text(plan.traffic.ttl.millis(), senders);
        Block::file(listing.id, listing.file_name, listing.purpose, text)
    };
    let mut blocks: Vec<_> = listings.iter().map(render_listing).collect();
    if !routes.is_empty() {
        blocks.push(Block::Text(format!(
            "This code receives webhooks at {}, and makes a 32-byte key for each. For the code that reads `Idempotency-Key`, make a plan with no webhook sender.",
            routes.join(" and ")
        )));
    }
    blocks.push(Block::Text(describe_connection(plan)));
    blocks
}

fn describe_connection(plan: &Plan) -> String {
    let deployment = plan.effective_deployment();
    let mut text = String::from(match deployment.shards {
        None => "Set `REDIS_URL` to an address that always reaches the primary, with its password.",
        Some(_) => {
            "This code connects to one server, at `REDIS_URL`. The plan is a cluster, so use a cluster client instead."
        }
    });
    if deployment.replicas.get() > 0 && !plan.is_durable() {
        text += " The library does not wait for replicas, so a failover can lose the newest keys.";
    }
    text + " Pass each key on to your payment processor too."
}
