// Each handler through faults of its connections and its replicas, one step at a time.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { reservePort } from "../../tools/harness/js/ports.js";
import { runProgram } from "../../tools/harness/js/sandbox.js";
import { startServer } from "../../tools/harness/js/server.js";
import { waitUntil } from "../../tools/harness/js/wait.js";
import { attachReplica, Fixture, getEndpoint } from "./fixture.js";
import { FaultProxy } from "./proxy.js";
import { LANGUAGES } from "./worker.js";

const WAIT_COMMAND = /\r\nwait\r\n/i;
const NO_WAIT_TIMEOUT_EDITS = ["handler.mjs", "handler.py"].map((file) => [
  file,
  "WAIT_TIMEOUT_MS = 1000",
  "WAIT_TIMEOUT_MS = 0",
]);

/** A direct translation to Python, which sends the claim and WAIT as separate calls on one connection. */
const SEPARATE_CALLS_EDITS = [
  ["handler.py", "pipeline = redis.pipeline(transaction=False)", "client = redis.client()"],
  ["handler.py", "pipeline.eval(", "replies = [client.eval("],
  ["handler.py", "*args, lease)", "*args, lease)]"],
  [
    "handler.py",
    "pipeline.wait(wait_for, WAIT_TIMEOUT_MS)",
    "replies += [client.wait(wait_for, WAIT_TIMEOUT_MS)]",
  ],
  ["handler.py", "pipeline.execute()", "replies"],
];

/** By language: a change to the handler, and the number of charges in `countChargesAfterCutWait`. */
const VARIANTS = {
  Node: [
    ["as published", {}, 1],
    ["with no WAIT", { waitFor: 0 }, 2],
    [
      "with the client's default resending",
      { edits: [["handler.mjs", "autoResendUnfulfilledCommands: false,", ""]], resendsWait: true },
      2,
    ],
  ],
  Python: [
    ["as published", {}, 1],
    ["with no WAIT", { waitFor: 0 }, 2],
    ["with separate calls and no retries", { edits: SEPARATE_CALLS_EDITS }, 1],
    [
      "with separate calls and the client's default retries",
      {
        edits: [...SEPARATE_CALLS_EDITS, ["handler.py", '"retry": Retry(NoBackoff(), 0),', ""]],
        resendsWait: true,
      },
      2,
    ],
  ],
};

/** Replication stalls, the connection is cut during WAIT, the replica is promoted, and the customer retries. */
async function countChargesAfterCutWait(test, fixture, options) {
  const { primary, processor } = fixture;
  const replicationProxy = await FaultProxy.start(test, primary.port);
  const replica = await fixture.startReplica(replicationProxy);
  const endpoint = await FaultProxy.start(test, primary.port);
  const worker = await fixture.startWorker({ target: endpoint, replicas: 1, ...options });
  await worker.sendUntilFinal({ key: "replicated" });

  replicationProxy.silenceConnections();
  endpoint.requestToCut = WAIT_COMMAND;
  await worker.send({ key: "k" });

  await replica.runCommand("REPLICAOF", "NO", "ONE");
  await attachReplica(primary, replica);
  // As with a managed service's DNS name, connections that are open stay with the old primary.
  endpoint.targetPort = replica.port;
  assert.equal((await worker.sendUntilFinal({ key: "k" })).status, 201);
  return processor.charges.get("k").length;
}

const startSentinel = (sandbox, primaryPort, ...flags) =>
  startServer(
    sandbox,
    "--sentinel",
    "monitor",
    "idempotency",
    "127.0.0.1",
    String(primaryPort),
    "1",
    ...flags,
  );

async function createCertificate(sandbox) {
  const [certificatePath, keyPath] = ["certificate.pem", "key.pem"].map((name) => join(sandbox.root, name));
  await runProgram("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"],
    ...[
      "-subj",
      "/CN=test",
      "-addext",
      "subjectAltName=IP:127.0.0.1",
      "-out",
      certificatePath,
      "-keyout",
      keyPath,
    ],
  ]);
  const serverFlags = [
    ...["--tls-cert-file", certificatePath, "--tls-key-file", keyPath, "--tls-ca-cert-file", certificatePath],
    ...["--tls-auth-clients", "no", "--tls-replication", "yes"],
  ];
  return { certificatePath, serverFlags };
}

for (const language of LANGUAGES) {
  describe(`the ${language} handler`, { concurrency: true, timeout: 600_000 }, () => {
    for (const [variant, { resendsWait, ...options }, expectedCount] of VARIANTS[language]) {
      it(`${variant} charges ${expectedCount} time(s) when WAIT is cut before a failover`, async (test) => {
        const fixture = await Fixture.start(test, language);
        if (resendsWait && (await fixture.primary.infoContains("redis_version:7.0."))) {
          return test.skip("In Redis 7.0, WAIT also waits for other connections' writes");
        }
        assert.equal(await countChargesAfterCutWait(test, fixture, options), expectedCount);
      });
    }

    it("charges once when the connection is cut before each kind of reply", async (test) => {
      const fixture = await Fixture.start(test, language);
      await fixture.startReplica();
      const proxy = await FaultProxy.start(test, fixture.primary.port);
      const worker = await fixture.startWorker({ target: proxy, replicas: 1 });
      await worker.sendUntilFinal({ key: "replicated" });
      for (const [key, replies] of Object.entries({
        claim: ["claimed", "takeover"],
        wait: [":1\r\n"],
        store: ["stored"],
      })) {
        proxy.repliesToCut = replies;
        const response = await waitUntil("the payment succeeds", async () => {
          const response = await worker.send({ key });
          if (response.status === 409) await fixture.expireLease(key);
          return response.status === 201 && response;
        });
        assert.deepEqual(proxy.repliesToCut, []);
        assert.deepEqual(await worker.sendUntilFinal({ key }), response);
        assert.deepEqual(fixture.processor.charges.get(key), [response]);
      }
    });

    it("recovers from a connection that goes silent", async (test) => {
      const fixture = await Fixture.start(test, language);
      const proxy = await FaultProxy.start(test, fixture.primary.port);
      const worker = await fixture.startWorker({ connection: getEndpoint(proxy), lease: 10 });
      proxy.silenceConnections();
      assert.equal((await worker.send({ key: "k" })).status, 503);
      assert.equal((await worker.sendUntilFinal({ key: "k" })).status, 201);
    });

    it("starts while the first Sentinel is frozen", async (test) => {
      const fixture = await Fixture.start(test, language);
      const sentinels = await Promise.all(
        [1, 2].map(() => startSentinel(fixture.sandbox, fixture.primary.port)),
      );
      sentinels[0].process.kill("SIGSTOP");
      const connection = { sentinels: sentinels.map(getEndpoint), name: "idempotency" };
      const worker = await fixture.startWorker({ connection, lease: 10 });
      assert.equal((await worker.sendUntilFinal({ key: "k" })).status, 201);
    });

    it("uses TLS to both the Sentinel and the primary", async (test) => {
      const fixture = await Fixture.start(test, language);
      const { certificatePath, serverFlags } = await createCertificate(fixture.sandbox);
      // The handler learns only these ports, which accept nothing but TLS.
      const [primaryPort, sentinelPort] = [await reservePort(), await reservePort()];
      await startServer(fixture.sandbox, "--tls-port", String(primaryPort), ...serverFlags);
      await startSentinel(fixture.sandbox, primaryPort, "--tls-port", String(sentinelPort), ...serverFlags);
      const tlsOptions = {
        Node: { tls: { ca: readFileSync(certificatePath, "utf8") } },
        Python: { ssl: true, sslCaCerts: certificatePath },
      }[language];
      const connection = {
        sentinels: [getEndpoint({ port: sentinelPort })],
        name: "idempotency",
        ...tlsOptions,
      };
      const worker = await fixture.startWorker({ connection, lease: 10 });
      assert.equal((await worker.sendUntilFinal({ key: "k" })).status, 201);
    });

    it("refuses payments while a replica stalls, and accepts each at its first retry", async (test) => {
      const fixture = await Fixture.start(test, language);
      const [stalledReplica] = await Promise.all([fixture.startReplica(), fixture.startReplica()]);
      const worker = await fixture.startWorker({ replicas: 2 });
      await worker.sendUntilFinal({ key: "replicated" });
      const keys = Array.from({ length: 40 }, (_, index) => `key-${index}`);

      stalledReplica.process.kill("SIGSTOP");
      for (const { status } of await Promise.all(keys.map((key) => worker.send({ key }))))
        assert.equal(status, 503);
      assert.equal(fixture.processor.charges.size, 1);
      // No claim is left, so no retry can get 409.
      assert.equal(await fixture.primary.runCommand("DBSIZE"), "1");
      if (language === "Node") {
        const [, waitCount] = /cmdstat_wait:calls=(\d+)/.exec(
          await fixture.primary.runCommand("INFO", "commandstats"),
        );
        assert.ok(waitCount < keys.length / 2, `${waitCount} WAITs blocked the connection in turn`);
      }

      stalledReplica.process.kill("SIGCONT");
      for (const key of keys)
        assert.deepEqual([await worker.sendUntilFinal({ key })], fixture.processor.charges.get(key));
    });

    it("replays during WAIT, and releases a refused claim once writes resume", async (test) => {
      const fixture = await Fixture.start(test, language);
      const { primary } = fixture;
      const replica = await fixture.startReplica();
      const worker = await fixture.startWorker({ replicas: 1, edits: NO_WAIT_TIMEOUT_EDITS });
      const storedResponse = await worker.send({ key: "stored" });

      replica.process.kill("SIGSTOP");
      const refusedResponse = worker.send({ key: "refused" });
      const [, clientId] = await waitUntil("WAIT blocks", async () =>
        /^id=(\d+) .* flags=b /m.exec(await primary.runCommand("CLIENT", "LIST")),
      );
      assert.deepEqual(await worker.send({ key: "stored" }), storedResponse);

      // The primary starts to refuse writes, and then WAIT times out.
      await primary.runCommand("CONFIG", "SET", "min-replicas-to-write", "2");
      await primary.runCommand("CLIENT", "UNBLOCK", clientId);
      assert.equal((await refusedResponse).status, 503);
      assert.equal(await primary.runCommand("EXISTS", "idem:refused"), "1");

      replica.process.kill("SIGCONT");
      await primary.runCommand("CONFIG", "SET", "min-replicas-to-write", "0");
      await waitUntil(
        "the claim is released",
        async () => (await primary.runCommand("EXISTS", "idem:refused")) === "0",
      );
      assert.equal((await worker.send({ key: "refused" })).status, 201);
    });
  });
}
