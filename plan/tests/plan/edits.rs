//! The side effects of edits to a form, none of which may lose an entered value.

use crate::support::{get_result, parse_form};
use idempotency_plan::plan::{Form, Parameter};

const JAPANESE: &str = include_str!("../../../tests/data/responses/japanese.json");

fn get_maxmemory(form: &Form) -> String {
    get_result(form, "maxmemory-bytes").unwrap()
}

#[test]
fn response_size_sets_unchosen_library_to_unknown() {
    let edits: [fn(&mut Form); 2] = [
        |form| form.edit(Parameter::ResponseBytes, "1214"),
        |form| form.paste("{}"),
    ];
    for edit_response in edits {
        for (query, library) in [
            ("", "unknown"),
            ("response-bytes=300", "unknown"),
            ("library=none", "none"),
            ("library=article", "article"),
            ("library=mistyped", "mistyped"),
        ] {
            let mut form = parse_form(query);
            edit_response(&mut form);
            assert_eq!(form.text(Parameter::Library), library, "{query}");
        }
    }
}

#[test]
fn link_without_library_means_stored_size() {
    let mut linked = parse_form("response-bytes=1214");
    linked.edit(Parameter::Hours, "24");
    let reopened = Form::from_link(&linked.to_link("")).unwrap();
    assert_eq!(
        get_maxmemory(&reopened),
        get_maxmemory(&parse_form("response-bytes=1214&library=none"))
    );
}

#[test]
fn clearing_paste_restores_previous_plan() {
    for query in [
        "",
        "response-bytes=2 KB",
        "library=none",
        "response-bytes=x",
    ] {
        let (before, mut form) = (parse_form(query).to_link(""), parse_form(query));
        form.paste("{}");
        form.paste(JAPANESE);
        assert_ne!(form.to_link(""), before);
        form.paste("");
        assert_eq!(form.to_link(""), before);
    }
}

#[test]
fn clearing_paste_keeps_later_edits() {
    let mut form = Form::default();
    form.paste(JAPANESE);
    form.edit(Parameter::Library, "article");
    form.paste("");
    assert_eq!(
        form.to_link(""),
        crate::support::parse_form("library=article").to_link("")
    );

    form.paste(JAPANESE);
    form.edit(Parameter::ResponseBytes, "343");
    form.paste("");
    assert_eq!(form.text(Parameter::ResponseBytes), "343");
}

#[test]
fn pasted_response_is_restorable_after_size_edit() {
    let mut form = parse_form("library=django-idempotency-key");
    form.paste(JAPANESE);
    let (size, pasted) = (
        form.text(Parameter::ResponseBytes).to_owned(),
        get_maxmemory(&form),
    );
    let linked = Form::from_link(&form.to_link("")).unwrap();

    form.edit(Parameter::ResponseBytes, "343");
    assert!(!form.uses_example() && get_maxmemory(&form) != pasted);
    form.use_example();
    assert_eq!(get_maxmemory(&form), pasted);

    for mut form in [form, linked] {
        form.edit(Parameter::ResponseBytes, "");
        form.edit(Parameter::ResponseBytes, "343");
        form.edit(Parameter::ResponseBytes, &size);
        assert_eq!(get_maxmemory(&form), pasted);
    }
}

#[test]
fn emptying_response_size_stops_using_pasted_example() {
    let mut form = Form::default();
    form.paste(JAPANESE);
    let pasted_link = form.to_link("");
    form.edit(Parameter::ResponseBytes, "");
    assert!(!form.uses_example());
    form.use_example();
    assert_eq!(form.to_link(""), pasted_link);
}

#[test]
fn sender_changes_keep_typed_waits_in_link() {
    for waits in [
        "5s, 5m, 30m",
        "- 1h\n- 30m",
        "1,5h; 2h",
        "1s | 2s",
        "5s, soon",
    ] {
        let mut form = Form::default();
        form.edit(Parameter::Retries, waits);
        form.set_sender(0, "adyen");
        form.set_sender(1, "shopify");
        form.set_sender(0, "stripe");
        assert_eq!(
            form.text(Parameter::Retries),
            format!("stripe, shopify, {waits}")
        );

        let mut reloaded = Form::from_link(&form.to_link("")).unwrap();
        assert!(
            reloaded
                .senders()
                .iter()
                .map(|sender| sender.id)
                .eq(["stripe", "shopify"])
        );
        reloaded.set_sender(0, "");
        reloaded.set_sender(0, "");
        assert_eq!(reloaded.text(Parameter::Retries), waits);
    }
}
