//! Inserts text into an `<input>` without changing its meaning. By default, an input drops line
//! breaks or replaces them with spaces, so two spreadsheet cells `5` and `100` would parse as
//! 5,100. An input also takes about a second to lay out each megabyte.

use crate::input::MAX_TEXT_BYTES;
use wasm_bindgen::prelude::*;
use web_sys::js_sys::JsString;
use web_sys::{Event, HtmlInputElement};

#[wasm_bindgen]
extern "C" {
    // web-sys would copy all of the text into the wasm's memory, which never shrinks.
    type Insertion;
    #[wasm_bindgen(method, getter)]
    fn data(this: &Insertion) -> Option<JsString>;
    #[wasm_bindgen(method, getter, js_name = clipboardData)]
    fn clipboard(this: &Insertion) -> Option<Clipboard>;

    type Clipboard;
    #[wasm_bindgen(method, js_name = getData)]
    fn get_data(this: &Clipboard, format: &str) -> JsString;

    type Input;
    #[wasm_bindgen(method, js_name = setRangeText)]
    fn replace_selection(this: &Input, text: &str);
}

/// Copies `text`, truncated to a length that still fails validation if `text` is too long.
pub fn truncate_text(text: &JsString) -> String {
    text.slice(0, 2 * MAX_TEXT_BYTES as u32).into()
}

/// Replaces each line break in `text` with a tab, which an input keeps and the parser treats alike.
pub fn replace_line_breaks(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        let is_line_break = matches!(character, '\n' | '\r');
        line.push(if is_line_break { '\t' } else { character });
    }
    line
}

/// Returns the text that a `paste` or `beforeinput` event would insert. `beforeinput` also covers
/// drops, but WebKit spends seconds on a huge paste before it dispatches one.
pub fn get_inserted_text(event: &Event) -> Option<JsString> {
    let insertion: &Insertion = event.unchecked_ref();
    let pasted = insertion
        .clipboard()
        .map(|clipboard| clipboard.get_data("text/plain"));
    pasted.or_else(|| insertion.data())
}

/// Performs the insertion of `event` if its text is too long or has several lines. Returns whether
/// the default action was replaced.
pub fn intercept_insertion(input: &HtmlInputElement, event: &Event) -> bool {
    let Some(data) = get_inserted_text(event) else {
        return false;
    };
    let text = truncate_text(&data);
    // One copied cell ends in a line break, which the browser can safely drop.
    let lines = text.trim_ascii();
    let needs_interception = text.len() > MAX_TEXT_BYTES || replace_line_breaks(lines) != lines;
    if needs_interception {
        event.prevent_default();
        (input.unchecked_ref::<Input>()).replace_selection(&replace_line_breaks(&text));
    }
    needs_interception
}
