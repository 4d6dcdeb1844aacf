//! Usage: idl PROGRAM_FOLDER OUTPUT_STEM [CARGO_ARGUMENT]...

use std::{env, fs};

use anchor_lang_idl::build::IdlBuilder;
use anchor_lang_idl::convert::convert_idl_to_legacy;
use anchor_lang_idl::types::IdlSerialization;
use anyhow::{bail, Result};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [folder, stem, cargo_arguments @ ..] = arguments.as_slice() else {
        bail!("usage: idl PROGRAM_FOLDER OUTPUT_STEM [CARGO_ARGUMENT]...");
    };
    let mut idl =
        IdlBuilder::new().program_path(folder.into()).cargo_args(cargo_arguments.to_vec()).build()?;
    fs::write(format!("{stem}.json"), serde_json::to_string_pretty(&idl)? + "\n")?;

    // The older format knows only Borsh. Our zero-copy types have no padding, so their bytes are the same.
    for definition in &mut idl.types {
        definition.serialization = IdlSerialization::Borsh;
        definition.repr = None;
    }
    fs::write(format!("{stem}.legacy.json"), String::from_utf8(convert_idl_to_legacy(&idl)?)? + "\n")?;
    Ok(())
}
