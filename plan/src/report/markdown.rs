//! A report as Markdown.

use super::{Block, Code, HostRow, Report, Row, Step};

/// Whether a file's text stands in the Markdown, or beside it on disk.
#[derive(Clone, Copy, PartialEq)]
enum Files {
    Inline,
    Separate,
}

impl Report {
    /// The whole plan, for a design review. `link` must be a serialised URL.
    pub fn markdown(&self, link: &str) -> String {
        let mut parts = vec!["# Idempotency key store".to_owned()];
        for (title, blocks) in &self.sections {
            parts.push(format!(
                "## {title}\n\n{}",
                format_blocks(blocks, Files::Inline)
            ));
        }
        parts.push(format!("## Inputs\n\n- {}", self.inputs.join("\n- ")));
        parts.push(format!("[Open this plan](<{link}>)\n"));
        parts.join("\n\n")
    }

    /// The answer and the steps, for a directory that holds the plan's files.
    pub(super) fn format_readme(&self) -> String {
        let answer = format_blocks(&self.sections[0].1, Files::Separate);
        let steps = format_steps(self.steps(), Files::Separate);
        format!("# Idempotency key store\n\n{answer}\n\n## Set up\n\n{steps}\n")
    }
}

fn format_blocks(blocks: &[Block], files: Files) -> String {
    let paragraphs = blocks.iter().filter_map(|block| format_block(block, files));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn format_steps(steps: &[Step], files: Files) -> String {
    let format_step = |(step, number): (&Step, u32)| {
        format!(
            "### {number}. {}\n\n{}",
            step.title,
            format_blocks(&step.blocks, files)
        )
    };
    let sections: Vec<_> = steps.iter().zip(1..).map(format_step).collect();
    sections.join("\n\n")
}

fn format_code(code: &Code, files: Files) -> String {
    let Code { title, text, .. } = code;
    match code.file_name {
        Some(name) if files == Files::Separate => format!("[{name}]({name}): {title}"),
        Some(name) => format!("`{name}`: {title}\n\n```\n{text}```"),
        None => format!("{title}:\n\n```\n{text}```"),
    }
}

fn format_block(block: &Block, files: Files) -> Option<String> {
    Some(match block {
        Block::Verdict(verdict) => format!("**{}** {}", verdict.headline, verdict.reason),
        Block::Figure(figure) => format!("{}: **{}**", figure.label, figure.text),
        Block::Text(text) | Block::Note(text) => text.clone(),
        Block::Table(caption, rows) => {
            let format_row =
                |row: &Row| format!("\n| {} | {} | {} |", row.label, row.value, row.note);
            let rows: String = rows.iter().map(format_row).collect();
            format!("| {caption} | | |\n| --- | ---: | --- |{rows}")
        }
        Block::Hosts(rows) => {
            let mut table = format!("| Host | {} |\n", HostRow::COLUMNS.join(" | "));
            table += "| --- | --- | --- | ---: | ---: | --- | --- | --- |";
            for row in rows {
                table += &format!("\n| {} | {} |", row.marked_name(), row.cells().join(" | "));
            }
            table
        }
        Block::Steps(steps) => format_steps(steps, files),
        Block::Code(code) => format_code(code, files),
        Block::Source(title, url) => format!("Source: [{title}]({url})"),
        Block::Suggestion { .. } => return None,
    })
}
