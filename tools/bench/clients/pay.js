// pay.js PORT COUNT CONCURRENCY: prints the seconds for COUNT payments, and then for their replays.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createHandler } from "../../../examples/handler.mjs";

const [port, count, concurrency] = process.argv.slice(2).map(Number);
const outcome = { status: 201, body: "r".repeat(1200) };
const pay = await createHandler({
  connection: { host: "127.0.0.1", port },
  replicas: 1,
  processor: { charge: async () => outcome, find: async () => undefined },
});

const keys = Array.from({ length: count }, () => randomUUID());
for (let pass = 0; pass < 2; pass++) {
  const [remainingKeys, startMs] = [keys.values(), performance.now()];
  const sendPayments = async () => {
    for (const key of remainingKeys)
      assert.equal((await pay({ key, account: "shop", body: "{}" })).status, 201);
  };
  await Promise.all(Array.from({ length: concurrency }, sendPayments));
  console.log(String((performance.now() - startMs) / 1000));
}
pay.close();
