//! Styles and layout for text. `anstream` removes the styles unless the output is a terminal.

use anstyle::{AnsiColor, Style};
use idempotency_plan::report::{Severity, Verdict};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

/// The style of a figure or a title.
pub const BOLD: Style = Style::new().bold();
/// With less room than this beside its label, a value starts on the next line.
const MIN_VALUE_COLUMNS: usize = 36;

/// The colour of a verdict or a status.
pub(crate) fn get_style(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Good => AnsiColor::Green,
        Severity::Caution => AnsiColor::Yellow,
        Severity::Bad => AnsiColor::Red,
    };
    colour.on_default().bold()
}

/// A verdict's headline in its severity's colour, and then its reason.
pub fn format_verdict(verdict: &Verdict) -> String {
    let style = get_style(verdict.severity);
    format!("{style}{}{style:#} {}", verdict.headline, verdict.reason)
}

/// The columns of stdout. A file or a pipe has no limit, so each paragraph is one line there.
pub fn get_width() -> usize {
    terminal_size::terminal_size_of(std::io::stdout())
        .map_or(usize::MAX, |(width, _)| width.0.into())
}

fn build_options(indent: &str, width: usize) -> Options<'_> {
    // A flag such as `--repair-commands` must stay whole.
    Options::new(width)
        .word_splitter(WordSplitter::NoHyphenation)
        .initial_indent(indent)
        .subsequent_indent(indent)
}

/// Wraps `text` to `width` columns, with `indent` before each line.
pub fn wrap_text(text: &str, indent: &str, width: usize) -> String {
    textwrap::fill(text, build_options(indent, width))
}

/// Wraps `value` in a column that starts after the padded `label`.
pub fn wrap_labelled(label: &str, value: &str, width: usize) -> String {
    let label_width = display_width(label);
    if width < label_width + MIN_VALUE_COLUMNS {
        return format!("{}\n{}", label.trim_end(), wrap_text(value, "  ", width));
    }
    textwrap::fill(
        value,
        build_options(&" ".repeat(label_width), width).initial_indent(label),
    )
}

/// Wraps a shell `command` before its flags, so that it still runs when it is pasted.
pub(crate) fn wrap_command(command: &str, width: usize) -> String {
    const CONTINUATION: &str = " \\";
    let mut lines = vec![String::from(" ")];
    for (index, part) in command.split(" --").enumerate() {
        let part = format!(" {}{part}", if index > 0 { "--" } else { "" });
        match lines.last_mut() {
            Some(line)
                if index == 0
                    || display_width(line) + display_width(&part) + CONTINUATION.len() <= width =>
            {
                *line += &part
            }
            _ => lines.push(format!("   {part}")),
        }
    }
    lines.join(&format!("{CONTINUATION}\n"))
}

/// One line for each of `rows`, with each column as wide as its widest cell.
pub fn align_columns(rows: &[Vec<String>]) -> Vec<String> {
    let pad_cell = |(column, cell): (usize, &String)| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        format!("{cell:0$}  ", widths.max().unwrap_or(0))
    };
    let format_row = |row: &Vec<String>| {
        row.iter()
            .enumerate()
            .map(pad_cell)
            .collect::<String>()
            .trim_end()
            .into()
    };
    rows.iter().map(format_row).collect()
}
