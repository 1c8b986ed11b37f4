// The public interface of <idempotency-calculator>. tools/build/describe.js writes the package's types and
// manifest from this; the fields of `IdempotencyEstimate` are declared in src/bin/widget.rs.

export const TAG = "idempotency-calculator";
export const DESCRIPTION =
  "How many idempotency keys pile up in Redis, and how much memory they take. Its children show until it is ready.";
const RESULT = "IdempotencyEstimate | null";

/** Each is an attribute and a property. */
export const INPUTS = [
  {
    name: "hours",
    type: "number | string",
    default: "24",
    description: "Retry window: whole hours, 1 to 168. Reads as a number while valid; `null` restores 24.",
  },
  {
    name: "rate",
    type: "number | string",
    default: "100",
    description:
      "Unique keys per minute: whole, 1 to 10,000. Reads as a number while valid; `null` restores 100.",
  },
  { name: "planner", type: "string", description: "HTTP(S) address of a planner page to link to." },
];

export const OUTPUTS = [
  {
    name: "result",
    type: RESULT,
    description: "`null` until the widget is ready, and while a field is invalid.",
  },
];

/** Each bubbles and is composed. */
export const EVENTS = [
  { name: "idempotency-ready", detail: RESULT, description: "The element first shows the widget." },
  { name: "idempotency-estimate", detail: RESULT, description: "The reader's edit changed the result." },
  {
    name: "idempotency-error",
    detail: "Error",
    description: "The wasm could not start, so the children stay.",
  },
];

export const PARTS = {
  card: "The outer box.",
  hours: "The retry window's input.",
  rate: "The rate's input.",
  error: "A field's message.",
  keys: "The key count.",
  memory: "The memory at 200 bytes a key.",
  working: "The arithmetic.",
  measured: "What a real server uses, and the planner link.",
};

export const CSS_PROPERTIES = {
  "--idempotency-accent": "Focus ring, chosen preset and link.",
  "--idempotency-error": "Messages and invalid fields.",
  "--idempotency-background": "Behind the card.",
  "--idempotency-radius": "Corners of the controls; the card's are twice that.",
};
