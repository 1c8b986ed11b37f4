//! What the planner prints, on real servers. One program, so that the tests wait side by side.

mod alerts;
mod libraries;
mod pattern;
mod setup;
mod sizing;
#[path = "../../../../plan/tests/plan/support.rs"]
mod support;
mod webhooks;
