//! A payments API: the files in `tests/libraries/app`, and those that the planner prints for a library.

use super::{Result, printed};
use harness::{Process, reserve_port, wait_until};
use idempotency_plan::libraries::Library;
use idempotency_plan::plan::{LibraryChoice, Plan};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const PAYMENTS_PATH: &str = "/v1/payments";

/// One attempt at a payment. With its headers it is about the planner's default request size.
#[derive(Clone)]
pub struct Attempt {
    /// Its idempotency key.
    pub key: String,
    /// Who pays: 16 bytes.
    pub account: &'static str,
    /// The end of its token. The application refuses `expired`.
    pub token: &'static str,
}

impl Attempt {
    /// The first attempt at the payment with this number.
    pub fn new(number: u64) -> Self {
        Self {
            key: format!("f47ac10b-58cc-4372-a567-{number:012}"),
            account: "acct_9f86d081884",
            token: "first",
        }
    }

    /// The line that the application logs when it charges this payment.
    pub fn format_order(&self) -> String {
        format!("{} {}", self.account, self.key)
    }
}

/// Running workers, which are stopped when this is dropped.
pub struct Application {
    workers: Vec<(Process, u16)>,
    directory: tempfile::TempDir,
    agent: ureq::Agent,
}

fn get_source_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/libraries")
}

/// Whether `library` is installed. Not every npm mirror has the one optional dependency.
pub fn is_installed(library: &Library) -> bool {
    library.id != "hono-idempotency"
        || get_source_directory()
            .join("node_modules/hono-idempotency")
            .exists()
}

impl Application {
    /// Starts workers for the plan's library. Each charge takes `charge_delay`, and returns `response`.
    pub fn start(
        plan: &Plan,
        redis_url: &str,
        response: &str,
        charge_delay: Duration,
        worker_count: usize,
    ) -> Result<Self> {
        let LibraryChoice::Library(library) = plan.record.library else {
            return Err("the plan names no library".into());
        };
        let config = ureq::Agent::config_builder().http_status_as_error(false);
        let mut application = Self {
            workers: Vec::new(),
            directory: tempfile::tempdir()?,
            agent: config.proxy(None).build().into(),
        };
        let directory = application.directory.path();
        let [program, script] = write_project(directory, plan)?;
        fs::write(directory.join("response"), response)?;
        fs::write(directory.join("charges"), "")?;
        for _ in 0..worker_count {
            let port = reserve_port()?;
            let worker = Process::spawn(
                Command::new(program)
                    .arg(script)
                    .current_dir(directory)
                    .envs([("LIBRARY", library.id), ("REDIS_URL", redis_url)])
                    .env("PORT", port.to_string())
                    .env("CHARGE_DELAY_MS", charge_delay.as_millis().to_string()),
            )?;
            application.workers.push((worker, port));
        }
        for (worker, port) in &mut application.workers {
            wait_until("a worker listens", || {
                worker.ensure_running()?;
                Ok(TcpStream::connect(("127.0.0.1", *port)).is_ok())
            })?;
        }
        Ok(application)
    }

    /// Sends `attempt` to one worker, and returns the response's status and body.
    pub fn send_attempt(&self, worker_index: usize, attempt: &Attempt) -> Result<(u16, String)> {
        let body = format!(
            r#"{{"amount":49990,"currency":"eur","order":"{}","payment_method":"pm_3f9c2a71d4e8b605","description":"Two tickets","capture":true}}"#,
            attempt.format_order()
        );
        let token = format!("Bearer {}.{:t<600}.{}", attempt.account, "", attempt.token);
        let headers = [
            ("Authorization", token.as_str()),
            ("Idempotency-Key", &attempt.key),
            ("Content-Type", "application/json"),
        ];
        self.send_post(worker_index, PAYMENTS_PATH, &headers, &body)
    }

    /// Sends a POST to one worker, and returns the response's status and body.
    pub fn send_post(
        &self,
        worker_index: usize,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<(u16, String)> {
        let mut request = self.agent.post(self.format_url(worker_index, path));
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let mut response = request.send(body)?;
        Ok((
            response.status().as_u16(),
            response.body_mut().read_to_string()?,
        ))
    }

    /// Sends a GET, which the application has no handler for, and returns the status.
    pub fn send_get(&self) -> Result<u16> {
        let request = self.agent.get(self.format_url(0, PAYMENTS_PATH));
        Ok(request.call()?.status().as_u16())
    }

    fn format_url(&self, worker_index: usize, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.workers[worker_index].1)
    }

    /// How many times each order has been charged.
    pub fn count_charges(&self) -> Result<BTreeMap<String, u64>> {
        let mut charges = BTreeMap::new();
        for order in fs::read_to_string(self.directory.path().join("charges"))?.lines() {
            *charges.entry(order.into()).or_default() += 1;
        }
        Ok(charges)
    }
}

/// Copies the application, adds each listing to its file, and returns the
/// command that starts a worker.
fn write_project(directory: &Path, plan: &Plan) -> Result<[&'static str; 2]> {
    for entry in fs::read_dir(get_source_directory().join("app"))? {
        let entry = entry?;
        fs::copy(entry.path(), directory.join(entry.file_name()))?;
    }
    for name in ["node_modules", "package.json"] {
        std::os::unix::fs::symlink(get_source_directory().join(name), directory.join(name))?;
    }
    let mut command = ["node", "worker.js"];
    for listing in printed::render_listings(plan) {
        if listing.id.starts_with("library-") {
            let name = match listing.id {
                "library-settings" => "settings.py",
                _ => listing.file_name.ok_or("a listing has no file name")?,
            };
            let mut file =
                (File::options().create(true).append(true)).open(directory.join(name))?;
            file.write_all(listing.text.as_bytes())?;
            if name.ends_with(".py") {
                command = ["python3", "worker.py"];
            }
        }
    }
    Ok(command)
}
