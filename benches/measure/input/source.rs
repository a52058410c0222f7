//! Text like source code, and repositories of it.

use std::fs;
use std::path::Path;

use super::Random;
use crate::Result;
use crate::rig::sandbox::{Finish, Sandbox};

/// Twenty files to a folder, and twenty folders to a package.
pub(crate) fn file_name(number: usize) -> String {
    format!("package-{}/module-{}/file-{number}.rs", number / 400, number / 20 % 20)
}

pub(crate) fn text(random: &mut Random, bytes: usize) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        let ([a, b, c], x, y) =
            ([(); 3].map(|()| random.word()), random.below(50), random.below(999));
        text += &format!("    let {a}_{x} = self.{b}.{c}({y})?;\n");
    }
    text
}

pub(crate) fn write(path: &Path, text: &str) -> Result {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, text)?)
}

/// A sandbox whose project is a repository of so many files, in one pack. Their sizes are about
/// log-normal, with a mean of nearly three times the median.
pub(crate) fn repository(files: usize, median_bytes: usize) -> Result<Sandbox> {
    let (sandbox, mut random) = (Sandbox::new()?, Random(1));
    for number in 0..files {
        let normal = (0..12).map(|_| random.below(1000) as f64 / 1000.0).sum::<f64>() - 6.0;
        let bytes = median_bytes as f64 * (1.4 * normal).exp();
        write(&sandbox.project.join(file_name(number)), &text(&mut random, bytes as usize))?;
    }
    write(&sandbox.project.join(".gitignore"), "/target\n*.log\n")?;
    let_files_age();
    // Git puts a big file straight into a pack.
    for line in ["init -q -b main", "-c core.bigFileThreshold=1 add -A", "commit -qm Files"] {
        sandbox.git(line).finish()?;
    }
    sandbox.git("repack -adq --window=0").finish()?;
    rustix::fs::sync();
    Ok(sandbox)
}

pub(crate) fn small_repository() -> Result<Sandbox> {
    repository(200, 3_000)
}

/// Git reads again every file that is from the same second as its index.
pub(crate) fn let_files_age() {
    std::thread::sleep(std::time::Duration::from_millis(1_100));
}
