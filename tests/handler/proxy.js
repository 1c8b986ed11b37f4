// A TCP proxy on loopback that injects network faults.
import { once } from "node:events";
import { connect, createServer } from "node:net";

export class FaultProxy {
  /** The next reply that contains the first of these is lost with its connection, and so on. */
  repliesToCut = [];
  /** The next request that matches this pattern reaches the server, and then its connection is cut. */
  requestToCut;
  #connections = new Set();

  /** New connections go to `targetPort`, which may be changed. */
  static async start(test, targetPort) {
    const proxy = new FaultProxy();
    const server = createServer({ noDelay: true }, (client) => proxy.#forward(client));
    await once(server.listen(0, "127.0.0.1"), "listening");
    test.after(() => void server.close());
    return Object.assign(proxy, { targetPort, port: server.address().port });
  }

  /** Drops all further data on the open connections, without closing them. */
  silenceConnections() {
    for (const connection of this.#connections) connection.isSilent = true;
  }

  #forward(client) {
    const server = connect({ port: this.targetPort, host: "127.0.0.1", noDelay: true });
    const connection = { isSilent: false };
    this.#connections.add(connection);
    const cutConnection = () => {
      client.destroy();
      server.end();
    };
    for (const socket of [client, server]) socket.on("error", cutConnection).on("close", cutConnection);
    client.on("data", (request) => {
      if (connection.isSilent) return;
      server.write(request);
      if (!this.requestToCut?.test(request)) return;
      this.requestToCut = undefined;
      cutConnection();
    });
    server.on("data", (reply) => {
      if (connection.isSilent) return;
      const [text] = this.repliesToCut;
      if (!text || !reply.includes(text)) return void client.write(reply);
      this.repliesToCut.shift();
      cutConnection();
    });
  }
}
