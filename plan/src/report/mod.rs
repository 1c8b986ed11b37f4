//! A plan as text. Each sentence is defined once here; the page, Markdown and the terminal all show it.
//!
//! ```
//! use idempotency_plan::plan::Form;
//! use idempotency_plan::report::{Report, Severity};
//!
//! let report = Report::new(&Form::from_link("?v=2&retries=stripe")?);
//! assert_eq!(report.verdict().severity, Severity::Bad);
//! assert!(report.markdown("https://example.com/planner.html").contains("**This plan is not safe.**"));
//! # Ok::<(), idempotency_plan::plan::ParameterError>(())
//! ```
//!
//! Everything is written from parsed values, so nothing that a reader typed can become markup.

pub mod alerts;
mod block;
mod budget;
mod comparison;
mod failures;
mod fit;
pub mod library;
mod limits;
mod markdown;
pub mod memory;
pub mod nodes;
pub mod record;
pub mod retries;
mod sections;
mod setup;
mod verdict;

pub use block::{Block, Code, Figure, HostRow, Row, Severity, Step, Verdict};
pub use sections::{ANSWER, BlockBuilder, SECTIONS, Section, get_sizable_plan};
pub use setup::render_file;
pub use verdict::build_overall_verdict;

use crate::plan::{Form, Parameter};

/// The parameters that a report lists: those that bear on the plan, or are invalid.
pub fn given(form: &Form) -> impl Iterator<Item = Parameter> {
    let is_blank = |parameter| {
        form.text(parameter).trim_ascii().is_empty() && form.validation_error(parameter).is_none()
    };
    let is_unused = move |parameter| {
        parameter == Parameter::PeakHours
            && is_blank(Parameter::PeakRate)
            && form.validation_error(parameter).is_none()
    };
    Parameter::all().filter(move |&parameter| {
        parameter.is_shown() && !is_blank(parameter) && !is_unused(parameter)
    })
}

/// A parameter's label and value.
pub fn input(form: &Form, parameter: Parameter) -> String {
    match form.validation_error(parameter) {
        Some(_) => format!("{}: not valid", parameter.label),
        None => parameter.describe(form.draft()),
    }
}

/// Every section of a plan that has blocks.
pub struct Report {
    /// Each input that has a value, as text.
    pub inputs: Vec<String>,
    /// Each section's title and blocks. The answer is first, and opens with [`Self::verdict`].
    pub sections: Vec<(&'static str, Vec<Block>)>,
    verdict: Verdict,
}

impl Report {
    /// The report on `form`.
    pub fn new(form: &Form) -> Self {
        let (mut sections, mut summaries) = (vec![(ANSWER, Vec::new())], Vec::new());
        let build_blocks = |builders: &[BlockBuilder]| {
            builders
                .iter()
                .flat_map(|build| build(form))
                .collect::<Vec<_>>()
        };
        for section in SECTIONS {
            summaries.append(&mut build_blocks(section.summary));
            sections.push((section.title, build_blocks(section.details)));
        }
        let details = sections.iter_mut().flat_map(|(_, blocks)| blocks);
        details.for_each(|block| setup::render_deferred_files(form.draft(), block));
        let verdict = build_overall_verdict(form, &summaries);
        let answer = &mut sections[0].1;
        answer.push(Block::Verdict(verdict.clone()));
        answer.extend(summaries.extract_if(.., |block| block.is_result()));
        answer.extend(summaries);
        sections.retain(|(_, blocks)| !blocks.is_empty());
        Self {
            inputs: given(form)
                .map(|parameter| input(form, parameter))
                .collect(),
            sections,
            verdict,
        }
    }

    /// The one verdict on the whole plan. It is bad if payments could be charged twice or refused,
    /// and a caution if the reader has something to do first.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Every block in order, with the blocks of each step after their [`Block::Steps`].
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let top_level = self.sections.iter().flat_map(|(_, blocks)| blocks);
        top_level.flat_map(|block| {
            let steps = match block {
                Block::Steps(steps) => &steps[..],
                _ => &[],
            };
            std::iter::once(block).chain(steps.iter().flat_map(|step| &step.blocks))
        })
    }

    /// The setup steps, in order.
    pub fn steps(&self) -> &[Step] {
        let steps = self.blocks().find_map(|block| match block {
            Block::Steps(steps) => Some(&steps[..]),
            _ => None,
        });
        steps.unwrap_or_default()
    }

    /// The name and the text of each file of the steps, after a `README.md` that lists the steps.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        let step_files = self.blocks().filter_map(|block| match block {
            Block::Code(code) => Some((code.file_name?, code.text.clone())),
            _ => None,
        });
        let readme = ("README.md", self.format_readme());
        std::iter::once(readme).chain(step_files).collect()
    }

    /// Whether the verdict is not bad.
    pub fn is_safe(&self) -> bool {
        self.verdict.severity != Severity::Bad
    }
}
