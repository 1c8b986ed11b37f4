// A team's own code, which knows nothing of idempotency. Each charge adds a line to the file `charges`.
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";

const response = JSON.parse(readFileSync("response", "utf8"));
const delayMs = Number(process.env.CHARGE_DELAY_MS);

/** @param {string | { order: string }} body */
export async function charge(body) {
  appendFileSync("charges", `${(typeof body === "string" ? JSON.parse(body) : body).order}\n`);
  if (delayMs) await setTimeout(delayMs);
  return response;
}

/**
 * A token is an account's id, a full stop, and text that changes when the token is refreshed.
 * @param {{ headers: Record<string, string> } | import("hono").Context} request
 */
export function accountOf(request) {
  const authorization =
    "headers" in request ? request.headers.authorization : request.req.header("authorization");
  return authorization.replace("Bearer ", "").split(".")[0];
}

/** Stands in for each sender's signature scheme. */
export function verifyWebhook(sender, headers) {
  if (headers["x-signature"] !== sender) throw new Error("The signature is invalid");
}

export const processWebhook = () => charge({ order: "webhook" });
