//! A plan as files: its JSON document, and the files of its setup steps.

use crate::plan::{Form, ParameterError, Plan};
use crate::report::{Block, Report};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

/// The version of the plan file. Raise it if a value changes its meaning, and migrate older files.
pub const FORMAT: u64 = 1;
/// The name of the plan file among [`list_files`].
pub const PLAN_FILE_NAME: &str = "plan.json";

/// The name and the text of every file of a valid `form`, whose address is `link`. The plan file
/// is last.
pub fn list_files(form: &Form, link: &str) -> Result<Vec<(&'static str, String)>, ParameterError> {
    let (plan, report) = (form.plan()?, &Report::new(form));
    let is_safe = report.is_safe();
    let document = PlanDocument {
        plan,
        report,
        link,
        is_safe,
    };
    let mut files = report.files();
    files.push((PLAN_FILE_NAME, document.to_json()));
    Ok(files)
}

/// A plan file: the verdict, the inputs, and each result and listing under its id.
pub struct PlanDocument<'a> {
    /// The inputs.
    pub plan: &'a Plan,
    /// The results.
    pub report: &'a Report,
    /// The plan's address in the planner.
    pub link: &'a str,
    /// The verdict, which a strict caller may lower for a caution.
    pub is_safe: bool,
}

impl PlanDocument<'_> {
    /// The indented JSON, with a final line end.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }
}

impl Serialize for PlanDocument<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let verdicts = self.report.blocks().filter_map(|block| match block {
            Block::Verdict(verdict) => Some(verdict),
            _ => None,
        });
        // The verdict and the inputs come first, since a reviewer reads the file from the top.
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("verdict", if self.is_safe { "safe" } else { "unsafe" })?;
        map.serialize_entry("safe", &self.is_safe)?;
        map.serialize_entry("format", &FORMAT)?;
        map.serialize_entry("plan", self.plan)?;
        map.serialize_entry("link", self.link)?;
        map.serialize_entry("verdicts", &verdicts.collect::<Vec<_>>())?;
        let to_key = |id: &str| id.replace('-', "_");
        for block in self.report.blocks() {
            match block {
                // A raw number keeps every digit, even past 64 bits.
                Block::Figure(figure) => match serde_json::from_str::<&RawValue>(&figure.value) {
                    Ok(number) => map.serialize_entry(&to_key(figure.id), number)?,
                    Err(_) => map.serialize_entry(&to_key(figure.id), &figure.value)?,
                },
                Block::Code(code) => map.serialize_entry(&to_key(code.id), &code.text)?,
                Block::Hosts(rows) => map.serialize_entry("hosts", rows)?,
                _ => {}
            }
        }
        map.end()
    }
}
