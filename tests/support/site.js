// A static server on loopback, and Chromium, for the tests and the benchmark.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { chromium } from "playwright-core";

/** @typedef {{ body: string | Buffer, headers?: Record<string, string> }} File */

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};

/**
 * A directory's files by URL path.
 * @param {string} directory
 * @returns {Map<string, File>}
 */
export function readDirectory(directory, prefix = "/") {
  const names = readdirSync(directory, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(directory, name)).isFile());
  return new Map(files.map((name) => [prefix + name, { body: readFileSync(join(directory, name)) }]));
}

/** The same files at brotli's highest quality. @param {Map<string, File>} files @returns {Map<string, File>} */
export function compressFiles(files) {
  const headers = { "content-encoding": "br" };
  return new Map([...files].map(([path, { body }]) => [path, { body: brotliCompressSync(body), headers }]));
}

/** The same files, for pages on any origin. @param {Map<string, File>} files @returns {Map<string, File>} */
export function allowAnyOrigin(files) {
  const headers = { "access-control-allow-origin": "*" };
  return new Map([...files].map(([path, { body }]) => [path, { body, headers }]));
}

/** Serves `files`, which may gain entries later. @param {Map<string, File>} files */
export async function serveFiles(files) {
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "/", "http://localhost").pathname;
    const file = files.get(path);
    response.writeHead(file ? 200 : path === "/favicon.ico" ? 204 : 404, {
      "content-type": CONTENT_TYPES[extname(path)] ?? "text/plain",
      ...file?.headers,
    });
    response.end(file?.body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    origin: `http://127.0.0.1:${port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** The headless shell is Chromium without its address bar, which costs a second for each window. */
export function launchChromium() {
  const executablePath = process.env.CHROMIUM_SHELL || process.env.CHROMIUM;
  if (!executablePath) throw new Error("Set CHROMIUM to the browser's path, as ./dev does.");
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}
