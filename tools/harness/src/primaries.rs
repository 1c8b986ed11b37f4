//! The primaries of a store: one standalone server, or a cluster.

use crate::traffic::{self, Write};
use crate::{Result, TestServer, wait_until};
use idempotency_calculator::sizing::SLOTS;
use std::path::Path;
use std::thread;
use std::time::Duration;

/// Running primaries, which share the slots evenly and in order.
pub struct Primaries(pub Vec<TestServer>);

impl Primaries {
    /// Starts a cluster of `shards`, or a standalone server if `shards` is `None`.
    // `redis-cli --cluster create` refuses the clusters of one or two shards that are measured too.
    pub fn start(binary: &Path, config: &str, shards: Option<u64>) -> Result<Self> {
        let Some(shards) = shards else {
            return Ok(Self(vec![TestServer::start(binary, config)?]));
        };
        // The bus listens only on loopback, so it needs no protection.
        let bus_config = match TestServer::identify(binary)?.server.protects_bus_port {
            true => "cluster-bus-port-protected-mode no",
            false => "",
        };
        let config = format!("cluster-enabled yes\n{bus_config}\n{config}");
        let mut nodes: Vec<TestServer> = Vec::new();
        for shard in 0..shards {
            let node = TestServer::start(binary, &config)?;
            let [first, end] = [shard, shard + 1].map(|shard| (shard * SLOTS).div_ceil(shards));
            node.query::<()>(&[
                "CLUSTER",
                "ADDSLOTSRANGE",
                &first.to_string(),
                &(end - 1).to_string(),
            ])?;
            for earlier in &nodes {
                earlier.query::<()>(&["CLUSTER", "MEET", "127.0.0.1", &node.port.to_string()])?;
            }
            nodes.push(node);
        }
        for node in &nodes {
            wait_until("the cluster forms", || {
                let info: String = node.query(&["CLUSTER", "INFO"])?;
                Ok(info.contains("cluster_state:ok"))
            })?;
        }
        Ok(Self(nodes))
    }

    /// The index of the primary that holds `key`.
    pub fn find_owner(&self, key: &[u8]) -> usize {
        let tag = str::from_utf8(key)
            .ok()
            .and_then(|name| Some(name.split_once('{')?.1.split_once('}')?.0));
        let hashed = tag.filter(|tag| !tag.is_empty()).map_or(key, str::as_bytes);
        let slot = u64::from(crc16::State::<crc16::XMODEM>::calculate(hashed)) % SLOTS;
        (slot * self.0.len() as u64 / SLOTS) as usize
    }

    /// Sends each write to the primary of its key.
    pub fn write_keys(&self, writes: impl Iterator<Item = Write> + Clone) -> Result<()> {
        for (index, node) in self.0.iter().enumerate() {
            let own_writes = (writes.clone()).filter(|write| self.find_owner(&write.key) == index);
            traffic::write(&mut node.connect()?, own_writes)?;
        }
        Ok(())
    }

    /// The sum of every primary's `used_memory`, once rehashing has ended.
    pub fn measure_used_memory(&self) -> Result<u64> {
        let measure_node = |node: &TestServer| {
            node.wait_for_rehash()?;
            // A connection that has just closed may still count, with buffers of some 17 KB.
            (0..3).try_fold(u64::MAX, |minimum, _| {
                thread::sleep(Duration::from_millis(10));
                Ok(minimum.min(node.info("used_memory")?))
            })
        };
        self.0.iter().map(measure_node).sum()
    }

    /// The sum of every primary's `DBSIZE`.
    pub fn count_keys(&self) -> u64 {
        self.0.iter().map(TestServer::count_keys).sum()
    }
}
