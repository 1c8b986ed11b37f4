// Temporary directories and child processes that are removed together.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** @typedef {import("node:child_process").ChildProcess} ChildProcess */

const LOG_TAIL_LINES = 40;

export const runProgram = promisify(execFile);

/** Sends SIGKILL to `child`, and waits for its exit. @param {ChildProcess} child */
export async function killProcess(child) {
  if (child.kill("SIGKILL")) await once(child, "exit");
}

export class Sandbox {
  root = mkdtempSync(join(tmpdir(), "sandbox-"));
  /** @type {{ child: ChildProcess, logPath: string }[]} */
  #processes = [];

  /** A sandbox that ends with `test`, and prints its logs if `test` failed. @param {import("node:test").TestContext} test */
  static createForTest(test) {
    const sandbox = new Sandbox();
    test.after(async () => {
      if (!test.passed) test.diagnostic(sandbox.readLogs());
      await sandbox.killProcesses();
      sandbox.removeFiles();
    });
    return sandbox;
  }

  /** A sandbox that ends with this process, and prints its logs if the exit code is not 0. */
  static createForProcess() {
    const sandbox = new Sandbox();
    process.on("exit", (exitCode) => {
      if (exitCode !== 0) console.error(sandbox.readLogs());
      sandbox.killProcesses();
      sandbox.removeFiles();
    });
    return sandbox;
  }

  createDirectory() {
    return mkdtempSync(join(this.root, "directory-"));
  }

  /**
   * Starts `program`, and logs its output to a file. With `pipes`, only stderr is logged.
   * @param {string} program
   * @param {string[]} args
   * @param {import("node:child_process").SpawnOptions & { pipes?: boolean }} options
   */
  startProcess(program, args, { pipes = false, ...options } = {}) {
    const logPath = join(this.root, `${this.#processes.length}.log`);
    const log = openSync(logPath, "w");
    const child = spawn(program, args, {
      stdio: pipes ? ["pipe", "pipe", log] : ["ignore", log, log],
      ...options,
    });
    closeSync(log);
    this.#processes.push({ child, logPath });
    return child;
  }

  /** The command line of each process, and the end of its log. */
  readLogs() {
    const sections = this.#processes.map(({ child, logPath }) => {
      const lines = readFileSync(logPath, "utf8").trimEnd().split("\n").slice(-LOG_TAIL_LINES);
      return [`--- ${child.spawnargs.join(" ")}`, ...lines].join("\n");
    });
    return sections.join("\n");
  }

  killProcesses() {
    return Promise.all(this.#processes.map(({ child }) => killProcess(child)));
  }

  removeFiles() {
    rmSync(this.root, { recursive: true, maxRetries: 5 });
  }
}
