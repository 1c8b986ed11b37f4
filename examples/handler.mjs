// Charges each idempotency key once. Needs ioredis 6, claim.lua and finish.lua.
import { isUtf8 } from "node:buffer";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { Redis } from "ioredis";

/**
 * @typedef {string | Uint8Array} Body
 * @typedef {{ key?: unknown, account: string | number | bigint, body: Body }} Request
 * @typedef {{ status: number, body: string | Buffer }} Response
 * @typedef {{ status: number, body?: unknown }} Outcome
 *
 * @typedef {object} Processor
 * @property {(key: string, body: Body, signal: AbortSignal) => Promise<Outcome>} charge
 * @property {(key: string, signal: AbortSignal) => Promise<Outcome | void>} find
 *
 * @typedef {object} Options
 * @property {import("ioredis").RedisOptions} connection
 * @property {Processor} processor
 * @property {number} replicas
 * @property {number} [waitFor] How many replicas must have a claim.
 * @property {number} [ttl] In seconds.
 * @property {number} [lease] In seconds.
 */

const CLAIM = readFileSync(new URL("claim.lua", import.meta.url), "utf8");
const FINISH = readFileSync(new URL("finish.lua", import.meta.url), "utf8");
const MAX_KEY_BYTES = 255;
const WAIT_TIMEOUT_MS = 1000;
const RELEASE_INTERVAL_MS = 200;
const RETRYABLE_STATUSES = [408, 409, 425, 429];
const ERROR_TITLES = {
  400: `The idempotency key must be 1 to ${MAX_KEY_BYTES} bytes`,
  409: "A request with this key is in progress",
  422: "This key was used for another request",
  503: "Retry with the same key",
};

/** @param {Options} options */
export async function createHandler(options) {
  const { connection, processor, replicas } = options;
  const { waitFor = replicas, ttl = 86400, lease = 30 } = options;
  checkInteger("replicas", replicas, 0);
  checkInteger("waitFor", waitFor, 0, replicas);
  checkInteger("ttl", ttl, 1);
  checkInteger("lease", lease, 1, ttl);
  if (!processor?.charge || !processor.find) {
    throw new TypeError("processor must have charge and find");
  }

  // WAIT blocks its connection, so claims have a connection of their own.
  const clients = [createClient(connection), createClient(connection)];
  const [redis, claimRedis] = clients;
  const close = () => clients.forEach((client) => client.disconnect());
  await Promise.all(clients.map((client) => once(client, "ready"))).catch((error) => {
    close();
    throw error;
  });

  /** @type {Promise<number> | undefined} */
  let latestWait;

  /** @param {string[]} args */
  async function claimKey(args) {
    const earlierWait = latestWait;
    const reply = await claimRedis.callBuffer("EVAL", CLAIM, 1, ...args, lease);
    const state = String(reply);
    if (waitFor > 0 && (state === "claimed" || state === "takeover")) {
      // Any WAIT sent after this claim covers it, so WAITs never queue up.
      if (latestWait === earlierWait) {
        latestWait = claimRedis.wait(waitFor, WAIT_TIMEOUT_MS).catch(() => 0);
      }
      const replicaCount = (await latestWait) ?? 0;
      if (replicaCount < waitFor) {
        await releaseClaim(args, Date.now() + lease * 1000);
        throw new Error(`${replicaCount} of ${waitFor} replicas have the claim`);
      }
    }
    return /** @type {Buffer} */ (reply);
  }

  /**
   * Retries in the background, since a primary with no replica refuses writes.
   * @param {string[]} args @param {number} deadlineMs
   */
  async function releaseClaim(args, deadlineMs) {
    await redis.eval(FINISH, 1, ...args).catch(() => {
      if (Date.now() > deadlineMs) return;
      setTimeout(releaseClaim, RELEASE_INTERVAL_MS, args, deadlineMs).unref();
    });
  }

  /** @param {string} key @param {string} hash @param {Body} body */
  async function attemptPayment(key, hash, body) {
    const record = await redis.getBuffer(`idem:${key}`);
    const donePrefix = `${hash} done `;
    if (record?.indexOf(donePrefix) === 0) {
      return decodeResponse(record.subarray(donePrefix.length));
    }

    // The charge must end well before the lease does.
    const signal = AbortSignal.timeout((lease * 1000) / 2);
    const args = [`idem:${key}`, hash, randomUUID(), String(ttl)];
    const reply = await claimKey(args);
    const state = String(reply);
    if (state === "409") return createErrorResponse(409);
    if (state === "422") return createErrorResponse(422);
    if (state !== "claimed" && state !== "takeover") return decodeResponse(reply);

    let outcome;
    if (state === "takeover") outcome = await processor.find(key, signal);
    if (!outcome) {
      signal.throwIfAborted();
      outcome = await processor.charge(key, body, signal);
    }

    // If this write fails, a retry takes over and finds the same outcome.
    const response = encodeResponse(outcome);
    const result = await redis.eval(FINISH, 1, ...args, response).catch(console.error);
    return result === "lost" ? createErrorResponse(409) : decodeResponse(response);
  }

  /** @param {Request} request @returns {Promise<Response>} */
  async function pay({ key, account, body }) {
    const hash = hashRequest(account, body);
    if (typeof key !== "string" || !key || Buffer.byteLength(key) > MAX_KEY_BYTES) {
      return createErrorResponse(400);
    }
    return attemptPayment(key, hash, body).catch((error) => {
      console.error(error); // After an unknown outcome, the claim stays for its lease.
      return createErrorResponse(503);
    });
  }

  return Object.assign(pay, { close });
}

/** @param {Options["connection"]} connection */
function createClient(connection) {
  if (!connection?.host && !connection?.sentinels && !connection?.path) {
    throw new TypeError("connection must have host, sentinels or path");
  }
  return new Redis({
    commandTimeout: 2000,
    socketTimeout: 3000,
    sentinelCommandTimeout: 1000,
    // Without these two options, ioredis ignores `tls` when it has `sentinels`.
    enableTLSForSentinelMode: Boolean(connection.tls),
    sentinelTLS: /** @type {object | undefined} */ (connection.tls),
    ...connection,
    // WAIT proves nothing on a new connection: never queue, resend or hand over.
    enableOfflineQueue: false,
    enableAutoPipelining: false,
    autoResendUnfulfilledCommands: false,
    maintNotifications: "disabled",
    // Leave a primary that has been replaced.
    failoverDetector: true,
    reconnectOnError: (error) => error.message.includes("READONLY"),
  }).on("error", console.error);
}

/** @param {Request["account"]} account @param {Body} body */
function hashRequest(account, body) {
  const isId =
    ["string", "bigint"].includes(typeof account) || Number.isSafeInteger(account);
  if (!isId || !/^[^ ]+$/.test(String(account))) {
    throw new TypeError("account must be an integer, or a string with no spaces");
  }
  const sha256 = createHash("sha256").update(`${account} `).update(body);
  return sha256.digest("hex").slice(0, 16);
}

/** Throws unless `status` is final. @param {Outcome} outcome */
function encodeResponse({ status, body }) {
  if (!/^[234]\d\d$/.test(String(status)) || RETRYABLE_STATUSES.includes(+status)) {
    throw new Error(`The outcome is unknown: the processor answered ${status}`);
  }
  body ??= "";
  const content =
    typeof body === "string" || body instanceof Uint8Array
      ? body
      : JSON.stringify(body);
  return Buffer.concat([Buffer.from(`${status} `), Buffer.from(content)]);
}

/** @param {Buffer} response */
function decodeResponse(response) {
  const status = Number(response.toString("utf8", 0, 3));
  const body = response.subarray(4);
  return { status, body: isUtf8(body) ? body.toString() : body };
}

/** A problem document (RFC 9457). @param {keyof typeof ERROR_TITLES} status */
export function createErrorResponse(status) {
  return { status, body: JSON.stringify({ title: ERROR_TITLES[status] }) };
}

/** @param {string} name @param {number} value @param {number} min */
function checkInteger(name, value, min, max = Infinity) {
  if (!Number.isInteger(value) || value < min || value > max) {
    throw new RangeError(`${name} must be an integer from ${min} to ${max}: ${value}`);
  }
}
