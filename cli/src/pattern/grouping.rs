//! Groups templates into patterns, by replacing the words that vary between many templates.

use super::glob::Glob;
use super::template::{
    WILDCARD, build_template, is_delimiter, is_segment_separator, join_tokens, split_tokens,
};
use super::words::is_technical;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// A position with more distinct words than this holds a value, such as a customer's name.
const MAX_NAMESPACES: usize = 16;
/// A template with fewer keys is likely an id that looks like a word.
const MIN_PATTERN_KEYS: usize = 3;

/// Keys whose names differ only in their ids.
#[derive(Clone, Debug)]
pub struct KeyPattern {
    /// The names' common text, with `*` for each id. It can contain a customer's name.
    pub template: String,
    /// Whether these are idempotency keys: in the address's database, and matched by `--match`.
    pub is_selected: bool,
    /// Whether these keys share their ids with a larger pattern, and so add no requests.
    pub is_companion: bool,
}

/// The patterns of a sample, the largest first, and the mapping from names to them.
#[derive(Debug, Default)]
pub struct PatternTable {
    pub patterns: Vec<KeyPattern>,
    /// The pattern's index for each template, with whether its keys are selected.
    indices: HashMap<(bool, String), usize>,
    /// A glob for each of the largest patterns.
    globs: Vec<Glob>,
}

struct Entry<'a> {
    original: &'a (bool, String),
    tokens: Vec<&'a str>,
    key_count: usize,
}

impl PatternTable {
    /// Builds the table from sampled names, each with whether its key is selected.
    pub fn new<'a>(names: impl Iterator<Item = (&'a [u8], bool)>) -> Self {
        let mut key_counts: BTreeMap<(bool, String), usize> = BTreeMap::new();
        for (name, is_selected) in names {
            let template = build_template(&String::from_utf8_lossy(name));
            *key_counts.entry((is_selected, template)).or_default() += 1;
        }
        let mut entries: Vec<_> = (key_counts.iter())
            .map(|(original, &key_count)| Entry {
                original,
                tokens: split_tokens(&original.1).collect(),
                key_count,
            })
            .collect();
        for group in entries.chunk_by_mut(|a, b| a.original.0 == b.original.0) {
            replace_varying_words(group, 0);
        }
        let mut groups: BTreeMap<(bool, String), Vec<Entry>> = BTreeMap::new();
        for entry in entries {
            let template = join_tokens(&entry.tokens);
            groups
                .entry((entry.original.0, template))
                .or_default()
                .push(entry);
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_cached_key(|(_, entries)| Reverse(count_keys(entries)));

        let mut table = Self::default();
        for ((is_selected, template), entries) in groups {
            let index = (table.find_general_pattern(&template, is_selected))
                .filter(|_| count_keys(&entries) < MIN_PATTERN_KEYS)
                .unwrap_or_else(|| table.add_pattern(template, is_selected));
            let originals = entries.iter().map(|entry| (entry.original.clone(), index));
            table.indices.extend(originals);
        }
        table
    }

    /// The index of the pattern of `name`. A name that the sample did not have can add a pattern.
    pub fn classify(&mut self, name: &[u8], is_selected: bool) -> usize {
        let key = (is_selected, build_template(&String::from_utf8_lossy(name)));
        if let Some(&index) = self.indices.get(&key) {
            return index;
        }
        let index = (self.find_general_pattern(&key.1, is_selected))
            .unwrap_or_else(|| self.add_pattern(key.1.clone(), is_selected));
        self.indices.insert(key, index);
        index
    }

    fn add_pattern(&mut self, template: String, is_selected: bool) -> usize {
        if self.globs.len() < MAX_NAMESPACES {
            self.globs
                .push(Glob::new(&Glob::escape_template(&template)));
        }
        self.patterns.push(KeyPattern {
            template,
            is_selected,
            is_companion: false,
        });
        self.patterns.len() - 1
    }

    /// A large pattern that matches `template` and has as many segments.
    fn find_general_pattern(&self, template: &str, is_selected: bool) -> Option<usize> {
        let count_segments = |template: &str| template.split(is_segment_separator).count();
        self.patterns
            .iter()
            .zip(&self.globs)
            .position(|(pattern, glob)| {
                pattern.is_selected == is_selected
                    && count_segments(&pattern.template) == count_segments(template)
                    && glob.matches(template.as_bytes())
            })
    }
}

fn count_keys(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| entry.key_count).sum()
}

/// Replaces the varying words from token `position` on. `entries` share the tokens before it.
fn replace_varying_words(entries: &mut [Entry], position: usize) {
    if entries.len() <= MAX_NAMESPACES {
        return;
    }
    let is_same_token = |a: &Entry, b: &Entry| a.tokens.get(position) == b.tokens.get(position);
    entries.sort_by_key(|entry| entry.tokens.get(position).copied());
    if entries.chunk_by(is_same_token).count() > MAX_NAMESPACES {
        let total_keys = count_keys(entries);
        for group in entries.chunk_by_mut(is_same_token) {
            let is_value = group[0].tokens.get(position).is_some_and(|token| {
                !token.starts_with(is_delimiter) && !is_technical(&token.to_lowercase())
            });
            if is_value && count_keys(group) * MAX_NAMESPACES < total_keys {
                group
                    .iter_mut()
                    .for_each(|entry| entry.tokens[position] = WILDCARD);
            }
        }
        entries.sort_by_key(|entry| entry.tokens.get(position).copied());
    }
    for group in entries.chunk_by_mut(is_same_token) {
        if position < group[0].tokens.len() {
            replace_varying_words(group, position + 1);
        }
    }
}
