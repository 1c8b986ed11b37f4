//! The tests of the widget's core. One program, so that it is linked once.

mod formula;
mod input;
#[path = "../support/mod.rs"]
mod support;
