//! The side effects of a user's edit, and the state that lets the user restore a replaced value.

use super::Form;
use crate::plan::{LibraryChoice, Parameter};
use crate::response::Shape;
use crate::retries::{Preset, SplitText};
use idempotency_calculator::input::syntax::normalize_text;
use idempotency_calculator::sizing::ResponseBytes;

/// The parameters that a paste sets, in the order of their restoration.
const PASTE_PARAMETERS: [Parameter; 3] = [
    Parameter::ResponseBytes,
    Parameter::ResponseShape,
    Parameter::Library,
];

/// Entered values that the plan may no longer use. Links hold none of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EditHistory {
    /// The latest size that had a shape, which returns with that size.
    last_shape: Option<(ResponseBytes, Shape)>,
    example: Option<Example>,
    /// The texts of [`PASTE_PARAMETERS`] before the example was used.
    before_example: [String; 3],
}

/// The counts of a pasted text.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Example {
    /// The raw size, which applies where the text is the stored value.
    bytes: u32,
    /// The counts of the minified response.
    shape: Shape,
}

impl Form {
    /// Applies an edit from a field or a flag. A response size sets an unchosen library to `unknown`.
    pub fn edit(&mut self, parameter: Parameter, text: &str) {
        let (record, used_example) = (self.plan.record, self.uses_example());
        if let Some(shape) = record.shape {
            self.history.last_shape = Some((record.response, shape));
        }
        self.set(parameter, text);
        match parameter {
            Parameter::ResponseBytes => {
                self.default_to_unknown_library();
                if let Some((size, shape)) = self.history.last_shape
                    && size == self.plan.record.response
                    && self.find_error(parameter).is_none()
                {
                    self.set(Parameter::ResponseShape, &shape.to_string());
                }
            }
            Parameter::Library if used_example => {
                self.history.before_example[2] = text.into();
                self.apply_example();
            }
            _ => {}
        }
    }

    /// The senders that the `retries` text names, in its order, even while its waits are invalid.
    pub fn senders(&self) -> Vec<&'static Preset> {
        self.split_retries().senders
    }

    /// Replaces the sender at `index` in [`Self::senders`], or appends one if there is none there.
    /// An `id` that names no sender removes the one at `index`. The typed waits stay.
    pub fn set_sender(&mut self, index: usize, id: &str) {
        let mut split = self.split_retries();
        let count = split.senders.len();
        split.senders.splice(
            index.min(count)..count.min(index.saturating_add(1)),
            Preset::from_name(id),
        );
        self.set(Parameter::Retries, &split.to_string());
    }

    fn split_retries(&self) -> SplitText {
        let text = self.text(Parameter::Retries);
        SplitText::new(&normalize_text(text).unwrap_or_else(|_| text.into()))
    }

    /// Sizes the response by an example of it, which is not kept. Blank text undoes that.
    pub fn paste(&mut self, text: &str) {
        let used_example = self.uses_example();
        // A stray Enter or space is not a response of one byte.
        self.history.example = (!text.trim_ascii().is_empty()).then(|| Example {
            bytes: text.len() as u32,
            shape: Shape::from_text(text),
        });
        match (self.history.example, used_example) {
            (Some(_), true) => self.apply_example(),
            (Some(_), false) => self.use_example(),
            (None, true) => {
                self.history.last_shape = None;
                for (index, parameter) in PASTE_PARAMETERS.into_iter().enumerate() {
                    self.set(parameter, &self.history.before_example[index].clone());
                }
            }
            (None, false) => {}
        }
    }

    /// Sizes the response by the latest example, in place of a size that was given since.
    pub fn use_example(&mut self) {
        self.history.before_example = PASTE_PARAMETERS.map(|parameter| self.text(parameter).into());
        self.default_to_unknown_library();
        self.apply_example();
    }

    /// The bytes of the latest example, as it was pasted.
    pub fn example_bytes(&self) -> Option<u32> {
        self.history.example.map(|example| example.bytes)
    }

    /// Whether the response's size is that of the latest example.
    pub fn uses_example(&self) -> bool {
        let shape = self.history.example.map(|example| example.shape);
        shape.is_some() && shape == self.plan.record.shape
    }

    fn apply_example(&mut self) {
        if let Some(Example { bytes, shape }) = self.history.example {
            let is_stored = self.plan.record.library.is_bare();
            let size = if is_stored { bytes } else { shape.bytes() };
            self.set(Parameter::ResponseBytes, &size.to_string());
            self.set(Parameter::ResponseShape, &shape.to_string());
        }
    }

    fn default_to_unknown_library(&mut self) {
        if self.plan.record.library == LibraryChoice::Unchosen
            && self.validation_error(Parameter::Library).is_none()
        {
            self.set(Parameter::Library, "unknown");
        }
    }
}
