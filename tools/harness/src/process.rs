//! A background process whose output goes to a log.

use crate::Result;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{fs, thread};
use tempfile::NamedTempFile;

const LOG_TAIL_LINES: usize = 40;

/// A running program. Dropping it kills the program, and prints its log if the test has failed.
pub struct Process {
    child: Child,
    command_line: String,
    log: NamedTempFile,
}

impl Process {
    /// Starts `command`, with its stdout and stderr redirected to the log.
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let log = NamedTempFile::new()?;
        let command_line = format!("{command:?}");
        let child = command
            .stdin(Stdio::null())
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?)
            .spawn()
            .map_err(|error| format!("cannot run {command_line}: {error}"))?;
        Ok(Self {
            child,
            command_line,
            log,
        })
    }

    /// The process id, for a signal.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The file that holds the whole output.
    pub fn log_path(&self) -> &Path {
        self.log.path()
    }

    /// The command line, and the last lines of output.
    pub fn read_log(&self) -> String {
        let bytes = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = log.lines().collect();
        let tail = &lines[lines.len().saturating_sub(LOG_TAIL_LINES)..];
        format!("--- {}\n{}", self.command_line, tail.join("\n"))
    }

    /// Returns an error with the log if the process has exited.
    pub fn ensure_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => Err(format!("{status}\n{}", self.read_log()).into()),
            None => Ok(()),
        }
    }

    /// Waits for the process to exit.
    pub fn wait(&mut self) -> Result<ExitStatus> {
        Ok(self.child.wait()?)
    }

    /// Sends SIGKILL, and waits for the exit.
    pub fn kill(&mut self) {
        // Both calls fail only if the process has already exited.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.read_log());
        }
        self.kill();
    }
}
