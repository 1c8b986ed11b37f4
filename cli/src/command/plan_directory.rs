//! `plan --out`: writes a plan's files, and never replaces one that the user has changed.
//!
//! The link in the directory's `plan.json` identifies the plan that was written there before. A file
//! is unchanged if it equals that plan's file, so no checksums are stored.

use super::plan_file::{read_plan_file, read_text};
use idempotency_plan::export::{PLAN_FILE_NAME, list_files};
use idempotency_plan::plan::Form;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum DirectoryError {
    #[error(
        "Nothing was written, because these files in {} were edited, or were not written by this release: {}. Move them, or pass another directory to --out.",
        directory.display(),
        names.join(", ")
    )]
    ChangedFiles {
        directory: PathBuf,
        names: Vec<&'static str>,
    },
    #[error("Cannot write {}: {cause}.", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

/// The outcome of [`write_files`].
pub struct WrittenFiles {
    pub directory: PathBuf,
    /// Files that the user has changed, and that the new plan does not replace.
    pub kept: Vec<&'static str>,
    /// Unchanged files of the previous plan that the new plan does not have.
    pub removed: Vec<&'static str>,
}

/// Writes `files` to `directory`. If that would replace a changed file, it writes nothing, since a
/// directory with parts of two plans would be unsafe to deploy.
pub fn write_files(
    directory: &Path,
    files: &[(&'static str, String)],
) -> Result<WrittenFiles, DirectoryError> {
    let mut previous_files = rebuild_previous_files(directory).unwrap_or_default();
    let (mut writable, mut kept, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
    for (name, text) in files {
        let (path, previous) = (directory.join(name), previous_files.remove(name));
        let is_replaceable = |existing: String| {
            existing == *text
                || previous.as_ref().is_some_and(|previous| {
                    existing == *previous
                        || *name == PLAN_FILE_NAME && keeps_edits(&existing, previous, text)
                })
        };
        if path.symlink_metadata().is_err() || read_regular_file(&path).is_some_and(is_replaceable)
        {
            writable.push((path, text));
        } else if previous.as_ref() == Some(text) {
            kept.push(*name);
        } else {
            conflicts.push(*name);
        }
    }
    if !conflicts.is_empty() {
        return Err(DirectoryError::ChangedFiles {
            directory: directory.into(),
            names: conflicts,
        });
    }

    fs::create_dir_all(directory).map_err(build_write_error(directory))?;
    let mut removed = Vec::new();
    for (name, previous) in previous_files {
        let path = directory.join(name);
        if read_regular_file(&path) == Some(previous) {
            fs::remove_file(&path).map_err(build_write_error(&path))?;
            removed.push(name);
        } else if path.exists() {
            kept.push(name);
        }
    }
    // `plan.json` is last, so after a failure it still identifies the files that were not replaced.
    for (path, text) in writable {
        fs::write(&path, text).map_err(build_write_error(&path))?;
    }
    Ok(WrittenFiles {
        directory: directory.into(),
        kept,
        removed,
    })
}

fn build_write_error(path: &Path) -> impl FnOnce(io::Error) -> DirectoryError {
    move |cause| DirectoryError::Write {
        path: path.into(),
        cause,
    }
}

/// The text at `path`. `None` for a link, a pipe, or a file that is unreadable or over the limit.
fn read_regular_file(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
    read_text(File::open(path).ok()?).ok()
}

/// The files of the plan that was last written to `directory`, by name.
fn rebuild_previous_files(directory: &Path) -> Option<BTreeMap<&'static str, String>> {
    let document: Value =
        serde_json::from_str(&read_regular_file(&directory.join(PLAN_FILE_NAME))?).ok()?;
    let link = document["link"].as_str()?;
    let files = list_files(&Form::from_link(link).ok()?, link).ok()?;
    Some(files.into_iter().collect())
}

/// Whether the plan file `new` holds every edit that turned `previous` into `edited`: the user
/// changed only the inputs, and `new` has those inputs.
fn keeps_edits(edited: &str, previous: &str, new: &str) -> bool {
    let parse_results = |text: &str| {
        let mut document: Value = serde_json::from_str(text).ok()?;
        document.as_object_mut()?.remove("plan");
        Some(document)
    };
    let parse_inputs = |text: &str| read_plan_file(text.as_bytes()).ok()?.plan().ok().cloned();
    parse_results(edited) == parse_results(previous) && parse_inputs(edited) == parse_inputs(new)
}
