//! Reads a deployment into an [`Observation`], in steps that the caller chooses.

use super::connection::{Connection, Connector};
use super::discovery::{discover_topology, run_concurrently};
use super::error::Result;
use super::info::Info;
use super::key_metadata::{parse_remaining_seconds, read_sizes};
use super::large_keys::{LargeKeyFinder, MIN_LARGE_KEY_BYTES};
use super::node_state::read_node;
use super::primary::Primary;
use super::replicas::read_replication;
use super::reservoir::{Reservoir, RetainedKey};
use super::scanner::{ScanContext, Selection};
use super::tracking::subscribe_to_writes;
use super::watch::Watcher;
use crate::observation::{Observation, SampledKey, Shard, Watch};
use crate::pattern::{Glob, PatternTable, fill_template};
use crate::policy::TtlPolicy;
use crate::service::{Fingerprint, Service};
use idempotency_calculator::sizing::Identity;
use idempotency_plan::hosts::Host;
use std::time::Instant;

/// The most keys that a sample scans over all primaries, however few match.
const SCAN_BUDGET: u64 = 1_000_000;
/// Each database gets at least one part in this many of the sample, so that its bound is usable.
const MAX_SAMPLE_PARTS: u64 = 8;
/// The number of keys of one pattern that are probed for companions, or polled as claims.
const PROBED_KEYS: usize = 20;
const PROBED_PATTERNS: usize = 8;
/// More large keys than this in a sample are ordinary records.
const MAX_LARGE_KEYS: usize = 100;

pub struct ReadOptions<'a> {
    pub database: u32,
    pub match_text: Option<&'a str>,
    pub master_name: Option<&'a str>,
    pub planned_host: Option<&'a Host>,
}

pub struct StoreReader {
    pub observation: Observation,
    connector: Connector,
    primaries: Vec<Primary>,
    selection: Selection,
    reservoir: Reservoir,
    patterns: PatternTable,
    start: Instant,
}

fn detect_service(
    connection: &mut Connection,
    info: &Info,
    planned_host: Option<&Host>,
) -> Result<Option<Service>> {
    if info.is_sentinel() {
        return Ok(None);
    }
    let lacks_config = connection.lacks_command(("CONFIG", "GET", "appendfsync"))?;
    let fingerprint = Fingerprint {
        lacks_object: lacks_config
            && connection.lacks_command(("OBJECT", "REFCOUNT", "idempotency-calculator"))?,
        lacks_config,
        address: &connection.address(),
        get_info: &|field| info.get_text(field).map(String::from),
    };
    Ok(Service::detect(&fingerprint, planned_host))
}

impl StoreReader {
    /// Connects to every primary, and reads its settings.
    pub fn open(connector: Connector, options: &ReadOptions) -> Result<Self> {
        let (mut seed, seed_info) = connector.connect(connector.seed_endpoint())?;
        let service = detect_service(&mut seed, &seed_info, options.planned_host)?;
        let is_address_a_replica = seed_info.primary_address().is_some();
        let mut topology = discover_topology(&connector, (seed, seed_info), options.master_name)?;

        let (connection, info, _) = &mut topology.primaries[0];
        let allocator_statistics: Option<String> =
            connection.execute_optional(("MEMORY", "MALLOC-STATS"))?;
        let identity = Identity::new(
            |field| info.get_text(field).map(String::from),
            &allocator_statistics.unwrap_or_default(),
        );
        let is_cluster = info.get_number("cluster_enabled") == Some(1);
        let has_slot_tables = is_cluster && identity.server.has_slot_tables();
        let selection = options
            .match_text
            .map_or(Selection::All, |text| Selection::Matching(Glob::new(text)));
        let (mut primaries, mut shards) = (Vec::new(), Vec::new());
        for mut member in topology.primaries {
            let primary = read_node(&mut member.0, &member.1, service.is_some())?;
            shards.push(Shard {
                primary,
                ..Shard::default()
            });
            primaries.push(Primary::new(
                member,
                options.database,
                &selection,
                has_slot_tables,
            )?);
        }
        Ok(Self {
            observation: Observation {
                identity,
                service,
                is_cluster,
                is_address_a_replica,
                is_failover_in_progress: false,
                has_match: options.match_text.is_some(),
                shards,
                unreachable_nodes: topology.unreachable_nodes,
                patterns: Vec::new(),
                keys: Vec::new(),
                large_keys: Vec::new(),
                watch: Watch::default(),
            },
            connector,
            primaries,
            selection,
            reservoir: Reservoir::default(),
            patterns: PatternTable::default(),
            start: Instant::now(),
        })
    }

    /// The number of keys in every database of every primary.
    pub fn count_stored_keys(&self) -> u64 {
        let scanners = self.primaries.iter().flat_map(|primary| &primary.scanners);
        scanners.map(|scanner| scanner.cursors.total_keys()).sum()
    }

    /// Grows the sample to `sample_size` selected keys, or reads every key if that is `None`.
    /// `on_key` receives each key's name, its reading, and whether it is selected.
    pub fn read_keys(
        &mut self,
        sample_size: Option<u64>,
        on_key: &mut dyn FnMut(&[u8], &SampledKey, bool),
    ) -> Result<()> {
        let primary_count = self.primaries.len() as u64;
        for (shard_index, primary) in self.primaries.iter_mut().enumerate() {
            // The address's database is last, so that it stays selected for the later steps.
            for scanner_index in (0..primary.scanners.len()).rev() {
                primary.select_database(primary.scanners[scanner_index].database)?;
                let context = &mut ScanContext {
                    connection: &mut primary.connection,
                    start: self.start,
                    on_key: &mut |name, key, is_selected| {
                        on_key(&name, &key, is_selected);
                        let reading = SampledKey { shard_index, ..key };
                        self.reservoir.add(RetainedKey {
                            name: name.into(),
                            reading,
                            scanner_index,
                            is_selected,
                        });
                    },
                };
                let scanner = &mut primary.scanners[scanner_index];
                let parts = match scanner_index {
                    0 => primary_count.min(MAX_SAMPLE_PARTS),
                    _ => MAX_SAMPLE_PARTS,
                };
                match sample_size {
                    None => scanner.scan_all(context)?,
                    Some(size) => {
                        primary.is_budget_exhausted =
                            scanner.scan_sample(context, size / parts, SCAN_BUDGET / parts)?;
                    }
                }
                // Only retained keys are sized, which saves a third of a full scan's commands.
                let mut unsized_keys: Vec<_> = (self.reservoir.iter_weighted())
                    .filter(|key| {
                        (key.reading.shard_index, key.scanner_index) == (shard_index, scanner_index)
                    })
                    .filter(|key| key.reading.usage_bytes.is_none())
                    .map(|key| (&*key.name, &mut key.reading))
                    .collect();
                read_sizes(&mut primary.connection, &mut unsized_keys)?;
            }
            self.observation.shards[shard_index].scan = primary.summarize_scan();
        }
        self.collect_sample()?;
        self.find_companions()?;
        self.observation.patterns = self.patterns.patterns.clone();
        Ok(())
    }

    /// Divides the retained keys into the observation's sample and its large keys.
    fn collect_sample(&mut self) -> Result<()> {
        let observation = &mut self.observation;
        let mut retained: Vec<_> = self.reservoir.iter_weighted().collect();
        observation.large_keys.clear();
        let is_large = |key: &RetainedKey| {
            key.scanner_index == 0 && key.reading.usage_bytes >= Some(MIN_LARGE_KEY_BYTES)
        };
        let has_few_large_keys =
            retained.iter().filter(|key| is_large(key)).count() <= MAX_LARGE_KEYS;
        for (shard_index, primary) in self.primaries.iter_mut().enumerate() {
            let mut finder = LargeKeyFinder {
                connection: &mut primary.connection,
                shard_index,
                selection: &self.selection,
            };
            for (name, mut set) in finder.find_library_sets()? {
                // Under `--match`, the set belongs to the selected keys if they share its prefix.
                let prefix = name.trim_end_matches(char::is_alphabetic).as_bytes();
                set.is_selected |= retained
                    .iter()
                    .any(|key| key.is_selected && key.name.starts_with(prefix));
                retained.retain(|key| *key.name != *name.as_bytes());
                observation.large_keys.push(set);
            }
            let candidates: Vec<_> = retained
                .extract_if(.., |key| {
                    has_few_large_keys && is_large(key) && key.reading.shard_index == shard_index
                })
                .collect();
            for key in candidates {
                let large_key =
                    finder.describe_key(&key.name, key.reading.usage_bytes.unwrap_or(0))?;
                let is_response = large_key.has_ttl
                    && large_key
                        .data_type
                        .as_deref()
                        .is_none_or(|name| name == "string");
                if is_response {
                    retained.push(key);
                } else {
                    observation.large_keys.push(large_key);
                }
            }
        }
        self.patterns = PatternTable::new(retained.iter().map(|key| (&*key.name, key.is_selected)));
        observation.keys = Vec::with_capacity(retained.len());
        for key in retained {
            key.reading.pattern_index = self.patterns.classify(&key.name, key.is_selected);
            let scanner = &self.primaries[key.reading.shard_index].scanners[key.scanner_index];
            let weight = key.reading.weight * scanner.compute_weight(key.is_selected);
            observation.keys.push(SampledKey {
                weight,
                ..key.reading
            });
        }
        Ok(())
    }

    /// Marks each large pattern that shares most of its ids with a larger pattern.
    fn find_companions(&mut self) -> Result<()> {
        let patterns = &mut self.patterns.patterns;
        let indices: Vec<_> = (0..patterns.len())
            .filter(|&index| patterns[index].is_selected)
            .take(PROBED_PATTERNS)
            .collect();
        for (rank, &index) in indices.iter().enumerate().skip(1) {
            let names: Vec<_> = (self.reservoir.iter_weighted())
                .filter(|key| key.is_selected && key.reading.pattern_index == index)
                .map(|key| String::from_utf8_lossy(&key.name).into_owned())
                .take(PROBED_KEYS)
                .collect();
            for &larger_index in &indices[..rank] {
                let template = &patterns[larger_index].template;
                let probes = names
                    .iter()
                    .filter_map(|name| fill_template(template, name));
                let batch = probes.map(|name| ("PTTL", name)).collect();
                let mut found_count = 0;
                for primary in &mut self.primaries {
                    let replies = primary.connection.execute_batch(&batch)?;
                    found_count += replies
                        .into_iter()
                        .filter_map(parse_remaining_seconds)
                        .count();
                }
                patterns[index].is_companion |= 2 * found_count > names.len();
            }
        }
        Ok(())
    }

    /// Searches one primary for large collections that the sample missed.
    pub fn find_large_keys(&mut self, shard_index: usize) -> Result<()> {
        let scan_budget = SCAN_BUDGET / (self.primaries.len() as u64).min(MAX_SAMPLE_PARTS);
        let connection = &mut self.primaries[shard_index].connection;
        let mut finder = LargeKeyFinder {
            connection,
            shard_index,
            selection: &self.selection,
        };
        self.observation
            .large_keys
            .extend(finder.find_collections(scan_budget)?);
        Ok(())
    }

    /// Watches the writes, and polls some stored keys for which `may_be_claim` holds. `drive` polls
    /// the watcher, and returns the seconds for which it accepted new keys.
    pub fn watch_writes(
        &mut self,
        policy: TtlPolicy,
        may_be_claim: impl Fn(&SampledKey) -> bool,
        drive: impl FnOnce(&mut Watcher) -> Result<f64>,
    ) -> Result<()> {
        let memories = self
            .observation
            .shards
            .iter()
            .map(|shard| &shard.primary.memory);
        let subscription = subscribe_to_writes(
            &self.connector,
            &mut self.primaries,
            memories,
            &self.selection,
        )?;
        let obstacle = subscription.as_ref().err().copied();
        let mut claim_counts = vec![0; self.patterns.patterns.len()];
        let mut watcher = Watcher::new(
            &mut self.primaries,
            &mut self.patterns,
            subscription.ok(),
            policy,
            self.start,
        );
        for key in self
            .reservoir
            .iter_weighted()
            .filter(|key| key.is_selected && may_be_claim(&key.reading))
        {
            if let Some(count @ ..PROBED_KEYS) = claim_counts.get_mut(key.reading.pattern_index) {
                *count += 1;
                watcher.add_stored_key(&key.name, &key.reading);
            }
        }
        let duration_seconds = drive(&mut watcher)?;
        self.observation.watch = Watch {
            duration_seconds,
            obstacle,
            keys: watcher.keys().copied().collect(),
        };
        self.observation.patterns = self.patterns.patterns.clone();
        Ok(())
    }

    /// Reads the replicas. This step is last, so that the verdict has their latest state.
    pub fn finish(mut self) -> Result<Observation> {
        let is_service = self.observation.service.is_some();
        let results = run_concurrently(&mut self.primaries, |primary| {
            read_replication(&self.connector, primary, is_service)
        });
        let mut observation = self.observation;
        for (shard, result) in observation.shards.iter_mut().zip(results) {
            let replication = result?;
            // Memory and uptime keep their first values, which match the sample.
            shard.primary.counters = replication.primary.counters;
            shard.primary.good_replicas = replication.primary.good_replicas;
            shard.replicas = replication.replicas;
            shard.links = replication.links;
            observation
                .unreachable_nodes
                .extend(replication.unreachable_nodes);
            observation.is_failover_in_progress |= replication.is_failover_in_progress;
        }
        Ok(observation)
    }
}
