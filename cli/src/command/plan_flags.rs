//! One flag for each of the planner's parameters, and `--ttl`.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use idempotency_calculator::input::syntax::format_suggestion;
use idempotency_plan::plan::{Control, Form, Parameter, Topic, Ttl};
use idempotency_plan::retries::SCHEDULE_SEPARATOR;

const TTL_FLAG: &str = "ttl";

/// The values of the flags that were given.
pub struct Flags {
    values: Vec<(Parameter, String)>,
    ttl: Option<String>,
}

/// A `--ttl` with no unit that is more probably seconds than hours.
#[derive(Debug, thiserror::Error)]
#[error("--ttl {number} needs a unit. {suggestion}")]
pub struct TtlUnitError {
    number: String,
    suggestion: String,
}

impl Flags {
    /// Replaces the values in `form` with those of the flags.
    pub fn apply_to(&self, form: &mut Form) -> Result<(), TtlUnitError> {
        if let Some(ttl) = &self.ttl {
            check_ttl_unit(ttl)?;
            form.edit(Parameter::Hours, ttl);
        }
        for (parameter, text) in &self.values {
            // The name of `--hours` is its unit, so the report need not ask for one.
            match Ttl::find_probable_seconds(text).filter(|_| *parameter == Parameter::Hours) {
                Some(number) => form.edit(*parameter, &format!("{number}h")),
                None => form.edit(*parameter, text),
            }
        }
        Ok(())
    }
}

fn check_ttl_unit(ttl: &str) -> Result<(), TtlUnitError> {
    let Some(number) = Ttl::find_probable_seconds(ttl) else {
        return Ok(());
    };
    let candidates = [("s", "seconds"), ("ms", "milliseconds"), ("h", "hours")]
        .map(|(unit, name)| (format!("{number}{unit}"), name));
    // A number that is out of range in every unit gets the form's own error.
    match format_suggestion(&candidates, &|text| text.parse::<Ttl>().is_ok()) {
        Some(suggestion) => Err(TtlUnitError { number, suggestion }),
        None => Ok(()),
    }
}

fn build_flag(parameter: Parameter) -> Arg {
    let values = match parameter.control {
        Control::Text(format_range) => format_range(),
        Control::Choice(list_choices) => {
            let ids = list_choices().into_iter().map(|(id, _)| id);
            ids.filter(|id| !id.is_empty())
                .collect::<Vec<_>>()
                .join(", ")
        }
        Control::Hidden => String::new(),
    };
    let default = Some(parameter.default_text())
        .filter(|text| !text.is_empty())
        .unwrap_or("not set".into());
    let heading = match parameter.topic {
        Topic::Retries | Topic::Ttl => "Retries and TTL",
        Topic::Rate | Topic::Peak => "Traffic",
        Topic::Response | Topic::Library | Topic::Record => "What is stored",
        Topic::Host | Topic::Servers | Topic::Budget => "Where it runs",
    };
    let (action, note) = match parameter {
        Parameter::Retries => (ArgAction::Append, " Repeatable."),
        _ => (ArgAction::Set, ""),
    };
    let (label, hint) = (parameter.label, parameter.hint);
    Arg::new(parameter.name)
        .long(parameter.name)
        .action(action)
        .value_name("VALUE")
        .allow_negative_numbers(true)
        .hide(!parameter.is_shown())
        .help_heading(heading)
        .help(format!(
            "{label}. {hint}{note} [{values}; default: {default}]"
        ))
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let ttl_flag = build_flag(Parameter::Hours)
            .id(TTL_FLAG)
            .long(TTL_FLAG)
            .conflicts_with(Parameter::Hours.name)
            .help("The same as --hours, but a number over 1,000 needs a unit");
        command.args(Parameter::all().map(build_flag)).arg(ttl_flag)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        // Only `--retries` can have several values.
        let get_value = |parameter: Parameter| {
            let values: Vec<_> = matches
                .get_many::<String>(parameter.name)?
                .cloned()
                .collect();
            Some((parameter, values.join(SCHEDULE_SEPARATOR)))
        };
        Ok(Self {
            values: Parameter::all().filter_map(get_value).collect(),
            ttl: matches.get_one(TTL_FLAG).cloned(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
