// A process that serves one handler. Each message is a line of JSON:
//   to the worker:   { id, request }, or the processor's { callId, outcome }
//   from the worker: { ready }, { id, status, hex }, { id, error }, or { callId, action, key } for the processor
import { createInterface } from "node:readline";
import { waitUntil } from "../../tools/harness/js/wait.js";

export const COMMANDS = { Node: [process.execPath, "worker.mjs"], Python: ["python3", "worker.py"] };
export const LANGUAGES = Object.keys(COMMANDS);
export const REQUEST = { account: "shop", body: '{"amount": 100}' };

const MAX_START_ATTEMPTS = 10;
const UNAVAILABLE = { status: 503, body: "" };

export const isFinal = ({ status }) => status !== 409 && status !== 503;

export class Worker {
  #pendingRequests = new Map();
  #nextId = 0;
  #isReady = false;

  /** `options` are the handler's, and `project` is the directory that holds the handler. */
  constructor({ sandbox, project, language, options, processor }) {
    Object.assign(this, { sandbox, project, language, options, processor });
  }

  /** Starts the process. On a busy machine it can exit because it could not connect in time. */
  async start() {
    for (let attempt = 0; attempt < MAX_START_ATTEMPTS; attempt++) {
      if (await this.#startProcess()) return this;
    }
    throw new Error(`The ${this.language} worker exited ${MAX_START_ATTEMPTS} times before it was ready`);
  }

  /** Resolves with true once the worker is ready, or with false if it exits first. */
  #startProcess() {
    const [program, script] = COMMANDS[this.language];
    const args = [script, JSON.stringify(this.options)];
    this.process = this.sandbox.startProcess(program, args, { cwd: this.project, pipes: true });
    // A write to a killed worker fails. Its requests are answered when it exits.
    this.process.stdin.on("error", () => {});
    return new Promise((resolve) => {
      createInterface(this.process.stdout).on("line", (line) => {
        const message = JSON.parse(line);
        if (message.ready) resolve((this.#isReady = true));
        else this.#handleMessage(message);
      });
      this.process.on("close", () => {
        resolve((this.#isReady = false));
        for (const respond of this.#pendingRequests.values()) respond(UNAVAILABLE);
      });
    });
  }

  #sendMessage(message) {
    this.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  #handleMessage({ id, status, hex, error, callId, action, key }) {
    if (!callId) {
      // Latin-1 keeps each byte, and reads well in a failed assertion.
      return this.#pendingRequests.get(id)(
        error ? { error } : { status, body: Buffer.from(hex, "hex").toString("latin1") },
      );
    }
    const outcome = action === "charge" ? this.processor.charge(key, this) : this.processor.find(key, this);
    if (outcome !== undefined) this.#sendMessage({ callId, outcome });
  }

  /** Makes one attempt. Resolves with `{ status, body }`, or with `{ error }` if the handler threw. */
  async send(request) {
    if (!this.#isReady) return UNAVAILABLE;
    const id = this.#nextId++;
    const response = new Promise((resolve) => this.#pendingRequests.set(id, resolve));
    this.#sendMessage({ id, request: { ...REQUEST, ...request } });
    return response.finally(() => this.#pendingRequests.delete(id));
  }

  sendUntilFinal(request) {
    return waitUntil("the response is final", async () => {
      const response = await this.send(request);
      return isFinal(response) && response;
    });
  }
}
