// Gives planner/src/files.rs the module that renders a plan's files, which most visits never load.
import { build_archive, initSync, render_file, render_markdown } from "./files.js";

// Printing cannot wait for a promise, and Safari refuses a copy after one, so the request is synchronous.
function load() {
  const request = new XMLHttpRequest();
  request.open("GET", new URL("files_bg.wasm", import.meta.url), false);
  // A synchronous response can only be text, and this character set keeps each byte.
  request.overrideMimeType("text/plain; charset=x-user-defined");
  request.send();
  initSync({ module: Uint8Array.from(request.responseText, (character) => character.charCodeAt(0)) });
}

Object.assign(globalThis, {
  planFiles: { load, renderFile: render_file, renderMarkdown: render_markdown, buildArchive: build_archive },
});
