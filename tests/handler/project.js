// A reader's project: a copy of examples/.
import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const ROOT = join(import.meta.dirname, "../..");

/** Copies examples/ into `sandbox`, applies each `[file, before, after]` of `edits`, and returns the directory. */
export function createProject(sandbox, edits = []) {
  const directory = sandbox.createDirectory();
  cpSync(join(ROOT, "examples"), directory, { recursive: true });
  cpSync(join(import.meta.dirname, "workers"), directory, { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(directory, "node_modules"));
  for (const [file, before, after] of edits) {
    const source = readFileSync(join(directory, file), "utf8");
    assert.ok(source.includes(before), `${file} does not contain ${before}`);
    writeFileSync(
      join(directory, file),
      source.replace(before, () => after),
    );
  }
  return directory;
}
