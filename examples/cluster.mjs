// A cluster client would send WAIT to any node. So it only tracks the slots here,
// and each payment goes to a handler that is connected to its key's primary.
import { once } from "node:events";
import calculateSlot from "cluster-key-slot";
import { Cluster } from "ioredis";
import { createErrorResponse, createHandler } from "./handler.mjs";

/** @import { Options, Request } from "./handler.mjs" */

/** @param {Options & { connection: { nodes: import("ioredis").ClusterNode[] } }} options */
export async function createClusterHandler(options) {
  const { nodes, ...redisOptions } = options.connection;
  const cluster = new Cluster(nodes, { redisOptions, slotsRefreshInterval: 1000 });
  cluster.on("error", console.error);
  /** @type {Map<string, ReturnType<typeof createHandler>>} By the primary's address. */
  const handlers = new Map();

  /** @param {string} address */
  function connectHandler(address) {
    const portIndex = address.lastIndexOf(":") + 1;
    const host = address.slice(0, portIndex - 1);
    const connection = {
      ...redisOptions,
      host,
      port: Number(address.slice(portIndex)),
    };
    const handler = createHandler({ ...options, connection });
    handler.catch(() => handlers.delete(address)); // The next payment connects again.
    return handler;
  }

  /** @param {Request} request */
  async function pay(request) {
    const address = cluster.slots[calculateSlot(`idem:${request.key}`)]?.[0];
    const handler =
      address &&
      (await handlers
        .getOrInsertComputed(address, connectHandler)
        .catch(console.error));
    return handler ? handler(request) : createErrorResponse(503);
  }

  /** Closes the handler of each node but `primaries`. @param {string[]} primaries */
  function closeHandlers(primaries) {
    for (const [address, handler] of handlers) {
      if (primaries.includes(address)) continue;
      handlers.delete(address);
      handler.then(({ close }) => close(), console.error);
    }
  }

  function close() {
    cluster.disconnect();
    closeHandlers([]);
  }

  const listPrimaries = () => cluster.slots.map(([primary]) => primary);
  cluster.on("refresh", () => closeHandlers(listPrimaries()));
  try {
    await once(cluster, "ready");
    // Invalid options fail here, and not at the first payment.
    await handlers.getOrInsertComputed(listPrimaries()[0], connectHandler);
  } catch (error) {
    close();
    throw error;
  }
  return Object.assign(pay, { close });
}
