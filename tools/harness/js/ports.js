// Loopback ports for servers that are killed and restarted.
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";

const CLUSTER_BUS_OFFSET = 10_000;

// Below the ephemeral range, so that no outgoing connection takes the port of a killed server.
let nextPort = randomInt(11_000, 20_000);

/** @param {number} port */
async function assertTcpPortFree(port) {
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening");
  await once(server.close(), "close");
}

/** Reserves a free port, whose cluster bus port is also free, until this process exits. */
export async function reservePort() {
  for (;;) {
    const port = nextPort++;
    // The UDP port of the same number is the lock that concurrent test processes compete for.
    const lock = createSocket("udp4").unref();
    try {
      await once(lock.bind(port, "127.0.0.1"), "listening");
      await assertTcpPortFree(port);
      await assertTcpPortFree(port + CLUSTER_BUS_OFFSET);
      return port;
    } catch (error) {
      lock.close();
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EADDRINUSE") throw error;
    }
  }
}
