// Installs the npm package, the crate and the command in projects outside the checkout, and runs the main flow.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { readResults, newPage, locatePart, readCodeBlock, consoleMessages } from "../browser/setup.js";
import { readDirectory, serveFiles } from "../support/site.js";

const { name, version, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const temporaryRoot = mkdtempSync(join(tmpdir(), "packages-"));
after(() => rmSync(temporaryRoot, { recursive: true }));

// Sharing compiled dependencies saves minutes, and changes nothing that is installed.
const env = { ...process.env, CARGO_TARGET_DIR: resolve(process.env.CARGO_TARGET_DIR ?? "target") };
const runProgram = async (cwd, program, ...args) =>
  (await promisify(execFile)(program, args, { cwd, env, maxBuffer: Infinity })).stdout;

function createProject(source = "") {
  const directory = mkdtempSync(join(temporaryRoot, "host-"));
  cpSync(join("tests/packages/hosts", source), directory, { recursive: true });
  return directory;
}

/** The working tree as a repository, so that uncommitted changes are tested too. */
async function createRepository() {
  const directory = join(temporaryRoot, "repository");
  const files = (await runProgram(".", "git", "ls-files", "--cached", "--others", "--exclude-standard"))
    .trim()
    .split("\n");
  for (const file of files.filter(existsSync)) cpSync(file, join(directory, file));
  await runProgram(directory, "git", "init");
  await runProgram(directory, "git", "add", ".");
  await runProgram(
    directory,
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgsign=false",
    "commit",
    "-m",
    "test",
  );
  return `file://${directory}`;
}
const gitUrl = await createRepository();

/** Every host starts at 48 hours and 1,000 a minute, shows the key count from the event, and can set 1 hour. */
async function assertMainFlow(address) {
  const page = await newPage();
  await page.goto(address);
  assert.deepEqual(await readResults(page), ["2,880,000", "549.32 MB"]);
  await locatePart(page, "hours").fill("7d");
  await page.locator("output", { hasText: /^10080000$/ }).waitFor();
  assert.equal(await locatePart(page, "hours").inputValue(), "7d");
  await page.getByRole("button", { name: "Set" }).click();
  await locatePart(page, "keys").getByText("60,000").waitFor();
  return page;
}

/** Serves a built host for as long as the test `context` runs. */
async function serveDirectory(directory, context) {
  const site = await serveFiles(readDirectory(directory, "/app/"));
  context.after(site.close);
  return `${site.origin}/app/index.html`;
}

async function createNpmProject(...packages) {
  const directory = createProject();
  writeFileSync(join(directory, "package.json"), '{ "private": true, "type": "module" }');
  await runProgram(directory, "npm", "install", "--prefer-offline", "--no-audit", ...packages);
  return directory;
}

// dist/ is already built. The git URL's test has npm build it.
await runProgram(".", "npm", "pack", "--ignore-scripts", "--pack-destination", temporaryRoot);
const tarball = join(temporaryRoot, `${name}-${version}.tgz`);
const TOOLS = ["react", "react-dom", "@types/react", "@types/react-dom", "vue", "vite"];
const app = await createNpmProject(
  tarball,
  "vite7@npm:vite@7",
  ...TOOLS.map((tool) => `${tool}@${devDependencies[tool]}`),
);
writeFileSync(join(app, "hydrated/calculator.tsx"), readCodeBlock("docs/embedding.md", "useEffect"));
const [tsc, esbuild] = ["tsc", "esbuild"].map((tool) => resolve("node_modules/.bin", tool));

test("the npm package works in a Vite build of Vue, where null is the default", async (context) => {
  await runProgram(app, "node", "node_modules/vite/bin/vite.js", "build", "vue", "--base", "./");
  const page = await assertMainFlow(await serveDirectory(join(app, "vue/dist"), context));
  await page.getByRole("button", { name: "Clear" }).click();
  assert.deepEqual(await readResults(page), ["1,440,000", "274.66 MB"]);
});

test("it works in React under Vite 7's dev server, with no settings", async (context) => {
  const { createServer } = await import(createRequire(join(app, "package.json")).resolve("vite7"));
  const vite = await createServer({
    root: join(app, "react"),
    logLevel: "error",
    server: { host: "127.0.0.1" },
  });
  context.after(() => vite.close());
  await vite.listen();
  await assertMainFlow(vite.resolvedUrls.local[0]);
  const startupMessage = /^\[vite\] connect|React DevTools/;
  assert.deepEqual(
    consoleMessages.splice(0).filter((message) => !startupMessage.test(message)),
    [],
  );
});

test("the documented React component works under esbuild, rendered on a server and hydrated", async (context) => {
  const directory = join(app, "hydrated");
  await runProgram(directory, esbuild, "client.tsx", "--bundle", "--minify", "--outdir=dist");
  await runProgram(directory, esbuild, "server.tsx", "--bundle", "--platform=node", "--outfile=server.cjs");
  writeFileSync(join(directory, "dist/index.html"), await runProgram(directory, "node", "server.cjs"));
  const page = await assertMainFlow(await serveDirectory(join(directory, "dist"), context));
  await page.reload();
  await page.locator("output", { hasText: /^2880000$/ }).waitFor();
});

test("its types check both React hosts", () => runProgram(app, tsc));

test("from a git URL it has the same files, and works in TypeScript without React and on a server", async () => {
  const directory = await createNpmProject(`git+${gitUrl}`);
  const [built, packed] = [directory, app].map((project) => join(project, "node_modules", name, "dist"));
  assert.deepEqual(readdirSync(built), readdirSync(packed));
  // The wasm's bytes depend on the directory that it was built in, so it is run instead.
  for (const file of ["types.d.ts", "custom-elements.json"])
    assert.deepEqual(readFileSync(join(built, file)), readFileSync(join(packed, file)));
  const page = await newPage();
  await page.setContent('<idempotency-calculator hours="48"></idempotency-calculator>');
  await page.addScriptTag({
    type: "module",
    path: createRequire(join(directory, "package.json")).resolve(name),
  });
  assert.deepEqual(await readResults(page), ["288,000", "54.93 MB"]);

  await runProgram(
    directory,
    tsc,
    "--ignoreConfig",
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "types.ts",
  );
  const onServer = `import "${name}"; console.log(import.meta.resolve("${name}/custom-elements.json"))`;
  const manifest = new URL(
    (await runProgram(directory, "node", "--input-type=module", "--eval", onServer)).trim(),
  );
  assert.equal(JSON.parse(readFileSync(manifest, "utf8")).modules[0].declarations[0].tagName, name);
});

const CRATE_SOURCES = {
  "a package": async () => {
    await runProgram(".", "cargo", "package", "--no-verify", "--allow-dirty");
    await runProgram(
      temporaryRoot,
      "tar",
      "xzf",
      join(env.CARGO_TARGET_DIR, "package", `${name}-${version}.crate`),
    );
    return `path = "${join(temporaryRoot, `${name}-${version}`)}"`;
  },
  "a git URL": async () => `git = "${gitUrl}"`,
};

function createRustProject(host, dependencies) {
  const directory = createProject(host);
  const manifest = `[package]\nname = "${host}-host"\nedition = "2024"\n[profile.dev]\ndebug = "line-tables-only"\n[lints.rust]\nwarnings = "deny"\n[dependencies]\n`;
  writeFileSync(join(directory, "Cargo.toml"), manifest + dependencies);
  // The same wasm-bindgen as the installed command.
  cpSync("Cargo.lock", join(directory, "Cargo.lock"));
  return directory;
}

for (const [source, locate] of Object.entries(CRATE_SOURCES)) {
  test(`the crate, from ${source}, works in a native program and in a Leptos app`, async (context) => {
    const location = await locate();
    const native = createRustProject("native", `${name} = { ${location}, default-features = false }`);
    assert.equal(
      await runProgram(native, "cargo", "run", "--quiet"),
      "100,800,000 19,226.07 MB 30,502.59 MB\n",
    );
    assert.doesNotMatch(await runProgram(native, "cargo", "tree"), /leptos/);

    const wasm = ["--target", "wasm32-unknown-unknown"];
    const leptos = createRustProject(
      "leptos",
      `${name} = { ${location} }\nleptos = { version = "0.8", features = ["csr"] }`,
    );
    await runProgram(leptos, "cargo", "build", ...wasm);
    await runProgram(
      leptos,
      "wasm-bindgen",
      "--target",
      "web",
      "--out-dir",
      "site",
      join(env.CARGO_TARGET_DIR, wasm[1], "debug/leptos-host.wasm"),
    );
    writeFileSync(
      join(leptos, "site/index.html"),
      '<!doctype html><script type="module">import start from "./leptos-host.js"; start()</script>',
    );
    await assertMainFlow(await serveDirectory(join(leptos, "site"), context));
  });
}

test("the crate leaves Leptos's csr feature to the application", async () => {
  const server = createRustProject("leptos", `${name} = { path = "${resolve(".")}" }\nleptos = "0.8"`);
  const features = await runProgram(server, "cargo", "tree", "--prefix", "none", "--format", "{p} {f}");
  assert.match(features, /^leptos v/m);
  assert.doesNotMatch(features, /^(leptos|reactive_graph) v.*\b(csr|effects)\b/m);
});

test("the command installs from a path and from a git URL, as documented", async () => {
  const lines = readCodeBlock("docs/command.md", "cargo install").trim().split("\n");
  assert.equal(lines.length, 2);
  for (const line of lines) {
    const root = mkdtempSync(join(temporaryRoot, "command-"));
    await runProgram(
      new URL(gitUrl).pathname,
      "bash",
      "-c",
      `CARGO_INSTALL_ROOT=${root} ${line.replace(" URL ", ` ${gitUrl} `)}`,
    );
    assert.deepEqual(readdirSync(join(root, "bin")), [name]);
    assert.equal(JSON.parse(await runProgram(root, join("bin", name), "plan", "--json")).live_keys, 144_000);
  }
});
