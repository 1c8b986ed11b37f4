//! The table that compares the plan on every host.

use crate::state::State;
use idempotency_plan::report::HostRow;
use leptos::prelude::*;

#[component]
pub fn HostTable(state: State, rows: Vec<HostRow>) -> impl IntoView {
    let headings = ["Host"].into_iter().chain(HostRow::COLUMNS);
    view! {
        <table id="hosts">
            <caption>"Choose a row to plan for that host."</caption>
            <thead>
                <tr>{headings.map(|heading| view! { <th scope="col">{heading}</th> }).collect_view()}</tr>
            </thead>
            <tbody>{rows.iter().map(|row| render_host_row(state, row)).collect_view()}</tbody>
        </table>
    }
}

fn render_host_row(state: State, row: &HostRow) -> impl IntoView + use<> {
    let edits = row.edits.clone();
    let on_click = move |_| {
        state.update_form(|form| {
            for (parameter, text) in &edits {
                form.edit(*parameter, text);
            }
        });
    };
    // On a narrow screen, CSS shows each cell under its `data-label` instead of in a column.
    let cells = HostRow::COLUMNS
        .into_iter()
        .zip(row.cells())
        .map(|(label, text)| view! { <td data-label=label>{text.to_owned()}</td> });
    view! {
        <tr data-host=row.id on:click=on_click>
            <th scope="row">
                <button type="button" aria-pressed=row.is_chosen.to_string()>{row.name}</button>
            </th>
            {cells.collect_view()}
        </tr>
    }
}
