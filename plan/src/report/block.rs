//! The kinds of block that a report is made of.

use crate::plan::Parameter;
use serde::Serialize;

/// One element of a report.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// A pass, a warning or a failure.
    Verdict(Verdict),
    /// A result.
    Figure(Figure),
    /// A paragraph.
    Text(String),
    /// A paragraph of small print.
    Note(String),
    /// A caption, and rows.
    Table(&'static str, Vec<Row>),
    /// The plan on each host.
    Hosts(Vec<HostRow>),
    /// Numbered instructions.
    Steps(Vec<Step>),
    /// A command to run, or a file to save.
    Code(Code),
    /// Where facts come from: a page's title and address.
    Source(&'static str, &'static str),
    /// A change that the page can make in one click. The text near it says the same.
    Suggestion {
        /// The button's label.
        label: String,
        /// The parameter to set.
        parameter: Parameter,
        /// Its new text.
        text: String,
    },
}

/// How a verdict bears on safety.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The check passes.
    Good,
    /// The reader has something to do, after which the warning ends.
    Caution,
    /// Payments would be charged twice, or refused.
    Bad,
}

/// A pass, a warning or a failure, with its reason.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    /// How it bears on safety.
    #[serde(rename = "tone")]
    pub severity: Severity,
    /// The answer in a few words.
    pub headline: &'static str,
    /// Why, in sentences.
    pub reason: String,
}

/// A result.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Its id in the page and in JSON.
    pub id: &'static str,
    /// Its label.
    pub label: &'static str,
    /// Its exact value.
    pub value: String,
    /// Its formatted value.
    pub text: String,
}

/// A line of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// What the value is.
    pub label: &'static str,
    /// Why it is there; may be empty.
    pub note: String,
    /// The value.
    pub value: String,
}

/// The plan on one host. Where the host has no node for the plan, the last five cells are empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct HostRow {
    /// The value of the `host` parameter.
    pub id: &'static str,
    /// Whether the rest of the report is for this host.
    #[serde(rename = "chosen")]
    pub is_chosen: bool,
    /// The name that people know the host by.
    pub name: &'static str,
    /// The edits that turn the form's plan into this row's.
    #[serde(skip)]
    pub edits: Vec<(Parameter, String)>,
    pub(super) engine: &'static str,
    pub(super) node_type: String,
    pub(super) nodes: String,
    pub(super) total_memory: String,
    pub(super) crash_loses: &'static str,
    pub(super) failover_loses: &'static str,
    pub(super) every_node_down_loses: &'static str,
}

impl HostRow {
    /// The headings of the columns that follow the host's name.
    pub const COLUMNS: [&str; 7] = [
        "Engine",
        "Node type",
        "Nodes",
        "Total memory",
        "A crash loses",
        "A failover loses",
        "Every node down loses",
    ];

    /// The text under each of [`Self::COLUMNS`].
    pub fn cells(&self) -> [&str; 7] {
        [
            self.engine,
            &self.node_type,
            &self.nodes,
            &self.total_memory,
            self.crash_loses,
            self.failover_loses,
            self.every_node_down_loses,
        ]
    }

    /// The host's name, marked if it is the chosen one, for text that cannot highlight a row.
    pub fn marked_name(&self) -> String {
        self.name.to_owned() + if self.is_chosen { " (chosen)" } else { "" }
    }
}

/// A command to run, or a file to save.
#[derive(Clone, Debug, PartialEq)]
pub struct Code {
    /// Its id in the page and in JSON.
    pub id: &'static str,
    /// Its purpose.
    pub title: &'static str,
    /// The text, with a line end after each line.
    pub text: String,
    /// The name to save it under. A command has none.
    pub file_name: Option<&'static str>,
}

impl Code {
    /// Whether the text is still to come from [`super::render_file`]. In a `Report`, none is.
    pub fn is_deferred(&self) -> bool {
        self.text.is_empty()
    }
}

/// One instruction of the setup.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What to do, in a few words.
    pub title: &'static str,
    /// Its text, commands and files.
    pub blocks: Vec<Block>,
}

impl Step {
    pub(super) fn new(title: &'static str, blocks: Vec<Block>) -> Self {
        Self { title, blocks }
    }
}

impl Block {
    /// Whether it states a result, rather than judging or explaining one.
    pub fn is_result(&self) -> bool {
        matches!(self, Self::Figure(_) | Self::Table(..))
    }

    pub(super) fn verdict(
        severity: Severity,
        headline: &'static str,
        reason: impl Into<String>,
    ) -> Self {
        Self::Verdict(Verdict {
            severity,
            headline,
            reason: reason.into(),
        })
    }

    pub(super) fn figure(
        id: &'static str,
        label: &'static str,
        value: impl ToString,
        text: String,
    ) -> Self {
        Self::Figure(Figure {
            id,
            label,
            value: value.to_string(),
            text,
        })
    }

    /// A figure of `bytes`, whose text `format` gives.
    pub(super) fn bytes(
        id: &'static str,
        label: &'static str,
        bytes: u128,
        format: fn(u128) -> String,
    ) -> Self {
        Self::figure(id, label, bytes, format(bytes))
    }

    pub(super) fn code(id: &'static str, title: &'static str, text: String) -> Self {
        Self::Code(Code {
            id,
            title,
            text,
            file_name: None,
        })
    }

    pub(super) fn file(
        id: &'static str,
        name: &'static str,
        purpose: &'static str,
        text: String,
    ) -> Self {
        Self::Code(Code {
            id,
            title: purpose,
            text,
            file_name: Some(name),
        })
    }

    /// A file whose text comes from [`super::render_file`].
    pub(super) fn deferred_file(
        id: &'static str,
        name: &'static str,
        purpose: &'static str,
    ) -> Self {
        Self::file(id, name, purpose, String::new())
    }

    pub(super) fn suggestion(
        label: impl Into<String>,
        parameter: Parameter,
        text: impl ToString,
    ) -> Self {
        Self::Suggestion {
            label: label.into(),
            parameter,
            text: text.to_string(),
        }
    }
}

impl Row {
    /// A row from its three cells.
    pub fn new(label: &'static str, note: impl Into<String>, value: String) -> Self {
        Self {
            label,
            note: note.into(),
            value,
        }
    }
}
