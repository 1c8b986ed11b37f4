//! The fields of a server's `INFO`.

use std::collections::BTreeMap;
use std::str::FromStr;

/// One reading of `INFO`.
pub struct Info(BTreeMap<String, String>);

impl Info {
    pub fn parse(text: &str) -> Self {
        let fields = text.lines().filter_map(|line| line.split_once(':'));
        Self(
            fields
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }

    pub fn get_text(&self, field: &str) -> Option<&str> {
        self.0.get(field).map(String::as_str)
    }

    pub fn get_number(&self, field: &str) -> Option<u64> {
        self.get_text(field)?.parse().ok()
    }

    /// The attribute `name` of a field such as `db0:keys=5,expires=3`.
    pub fn get_attribute<T: FromStr>(&self, field: &str, name: &str) -> Option<T> {
        let mut attributes = self
            .get_text(field)?
            .split(',')
            .filter_map(|pair| pair.split_once('='));
        attributes.find(|(key, _)| *key == name)?.1.parse().ok()
    }

    /// The numbers of the fields that start with `prefix`: 0 and 3 for `db0` and `db3`.
    pub fn list_indices<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = u32> + 'a {
        self.0
            .keys()
            .filter_map(move |name| name.strip_prefix(prefix)?.parse().ok())
    }

    pub fn is_sentinel(&self) -> bool {
        self.get_text("sentinel_masters").is_some()
    }

    /// The host and port of this replica's primary; `None` on a primary.
    pub fn primary_address(&self) -> Option<(&str, u16)> {
        Some((
            self.get_text("master_host")?,
            self.get_text("master_port")?.parse().ok()?,
        ))
    }
}
