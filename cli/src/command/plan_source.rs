//! Opens a plan from a planner link, a plan file or standard input.

use super::plan_file::{FileError, read_plan_file};
use idempotency_plan::plan::{Form, ParameterError, find_unknown_names};
use std::fs::File;
use std::io;
use std::path::Path;

/// The address at which `./dev serve` serves the planner. Links use it unless the source is a URL.
const DEFAULT_PLANNER_URL: &str = "http://127.0.0.1:8080/planner.html";

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("Cannot open the plan {name}: {cause}")]
    File { name: String, cause: FileError },
    #[error(
        "The plan is not a planner link, and there is no such file. Copy a link from the planner, and put it in quotes."
    )]
    NotFound,
    #[error(transparent)]
    Link(#[from] ParameterError),
}

/// The form that `source` describes, and the address of its planner.
pub fn open(source: Option<&str>) -> Result<(Form, &str), SourceError> {
    let Some(source) = source.map(|source| source.trim().trim_matches(['<', '>'])) else {
        return Ok((Form::default(), DEFAULT_PLANNER_URL));
    };
    let is_url = source.starts_with("http://") || source.starts_with("https://");
    let is_planner_page = source
        .trim_end_matches(['?', '/'])
        .ends_with("planner.html")
        || is_url && source.contains("planner");
    let is_link = is_planner_page || source.contains('=') && (is_url || !source.contains("://"));
    let is_path =
        !is_planner_page && Path::new(source).exists() || source.ends_with(".json") && !is_link;

    let (name, form) = match source {
        "-" => ("on standard input", read_plan_file(io::stdin())),
        _ if is_path => (
            source,
            File::open(source)
                .map_err(FileError::Read)
                .and_then(read_plan_file),
        ),
        _ if is_link => {
            return Ok((
                parse_link(source)?,
                if is_url { source } else { DEFAULT_PLANNER_URL },
            ));
        }
        // Any other text would parse as the default plan, and could pass in place of the user's.
        _ => return Err(SourceError::NotFound),
    };
    let form = form.map_err(|cause| SourceError::File {
        name: name.into(),
        cause,
    })?;
    Ok((form, DEFAULT_PLANNER_URL))
}

/// Parses `link`. Unlike the page, the command rejects a name that is not a parameter.
fn parse_link(link: &str) -> Result<Form, ParameterError> {
    match find_unknown_names(link).first() {
        Some(name) => Err(ParameterError::from_unknown_name(name)),
        None => Form::from_link(link),
    }
}
