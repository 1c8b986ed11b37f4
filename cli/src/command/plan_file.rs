//! Parses the inputs of a plan file. Its results are recomputed, and never read.

use idempotency_calculator::units::MB;
use idempotency_plan::export::FORMAT;
use idempotency_plan::plan::{Form, Parameter, ParameterError};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Number, Value};
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read};

const MAX_FILE_BYTES: u64 = MB;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{0}.")]
    Read(#[from] io::Error),
    #[error("the file is over the limit of 1 MB.")]
    TooLarge,
    #[error("the file is not the JSON that plan --json writes ({0}).")]
    Json(#[from] serde_json::Error),
    #[error("the file has format {0}, which is from a later release.")]
    LaterFormat(u64),
    #[error("the file needs \"format\": {FORMAT} and \"plan\". Write it again with plan --json.")]
    MissingField,
    #[error("\"{0}\" is outside \"plan\", where it has no effect. Move it into \"plan\".")]
    MisplacedParameter(String),
    #[error("the file gives {0} twice.")]
    DuplicateParameter(String),
    #[error("{0} must be a string or a number.")]
    InvalidType(String),
    #[error(transparent)]
    UnknownParameter(#[from] ParameterError),
}

#[derive(Deserialize)]
#[serde(expecting = "a plan that plan --json wrote")]
struct PlanFile {
    format: Option<u64>,
    plan: Option<Inputs>,
    #[serde(flatten)]
    other_fields: BTreeMap<String, IgnoredAny>,
}

/// Every name and value, in order. A map would hide a duplicate name that a merge left.
struct Inputs(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Inputs {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the plan’s inputs, by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// Reads a plan file from `reader`, which may be a pipe that never ends.
pub fn read_plan_file(reader: impl Read) -> Result<Form, FileError> {
    let file: PlanFile = serde_json::from_str(&read_text(reader)?)?;
    let inputs = match (file.format, file.plan) {
        (Some(FORMAT), Some(Inputs(inputs))) => inputs,
        (Some(format), _) if format > FORMAT => return Err(FileError::LaterFormat(format)),
        _ => return Err(FileError::MissingField),
    };
    if let Some(name) = file
        .other_fields
        .into_keys()
        .find(|name| is_parameter_name(name))
    {
        return Err(FileError::MisplacedParameter(name));
    }
    let mut texts = Vec::new();
    for (name, value) in inputs {
        let parameter =
            Parameter::from_name(&name).ok_or_else(|| ParameterError::from_unknown_name(&name))?;
        if texts.iter().any(|(earlier, _)| *earlier == parameter) {
            return Err(FileError::DuplicateParameter(name));
        }
        let text = match value {
            Value::String(text) => text,
            Value::Number(number) => format_number(&number),
            Value::Null => String::new(),
            _ => return Err(FileError::InvalidType(name)),
        };
        texts.push((parameter, text));
    }
    // Setting a response size clears the shape, so apply the values in the planner's order.
    texts.sort_by_key(|(parameter, _)| *parameter as usize);
    let mut form = Form::default();
    for (parameter, text) in texts {
        form.set(parameter, &text);
    }
    Ok(form)
}

/// Decodes at most [`MAX_FILE_BYTES`] as UTF-8, or as a byte order mark specifies.
pub fn read_text(reader: impl Read) -> Result<String, FileError> {
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(FileError::TooLarge);
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// Whether `name` is a parameter's name or `ttl`, in any case and with `_` for `-`.
fn is_parameter_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "-");
    name == "ttl" || Parameter::from_name(&name).is_some()
}

/// A JSON number as a field's text. Typed as `1.125`, it could also mean thousands.
fn format_number(number: &Number) -> String {
    let text = number.to_string();
    match text.split_once('.') {
        Some((_, fraction)) if fraction.len() == 3 => text + "0",
        _ => text,
    }
}
