// Servers and single workers, for tests that control every step of a payment.
import { Sandbox } from "../../tools/harness/js/sandbox.js";
import { startServer } from "../../tools/harness/js/server.js";
import { waitUntil } from "../../tools/harness/js/wait.js";
import { Processor } from "./processor.js";
import { createProject } from "./project.js";
import { Worker } from "./worker.js";

/** With these options, a busy machine causes no 503. */
const LONG_TIMEOUTS = {
  Node: { commandTimeout: 300_000, socketTimeout: 300_000 },
  Python: { socketTimeout: 300, socketConnectTimeout: 300 },
};

export const getEndpoint = ({ port }) => ({ host: "127.0.0.1", port });

/** Makes `replica` follow `target`, which is a primary or a proxy to one, and waits for the initial sync. */
export async function attachReplica(replica, target) {
  await replica.runCommand("REPLICAOF", "127.0.0.1", String(target.port));
  await waitUntil("the replica is in sync", () => replica.infoContains("master_link_status:up"));
}

export class Fixture {
  processor = new Processor();

  static async start(test, language) {
    const sandbox = Sandbox.createForTest(test);
    return Object.assign(new Fixture(), { sandbox, language, primary: await startServer(sandbox) });
  }

  async startReplica(target = this.primary) {
    const replica = await startServer(this.sandbox);
    await attachReplica(replica, target);
    return replica;
  }

  /** `options` are the handler's. By default, no lease ends and no command times out during a test. */
  startWorker({ language = this.language, target = this.primary, edits, ...options } = {}) {
    const { sandbox, processor } = this;
    const connection = { ...getEndpoint(target), ...LONG_TIMEOUTS[language] };
    const project = createProject(sandbox, edits);
    options = { connection, replicas: 0, lease: 3600, ...options };
    return new Worker({ sandbox, project, language, processor, options }).start();
  }

  /** Ends the lease of the claim on `key`, as time would. */
  async expireLease(key) {
    const record = await this.primary.runCommand("GET", `idem:${key}`);
    await this.primary.runCommand("SET", `idem:${key}`, record.replace(/^(\S+ \S+) \d+/, "$1 1"), "KEEPTTL");
  }
}
