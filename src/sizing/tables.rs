//! The bytes of one hash table that has only ever grown. Keys land in it at random, so where
//! collisions cost memory the figure is their expected value.

pub struct Table {
    /// Its size with this many keys, when no rehash is under way.
    pub steady_bytes: fn(u64) -> u64,
    /// The size of the table that it replaced, which stays allocated during the rehash.
    pub previous_bytes: fn(u64) -> u64,
}

const SLOT_BYTES: u64 = 8;

/// Slots for `keys` in a table that doubles as soon as it is full.
fn count_slots(keys: u64) -> u64 {
    (keys + 1).next_power_of_two().max(4)
}

/// Redis 7.0: a full table waits for one more key before it doubles.
pub const LAZY_SLOTS: Table = Table {
    steady_bytes: |keys| SLOT_BYTES * count_slots(keys.saturating_sub(1)),
    previous_bytes: SLOTS.previous_bytes,
};

/// Redis 7.2: likewise, but giving a key its TTL again doubles a full table of expiry times.
/// This is the mean of the two tables.
pub const MIXED_SLOTS: Table = Table {
    steady_bytes: |keys| ((LAZY_SLOTS.steady_bytes)(keys) + (SLOTS.steady_bytes)(keys)) / 2,
    previous_bytes: SLOTS.previous_bytes,
};

/// Redis 7.4: an array of pointers. The entries that they point to count as objects.
pub const SLOTS: Table = Table {
    steady_bytes: |keys| SLOT_BYTES * count_slots(keys),
    previous_bytes: |keys| SLOT_BYTES * count_slots(keys) / 2,
};

/// Redis 8: a slot points straight at its key, and each further key there needs a 16-byte link.
pub const LINKED_SLOTS: Table = Table {
    steady_bytes: |keys| size_linked_table(keys, count_slots(keys)),
    previous_bytes: |keys| {
        let full = count_slots(keys) / 2;
        size_linked_table(full, full)
    },
};

fn size_linked_table(keys: u64, slot_count: u64) -> u64 {
    let occupied = slot_count as f64 * (1.0 - (-(keys as f64) / slot_count as f64).exp());
    SLOT_BYTES * slot_count + (16.0 * (keys as f64 - occupied)) as u64
}

/// Valkey: 64-byte buckets of seven keys. A full bucket gives up one entry to chain another.
pub const BUCKETS: Table = Table {
    steady_bytes: |keys| size_bucket_table(keys, count_buckets(keys)),
    previous_bytes: |keys| {
        let full = count_buckets(keys).div_ceil(2);
        size_bucket_table(7 * full, full)
    },
};

fn count_buckets(keys: u64) -> u64 {
    (keys + 1).div_ceil(7).next_power_of_two()
}

fn size_bucket_table(keys: u64, bucket_count: u64) -> u64 {
    let position = keys as f64 / bucket_count as f64 * LOAD_STEPS as f64;
    let (index, fraction) = (position as usize, position.fract());
    let extra = OVERFLOW_BUCKETS[index] * (1.0 - fraction) + OVERFLOW_BUCKETS[index + 1] * fraction;
    (64.0 * bucket_count as f64 * (1.0 + extra)) as u64
}

const LOAD_STEPS: usize = 8;

/// The buckets chained to each one, at each step of load up to seven keys a bucket. It is
/// precomputed, since a cluster's plan needs thousands of values for each keystroke.
const OVERFLOW_BUCKETS: [f64; 7 * LOAD_STEPS + 2] = {
    let (mut table, mut step) = ([0.0; 7 * LOAD_STEPS + 2], 0);
    while step < table.len() {
        // A bucket's share of the keys is Poisson; at a load of seven, over 31 is one in 10¹¹.
        let (mut key_count, mut weight, mut total_weight) = (1u32, 1.0, 1.0);
        while key_count < 32 {
            weight *= step as f64 / LOAD_STEPS as f64 / key_count as f64;
            total_weight += weight;
            table[step] += weight * (key_count.saturating_sub(2) / 6) as f64;
            key_count += 1;
        }
        table[step] /= total_weight;
        step += 1;
    }
    table
};
