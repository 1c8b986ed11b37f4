//! `./dev calibrate`: prints what real servers use beside what the model predicts.

use calibrate::cases::{self, Case};
use calibrate::{Result, application, expiry, libraries, memory, speed};
use clap::Parser;
use harness::TestServer;
use idempotency_calculator::format::format_with_separators;
use idempotency_calculator::sizing::Identity;
use idempotency_calculator::units::{KB, MINUTE_MS, SECOND_MS};
use idempotency_plan::libraries::LIBRARIES;
use idempotency_plan::plan::{HIGHEST_EFFORT, RequestRate, Traffic, Ttl, estimate_expired_keys};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

const RESPONSES: &str = "tests/data/responses";
const LIBRARY_REQUESTS: u64 = 1000;

/// Measures real servers and prints the model's error.
#[derive(Parser)]
#[command(name = "./dev calibrate")]
struct Options {
    /// redis-server or valkey-server programs [default: those that ./dev can install]
    #[arg(
        value_name = "SERVER_BINARY",
        env = "SERVER_BINARIES",
        value_delimiter = ':',
        required = true,
        hide_env = true
    )]
    binaries: Vec<PathBuf>,
    /// Also write the rows to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Random cases for each server, after the fixed edge cases
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    random: usize,
    /// Seed of the random cases
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Measure cluster mode instead
    #[arg(long, group = "mode")]
    cluster: bool,
    /// Measure the real libraries instead
    #[arg(long, group = "mode")]
    libraries: bool,
    /// Measure how many payments one primary takes instead
    #[arg(long, group = "mode")]
    throughput: bool,
    /// Measure what active-expire-effort costs in latency instead
    #[arg(long, group = "mode")]
    latency: bool,
    /// Only say what each server is, and fail unless the model covers it
    #[arg(long, group = "mode")]
    identify: bool,
    /// Measure lingering expired keys instead, for this long on each server
    #[arg(long, value_name = "MINUTES", group = "mode")]
    expiry: Option<u64>,
    /// The TTL, with --expiry
    #[arg(long, default_value = "1", requires = "expiry")]
    hours: Ttl,
    /// Keys a minute, with --expiry
    #[arg(long, default_value = "10000", requires = "expiry")]
    rate: RequestRate,
    /// The server's active-expire-effort, with --expiry
    #[arg(long, default_value_t = HIGHEST_EFFORT, requires = "expiry")]
    effort: u64,
    /// Run this many times faster than real time, with --expiry; 50 at most, as hz stops at 500
    #[arg(long, default_value_t = 1, requires = "expiry", value_parser = clap::value_parser!(u64).range(1..=50))]
    speed: u64,
}

/// One server's measurements, and where their rows go.
struct Run<'a> {
    binary: &'a Path,
    identity: Identity,
    rows: &'a mut csv::Writer<Box<dyn io::Write>>,
}

fn main() -> ExitCode {
    match run_measurements(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("calibrate: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run_measurements(options: &Options) -> Result<()> {
    let mut rows = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(match &options.csv {
            Some(path) => Box::new(fs::File::create(path)?) as Box<dyn io::Write>,
            None => Box::new(io::sink()),
        });
    let columns = match options.expiry {
        Some(_) => "effort,seconds,rate,speed,minute,expired_keys",
        None if options.libraries => "library,response,requests,used_bytes",
        None if options.throughput => "response_bytes,per_second,cpu_micros",
        None if options.latency => {
            "load,effort,p50_micros,p99_micros,p999_micros,max_micros,expiry_millis"
        }
        None => "shards,keys,key_bytes,response_bytes,used_bytes",
    };
    rows.write_record(["server", "version"].into_iter().chain(columns.split(',')))?;
    let mut miss_count = 0;
    for binary in &options.binaries {
        let identity = TestServer::identify(binary)?;
        println!("{} ({})", identity.server.name, identity.release);
        let mut run = Run {
            binary,
            identity,
            rows: &mut rows,
        };
        miss_count += match options.expiry {
            Some(minutes) => run.measure_expiry(options, minutes)?,
            None if options.identify => 0,
            None if options.libraries => run.measure_libraries()?,
            None if options.throughput => run.measure_throughput()?,
            None if options.latency => run.measure_latency()?,
            None if options.cluster => run.measure_memory(&cases::list_cluster_cases())?,
            None => run.measure_memory(
                &[
                    cases::list_edge_cases(),
                    cases::draw_random_cases(options.seed, options.random),
                ]
                .concat(),
            )?,
        };
    }
    match miss_count {
        0 => Ok(()),
        _ => Err(format!("the model missed {miss_count} of the measurements").into()),
    }
}

/// Prints a comparison, and gives its error in percent.
fn print_comparison(label: &str, measured: u64, predicted: u64) -> f64 {
    let error = 100.0 * (predicted as f64 / measured as f64 - 1.0);
    println!(
        "  {label:<44} measured {:>13}  predicted {:>13} {error:>+8.3}%",
        format_with_separators(measured),
        format_with_separators(predicted)
    );
    error
}

/// Each kind of measurement gives the number of times that the model missed.
impl Run<'_> {
    fn write_row(&mut self, row: impl serde::Serialize) -> Result<()> {
        let version = self.identity.release.split(' ').next_back();
        self.rows
            .serialize((self.identity.server.id, version, row))?;
        Ok(self.rows.flush()?)
    }

    fn measure_memory(&mut self, cases: &[Case]) -> Result<usize> {
        let mut miss_count = 0;
        for case in cases {
            let Case {
                shards,
                keys,
                key,
                value,
            } = *case;
            let measured = memory::measure(self.binary, case)?;
            let cluster = shards
                .map(|shards| format!(" on {shards}"))
                .unwrap_or_default();
            let label = format!(
                "{} × ({key} + {}){cluster}",
                format_with_separators(keys),
                format_with_separators(value)
            );
            let error =
                print_comparison(&label, measured, case.predict_bytes(self.identity.server));
            miss_count += usize::from(error.abs() > case.tolerance());
            self.write_row((shards, keys, key, value, measured))?;
        }
        Ok(miss_count)
    }

    fn measure_libraries(&mut self) -> Result<usize> {
        let mut names = Vec::new();
        for entry in fs::read_dir(RESPONSES)? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.sort();
        let mut miss_count = 0;
        for library in LIBRARIES {
            if !application::is_installed(library) {
                println!("  {} is skipped: npm could not install it", library.id);
                continue;
            }
            for name in &names {
                let response = fs::read_to_string(Path::new(RESPONSES).join(name))?;
                let plan =
                    libraries::plan(library, self.identity.server, LIBRARY_REQUESTS, &response)?;
                let measured = libraries::measure(self.binary, library, &plan, &response)?;
                let predicted = plan.provision().used as u64;
                let error =
                    print_comparison(&format!("{}, {name}", library.id), measured, predicted);
                miss_count += usize::from(!libraries::TOLERANCE.contains(&error));
                self.write_row((library.id, name, LIBRARY_REQUESTS, measured))?;
            }
        }
        Ok(miss_count)
    }

    fn measure_throughput(&mut self) -> Result<usize> {
        for bytes in [KB, 32 * KB] {
            let speed::Throughput {
                payments_per_second,
                cpu_micros,
            } = speed::measure_throughput(self.binary, bytes)?;
            println!(
                "  responses of {bytes} bytes: {payments_per_second} payments a second, {cpu_micros} µs of CPU each"
            );
            self.write_row((bytes, payments_per_second, cpu_micros))?;
        }
        Ok(0)
    }

    fn measure_latency(&mut self) -> Result<usize> {
        for (load, latencies) in [
            ("steady", speed::measure_steady_latency(self.binary)?),
            ("burst", speed::measure_burst_latency(self.binary)?),
        ] {
            for (
                effort,
                speed::Latency {
                    percentiles_micros,
                    expiry_ms,
                },
            ) in speed::EFFORTS.into_iter().zip(latencies)
            {
                let [p50, p99, p999, max] = percentiles_micros;
                println!(
                    "  {load}, effort {effort}: p50 {p50}, p99 {p99}, p99.9 {p999}, longest {max} µs; {expiry_ms} ms on expiry"
                );
                self.write_row((load, effort, percentiles_micros, expiry_ms))?;
            }
        }
        Ok(0)
    }

    fn measure_expiry(&mut self, options: &Options, minutes: u64) -> Result<usize> {
        let load = Traffic {
            ttl: options.hours,
            rate: options.rate,
            ..Traffic::default()
        };
        let (live, per_minute, speed) = (
            load.live_keys(),
            load.rate.keys_in(MINUTE_MS),
            options.speed,
        );
        let allowed = estimate_expired_keys(live, per_minute, options.effort);
        let share = |keys: u64| 100.0 * keys as f64 / live as f64;
        println!(
            "  preloading {} keys; {:.2}% more are allowed to linger",
            format_with_separators(live),
            share(allowed)
        );
        let mut miss_count = 0;
        let server = TestServer::start(
            self.binary,
            &format!("save \"\"\nactive-expire-effort {}", options.effort),
        )?;
        expiry::measure(&server, load, minutes, speed, |minute, expired| {
            println!(
                "  minute {minute}: up to {} linger, {:.2}%",
                format_with_separators(expired),
                share(expired)
            );
            miss_count += usize::from(expired > allowed);
            self.write_row((
                options.effort,
                load.ttl.millis() / SECOND_MS,
                per_minute,
                speed,
                minute,
                expired,
            ))
        })?;
        Ok(miss_count)
    }
}
