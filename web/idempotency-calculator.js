// Defines <idempotency-calculator>. This is only what Rust cannot do: subclass HTMLElement and
// start the wasm. tools/build/interface.js describes the element to its users.
import init, { Widget } from "./widget.js";

const TAG = "idempotency-calculator";
const FIELDS = ["hours", "rate"];
const INPUTS = [...FIELDS, "planner"];

/** Converts `value` to text that parses unambiguously. @param {unknown} value */
function formatValue(value) {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value?.toString();
  const digits = value.toLocaleString("en", { useGrouping: false, maximumSignificantDigits: 21 });
  // As text, 1.125 could be thousands.
  return digits.replace(/\.\d{3}$/, "$&0");
}

// There is nothing to define on a server, or when the script is loaded a second time.
if (globalThis.customElements && !customElements.get(TAG)) {
  let isLoaded = false;
  const loading = init().then(() => (isLoaded = true));
  loading.catch((error) => console.warn(`<${TAG}> could not start, so it shows its children.`, error));

  class IdempotencyCalculator extends HTMLElement {
    static observedAttributes = INPUTS;
    // The browser keeps a form control's state with the history entry, and restores it on Back.
    static formAssociated = true;

    /** @type {Widget | undefined} */
    #widget;
    /**
     * Each input's text while there is no widget to hold it.
     * @type {Record<string, string | undefined>}
     */
    #texts = {};
    /**
     * The field texts from the history entry, until the widget is mounted.
     * @type {string[] | undefined}
     */
    #restoredTexts;
    /**
     * Attached at the user's first edit. Until then there is no state to save.
     * @type {ElementInternals | undefined}
     */
    #internals;
    #hasDispatchedReady = false;

    static {
      for (const name of INPUTS) {
        Object.defineProperty(this.prototype, name, {
          /** @this {IdempotencyCalculator} */
          get() {
            return this.#widget?.get_number(name) ?? this.#widget?.get_text(name) ?? this.#texts[name];
          },
          /** @this {IdempotencyCalculator} @param {unknown} value */
          set(value) {
            this.#setInput(name, value);
          },
        });
      }
    }

    get result() {
      return this.#widget?.get_result() ?? null;
    }

    /** @param {string} name @param {string | null} _old @param {string | null} value */
    attributeChangedCallback(name, _old, value) {
      this.#setInput(name, value);
    }

    /**
     * For `null`, Vue sets a numeric property to 0 and then removes an attribute that was never there.
     * @param {string} name
     */
    removeAttribute(name) {
      super.removeAttribute(name);
      if (INPUTS.includes(name)) this.#setInput(name, null);
    }

    connectedCallback() {
      // A property that was set before the element was defined hides its accessor.
      for (const name of INPUTS) {
        if (Object.hasOwn(this, name)) {
          this.#setInput(name, Reflect.get(this, name));
          Reflect.deleteProperty(this, name);
        }
      }
      if (isLoaded) return this.#mount();
      loading.then(
        () => this.#mount(),
        (error) => this.#emitEvent("error", error),
      );
    }

    disconnectedCallback() {
      // A move connects the element again before this runs.
      queueMicrotask(() => this.isConnected || this.#unmount());
    }

    adoptedCallback() {
      // Adopted style sheets do not follow an element into another document, so the widget is remounted.
      this.#unmount();
    }

    /** @param {string} state */
    formStateRestoreCallback(state) {
      this.#restoredTexts = JSON.parse(state);
      if (this.#restoreState()) this.#emitEvent("estimate", this.result);
    }

    #unmount() {
      if (!this.#widget) return;
      for (const name of INPUTS) this.#texts[name] = this.#widget.get_text(name);
      this.#widget.free();
      this.#widget = undefined;
    }

    #mount() {
      if (this.#widget || !this.isConnected) return;
      this.#widget = new Widget(this, (/** @type {boolean} */ changed) => {
        this.#saveState();
        if (changed) this.#emitEvent("estimate", this.result);
      });
      for (const [name, text] of Object.entries(this.#texts)) this.#widget.set_text(name, text);
      const changed = this.#restoreState();
      if (this.#hasDispatchedReady) return;
      this.#hasDispatchedReady = true;
      // A framework adds its listeners just after it adds the element.
      queueMicrotask(() => {
        this.#emitEvent("ready", this.result);
        if (changed) this.#emitEvent("estimate", this.result);
      });
    }

    /** @param {string} name @param {unknown} value */
    #setInput(name, value) {
      this.#texts[name] = formatValue(value);
      this.#widget?.set_text(name, this.#texts[name]);
      if (this.#internals) this.#saveState();
    }

    #saveState() {
      const state = FIELDS.map((name) => this.#widget?.get_text(name) ?? this.#texts[name]);
      // With no value, a form submits nothing.
      (this.#internals ??= this.attachInternals()).setFormValue(null, JSON.stringify(state));
    }

    /** Applies `#restoredTexts` if the widget is mounted. Returns whether the result changed. */
    #restoreState() {
      const texts = this.#restoredTexts;
      if (!texts || !this.#widget) return false;
      this.#restoredTexts = undefined;
      const before = JSON.stringify(this.result);
      FIELDS.forEach((name, index) => this.#setInput(name, texts[index]));
      this.#saveState();
      return JSON.stringify(this.result) !== before;
    }

    /** @param {"ready" | "estimate" | "error"} kind @param {unknown} detail */
    #emitEvent(kind, detail) {
      this.dispatchEvent(new CustomEvent(`idempotency-${kind}`, { bubbles: true, composed: true, detail }));
    }
  }

  customElements.define(TAG, IdempotencyCalculator);
}
