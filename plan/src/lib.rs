//! A plan for a store of idempotency keys: as data in [`plan`], and as text in [`report`].

pub mod export;
pub mod hosts;
mod input;
pub mod libraries;
pub mod plan;
pub mod report;
pub mod response;
pub mod retries;
