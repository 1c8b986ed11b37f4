//! Reads as much of a store as its verdict needs: a sample, the writes, and more while in doubt.

use crate::estimate::{CapacityStatus, Estimate, Tally, may_be_claim};
use crate::finding::Rule;
use crate::live::{Address, AddressError, Connector, ReadOptions, ServerError, StoreReader};
use crate::observation::SampledKey;
use crate::pattern::Masking;
use crate::policy::TtlPolicy;
use crate::progress::Progress;
use crate::repair::{RepairSummary, RepairWriter};
use crate::report::CheckReport;
use crate::rules::CheckContext;
use crate::watch_schedule::WatchSchedule;
use idempotency_plan::plan::Plan;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The selected keys to read at first, and in doubt, over all primaries.
const SAMPLE_SIZE: u64 = 16_000;
const LARGE_SAMPLE_SIZE: u64 = 112_000;
/// The relative standard error of `used_bytes` that keeps it within 2%.
const MAX_SIZE_ERROR: f64 = 0.0075;

/// What to check, and what to require. The fields are the flags of `check`.
#[allow(missing_docs, reason = "the flags' help documents the fields")]
pub struct CheckOptions<'a> {
    pub address: &'a Address,
    pub timeout: Duration,
    pub master_name: Option<&'a str>,
    pub match_text: Option<&'a str>,
    pub is_full_scan: bool,
    /// `None` for the default watch.
    pub watch_duration: Option<Duration>,
    /// The user's plan if `has_plan`, or else a default plan with the user's retries.
    pub plan: &'a Plan,
    pub has_plan: bool,
    pub ignored_ttls: &'a [Duration],
    pub allowed_rules: &'a [&'static Rule],
    pub is_strict: bool,
    pub shows_names: bool,
    pub repair_path: Option<&'a Path>,
}

/// Why a check has no verdict.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum CheckError {
    #[error(transparent)]
    Address(#[from] AddressError),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error("--repair-commands needs --retries or --plan, to know which TTL to give.")]
    RepairWithoutTtl,
    #[error("Cannot write {path}: {source}.")]
    RepairFile { path: PathBuf, source: io::Error },
}

/// Checks a store, and reports each step to `on_progress`.
pub fn examine_store(
    options: &CheckOptions,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<CheckReport, CheckError> {
    let ignored_ttls_seconds: Vec<_> = options
        .ignored_ttls
        .iter()
        .map(Duration::as_secs_f64)
        .collect();
    let policy = TtlPolicy {
        retries: options.plan.retries.as_ref(),
        plan: options.has_plan.then_some(options.plan),
        ignored_ttls_seconds: &ignored_ttls_seconds,
    };
    let read_options = ReadOptions {
        database: options.address.database,
        match_text: options.match_text,
        master_name: options.master_name,
        planned_host: policy.plan.map(|plan| plan.deployment.host),
    };
    let mut reader = StoreReader::open(
        Connector::new(options.address, options.timeout)?,
        &read_options,
    )?;
    let mut repair = None;
    match options.repair_path {
        Some(path) => {
            repair = Some(write_repair_commands(
                &mut reader,
                options,
                policy,
                path,
                on_progress,
            )?)
        }
        None => read_keys(
            &mut reader,
            (!options.is_full_scan).then_some(SAMPLE_SIZE),
            on_progress,
            |_, _| (),
        )?,
    }
    let mut estimate = Estimate::new(&reader.observation, policy);
    if !reader.observation.is_complete() && needs_larger_sample(&estimate) {
        read_keys(&mut reader, Some(LARGE_SAMPLE_SIZE), on_progress, |_, _| ())?;
        estimate = Estimate::new(&reader.observation, policy);
    }
    for (shard_index, sizes) in estimate.sizes.iter().enumerate() {
        let observation = &reader.observation;
        let has_large_key = observation
            .large_keys
            .iter()
            .any(|key| key.shard_index == shard_index);
        if sizes.unexplained_bytes > 0.0 && !has_large_key && !observation.are_sizes_hidden() {
            reader.find_large_keys(shard_index)?;
        }
    }
    if options.watch_duration != Some(Duration::ZERO) {
        let schedule = WatchSchedule::new(&reader.observation, &estimate, options.watch_duration);
        let is_short_claim = |key: &SampledKey| {
            may_be_claim(key)
                && !policy.accepts(key.min_lifetime_seconds())
                && !policy.ignores(key.min_lifetime_seconds())
        };
        reader.watch_writes(policy, is_short_claim, |watcher| {
            schedule.run(watcher, on_progress)
        })?;
    }
    drop(estimate);
    let observation = reader.finish()?;
    let context = CheckContext {
        observation: &observation,
        estimate: &Estimate::new(&observation, policy),
        policy,
        masking: Masking {
            shows_names: options.shows_names,
            match_text: options.match_text,
        },
    };
    Ok(CheckReport::new(
        context,
        options.plan,
        options.allowed_rules,
        options.is_strict,
        repair,
    ))
}

fn read_keys(
    reader: &mut StoreReader,
    sample_size: Option<u64>,
    on_progress: &mut dyn FnMut(Progress),
    mut on_selected_key: impl FnMut(&[u8], &SampledKey),
) -> Result<(), ServerError> {
    let (mut read_keys, total_keys) = (0_u64, reader.count_stored_keys());
    reader.read_keys(sample_size, &mut |name, key, is_selected| {
        if is_selected {
            on_selected_key(name, key);
        }
        read_keys += 1;
        // The first sample is too quick to need progress.
        if read_keys.is_multiple_of(2 * SAMPLE_SIZE) {
            on_progress(Progress::Scanning {
                read_keys,
                total_keys,
            });
        }
    })
}

fn write_repair_commands(
    reader: &mut StoreReader,
    options: &CheckOptions,
    policy: TtlPolicy,
    path: &Path,
    on_progress: &mut dyn FnMut(Progress),
) -> Result<RepairSummary, CheckError> {
    let ttl_seconds = policy
        .recommended_ttl_seconds()
        .ok_or(CheckError::RepairWithoutTtl)?;
    let to_error = |source| CheckError::RepairFile {
        path: path.into(),
        source,
    };
    let mut writer = RepairWriter::create(
        path,
        options.address.database,
        ttl_seconds,
        policy,
        options.match_text.is_some(),
    )
    .map_err(to_error)?;
    read_keys(reader, None, on_progress, |name, key| {
        writer.add_key(name, key)
    })?;

    let observation = &reader.observation;
    let sizes = Estimate::new(observation, policy).sizes;
    let (mut count, mut key_bytes, mut expiry_bytes) = (0.0, 0.0, 0.0);
    for key in observation
        .keys
        .iter()
        .filter(|key| observation.is_selected(key) && !policy.accepts(key.min_lifetime_seconds()))
    {
        let [with_ttl, without_ttl] = [ttl_seconds, f64::INFINITY].map(|remaining_seconds| {
            sizes[key.shard_index].compute_key_bytes(
                observation,
                &SampledKey {
                    remaining_seconds,
                    ..*key
                },
            )
        });
        count += key.weight;
        key_bytes += key.weight * with_ttl;
        expiry_bytes += key.weight * (with_ttl - without_ttl);
    }
    writer
        .finish(
            key_bytes / f64::max(count, 1.0),
            expiry_bytes / f64::max(count, 1.0),
        )
        .map_err(to_error)
}

fn needs_larger_sample(estimate: &Estimate) -> bool {
    let used_bytes: Tally = estimate
        .sizes
        .iter()
        .map(|sizes| sizes.selected_bytes)
        .sum();
    used_bytes.relative_error() > MAX_SIZE_ERROR
        || !estimate.are_keys_arriving()
        || estimate.may_have_surge()
        || estimate
            .patterns
            .iter()
            .any(|pattern| pattern.evidence.is_inconclusive())
        || estimate
            .capacities
            .iter()
            .any(|capacity| capacity.status < CapacityStatus::FitsWithRoom)
}
