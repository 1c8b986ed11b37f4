//! The state that the planner's components share.

use crate::clipboard::CopyResult;
use idempotency_plan::plan::{Form, Parameter};
use idempotency_plan::report::{Block, BlockBuilder};
use leptos::prelude::*;
use std::time::Duration;

const DEBOUNCE_DELAY: Duration = Duration::from_millis(700);

#[derive(Clone, Copy)]
pub struct State {
    pub form: RwSignal<Form>,
    /// Whether the user has edited the form within the last `DEBOUNCE_DELAY`.
    pub is_typing: RwSignal<bool>,
    /// The result of the latest copy, until the next edit.
    pub copy_result: RwSignal<Option<CopyResult>>,
    /// Whether the module that renders the files has loaded.
    pub are_files_loaded: RwSignal<bool>,
    /// Whether the latest attempt to load that module failed.
    pub has_download_failed: RwSignal<bool>,
    page_url: StoredValue<String>,
}

impl State {
    pub fn new(form: RwSignal<Form>, page_url: String) -> Self {
        let is_typing = RwSignal::new(false);
        let mut end_typing = debounce(DEBOUNCE_DELAY, move |()| is_typing.set(false));
        Effect::new(move || {
            if is_typing.get() {
                end_typing(());
            }
        });
        Self {
            form,
            is_typing,
            copy_result: RwSignal::new(None),
            are_files_loaded: RwSignal::new(false),
            has_download_failed: RwSignal::new(false),
            page_url: StoredValue::new(page_url),
        }
    }

    /// Memoises the blocks that `builders` produce from the form.
    pub fn derive_blocks(self, builders: &'static [BlockBuilder]) -> Memo<Vec<Block>> {
        Memo::new(move |_| {
            let form = self.form.read();
            builders.iter().flat_map(|build| build(&form)).collect()
        })
    }

    /// Memoises the canonical text of `parameter`, or `?`, which matches no option, if it is invalid.
    pub fn derive_value(self, parameter: Parameter) -> Memo<String> {
        Memo::new(move |_| {
            let form = self.form.read();
            match form.validation_error(parameter) {
                // A managed service may substitute another server for the requested one.
                None if parameter == Parameter::Server => {
                    form.draft().effective_deployment().server.id.into()
                }
                None => parameter.format_text(form.draft()),
                Some(_) => "?".into(),
            }
        })
    }

    /// Formats the URL of the current plan.
    pub fn format_link(self) -> String {
        self.form.read().to_link(&self.page_url.read_value())
    }

    /// Applies a user's edit of one parameter.
    pub fn edit_parameter(self, parameter: Parameter, text: &str) {
        self.update_form(|form| form.edit(parameter, text));
    }

    /// Applies any user's edit.
    pub fn update_form(self, update: impl FnOnce(&mut Form)) {
        self.form.update(update);
        self.copy_result
            .maybe_update(|result| result.take().is_some());
        self.is_typing.set(true);
    }
}
