// Serves payments and webhooks on PORT, through the file that the planner printed for LIBRARY.
import { readFileSync } from "node:fs";
import express from "express";
import { charge } from "./payments.js";

const PATH = "/v1/payments";
const port = Number(process.env.PORT);

/** @param {...import("express").RequestHandler} handlers */
const serveRoutes = (...handlers) =>
  express()
    .post([PATH, "/webhooks/:sender"], ...handlers)
    .listen(port, "127.0.0.1");

/** @type {Record<string, () => Promise<unknown>>} */
const WORKERS = {
  // Stands in for API Gateway and Lambda's runtime.
  async "powertools-typescript"() {
    process.env.AWS_LAMBDA_FUNCTION_NAME = "payments-function";
    const { handler } = await import("./index.js");
    const context = { getRemainingTimeInMillis: () => 900_000 };
    serveRoutes(express.text({ type: "*/*" }), async ({ path, headers, body }, response) => {
      const isBase64Encoded = headers["content-type"] !== "application/json";
      const event = { rawPath: path, headers, isBase64Encoded, body: isBase64Encoded ? btoa(body) : body };
      const reply = await handler(event, context);
      response.status(reply.statusCode).send(reply.body);
    });
  },

  async "node-idempotency"() {
    const { pay, receiveWebhook } = await import("./idempotency.js");
    if (receiveWebhook) {
      return serveRoutes(express.text({ type: "*/*" }), async (request, response) =>
        response.json(await receiveWebhook(request)),
      );
    }
    serveRoutes(express.json(), async (request, response) => response.status(201).json(await pay(request)));
  },

  async "express-idempotency"() {
    const { once } = await import("./idempotency.js");
    serveRoutes(express.json(), once, async (request, response) =>
      response.status(201).json(await charge(request.body)),
    );
  },

  async "hono-idempotency"() {
    const [{ Hono }, server] = await Promise.all([import("hono"), import("@hono/node-server")]);
    const { once } = await import("./idempotency.js");
    const app = new Hono().use(PATH, once).post(PATH, async (context) => {
      const reply = await charge(await context.req.text());
      return context.body(formatResponse(reply), 201, { "content-type": "application/json" });
    });
    server.serve({ fetch: app.fetch, port, hostname: "127.0.0.1" });
  },
};

/**
 * What a program that holds the response as text would send: one line, with the file's own escapes.
 * @param {unknown} reply
 */
function formatResponse(reply) {
  const source = readFileSync("response", "utf8");
  return source.includes("\n") ? JSON.stringify(reply) : source;
}

await WORKERS[process.env.LIBRARY]();
