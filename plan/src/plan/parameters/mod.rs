//! The type of a parameter. `table.rs` declares each one.

mod table;
mod values;

pub use table::Parameter;
pub(super) use values::redact_key;

use super::{Plan, ValueError};
use std::ops::Deref;

/// The metadata, the parser and the formatter of one parameter.
pub struct Declaration {
    /// The URL parameter, the field's `id` and the command's flag.
    pub name: &'static str,
    /// The field's label.
    pub label: &'static str,
    /// The help text.
    pub hint: &'static str,
    /// Its group, which decides the position of its field.
    pub topic: Topic,
    /// How it is entered.
    pub control: Control,
    /// Parses a text, and stores its value in a plan.
    pub(super) parse: fn(&mut Plan, &str) -> Result<(), ValueError>,
    /// Formats a plan's value as text that `parse` accepts.
    format: fn(&Plan) -> String,
}

/// A group of inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// Who retries.
    Retries,
    /// How long a key is kept.
    Ttl,
    /// The rate outside the peak.
    Rate,
    /// The daily peak.
    Peak,
    /// The response.
    Response,
    /// The idempotency library.
    Library,
    /// The rest of what a request costs.
    Record,
    /// Where the server runs.
    Host,
    /// The servers.
    Servers,
    /// An existing server's memory limit.
    Budget,
}

/// How an input is entered.
#[derive(Clone, Copy)]
pub enum Control {
    /// As text, within the limits that this gives in words.
    Text(fn() -> String),
    /// From the ids and names that this lists.
    Choice(fn() -> Vec<(&'static str, &'static str)>),
    /// By the page, from a pasted response.
    Hidden,
}

impl Deref for Parameter {
    type Target = Declaration;

    fn deref(&self) -> &Declaration {
        &table::DECLARATIONS[*self as usize]
    }
}

impl Parameter {
    /// Every parameter, in the order of the page and the link.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied()
    }

    /// The parameter with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|parameter| parameter.name == name)
    }

    /// The parameter that a mistyped name was probably meant for.
    pub fn find_similar(input: &str) -> Option<Self> {
        // `&amp;` is what an HTML page or a chat program makes of `&`.
        let input = input
            .rsplit(';')
            .next()?
            .trim()
            .to_ascii_lowercase()
            .replace('_', "-");
        let compute_distance = |parameter: &Self| match input.as_str() {
            "ttl" if *parameter == Self::Hours => 0,
            name if name == parameter.name => 0,
            prefix if parameter.name.split('-').next() == Some(prefix) => 1,
            _ => 2 * strsim::osa_distance(&input, parameter.name),
        };
        // One typo in a short name, or two in a long one.
        let max_distance = |parameter: &Self| if parameter.name.len() < 7 { 2 } else { 4 };
        Self::all()
            .filter(|parameter| compute_distance(parameter) <= max_distance(parameter))
            .min_by_key(compute_distance)
    }

    /// A plan's value, as text that parses to the same value.
    pub fn format_text(self, plan: &Plan) -> String {
        (self.format)(plan)
    }

    /// The default text; empty if it is optional. Every default is in the
    /// unit that a bare number means, so the unit is left off.
    pub fn default_text(self) -> String {
        let text = self.format_text(&Plan::default());
        text.split([' ', '%']).next().unwrap_or_default().into()
    }

    /// Whether it has a field and a documented flag.
    pub fn is_shown(self) -> bool {
        !matches!(self.control, Control::Hidden)
    }

    /// The value that a plan is worked out for, labelled: `Replicas: 1`, `Server: Redis 7.4`.
    pub fn describe(self, plan: &Plan) -> String {
        let value = match self.topic {
            Topic::Servers => self.format_value(&Plan {
                deployment: plan.effective_deployment().into(),
                ..Plan::default()
            }),
            _ => self.format_value(plan),
        };
        format!("{}: {value}", self.label)
    }

    /// A plan's value in words.
    pub fn format_value(self, plan: &Plan) -> String {
        let text = self.format_text(plan);
        match self.control {
            Control::Choice(choices) => choices()
                .into_iter()
                .find(|(id, _)| *id == text)
                .map_or("", |(_, name)| name),
            _ if text.is_empty() => "none",
            _ => &text,
        }
        .into()
    }
}
