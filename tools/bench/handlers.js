// Measures how many payments a second one process of each handler takes, on a primary with one replica.
import { join } from "node:path";
import { runProgram, Sandbox } from "../harness/js/sandbox.js";
import { startServer } from "../harness/js/server.js";
import { waitUntil } from "../harness/js/wait.js";
import { printResults, recordSample, ROUNDS } from "./samples.js";

const PAYMENT_COUNT = 2000;
const CLIENTS = {
  Node: [process.execPath, join(import.meta.dirname, "clients/pay.js")],
  Python: ["python3", join(import.meta.dirname, "clients/pay.py")],
};

const sandbox = Sandbox.createForProcess();
const primary = await startServer(sandbox);
await startServer(sandbox, "--replicaof", "127.0.0.1", String(primary.port));
await waitUntil("the replica is online", () => primary.infoContains("state=online"));
await waitUntil(
  "the replica confirms a write",
  async () => (await primary.runCommand("WAIT", "1", "100")) === "1",
);

const env = { ...process.env, PYTHONPATH: "examples", PYTHONDONTWRITEBYTECODE: "1" };
for (let round = 0; round < ROUNDS; round++) {
  for (const concurrency of [1, 50]) {
    for (const [language, [program, script]] of Object.entries(CLIENTS)) {
      const args = [script, ...[primary.port, PAYMENT_COUNT, concurrency].map(String)];
      const { stdout } = await runProgram(program, args, { env });
      const [paymentSeconds, replaySeconds] = stdout.trim().split("\n").map(Number);
      recordSample(`payments/${language}, ${concurrency} at a time`, PAYMENT_COUNT / paymentSeconds);
      recordSample(`replays/${language}, ${concurrency} at a time`, PAYMENT_COUNT / replaySeconds);
    }
  }
}
printResults({ payments: "Handlers: payments a second", replays: "Handlers: replays a second" });
await sandbox.killProcesses();
