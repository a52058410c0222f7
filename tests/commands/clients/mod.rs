//! The official clients of ACP and MCP, against our end of each. `.ci/ignored-tests` installs them.

mod acp;
mod editor;
mod mcp;

use std::path::{Path, PathBuf};

use crate::support::{Rig, write};

/// Puts a script where Node finds the clients from it.
fn script(rig: &Rig, name: &str, text: &str) -> PathBuf {
    let installed = std::env::var_os("ORRERIX_TEST_CLIENTS").expect("run .ci/ignored-tests");
    let (script, modules) =
        (rig.root.join("clients").join(name), rig.root.join("clients/node_modules"));
    write(&script, text);
    if !modules.exists() {
        std::os::unix::fs::symlink(Path::new(&installed).join("node_modules"), modules).unwrap();
    }
    script
}
