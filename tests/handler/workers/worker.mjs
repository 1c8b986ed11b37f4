// Serves the Node handler over stdin and stdout. tests/handler/worker.js describes the messages.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";

const options = JSON.parse(process.argv[2]);
const outcomes = new EventEmitter();
const sendMessage = (message) => console.log(JSON.stringify(message));

async function callProcessor(action, key, signal) {
  const callId = randomUUID();
  sendMessage({ callId, action, key });
  const [outcome] = await once(outcomes, callId, { signal });
  return outcome?.hex ? { ...outcome, body: Buffer.from(outcome.hex, "hex") } : outcome;
}

const processor = {
  charge: (key, _body, signal) => callProcessor("charge", key, signal),
  find: (key, signal) => callProcessor("find", key, signal),
};
const pay = options.connection.nodes
  ? await (await import("./cluster.mjs")).createClusterHandler({ processor, ...options })
  : await (await import("./handler.mjs")).createHandler({ processor, ...options });

sendMessage({ ready: true });
createInterface(process.stdin)
  .on("line", (line) => {
    const { id, request, callId, outcome } = JSON.parse(line);
    if (callId) return outcomes.emit(callId, outcome);
    pay(request).then(
      ({ status, body }) => sendMessage({ id, status, hex: Buffer.from(body).toString("hex") }),
      (error) => sendMessage({ id, error: String(error) }),
    );
  })
  .on("close", () => process.exit());
