// Starts the planner, or shows the cause of its failure.
import "./keep-scroll-position.js";
import "./plan-files.js";
import init from "./planner.js";

// If even an empty module fails to compile, the browser blocks WebAssembly.
const EMPTY_MODULE = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0);

init().catch(async (error) => {
  console.error(error);
  const cause = await Promise.resolve()
    .then(() => WebAssembly.compile(EMPTY_MODULE))
    .then(
      () => "missing",
      () => "blocked",
    );
  document.getElementById(cause)?.removeAttribute("hidden");
});
