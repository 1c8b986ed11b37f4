//! Minifies the widget's style sheet, which travels inside the wasm.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let mut css = String::new();
    for path in ["style/field.css", "style/widget.css"] {
        println!("cargo::rerun-if-changed={path}");
        css += &fs::read_to_string(path)?;
    }
    let minified = Path::new(&env::var("OUT_DIR")?).join("widget.css");
    Ok(fs::write(
        minified,
        minifier::css::minify(&css)?.to_string(),
    )?)
}
