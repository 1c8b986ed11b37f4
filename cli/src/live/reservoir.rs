//! A stratified sample of bounded size. Only the largest strata are thinned, so every key of a rare
//! pattern or a rare TTL is retained.

use crate::observation::SampledKey;
use crate::pattern::build_template;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

const MAX_KEYS: usize = 115_000;
/// Further templates, as with a prefix for each customer, share one stratum.
const MAX_TEMPLATES: usize = 1024;

pub struct RetainedKey {
    pub name: Box<[u8]>,
    /// Its `pattern_index` is not set yet.
    pub reading: SampledKey,
    /// Index into the primary's scanners.
    pub scanner_index: usize,
    pub is_selected: bool,
}

#[derive(Default)]
struct Stratum {
    retained: Vec<RetainedKey>,
    offered_count: u64,
    /// One key in `2^halvings` is retained.
    halvings: u32,
}

#[derive(Default)]
pub struct Reservoir {
    /// By scanner, selection, template, and the magnitude of the lifetime.
    strata: BTreeMap<(usize, bool, usize, u32), Stratum>,
    template_ids: HashMap<String, usize>,
    retained_count: usize,
}

impl Reservoir {
    pub fn add(&mut self, key: RetainedKey) {
        let template = build_template(&String::from_utf8_lossy(&key.name));
        let template_id = match self.template_ids.len() {
            next_id @ ..MAX_TEMPLATES => *self.template_ids.entry(template).or_insert(next_id),
            _ => self
                .template_ids
                .get(&template)
                .copied()
                .unwrap_or(MAX_TEMPLATES),
        };
        let magnitude = (key.reading.min_lifetime_seconds() as u64 | 1).ilog2();
        let stratum_id = (key.scanner_index, key.is_selected, template_id, magnitude);
        let stratum = self.strata.entry(stratum_id).or_default();
        // Keys arrive in the order of their hashes, so every other key is a random half.
        if stratum.offered_count.is_multiple_of(1 << stratum.halvings) {
            stratum.retained.push(key);
            self.retained_count += 1;
        }
        stratum.offered_count += 1;
        if self.retained_count > MAX_KEYS {
            self.halve_largest_strata();
        }
    }

    fn halve_largest_strata(&mut self) {
        let mut strata: Vec<_> = self.strata.values_mut().collect();
        strata.sort_by_key(|stratum| Reverse(stratum.retained.len()));
        for stratum in strata {
            if self.retained_count < MAX_KEYS * 9 / 10 {
                break;
            }
            let mut is_retained = false;
            stratum.retained.retain(|_| {
                is_retained = !is_retained;
                self.retained_count -= usize::from(!is_retained);
                is_retained
            });
            stratum.retained.shrink_to_fit();
            stratum.halvings += 1;
        }
    }

    /// The retained keys, each with the number of offered keys that it represents as its weight.
    pub fn iter_weighted(&mut self) -> impl Iterator<Item = &mut RetainedKey> {
        self.strata.values_mut().flat_map(|stratum| {
            let weight = stratum.offered_count as f64 / stratum.retained.len() as f64;
            for key in &mut stratum.retained {
                key.reading.weight = weight;
            }
            &mut stratum.retained
        })
    }
}
