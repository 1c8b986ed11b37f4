// Turns Trunk's release build into the files that ship: node tools/build/optimise.js INPUT_DIR OUTPUT_DIR
import { execFile } from "node:child_process";
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import binaryen from "binaryen";
import { build } from "esbuild";

const [inputDirectory, outputDirectory] = process.argv.slice(2);

/** @param {string} name @param {import("esbuild").BuildOptions} [options] @returns {Promise<string>} */
async function minifyFile(name, options) {
  const { outputFiles } = await build({
    entryPoints: [join(inputDirectory, name)],
    bundle: true,
    minify: true,
    format: "esm",
    charset: "utf8",
    // WebKit freezes the tab if a module resumes after its page has been unloaded.
    supported: { "top-level-await": false },
    ...options,
    write: false,
  });
  return outputFiles[0].text.trim();
}

/** @param {string} text @param {string} search @param {string} replacement */
function replaceOrThrow(text, search, replacement) {
  if (!text.includes(search)) throw new Error(`Expected to find ${search}`);
  return text.replace(search, () => replacement);
}

/**
 * Inlines the style sheet and `scriptName`, each of which would cost a request.
 * @param {string} name @param {string} [scriptName]
 */
async function buildPage(name, scriptName) {
  let html = await readFile(join(inputDirectory, name), "utf8");
  const link = /<link rel="stylesheet" href="(.+?)" ?\/?>/.exec(html);
  if (!link) throw new Error(`${name} has no style sheet`);
  html = replaceOrThrow(html, link[0], `<style>${await minifyFile(link[1])}</style>`);
  if (scriptName) html = replaceOrThrow(html, ` src="${scriptName}">`, `>${await minifyFile(scriptName)}`);
  await writeFile(join(outputDirectory, name), html);
}

/**
 * Replaces the body of each panic function with a trap. A panic would trap anyway, after kilobytes of code
 * had formatted a message that is never printed. Stable Rust has no compiler option for this.
 * @param {Uint8Array} bytes
 */
function stripPanicMessages(bytes) {
  const module = binaryen.readBinary(bytes);
  const functions = Array.from({ length: module.getNumFunctions() }, (_, index) =>
    module.getFunctionByIndex(index),
  );
  // Only panic messages use `Debug`.
  const panicPattern =
    /\b(core|std|alloc)(\[\w+\])?::(panicking::(?!try|catch)|\S+_fail(ed)?\b|fmt::(Debug|builders))/;
  const panics = functions.filter((func) => panicPattern.test(binaryen.getFunctionInfo(func).name));
  if (!panics.length) throw new Error("The wasm names no panic functions");
  // @ts-expect-error: binaryen's types put `Function` on the module.
  for (const panic of panics) binaryen.Function.setBody(panic, module.unreachable());
  // Keeps the function names, which wasm-opt sorts by.
  binaryen.setDebugInfo(true);
  return module.emitBinary();
}

/**
 * Optimises the output file `wasmName` in place, with shortened import and export names. Returns the esbuild
 * options that apply the same names to its script.
 * @param {string} wasmName
 * @returns {Promise<import("esbuild").BuildOptions>}
 */
async function optimiseWasm(wasmName) {
  const path = join(outputDirectory, wasmName);
  const { stdout } = await promisify(execFile)("node_modules/.bin/wasm-opt", [
    ...[
      path,
      "-o",
      path,
      "--flatten",
      "--rereloop",
      "-Oz",
      "-Oz",
      "--minify-imports-and-exports-and-modules",
    ],
    // Brotli stores repetition in fewer bytes than these passes do, if similar functions are adjacent.
    ...["merge-similar-functions", "local-cse", "code-folding"].map((pass) => `--skip-pass=${pass}`),
    "--reorder-functions-by-name",
    ...["--strip-debug", "--strip-producers", "--strip-target-features"],
  ]);
  /** @type {{ imports: string[][], exports: string[][] }} */
  const { imports, exports } = JSON.parse(stdout);
  const renames = [[imports[0][0], "a"], ...imports.map(([, ...names]) => names), ...exports];
  const mangleProps = new RegExp(`^(${renames.map(([name]) => name).join("|")})$`);
  return { mangleProps, mangleQuoted: true, mangleCache: Object.fromEntries(renames) };
}

/**
 * Writes a wasm module, and returns the script that loads it.
 * @param {string} wasmName @param {string} scriptName
 * @param {import("esbuild").Plugin[]} plugins
 */
async function buildProgram(wasmName, scriptName, plugins = []) {
  const bytes = stripPanicMessages(await readFile(join(inputDirectory, wasmName)));
  await writeFile(join(outputDirectory, wasmName), bytes);
  return minifyFile(scriptName, { ...(await optimiseWasm(wasmName)), plugins });
}

async function buildWidget() {
  const wasmName = "widget_bg.wasm";
  const script = await buildProgram(wasmName, "idempotency-calculator.js");
  await writeFile(join(outputDirectory, "idempotency-calculator.js"), script);
  // Bundlers disagree on how to resolve a file beside a module, so the npm entry embeds the wasm.
  const base64 = await readFile(join(outputDirectory, wasmName), "base64");
  const embeddedWasm = `Uint8Array.from(atob("${base64}"),c=>c.charCodeAt(0))`;
  await writeFile(
    join(outputDirectory, "with-wasm.js"),
    replaceOrThrow(script, `new URL("${wasmName}",import.meta.url)`, embeddedWasm),
  );
}

async function buildPlanner() {
  // Each module has its own short names, so the script of the second is bundled after it has been renamed.
  const filesScript = buildProgram("files_bg.wasm", "plan-files.js");
  /** @type {import("esbuild").Plugin} */
  const plugin = {
    name: "plan-files",
    setup: ({ onLoad }) =>
      onLoad({ filter: /plan-files\.js$/ }, async () => ({ contents: await filesScript })),
  };
  const script = await buildProgram("planner_bg.wasm", "start-planner.js", [plugin]);
  await writeFile(join(outputDirectory, "start-planner.js"), script);
}

await rm(outputDirectory, { recursive: true, force: true });
await mkdir(outputDirectory);
await Promise.all([
  buildWidget(),
  buildPlanner(),
  buildPage("index.html", "article.js"),
  buildPage("handlers.html", "copy-code.js"),
  cp(join(inputDirectory, "examples"), join(outputDirectory, "examples"), { recursive: true }),
  buildPage("embed.html", "values-from-address.js"),
  buildPage("planner.html"),
]);
