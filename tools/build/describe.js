// Writes the npm package's types and custom-elements.json: node tools/build/describe.js INPUT_DIR OUTPUT_DIR
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CSS_PROPERTIES, DESCRIPTION, EVENTS, INPUTS, OUTPUTS, PARTS, TAG } from "./interface.js";

const [inputDirectory, outputDirectory] = process.argv.slice(2);
const CLASS = "IdempotencyCalculatorElement";

const wasmTypes = readFileSync(join(inputDirectory, "widget.d.ts"), "utf8");
const estimate = /^.*\nexport interface IdempotencyEstimate \{[^}]*\}/m.exec(wasmTypes)?.[0];
if (!estimate) throw new Error("widget.d.ts does not declare IdempotencyEstimate");

/**
 * @template {{ description: string }} Row
 * @param {Row[]} rows @param {number} depth @param {(row: Row) => string} declare
 */
function formatMembers(rows, depth, declare) {
  const lines = rows.flatMap((row) => [`/** ${row.description} */`, `${declare(row)};`]);
  return lines.map((line) => "  ".repeat(depth) + line).join("\n");
}

const types = `// @ts-ignore: a project without React's types has nothing to import.
import type { DetailedHTMLProps, HTMLAttributes } from "react";

${estimate}

/** ${DESCRIPTION} */
export interface ${CLASS} extends HTMLElement {
${formatMembers(INPUTS, 1, ({ name, type }) => `${name}: ${type} | null | undefined`)}
${formatMembers(OUTPUTS, 1, ({ name, type }) => `readonly ${name}: ${type}`)}
}

/** What the tag takes in JSX, besides what every element does. */
export interface IdempotencyCalculatorProps {
${formatMembers(INPUTS, 1, ({ name, type }) => `${name}?: ${type} | null | undefined`)}
${formatMembers(EVENTS, 1, ({ name }) => `"on${name}"?: (event: HTMLElementEventMap["${name}"]) => void`)}
}

declare global {
  interface HTMLElementTagNameMap {
    "${TAG}": ${CLASS};
  }
  interface GlobalEventHandlersEventMap {
${formatMembers(EVENTS, 2, ({ name, detail }) => `"${name}": CustomEvent<${detail}>`)}
  }
}

// @ts-ignore: nor has it anything to extend.
declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "${TAG}": DetailedHTMLProps<HTMLAttributes<${CLASS}>, ${CLASS}> & IdempotencyCalculatorProps;
    }
  }
}
`;

/** @param {Record<string, string>} descriptions */
const toNamedEntries = (descriptions) =>
  Object.entries(descriptions).map(([name, description]) => ({ name, description }));

const declaration = {
  kind: "class",
  name: "IdempotencyCalculator",
  customElement: true,
  tagName: TAG,
  description: DESCRIPTION,
  attributes: INPUTS.map((input) => ({ ...input, fieldName: input.name, type: { text: "string" } })),
  members: [...INPUTS, ...OUTPUTS.map((output) => ({ ...output, readonly: true }))].map((field) => ({
    kind: "field",
    ...field,
    type: { text: field.type },
  })),
  events: EVENTS.map(({ detail, ...event }) => ({ ...event, type: { text: `CustomEvent<${detail}>` } })),
  cssParts: toNamedEntries(PARTS),
  cssProperties: toNamedEntries(CSS_PROPERTIES),
};
const manifest = {
  schemaVersion: "2.1.0",
  modules: [
    {
      kind: "javascript-module",
      path: "dist/with-wasm.js",
      declarations: [declaration],
      exports: [{ kind: "custom-element-definition", name: TAG, declaration: { name: declaration.name } }],
    },
  ],
};

writeFileSync(join(outputDirectory, "types.d.ts"), types);
writeFileSync(join(outputDirectory, "custom-elements.json"), `${JSON.stringify(manifest, null, 2)}\n`);
