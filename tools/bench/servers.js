// Servers for the benchmark, on loopback, that hold 90 hours of steady traffic.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { reservePort } from "../harness/js/ports.js";
import { runProgram, Sandbox } from "../harness/js/sandbox.js";
import { SERVER_BINARIES, TestServer } from "../harness/js/server.js";
import { waitUntil } from "../harness/js/wait.js";

const DEFAULT_CONFIG = 'save ""\nhz 100\nslowlog-log-slower-than 100\nrepl-diskless-sync-delay 0';
const KEYS_PER_BATCH = 100_000;
/** Lets the server's rolling statistics, such as its operations a second, forget the fill. */
const IDLE_MS = 2000;
// Random-looking keys with values of 50 to 450 bytes, each backdated to a random age. In a cluster
// a script may write only its own node's keys, so it tries names until enough are taken.
const FILL_SCRIPT = `#!lua flags=allow-cross-slot-keys
local name, taken, dumps = tonumber(ARGV[1]), 0, {}
math.randomseed(name + 1)
while taken < tonumber(ARGV[2]) do
  name = name + 1
  local key, size, age = 'idem:' .. redis.sha1hex(name), math.random(50, 450), math.random(0, 323000)
  if not redis.pcall('SET', key, string.rep('r', size)).err then
    dumps[size] = dumps[size] or redis.call('DUMP', key)
    redis.call('RESTORE', key, (324000 - age) * 1000, dumps[size], 'REPLACE', 'IDLETIME', age)
    taken = taken + 1
  end
end
return name`;

export const sandbox = Sandbox.createForProcess();

export class BenchmarkServer extends TestServer {
  #keyCount = 0;
  #lastName = "0";

  /** @param {number} port @param {string} config @param {string[]} flags */
  constructor(port, config, flags) {
    const cwd = sandbox.createDirectory();
    const socketPath = join(cwd, "socket");
    writeFileSync(join(cwd, "conf"), `bind 127.0.0.1\nport ${port}\nunixsocket ${socketPath}\n${config}\n`);
    super(port, () => sandbox.startProcess(SERVER_BINARIES[0], [join(cwd, "conf"), ...flags], { cwd }));
    this.socketPath = socketPath;
  }

  /** Adds keys until the server holds `keyCount`. @param {number} keyCount */
  async fillTo(keyCount) {
    while (this.#keyCount < keyCount) {
      const batchSize = Math.min(KEYS_PER_BATCH, keyCount - this.#keyCount);
      this.#lastName = await this.runCommand("EVAL", FILL_SCRIPT, "0", this.#lastName, String(batchSize));
      this.#keyCount += batchSize;
      const replicaCount = await this.readInfoNumber("connected_slaves");
      if (replicaCount) await this.runCommand("WAIT", String(replicaCount), "60000");
    }
    await waitUntil(
      "rehashing ends",
      async () => !(await this.readInfoNumber("mem_overhead_db_hashtable_rehashing")),
    );
    await sleep(IDLE_MS);
  }
}

/** @param {string[]} flags */
export async function startServer(config = DEFAULT_CONFIG, ...flags) {
  return new BenchmarkServer(await reservePort(), config, flags).waitUntilReady();
}

/** A primary and two replicas under a Sentinel. */
export async function startSentinel() {
  const primary = await startServer();
  for (let count = 0; count < 2; count++)
    await startServer(undefined, "--replicaof", "127.0.0.1", String(primary.port));
  await waitUntil(
    "both replicas are online",
    async () => (await primary.runCommand("INFO")).split("state=online").length === 3,
  );
  const sentinel = await startServer(`sentinel monitor payments 127.0.0.1 ${primary.port} 2`, "--sentinel");
  return { address: sentinel.address, primaries: [primary] };
}

/** Three primaries, each with a replica. */
export async function startCluster() {
  const nodes = await Promise.all(
    Array.from({ length: 6 }, () => startServer(undefined, "--cluster-enabled", "yes")),
  );
  const addresses = nodes.map(({ address }) => address);
  await runProgram("redis-cli", [
    "--cluster",
    "create",
    ...addresses,
    "--cluster-replicas",
    "1",
    "--cluster-yes",
  ]);
  const primaries = nodes.slice(0, 3);
  for (const primary of primaries) {
    await waitUntil("the replica is online", () => primary.infoContains("state=online"));
    await waitUntil("the cluster is up", async () =>
      (await primary.runCommand("CLUSTER", "INFO")).includes("state:ok"),
    );
  }
  return { address: addresses[0], primaries };
}
