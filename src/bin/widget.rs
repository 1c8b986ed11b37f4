//! The wasm module of `<idempotency-calculator>`, which `web/idempotency-calculator.js` calls.

// A `main` would bring the standard library's runtime set-up, which a browser has no use for.
#![cfg_attr(target_arch = "wasm32", no_main)]

use idempotency_calculator::formula::{Estimate, Hours, Rate};
use idempotency_calculator::ui::text_input::truncate_text;
use idempotency_calculator::ui::{Inputs, Mounted, mount_with_edit_handler};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use web_sys::js_sys::{Function, JsString, Object};

// Two compressed kilobytes smaller than the default allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

#[cfg(not(target_arch = "wasm32"))]
fn main() {}

/// Declares the element's `result`: the object, and the type that the package's types copy.
macro_rules! result_fields {
    ($(#[doc = $doc:literal] $name:ident: $value:expr,)+) => {
        #[wasm_bindgen(typescript_custom_section)]
        const RESULT_TYPE: &str = concat!(
            "/** The calculator's result. */\nexport interface IdempotencyEstimate {\n",
            $("  /**", $doc, " */\n  ", stringify!($name), ": number;\n",)+
            "}",
        );

        #[wasm_bindgen]
        extern "C" {
            /// A plain object.
            #[wasm_bindgen(typescript_type = "IdempotencyEstimate")]
            pub type ResultObject;
            $(
                #[wasm_bindgen(method, setter = $name)]
                fn $name(this: &ResultObject, value: f64);
            )+
        }

        fn create_result_object(estimate: Estimate) -> ResultObject {
            let object: ResultObject = Object::new().unchecked_into();
            $(
                let value: fn(Estimate) -> f64 = $value;
                object.$name(value(estimate));
            )+
            object
        }
    };
}

result_fields! {
    /// The retry window.
    hours: |estimate| estimate.hours.get() as f64,
    /// Unique keys per minute.
    rate: |estimate| estimate.rate.get() as f64,
    /// Keys stored at once.
    keys: |estimate| estimate.keys() as f64,
    /// Their size at 200 bytes each.
    bytes: |estimate| estimate.bytes() as f64,
    /// `bytes` in units of 1,048,576, rounded to two decimals.
    megabytes: Estimate::megabytes,
}

/// One element's calculator. Freeing it empties the element's shadow root.
#[wasm_bindgen]
pub struct Widget {
    inputs: Inputs,
    _mounted: Mounted,
}

#[wasm_bindgen]
impl Widget {
    /// Mounts in `host`. After each user edit, `on_edit` receives whether the result changed.
    #[wasm_bindgen(constructor)]
    pub fn new(host: &Element, on_edit: Function) -> Self {
        let inputs = Inputs::default();
        let on_edit =
            move |has_changed: bool| _ = on_edit.call1(&JsValue::UNDEFINED, &has_changed.into());
        Self {
            _mounted: mount_with_edit_handler(host, inputs.clone(), on_edit),
            inputs,
        }
    }

    /// The text of `hours`, `rate` or `planner`.
    pub fn get_text(&self, name: &str) -> String {
        find_signal(&self.inputs, name).get_untracked()
    }

    /// The number that `hours` or `rate` holds, if it is valid.
    pub fn get_number(&self, name: &str) -> Option<u32> {
        parse_field(name, &self.get_text(name))
    }

    /// Sets the input `name` to `text`, or to its default if `text` is `None`.
    pub fn set_text(&self, name: &str, text: Option<JsString>) {
        let text = match text {
            Some(text) => truncate_text(&text),
            None => find_signal(&Inputs::default(), name).get_untracked(),
        };
        // A host that echoes each event must not replace the user's `2d` with `48` during typing.
        if parse_field(name, &text).is_none_or(|number| Some(number) != self.get_number(name)) {
            find_signal(&self.inputs, name).set(text);
        }
    }

    /// The element's `result`, if there is one.
    pub fn get_result(&self) -> Option<ResultObject> {
        untrack(|| self.inputs.estimate()).map(create_result_object)
    }
}

fn find_signal<'a>(inputs: &'a Inputs, name: &str) -> &'a ArcRwSignal<String> {
    match name {
        "hours" => &inputs.hours,
        "rate" => &inputs.rate,
        _ => &inputs.planner,
    }
}

fn parse_field(name: &str, text: &str) -> Option<u32> {
    match name {
        "hours" => Hours::LIMITS.parse(text).ok(),
        "rate" => Rate::LIMITS.parse(text).ok(),
        _ => None,
    }
}
