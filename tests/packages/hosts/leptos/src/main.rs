use idempotency_calculator::ui::{IdempotencyCalculator, Inputs};
use leptos::prelude::*;

fn main() {
    mount_to_body(|| {
        let inputs = Inputs::default();
        inputs.hours.set("48".into());
        inputs.rate.set("1,000".into());
        let (reader, hours) = (inputs.clone(), inputs.hours.clone());
        view! {
            <IdempotencyCalculator inputs />
            <button on:click=move |_| hours.set("1".into())>"Set"</button>
            <output>{move || reader.estimate().map(|estimate| estimate.keys())}</output>
        }
    });
}
