//! What to measure: the edges of the model, and random points between them.

use idempotency_calculator::sizing::{KeyBytes, ResponseBytes, Server};
use idempotency_calculator::units::MB;
use idempotency_plan::plan::{Deployment, EffectiveDeployment, Record, Shards};

/// A number of keys of one shape.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// The primaries, in cluster mode.
    pub shards: Option<u64>,
    /// How many keys.
    pub keys: u64,
    /// The length of each.
    pub key: u64,
    /// The size of each value.
    pub value: u64,
}

impl Case {
    /// What the model says that `server` uses for them.
    pub fn predict_bytes(&self, server: &'static Server) -> u64 {
        let record = Record {
            key: KeyBytes::new(self.key).expect("a key length in range"),
            response: ResponseBytes::new(self.value).expect("a value size in range"),
            ..Record::default()
        };
        let deployment = EffectiveDeployment::from(Deployment {
            server,
            shards: self.shards.and_then(Shards::new),
            ..Deployment::default()
        });
        record
            .footprint(server)
            .compute_used_bytes(&deployment, self.keys) as u64
    }

    /// The most that the model may be off, in percent.
    pub fn tolerance(&self) -> f64 {
        if self.shards.is_some() { 2.0 } else { 0.5 }
    }
}

fn create_standalone_case((keys, key, value): (u64, u64, u64)) -> Case {
    Case {
        shards: None,
        keys,
        key,
        value,
    }
}

/// Both sides of each threshold at which a layout, a string header or a table changes.
pub fn list_edge_cases() -> Vec<Case> {
    let usual = [
        (144_000, 36, 164),
        (144_000, 36, 1214),
        (1_000_000, 36, 164),
    ];
    let doublings = [14_335, 14_336, 14_337, 16_383, 16_384, 16_385].map(|keys| (keys, 36, 164));
    let keys = [
        2, 7, 12, 31, 32, 44, 45, 127, 128, 252, 253, 255, 256, 512, 4090, 4096,
    ]
    .map(|key| (10_000, key, 164));
    let embedded = [0, 1, 21, 22, 29, 30, 44, 45, 93, 94].map(|value| (20_000, 12, value));
    let large = [
        252, 253, 256, 16_378, 16_379, 32_762, 32_767, 32_768, 40_954, 40_955, 65_528, 65_531,
        65_536,
    ];
    // Tables are nothing beside these, so fewer keys say as much.
    let huge = [131_062, 131_063, MB - 10, MB, 8 * MB - 10, 8 * MB]
        .map(|value| (400 * MB / value, 36, value));
    let large = large.map(|value| (10_000, 36, value));
    [&usual[..], &doublings, &keys, &embedded, &large, &huge]
        .concat()
        .into_iter()
        .map(create_standalone_case)
        .collect()
}

/// Cases spread evenly over the orders of magnitude of each input, from 10,000 keys up.
pub fn draw_random_cases(seed: u64, count: usize) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut draw_between = |low: u64, high: u64| {
        (low as f64 * (high as f64 / low as f64).powf(random.f64())).round() as u64
    };
    let draw_case = |_| {
        let (key, value) = (
            draw_between(3, KeyBytes::MAX.get()),
            draw_between(1, 65_536),
        );
        create_standalone_case((
            draw_between(10_000, (700 * MB / (key + value)).min(300_000)),
            key,
            value,
        ))
    };
    (0..count).map(draw_case).collect()
}

/// Clusters from 100,000 keys a shard, with the mean slot on each side of a table's doubling.
pub fn list_cluster_cases() -> Vec<Case> {
    let cases = [
        (3, 300_000, 16, 1),
        (3, 300_000, 36, 164),
        (3, 460_000, 41, 1214),
        (3, 530_000, 36, 20),
        (3, 750_000, 67, 343),
        (3, 2_000_000, 36, 164),
        (1, 100_000, 16, 1),
        (1, 144_000, 36, 164),
    ];
    cases
        .map(|(shards, keys, key, value)| Case {
            shards: Some(shards),
            keys,
            key,
            value,
        })
        .into()
}
