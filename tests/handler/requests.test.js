// What each handler answers, on a healthy server.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { runProgram } from "../../tools/harness/js/sandbox.js";
import { Fixture, getEndpoint } from "./fixture.js";
import { createProject } from "./project.js";
import { COMMANDS, LANGUAGES } from "./worker.js";

/** The hash that every release has stored for the tests' account and body. */
const REQUEST_HASH = "e54b4de81252b565";

function assertProblem({ status, body }, expectedStatus) {
  assert.equal(status, expectedStatus);
  assert.match(JSON.parse(body).title, /key/);
}

for (const language of LANGUAGES) {
  describe(`the ${language} handler`, { concurrency: true, timeout: 600_000 }, () => {
    it("refuses an invalid key or account, and stores nothing", async (test) => {
      const fixture = await Fixture.start(test, language);
      const worker = await fixture.startWorker();
      for (const key of [
        undefined,
        "",
        ["a", "b"],
        7,
        "k".repeat(256),
        "é".repeat(128),
        "k".repeat(5 << 20),
      ]) {
        assertProblem(await worker.send({ key }), 400);
      }
      for (const account of [undefined, null, "", { id: 1 }, ["shop"], true, 1.5, "two words"]) {
        assert.match((await worker.send({ key: "k", account })).error, /TypeError.*account/);
      }
      assert.equal(await fixture.primary.runCommand("DBSIZE"), "0");
      assert.equal((await worker.send({ key: "k".repeat(255), account: 7 })).status, 201);
    });

    it("answers 409 during a charge, and 422 to another body or account", async (test) => {
      const fixture = await Fixture.start(test, language);
      const worker = await fixture.startWorker();
      await worker.send({ key: "done" });
      await new Promise((resolve) => {
        fixture.processor.afterCharge = () => void resolve();
        worker.send({ key: "running" });
      });
      assertProblem(await worker.send({ key: "running" }), 409);
      for (const key of ["done", "running"]) {
        assertProblem(await worker.send({ key, body: '{"amount": 999}' }), 422);
        assertProblem(await worker.send({ key, account: "other" }), 422);
      }
    });

    it("stores what it first answers, and both handlers replay the same bytes", async (test) => {
      const fixture = await Fixture.start(test, language);
      const workers = await Promise.all(LANGUAGES.map((language) => fixture.startWorker({ language })));
      const cases = [
        [{ status: 204 }, ""],
        [{ status: 201, body: { id: [1, "a"] } }, '{"id":[1,"a"]}'],
        [{ status: 402, body: " é\n" }, " \xc3\xa9\n"],
        [{ status: 200, hex: "1f8bff00" }, "\x1f\x8b\xff\x00"],
        [{ status: 422, body: "" }, ""],
      ];
      for (const [index, [outcome, body]] of cases.entries()) {
        fixture.processor.afterCharge = () => outcome;
        const key = `é ${index}`;
        for (const worker of [workers[LANGUAGES.indexOf(language)], ...workers]) {
          assert.deepEqual(await worker.send({ key }), { status: outcome.status, body });
        }
      }
      assert.equal(fixture.processor.countDoubleCharges(), 0);
    });

    it("stores no status that leaves the outcome unknown", async (test) => {
      const fixture = await Fixture.start(test, language);
      const worker = await fixture.startWorker();
      for (const status of [408, 409, 425, 429, 500, 102, 2010, null]) {
        const key = `status-${status}`;
        fixture.processor.afterCharge = () => ({ status, body: "unknown" });
        assertProblem(await worker.send({ key }), 503);
        assertProblem(await worker.send({ key }), 409);
        await fixture.expireLease(key);
        assert.deepEqual([await worker.send({ key })], fixture.processor.charges.get(key));
      }
    });

    it("charges twice after a takeover if the lookup is removed", async (test) => {
      const fixture = await Fixture.start(test, language);
      const edits = [
        ["handler.mjs", "await processor.find(key, signal)", "undefined"],
        ["handler.py", "processor.find(key, get_timeout(deadline))", "None"],
      ];
      const worker = await fixture.startWorker({ edits });
      fixture.processor.afterCharge = () => ({ status: 500 });
      await worker.send({ key: "k" });
      await fixture.expireLease("k");
      await worker.send({ key: "k" });
      assert.equal(fixture.processor.countDoubleCharges(), 1);
    });

    it("reads and writes the released form of keys and records", async (test) => {
      const fixture = await Fixture.start(test, language);
      const worker = await fixture.startWorker({ ttl: 5000 });
      await fixture.primary.runCommand("SET", 'idem:"old"', `${REQUEST_HASH} done 201 paid`);
      assert.deepEqual(await worker.send({ key: '"old"' }), { status: 201, body: "paid" });
      const { body } = await worker.send({ key: "new" });
      assert.equal(await fixture.primary.runCommand("GET", "idem:new"), `${REQUEST_HASH} done 201 ${body}`);
      const ttlSeconds = Number(await fixture.primary.runCommand("TTL", "idem:new"));
      assert.ok(ttlSeconds > 4000 && ttlSeconds <= 5000, `${ttlSeconds}`);
    });

    it("names an invalid option, and exits", async (test) => {
      const { sandbox, primary } = await Fixture.start(test, language);
      const [[program, script], cwd] = [COMMANDS[language], createProject(sandbox)];
      for (const [options, message] of [
        [{ replicas: null }, /Error: replicas must be an integer/],
        [{ waitFor: 1 }, /Error: wait_?for must be an integer from 0 to 0/i],
        [{ ttl: "24h" }, /Error: ttl must be an integer/],
        [{ ttl: 10 }, /Error: lease must be an integer from 1 to 10/],
        [{ processor: {} }, /Error: processor must have charge and find/],
        [{ connection: { url: `rediss://${primary.address}` } }, /TypeError: connection must have host/],
      ]) {
        const argument = JSON.stringify({ connection: getEndpoint(primary), replicas: 0, ...options });
        await assert.rejects(runProgram(program, [script, argument], { cwd }), { stderr: message });
      }
    });
  });
}
