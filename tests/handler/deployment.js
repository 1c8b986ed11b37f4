// Servers set up only from what `idempotency-calculator plan --json` prints. Each has a directory and a
// loopback port in place of a machine of its own.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { reservePort } from "../../tools/harness/js/ports.js";
import { runProgram } from "../../tools/harness/js/sandbox.js";
import { requireEnvironmentVariable, TestServer } from "../../tools/harness/js/server.js";
import { waitUntil } from "../../tools/harness/js/wait.js";

/** @typedef {import("../../tools/harness/js/sandbox.js").Sandbox} Sandbox */

// With characters that a shell or a config file treats specially.
export const PASSWORD = "p\\a$s`w#rd*";

/** @param {string[]} args */
export function runCalculator(...args) {
  return runProgram(requireEnvironmentVariable("IDEMPOTENCY_CALCULATOR"), args, {
    env: { ...process.env, REDISCLI_AUTH: PASSWORD },
  });
}

/** @param {string} binary */
async function readServerId(binary) {
  const { stdout } = await runProgram(binary, ["--version"]);
  return `${basename(binary).split("-")[0]}-${stdout.match(/v=(\d+\.\d+)/)?.[1]}`;
}

export class Deployment {
  /** @type {TestServer[]} */
  nodes = [];
  /** @type {TestServer[]} */
  sentinels = [];

  /** @param {Sandbox} sandbox @param {string} binary @param {Record<string, string>} plan */
  constructor(sandbox, binary, plan) {
    this.sandbox = sandbox;
    this.binary = binary;
    this.plan = plan;
    this.env = {
      ...process.env,
      REDISCLI_AUTH: PASSWORD,
      PATH: dirname(binary) + delimiter + process.env.PATH,
    };
  }

  /**
   * A plan's nodes, started from its config and not yet joined.
   * @param {Sandbox} sandbox
   * @param {string} binary
   * @param {{ replicas: number, shards?: number, rate?: string }} layout
   */
  static async startUnjoined(sandbox, binary, { replicas, shards, rate }) {
    const flags = [`--server=${await readServerId(binary)}`, "--library=article", `--replicas=${replicas}`];
    if (shards) flags.push(`--shards=${shards}`);
    if (rate) flags.push(`--rate=${rate}`);
    const { stdout } = await runCalculator("plan", "--json", ...flags);
    const deployment = new Deployment(sandbox, binary, JSON.parse(stdout));
    const nodes = Array.from({ length: (shards ?? 1) * (1 + replicas) }, () => deployment.#startNode());
    deployment.nodes = await Promise.all(nodes);
    return deployment;
  }

  /**
   * The nodes, joined, with the Sentinels that the plan asks for.
   * @type {typeof Deployment.startUnjoined}
   */
  static async start(sandbox, binary, layout) {
    const deployment = await Deployment.startUnjoined(sandbox, binary, layout);
    if (deployment.plan.join) await deployment.runScript("join", ...deployment.getAddresses());
    if (deployment.plan.sentinel) {
      deployment.sentinels = await Promise.all([1, 2, 3].map(() => deployment.#startSentinel()));
      await deployment.waitUntilStable();
    }
    return deployment;
  }

  getAddresses() {
    return this.nodes.map((node) => node.address);
  }

  async #startNode() {
    const [cwd, port] = [this.sandbox.createDirectory(), await reservePort()];
    // The two lines that the listing asks its reader to fill in.
    const config = this.plan.config
      .replace(/^# dir .*/m, `dir ${cwd}`)
      .replace(/^# requirepass .*/m, () => `requirepass ${PASSWORD}`);
    writeFileSync(join(cwd, "redis.conf"), config);
    const args = ["./redis.conf", "--bind", "127.0.0.1", "--port", String(port)];
    return new TestServer(
      port,
      () => this.sandbox.startProcess(this.binary, args, { cwd }),
      PASSWORD,
    ).waitUntilReady();
  }

  async #startSentinel() {
    const [cwd, port] = [this.sandbox.createDirectory(), await reservePort()];
    writeFileSync(join(cwd, "sentinel.sh"), this.plan.sentinel);
    const args = ["sentinel.sh", this.nodes[0].address, "--bind", "127.0.0.1", "--port", String(port)];
    return new TestServer(
      port,
      () => this.sandbox.startProcess("sh", args, { cwd, env: this.env }),
      PASSWORD,
    ).waitUntilReady();
  }

  /** @param {string} name @param {string[]} args */
  runScript(name, ...args) {
    const cwd = this.sandbox.createDirectory();
    writeFileSync(join(cwd, "script.sh"), this.plan[name]);
    return runProgram("sh", ["script.sh", ...args], { cwd, env: this.env, timeout: 180_000 });
  }

  /** The node that the first Sentinel reports as the primary. */
  async getPrimary() {
    const address = await this.sentinels[0].runCommand("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "idempotency");
    return this.nodes.find((node) => address.endsWith(`\n${node.port}`)) ?? assert.fail(address);
  }

  /** Waits until every replica is in sync, and every Sentinel knows the whole deployment. */
  async waitUntilStable() {
    const replicaCount = this.nodes.length - 1;
    await waitUntil("every replica and Sentinel is connected", async () => {
      const primary = await this.getPrimary();
      const expected = `status=ok,address=${primary.address},slaves=${replicaCount},sentinels=3`;
      const views = await Promise.all(this.sentinels.map((sentinel) => sentinel.infoContains(expected)));
      return views.every(Boolean) && (await primary.infoContains(`min_slaves_good_slaves:${replicaCount}`));
    });
  }

  /** The handler's `connection` option. */
  getConnectionOptions() {
    const toEndpoints = (/** @type {TestServer[]} */ servers) =>
      servers.map(({ port }) => ({ host: "127.0.0.1", port }));
    if (this.sentinels.length > 0) {
      const sentinels = toEndpoints(this.sentinels);
      return { sentinels, name: "idempotency", password: PASSWORD, sentinelPassword: PASSWORD };
    }
    const nodes = toEndpoints(this.nodes);
    return nodes.length > 1 ? { nodes, password: PASSWORD } : { ...nodes[0], password: PASSWORD };
  }
}
