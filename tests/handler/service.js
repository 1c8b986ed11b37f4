// Two workers for each language on one store, and customers who retry until they have a final response.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { waitUntil } from "../../tools/harness/js/wait.js";
import { Processor } from "./processor.js";
import { createProject } from "./project.js";
import { isFinal, LANGUAGES, Worker } from "./worker.js";

/** Shorter than the default, since many payments have to wait for a lease to end. */
const LEASE_SECONDS = 10;
const PAYMENT_INTERVAL_MS = 50;
export const RATE = `${1000 / PAYMENT_INTERVAL_MS}/s`;
const RETRY_INTERVAL_MS = 1000;
const MAX_ATTEMPTS = 240;

export class Service {
  processor = new Processor();
  /** The final responses, by key. */
  responses = new Map();
  refusalCount = 0;
  /** By language, when each payment that succeeded at its first attempt was sent. */
  #acceptedTimesMs = new Map();
  #isStopped = false;

  /** `options` are the handlers'. */
  static async start(test, sandbox, options, { edits, languages = LANGUAGES } = {}) {
    const service = new Service();
    test.after(() => (service.#isStopped = true));
    const setup = {
      sandbox,
      project: createProject(sandbox, edits),
      options: { lease: LEASE_SECONDS, ...options },
      processor: service.processor,
    };
    for (const language of languages) service.#acceptedTimesMs.set(language, []);
    const workers = languages.flatMap((language) => [1, 2].map(() => new Worker({ ...setup, language })));
    service.workers = await Promise.all(workers.map((worker) => worker.start()));
    return service;
  }

  #getWorker(index) {
    return this.workers[index % this.workers.length];
  }

  /** Retries `key` on each worker in turn, from `workerIndex`, and records the last response. */
  async #retryPayment(key, workerIndex) {
    let response;
    for (let attempt = 0; attempt < MAX_ATTEMPTS && !this.#isStopped; attempt++) {
      response = await this.#getWorker(workerIndex + attempt).send({ key });
      if (isFinal(response)) break;
      if (response.status === 503) this.refusalCount++;
      await sleep(RETRY_INTERVAL_MS);
    }
    this.responses.get(key).push(response);
  }

  /** Sends a new payment to two workers at once, which run the same language or different ones. */
  async #sendNewPayment(index) {
    const [key, sentMs] = [randomUUID(), Date.now()];
    const workers = [this.#getWorker(index), this.#getWorker(index + 1)];
    const responses = await Promise.all(workers.map((worker) => worker.send({ key })));
    this.responses.set(key, responses.filter(isFinal));
    if (!responses.some(isFinal)) return this.#retryPayment(key, index);
    const [{ language }, other] = workers;
    if (language === other.language) this.#acceptedTimesMs.get(language).push(sentMs);
  }

  /** Waits until each language, alone, has accepted `count` more payments at their first attempt. */
  async waitForPayments(count = 10) {
    const waits = [...this.#acceptedTimesMs].map(([language, times]) => {
      const expectedCount = times.length + count;
      return waitUntil(`${language} accepts payments`, () => times.length >= expectedCount);
    });
    await Promise.all(waits);
  }

  /** Takes payments before, during and after `injectFailure`. Then every customer retries once more. */
  async runThroughFailure(injectFailure) {
    const payments = [];
    const timer = setInterval(
      () => payments.push(this.#sendNewPayment(payments.length)),
      PAYMENT_INTERVAL_MS,
    );
    try {
      await this.waitForPayments();
      await injectFailure();
      await this.waitForPayments();
    } finally {
      clearInterval(timer);
    }
    await Promise.all(payments);
    await Promise.all([...this.responses.keys()].map((key, index) => this.#retryPayment(key, index + 2)));
  }

  /** Each payment was charged once, and each of its responses was that charge's outcome. */
  assertChargedOnce() {
    assert.equal(this.processor.countDoubleCharges(), 0, "double charges");
    for (const [key, responses] of this.responses) {
      for (const response of responses) assert.deepEqual(response, this.processor.charges.get(key)?.[0], key);
    }
  }

  formatSummary() {
    const outages = [...this.#acceptedTimesMs].map(([language, unsorted]) => {
      const times = unsorted.toSorted((a, b) => a - b);
      const gapsMs = times.slice(1).map((time, index) => time - times[index]);
      return `${language} ${(Math.max(...gapsMs) / 1000).toFixed(1)} s`;
    });
    const doubleCharges = this.processor.countDoubleCharges();
    return `${this.responses.size} payments, ${doubleCharges} double charges, longest outage: ${outages.join(", ")}`;
  }
}
