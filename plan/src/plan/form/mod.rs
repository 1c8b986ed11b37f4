//! The state of a form: each parameter's text and error, and the plan of the last valid values.

mod edits;

use super::{Parameter, ParameterError, Plan, Topic, ValueError};
use crate::input::{find_unknown_word, suggest_rate, suggest_time_unit, suggest_units};
use edits::EditHistory;
use idempotency_calculator::input::InputError;
use idempotency_calculator::input::syntax::suggest_number_formats;

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    text: String,
    error: Option<ValueError>,
}

/// The text of every parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// One for each [`Parameter`], in their order.
    entries: Vec<Entry>,
    plan: Plan,
    history: EditHistory,
}

impl Default for Form {
    fn default() -> Self {
        let entry = |parameter: Parameter| Entry {
            text: parameter.default_text(),
            error: None,
        };
        Self {
            entries: Parameter::all().map(entry).collect(),
            plan: Plan::default(),
            history: EditHistory::default(),
        }
    }
}

impl Form {
    /// Sets a parameter's text, without the side effects of [`Self::edit`].
    pub fn set(&mut self, parameter: Parameter, text: &str) {
        let error = (parameter.parse)(&mut self.plan, text).err();
        self.entries[parameter as usize] = Entry {
            text: text.into(),
            error: error.map(|error| self.refine_error(parameter, text, &error).unwrap_or(error)),
        };
        // The shape describes the previous response.
        if parameter == Parameter::ResponseBytes {
            self.set(Parameter::ResponseShape, "");
        }
    }

    /// Whether `text` is valid for `parameter` in this form.
    pub fn accepts(&self, parameter: Parameter, text: &str) -> bool {
        let mut plan = self.plan.clone();
        (parameter.parse)(&mut plan, text).is_ok() && self.find_conflict(parameter, &plan).is_none()
    }

    /// A more specific error than `error`, where a small change to `text` would be accepted.
    fn refine_error(
        &self,
        parameter: Parameter,
        text: &str,
        error: &ValueError,
    ) -> Option<ValueError> {
        let accepts = |text: &str| self.accepts(parameter, text);
        let is_duration = matches!(parameter, Parameter::Hours | Parameter::PeakHours);
        match error.input_error()? {
            InputError::UnknownUnit => {
                find_unknown_word(text, &accepts).map(|word| ValueError::UnknownWord(word.into()))
            }
            InputError::DurationAsRate => {
                suggest_rate(text, &accepts).map(ValueError::DurationAsRate)
            }
            InputError::OutOfRange if is_duration => {
                suggest_time_unit(text, &accepts).map(ValueError::OutOfRangeAsHours)
            }
            _ => suggest_number_formats(text, &accepts)
                .or_else(|| suggest_units(text, &accepts))
                .map(ValueError::Ambiguous),
        }
    }

    /// A parameter's text.
    pub fn text(&self, parameter: Parameter) -> &str {
        &self.entries[parameter as usize].text
    }

    /// The message for a parameter whose text is invalid, or conflicts with another parameter.
    pub fn validation_error(&self, parameter: Parameter) -> Option<String> {
        self.find_error(parameter).map(|error| error.to_string())
    }

    fn find_error(&self, parameter: Parameter) -> Option<ValueError> {
        let parse_error = self.entries[parameter as usize].error.clone();
        parse_error.or_else(|| self.find_conflict(parameter, &self.plan))
    }

    /// The error of a parameter whose value in `plan` conflicts with another parameter.
    fn find_conflict(&self, parameter: Parameter, plan: &Plan) -> Option<ValueError> {
        let peak = plan
            .traffic
            .peak_rate
            .filter(|_| parameter == Parameter::PeakRate)?;
        let is_rate_valid = self.entries[Parameter::Rate as usize].error.is_none();
        let rate = plan.traffic.rate;
        (peak < rate && is_rate_valid).then_some(ValueError::PeakBelowRate { peak, rate })
    }

    /// Whether every parameter on `topics` is valid.
    pub fn is_valid(&self, topics: &[Topic]) -> bool {
        self.invalid_parameters()
            .all(|parameter| !topics.contains(&parameter.topic))
    }

    /// Whether every parameter is valid, except possibly those on `topics`.
    pub(crate) fn is_valid_except(&self, topics: &[Topic]) -> bool {
        self.invalid_parameters()
            .all(|parameter| topics.contains(&parameter.topic))
    }

    /// The parameters that are invalid.
    pub fn invalid_parameters(&self) -> impl Iterator<Item = Parameter> {
        Parameter::all().filter(|&parameter| self.find_error(parameter).is_some())
    }

    /// The plan so far, in which a parameter that is invalid keeps its last value.
    pub fn draft(&self) -> &Plan {
        &self.plan
    }

    /// The plan, or its first invalid parameter.
    pub fn plan(&self) -> Result<&Plan, ParameterError> {
        for parameter in Parameter::all() {
            if let Some(cause) = self.find_error(parameter) {
                let name = parameter.name.into();
                return Err(ParameterError { name, cause });
            }
        }
        Ok(&self.plan)
    }
}

impl From<&Plan> for Form {
    fn from(plan: &Plan) -> Self {
        let mut form = Self::default();
        for parameter in Parameter::all() {
            let text = parameter.format_text(plan);
            if text != parameter.format_text(&form.plan) {
                form.set(parameter, &text);
            }
        }
        form
    }
}
