//! A plan's report as terminal text. `anstream` removes the styles unless they go to a terminal.

use super::plan_directory::WrittenFiles;
use anstyle::Style;
use idempotency_calculator_cli::terminal::{
    BOLD, align_columns, format_verdict, get_width, wrap_labelled, wrap_text,
};
use idempotency_plan::plan::Parameter;
use idempotency_plan::report::{Block, HostRow, Report, Row, Step};
use std::iter::once;

const HEADING: Style = BOLD.underline();

/// The answer, the flags that it suggests, and one line for each setup step.
pub fn format_summary(report: &Report, written: Option<&WrittenFiles>) -> String {
    let answer = &report.sections[0].1;
    // The overall verdict and the results come first. The other blocks explain them.
    let result_count = answer.iter().filter(|block| block.is_result()).count();
    let (results, reasons) = answer.split_at(1 + result_count);
    let format_reason = |block| match format_prose(block) {
        Some(prose) => Some(wrap_labelled("- ", &prose, get_width())),
        None => format_block(block),
    };
    let mut paragraphs = vec![format_blocks(results)];
    for lines in [
        Vec::from_iter(reasons.iter().filter_map(format_reason)),
        Vec::from_iter(reasons.iter().filter_map(format_suggested_flag)),
    ] {
        paragraphs.extend((!lines.is_empty()).then(|| lines.join("\n")));
    }
    if !report.steps().is_empty() {
        let lines: Vec<_> = report.steps().iter().zip(1..).map(summarize_step).collect();
        paragraphs.push(format!(
            "{HEADING}Next steps{HEADING:#}\n{}",
            lines.join("\n")
        ));
    }
    paragraphs.push(wrap_paragraph(&match written {
        Some(written) => describe_written_files(written),
        None => {
            "Add --out DIRECTORY to write the steps and their files, or --all to print them.".into()
        }
    }));
    paragraphs.join("\n\n") + "\n"
}

/// Every section, the inputs and the `link`.
pub fn format_report(report: &Report, link: &str, written: Option<&WrittenFiles>) -> String {
    // The answer opens with the overall verdict, which needs no heading.
    let mut paragraphs = vec![format_blocks(&report.sections[0].1)];
    for (title, blocks) in &report.sections[1..] {
        paragraphs.push(format!(
            "{HEADING}{title}{HEADING:#}\n{}",
            format_blocks(blocks)
        ));
    }
    paragraphs.push(format!(
        "{HEADING}Inputs{HEADING:#}\n{}\n{link}",
        report.inputs.join("\n")
    ));
    paragraphs.extend(written.map(|written| wrap_paragraph(&describe_written_files(written))));
    paragraphs.join("\n\n") + "\n"
}

/// A suggestion as the flag that applies it. Its text is a formatted value, which has no quotes.
fn format_suggested_flag(block: &Block) -> Option<String> {
    let Block::Suggestion {
        label,
        parameter,
        text,
    } = block
    else {
        return None;
    };
    let flag = if *parameter == Parameter::Hours {
        "ttl"
    } else {
        parameter.name
    };
    Some(format!("{label}: --{flag} '{text}'"))
}

/// A step's title, with the names of its files, or else the titles of its commands.
fn summarize_step((step, number): (&Step, u32)) -> String {
    let listings = step.blocks.iter().filter_map(|block| match block {
        Block::Code(code) => Some(code),
        _ => None,
    });
    let mut names: Vec<_> = listings.clone().filter_map(|code| code.file_name).collect();
    if names.is_empty() {
        names.extend(listings.map(|code| code.title));
    }
    let text = match names.is_empty() {
        true => step.title.into(),
        false => format!("{}: {}", step.title, names.join(", ")),
    };
    wrap_labelled(&format!("{number}. "), &text, get_width())
}

fn describe_written_files(written: &WrittenFiles) -> String {
    let readme = written.directory.join("README.md");
    let mut text = format!(
        "The files are written. The steps are in {}.",
        readme.display()
    );
    if !written.kept.is_empty() {
        text += &format!(" Kept as you edited them: {}.", written.kept.join(", "));
    }
    if !written.removed.is_empty() {
        text += &format!(
            " Removed, since this plan does not use them: {}.",
            written.removed.join(", ")
        );
    }
    text
}

/// Consecutive figures are lines of one paragraph. Every other block is its own paragraph.
fn format_blocks(blocks: &[Block]) -> String {
    let are_figures = |first: &Block, second: &Block| {
        matches!((first, second), (Block::Figure(_), Block::Figure(_)))
    };
    let format_paragraph = |chunk: &[Block]| {
        let lines: Option<Vec<_>> = chunk.iter().map(format_block).collect();
        Some(lines?.join("\n"))
    };
    let paragraphs: Vec<_> = blocks
        .chunk_by(are_figures)
        .filter_map(format_paragraph)
        .collect();
    paragraphs.join("\n\n")
}

fn wrap_paragraph(text: &str) -> String {
    wrap_text(text, "", get_width())
}

/// The unwrapped text of a block that is a paragraph.
fn format_prose(block: &Block) -> Option<String> {
    match block {
        Block::Verdict(verdict) => Some(format_verdict(verdict)),
        Block::Text(text) | Block::Note(text) => Some(text.clone()),
        _ => None,
    }
}

/// Paragraphs are wrapped to the terminal. Code and tables are not.
fn format_block(block: &Block) -> Option<String> {
    Some(match block {
        Block::Verdict(_) | Block::Text(_) | Block::Note(_) => {
            wrap_paragraph(&format_prose(block)?)
        }
        Block::Figure(figure) => format!("{}: {BOLD}{}{BOLD:#}", figure.label, figure.text),
        Block::Table(caption, rows) => {
            let list_cells =
                |row: &Row| vec![row.label.into(), row.value.clone(), row.note.clone()];
            let rows: Vec<_> = rows.iter().map(list_cells).collect();
            format!("{caption}:\n{}", format_table(&rows))
        }
        Block::Hosts(rows) => format_hosts(rows),
        Block::Steps(steps) => {
            let format_step = |(step, number): (&Step, u32)| {
                format!(
                    "{BOLD}{number}. {}{BOLD:#}\n\n{}",
                    step.title,
                    format_blocks(&step.blocks)
                )
            };
            let steps: Vec<_> = steps.iter().zip(1..).map(format_step).collect();
            steps.join("\n\n")
        }
        Block::Code(code) => {
            let name = code
                .file_name
                .map(|name| format!("{name}: "))
                .unwrap_or_default();
            format!(
                "{BOLD}{name}{}{BOLD:#}\n\n{}",
                code.title,
                code.text.trim_end()
            )
        }
        Block::Source(title, url) => format!("Source: {title}, {url}"),
        Block::Suggestion { .. } => return None,
    })
}

fn format_hosts(rows: &[HostRow]) -> String {
    let headings = once("Host")
        .chain(HostRow::COLUMNS)
        .map(String::from)
        .collect();
    let list_cells = |row: &HostRow| {
        once(row.marked_name())
            .chain(row.cells().map(String::from))
            .collect()
    };
    let rows: Vec<_> = once(headings).chain(rows.iter().map(list_cells)).collect();
    format_table(&rows)
}

fn format_table(rows: &[Vec<String>]) -> String {
    format!("  {}", align_columns(rows).join("\n  "))
}
