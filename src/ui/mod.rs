//! The Leptos components.
//!
//! ```no_run
//! use idempotency_calculator::ui::{IdempotencyCalculator, Inputs};
//! use leptos::prelude::*;
//!
//! let inputs = Inputs::default();
//! inputs.hours.set("48".into());
//! mount_to_body(move || view! { <IdempotencyCalculator inputs /> });
//! ```

mod announcer;
mod binding;
mod calculator;
mod debounce;
mod effect;
mod field;
mod link;
mod mount;
mod shadow;
pub mod text_input;

pub use calculator::{IdempotencyCalculator, Inputs, mount_calculator, mount_with_edit_handler};
pub use mount::Mounted;
