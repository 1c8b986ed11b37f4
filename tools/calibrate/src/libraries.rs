//! Measures what real libraries store, when they are set up as the planner says.

use super::application::{Application, Attempt};
use super::printed::record_payment;
use super::{Result, memory};
use idempotency_calculator::sizing::Server;
use idempotency_calculator::units::{DAY_MS, SECOND_MS};
use idempotency_plan::libraries::Library;
use idempotency_plan::plan::Plan;
use idempotency_plan::response::Shape;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

/// How far under and over a real library the model may be, in percent.
pub const TOLERANCE: RangeInclusive<f64> = -2.0..=30.0;

/// The plan for `requests` a day through `library`, once `response` is pasted.
pub fn plan(library: &Library, server: &Server, requests: u64, response: &str) -> Result<Plan> {
    let (shape, library, server) = (Shape::from_text(response), library.id, server.id);
    let pasted = format!("response-bytes={}&response-shape={shape}", shape.bytes());
    Ok(format!("?v=2&library={library}&server={server}&rate={requests}/day&{pasted}").parse()?)
}

/// The growth of `used_memory` when the live keys of `plan` each store `response`.
pub fn measure(binary: &Path, library: &Library, plan: &Plan, response: &str) -> Result<u64> {
    let mut attempts = (0..plan.traffic.live_keys()).map(Attempt::new);
    memory::measure_growth(binary, None, |primaries| {
        let server = &primaries.0[0];
        if library.listings.is_empty() {
            let mut connection = server.connect()?;
            let text = minify_response(response)?;
            attempts.try_for_each(|attempt| {
                record_payment(&mut connection, &attempt.key, &text, DAY_MS / SECOND_MS, 0)
            })?;
            return server.query(&["SCRIPT", "FLUSH", "SYNC"]);
        }
        let application = Application::start(plan, &server.url(), response, Duration::ZERO, 1)?;
        attempts.try_for_each(|attempt| match application.send_attempt(0, &attempt)? {
            (201, _) => Ok(()),
            (status, body) => Err(format!("{} answered {status}: {body}", library.id).into()),
        })
    })
}

/// What a program that holds the response as text would send: one line, with its own escapes.
fn minify_response(response: &str) -> Result<String> {
    Ok(match response.contains('\n') {
        true => serde_json::from_str::<serde_json::Value>(response)?.to_string(),
        false => response.into(),
    })
}
