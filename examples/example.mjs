import { randomUUID } from "node:crypto";
import { createHandler } from "./handler.mjs";

// Replace this with calls to your processor, which pass `key` and `signal` on.
const charges = new Map();
/** @type {import("./handler.mjs").Processor} */
const processor = {
  async charge(key) {
    const outcome = { status: 201, body: `charge ${charges.size + 1}` };
    charges.set(key, outcome);
    return outcome;
  },
  find: async (key) => charges.get(key),
};

// Create one handler for each process.
const pay = await createHandler({
  connection: { host: "127.0.0.1", port: Number(process.env.REDIS_PORT ?? 6379) },
  replicas: 0, // In production, the number of replicas that you run.
  processor,
});

// Pass the Idempotency-Key header, the authenticated account and the raw body.
const request = { key: randomUUID(), account: "acct_1", body: '{"amount": 100}' };
for (const attempt of ["first", "retry"]) {
  const { status, body } = await pay(request);
  console.log(`${attempt}: ${status} ${body}`);
}
pay.close();
