// Measures the command: `plan`, and `check` beside `redis-cli --memkeys` on servers of its own.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getMedian, printResults, recordSample, ROUNDS } from "./samples.js";
import { sandbox, startCluster, startSentinel, startServer } from "./servers.js";

/** @typedef {import("./servers.js").BenchmarkServer} Server */

const COMMAND = join(process.env.CARGO_TARGET_DIR ?? "target", "release/idempotency-calculator");

/** Runs a program, and returns its time, its peak memory on Linux, and what it printed. @param {string} program @param {string[]} parameters */
async function measureProgram(program, ...parameters) {
  const [start, child] = [
    performance.now(),
    spawn(program, parameters, { stdio: ["ignore", "pipe", "inherit"] }),
  ];
  let [output, megabytes] = ["", NaN];
  child.stdout.on("data", (part) => (output += part));
  const memoryTimer = setInterval(() => {
    const status =
      process.platform === "linux" &&
      child.exitCode === null &&
      readFileSync(`/proc/${child.pid}/status`, "utf8");
    megabytes = Number(/VmHWM:\s+(\d+)/.exec(status || "")?.[1]) / 1024 || megabytes;
  }, 5);
  await once(child, "close");
  clearInterval(memoryTimer);
  return { millis: performance.now() - start, megabytes, output };
}

/** Checks the stored keys from `address`, and records what that cost `primary`. @param {string} name @param {string} address @param {Server} primary @param {string[]} flags */
async function measureCheck(name, address, primary, ...flags) {
  await primary.runCommand("SLOWLOG", "RESET");
  const before = await primary.readInfoNumber("total_commands_processed");
  const { millis, megabytes, output } = await measureProgram(
    COMMAND,
    "check",
    address,
    "--json",
    "--retries",
    "stripe",
    "--watch=0",
    ...flags,
  );
  recordSample(`time/${name}`, millis);
  recordSample(`memory/${name}`, megabytes);
  recordSample(`commands/${name}`, (await primary.readInfoNumber("total_commands_processed")) - before);
  /** @type {number[][]} */
  const slowLog = JSON.parse(await primary.runCommand("-2", "--json", "SLOWLOG", "GET", "-1"));
  recordSample(`held/${name}`, Math.max(0, ...slowLog.map(([, , micros]) => micros / 1000)));
  const report = JSON.parse(output);
  // A check that fails early would look fast.
  if (report.checks?.[3].status !== "pass") throw new Error(`${name}: ${output}`);
  return report;
}

async function benchmarkStandalone() {
  const server = await startServer();
  const emptyBytes = await server.readInfoNumber("used_memory");
  for (const keys of [100_000, 1_000_000, 10_000_000]) {
    const name = `${keys.toLocaleString("en")} keys`;
    console.error(`Checking ${name}`);
    await server.fillTo(keys);
    for (let round = 0; round < ROUNDS; round++) {
      const { used_bytes } = await measureCheck(name, server.socketPath, server);
      recordSample(
        `error/${name}`,
        100 * Math.abs(used_bytes / ((await server.readInfoNumber("used_memory")) - emptyBytes) - 1),
      );
    }
    await measureCheck(`${name}, a rare --match`, server.socketPath, server, "--match", "idem:00*");
    await measureCheck(`${name}, --full`, server.socketPath, server, "--full");
    const repairPath = join(sandbox.root, "repair.txt");
    await measureCheck(
      `${name}, --repair-commands`,
      server.socketPath,
      server,
      "--repair-commands",
      repairPath,
    );
    const { millis } = await measureProgram("redis-cli", "-s", server.socketPath, "--memkeys");
    recordSample(`time/${name}, --memkeys`, millis);
    for (const run of [name, `${name}, --full`])
      recordSample(`speed/${run}`, millis / getMedian(`time/${run}`));
  }
  await sandbox.killProcesses();
}

/** Writes new keys until the returned function is called. @param {Server} server @param {number} perSecond @param {number} ttlSeconds */
function startWrites(server, perSecond, ttlSeconds) {
  const socket = connect(server.socketPath).resume();
  const start = performance.now();
  let writeCount = 0;
  const timer = setInterval(() => {
    for (; writeCount < (perSecond * (performance.now() - start)) / 1000; writeCount++)
      socket.write(`SET idem:${randomUUID()} ${"r".repeat(200)} EX ${ttlSeconds}\r\n`);
  }, 1);
  return () => {
    clearInterval(timer);
    socket.destroy();
  };
}

/** Records the percentage of one core that `server` uses during `task`. @param {string} name @param {Server} server @param {() => Promise<unknown>} task */
async function measureServerCpu(name, server, task) {
  const readCpuSeconds = async () => {
    const matches = (await server.runCommand("INFO", "cpu")).matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm);
    return matches.reduce((sum, [, seconds]) => sum + Number(seconds), 0);
  };
  const [start, before] = [performance.now(), await readCpuSeconds()];
  await task();
  recordSample(`cpu/${name}`, (100_000 * ((await readCpuSeconds()) - before)) / (performance.now() - start));
}

async function benchmarkWatch() {
  const server = await startServer();
  const check = ["check", server.socketPath, "--json", "--retries", "stripe"];
  console.error("Watching writes");
  await server.fillTo(1_000_000);
  for (let round = 0; round < ROUNDS; round++) {
    const stopWrites = startWrites(server, 150 / 60, 86_400);
    const { millis, output } = await measureProgram(COMMAND, ...check);
    stopWrites();
    if (!output.includes('"ttl-too-short"')) throw new Error(`The cut was missed: ${output}`);
    recordSample("time/from a TTL cut to Unsafe, at 150 writes a minute", millis);
  }
  const stopWrites = startWrites(server, 5000, 324_000);
  for (let round = 0; round < ROUNDS; round++) {
    await measureServerCpu("with no check", server, () => sleep(5000));
    await measureServerCpu("during a check with --watch 10s", server, async () => {
      const { megabytes } = await measureProgram(COMMAND, ...check, "--watch=10s");
      recordSample("memory/--watch 10s, at 5,000 writes a second", megabytes);
    });
  }
  stopWrites();
  await sandbox.killProcesses();
}

async function benchmarkPatterns() {
  const server = await startServer();
  const script = `for n = 1, 300000 do
    local customer = redis.sha1hex(n % 100000):gsub('%d', function(digit) return string.char(103 + digit) end):sub(1, 12)
    redis.call('SET', customer .. ':idem:' .. redis.sha1hex(n), 'r', 'EX', 324000)
  end`;
  await server.runCommand("EVAL", script, "0");
  const check = ["check", server.socketPath, "--json", "--full", "--watch=0"];
  const { millis, megabytes, output } = await measureProgram(COMMAND, ...check);
  if (JSON.parse(output).prefixes.length !== 1) throw new Error(`The prefixes were not merged: ${output}`);
  recordSample("time/100,000 prefixes, --full", millis);
  recordSample("memory/100,000 prefixes, --full", megabytes);
  await sandbox.killProcesses();
}

async function benchmarkDeployments() {
  for (const [kind, start] of Object.entries({ Sentinel: startSentinel, Cluster: startCluster })) {
    const { address, primaries } = await start();
    for (const keys of [30_000, 1_500_000]) {
      const name = `${kind}, ${keys.toLocaleString("en")} keys`;
      console.error(`Checking a ${name}`);
      for (const primary of primaries) await primary.fillTo(keys / primaries.length);
      for (let round = 0; round < ROUNDS; round++) await measureCheck(name, address, primaries[0]);
      await measureCheck(`${name}, --full`, address, primaries[0], "--full");
    }
    await sandbox.killProcesses();
  }
}

async function benchmarkPlans() {
  const largest =
    "v=2&hours=400d&rate=6M&response-bytes=8MB&library=unknown&shards=500&budget-mb=9TB&retries=1000x1h";
  const file = join(sandbox.root, "plan.json");
  writeFileSync(file, (await measureProgram(COMMAND, "plan", largest, "--json")).output);
  for (let round = 0; round < ROUNDS; round++) {
    recordSample("time/plan, the default", (await measureProgram(COMMAND, "plan")).millis);
    recordSample("time/plan, the largest", (await measureProgram(COMMAND, "plan", largest)).millis);
    recordSample("time/plan, the largest, from a file", (await measureProgram(COMMAND, "plan", file)).millis);
  }
}

await benchmarkStandalone();
await benchmarkWatch();
await benchmarkPatterns();
await benchmarkDeployments();
await benchmarkPlans();
printResults({
  time: "The command, ms",
  speed: "check: times as fast as redis-cli --memkeys",
  error: "check: error of used_bytes, %",
  memory: "check: peak memory, MB",
  commands: "check: commands sent to the first primary",
  cpu: "The server's CPU at 5,000 writes a second, % of one core",
  held: "check: its longest command, ms",
});
