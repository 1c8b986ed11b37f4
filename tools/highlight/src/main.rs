//! Expands the listings in Trunk's output, so that readers download no highlighter.
//!
//! `<pre data-file="NAME"></pre>` becomes `examples/NAME`, highlighted, and the file becomes a download.
//! `<pre class="command">…</pre>` gains a caption. Both gain a copy button.

mod syntax;

use std::path::{Path, PathBuf};
use std::{env, fs};
use syntax::Highlighter;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let staging_directory = PathBuf::from(env::var("TRUNK_STAGING_DIR")?);
    fs::create_dir_all(staging_directory.join("examples"))?;
    let highlighter = Highlighter::new()?;
    for page in env::args().skip(1) {
        let page_path = staging_directory.join(page);
        let html = fs::read_to_string(&page_path)?;
        let html = replace_between(&html, r#"<pre data-file=""#, r#""></pre>"#, |name| {
            let path = Path::new("examples").join(name);
            let source = fs::read_to_string(&path).map_err(|error| format!("{name}: {error}"))?;
            fs::write(staging_directory.join(path), &source)?;
            Ok(render_file(name, &highlighter.render_html(name, &source)?))
        })?;
        let html = replace_between(&html, r#"<pre class="command">"#, "</pre>", |content| {
            Ok(render_listing("command", "<span>Terminal</span>", content))
        })?;
        fs::write(page_path, html)?;
    }
    Ok(())
}

/// Replaces each span from `start` to `end` with what `render` returns for the text between them.
fn replace_between(
    html: &str,
    start: &str,
    end: &str,
    render: impl Fn(&str) -> Result<String>,
) -> Result<String> {
    let mut parts = html.split(start);
    let mut output = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (content, rest) =
            (part.split_once(end)).ok_or_else(|| format!("{start} has no {end}"))?;
        output += &render(content)?;
        output += rest;
    }
    Ok(output)
}

fn render_file(name: &str, code_html: &str) -> String {
    let caption = format!(
        r#"<span id="{name}">{name}</span> <a href="examples/{name}" download aria-label="Download {name}">Download</a>"#
    );
    render_listing("file", &caption, &format!("<code>{code_html}</code>"))
}

fn render_listing(class: &str, caption_html: &str, content_html: &str) -> String {
    format!(
        r#"<figure class="listing {class}"><figcaption>{caption_html} <button type="button" aria-live="polite">Copy</button></figcaption><pre tabindex="0">{content_html}</pre></figure>"#
    )
}
