// A Redis or Valkey server, or a Sentinel, on a loopback port.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { reservePort } from "./ports.js";
import { killProcess, runProgram } from "./sandbox.js";
import { waitUntil } from "./wait.js";

/** @param {string} name */
export function requireEnvironmentVariable(name) {
  return process.env[name] ?? assert.fail(`Set ${name}, as ./dev does`);
}

export const SERVER_BINARIES = requireEnvironmentVariable("SERVER_BINARIES").split(delimiter);

export class TestServer {
  #startProcess;
  #env;

  /**
   * @param {number} port
   * @param {() => import("node:child_process").ChildProcess} startProcess
   * @param {string} [password]
   */
  constructor(port, startProcess, password) {
    this.port = port;
    this.address = `127.0.0.1:${port}`;
    this.#startProcess = startProcess;
    this.#env = { ...process.env, REDISCLI_AUTH: password };
    this.process = startProcess();
  }

  /** Runs redis-cli with `args`, and returns its output. An error reply throws. @param {string[]} args */
  async runCommand(...args) {
    const { stdout } = await runProgram("redis-cli", ["-e", "-p", String(this.port), ...args], {
      env: this.#env,
    });
    return stdout.trim();
  }

  /** @param {string} text */
  async infoContains(text) {
    return (await this.runCommand("INFO")).includes(text);
  }

  /** @param {string} field */
  async readInfoNumber(field) {
    return Number(new RegExp(`^${field}:(\\d+)`, "m").exec(await this.runCommand("INFO"))?.[1]);
  }

  async waitUntilReady() {
    await waitUntil(`${this.address} answers PING`, () => this.runCommand("PING"));
    return this;
  }

  kill() {
    return killProcess(this.process);
  }

  restart() {
    this.process = this.#startProcess();
    return this.waitUntilReady();
  }
}

/**
 * Starts a server with no password and no persistence.
 * @param {import("./sandbox.js").Sandbox} sandbox
 * @param {string[]} flags
 */
export async function startServer(sandbox, ...flags) {
  const [cwd, port] = [sandbox.createDirectory(), await reservePort()];
  // A Sentinel needs a file to save its state in.
  writeFileSync(
    join(cwd, "redis.conf"),
    `bind 127.0.0.1\nport ${port}\nsave ""\nrepl-diskless-sync-delay 0\n`,
  );
  const startProcess = () => sandbox.startProcess(SERVER_BINARIES[0], ["./redis.conf", ...flags], { cwd });
  return new TestServer(port, startProcess).waitUntilReady();
}
