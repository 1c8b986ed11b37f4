//! The serde representation of a plan: the text of each parameter that has a value, by name.

use super::{Form, Parameter, ParameterError, Plan};
use std::collections::BTreeMap;

pub type TextsByName = BTreeMap<String, String>;

impl From<Plan> for TextsByName {
    fn from(plan: Plan) -> Self {
        let texts =
            Parameter::all().map(|parameter| (parameter.name.into(), parameter.format_text(&plan)));
        texts.filter(|(_, text)| !text.is_empty()).collect()
    }
}

impl TryFrom<TextsByName> for Plan {
    type Error = ParameterError;

    fn try_from(texts: TextsByName) -> Result<Self, ParameterError> {
        let mut form = Form::default();
        for (name, text) in texts {
            form.set(
                Parameter::from_name(&name)
                    .ok_or_else(|| ParameterError::from_unknown_name(&name))?,
                &text,
            );
        }
        form.plan().cloned()
    }
}
