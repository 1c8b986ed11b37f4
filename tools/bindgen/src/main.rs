//! The part of the `wasm-bindgen` command that Trunk uses, for a first `./dev serve`.
//! The whole command takes twice as long to compile, because its test runner has a web server.

use std::{env, error::Error};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut bindgen, mut output_directory) = (Bindgen::new(), String::new());
    bindgen.typescript(true).omit_default_module_path(false);
    for argument in env::args().skip(1) {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--version", _) => {
                println!("wasm-bindgen {}", wasm_bindgen_shared::version());
                return Ok(());
            }
            ("--target", "web") => _ = bindgen.web(true)?,
            ("--out-dir", path) => output_directory = path.into(),
            ("--out-name", name) => _ = bindgen.out_name(name),
            _ if argument.starts_with('-') => Err(format!("{argument} is not supported"))?,
            _ => _ = bindgen.input_path(&argument),
        }
    }
    Ok(bindgen.generate(output_directory)?)
}
