//! The demo's scratch project, which needs nothing but `sh` and git.

use std::path::PathBuf;
use std::process::Command;

use orrerix_engine::driver::Environment;

use crate::Result;
use crate::failure::Failure;

pub(super) const TASK: &str = "Mend mean.sh: the mean of 2, 4 and 6 comes out as 3";
pub(super) const CHECK: &str = "sh test.sh";

const MEAN: &str = r#"#!/bin/sh
# Prints the mean of its arguments, rounded down.
sum=0
for number in "$@"; do
  sum=$((sum + number))
done
echo $((sum / ($# + 1)))
"#;

const TEST: &str = r#"#!/bin/sh
set -eu
test "$(sh mean.sh 2 4 6)" = 4
"#;

/// Makes the project in the temporary folder, where it stays for the person to look at.
pub(super) fn create(env: &Environment) -> Result<PathBuf> {
    let scratch = tempfile::Builder::new().prefix("orrerix-demo-").tempdir()?;
    let dir = scratch.path().join("mean");
    std::fs::create_dir(&dir)?;
    std::fs::write(dir.join("mean.sh"), MEAN)?;
    std::fs::write(dir.join("test.sh"), TEST)?;
    let steps: [&[&str]; 8] = [
        &["init", "--quiet", "--initial-branch=main"],
        // None of the person's hooks, keys or line endings has any business here.
        &["config", "core.hooksPath", "/dev/null"],
        &["config", "core.autocrlf", "false"],
        &["config", "commit.gpgSign", "false"],
        &["config", "user.name", "orrerix demo"],
        &["config", "user.email", "demo@orrerix.invalid"],
        &["add", "--force", "."],
        &["commit", "--quiet", "--message", "Add mean.sh"],
    ];
    for args in steps {
        let git =
            Command::new("git").args(args).current_dir(&dir).env_clear().envs(env.iter()).output();
        let git =
            git.map_err(|why| Failure::new(format!("git could not be run ({why}); install it")))?;
        if !git.status.success() {
            let words = String::from_utf8_lossy(&git.stderr);
            return Err(Failure::new(format!("git could not make the demo's project: {words}")));
        }
    }
    let _ = scratch.keep();
    Ok(dir)
}
