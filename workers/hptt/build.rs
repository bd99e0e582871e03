//! Compiles `plan.cc` against the headers of the HPTT that the crate `hptt` builds.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The crate does not tell its dependents where its headers are.
fn headers() -> Result<PathBuf, Box<dyn Error>> {
    let arguments = ["metadata", "--format-version=1", "--filter-platform", &env::var("TARGET")?];
    let output = Command::new(env::var("CARGO")?).args(arguments).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "hptt");
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("cargo lists no crate hptt")?;
    Ok(Path::new(manifest).with_file_name("vendor/hptt/include"))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/plan.cc");
    if cfg!(clippy) {
        // The linter's environment has no C++ compiler, and it links nothing.
        return Ok(());
    }
    // HPTT's class has one more member under OpenMP, which its own build uses.
    cc::Build::new().cpp(true).flag("-fopenmp").warnings(false).include(headers()?).file("src/plan.cc").compile("plan");
    Ok(())
}
