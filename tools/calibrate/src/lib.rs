//! Measures real servers, to check the model and the plans against.

pub mod application;
pub mod cases;
pub mod expiry;
pub mod libraries;
pub mod memory;
pub mod printed;
pub mod speed;

pub use harness::Result;
