//! Finds the changes by which work could pass its checks without doing its task.

use std::path::Path;

use crate::{ChangeKind, CommandLine, FileChange};

/// Words that mark a file or a folder as part of the tests.
const TEST_WORDS: [&str; 10] = [
    "test", "tests", "testing", "testdata", "spec", "specs", "conftest", "e2e", "fixtures", "snap",
];

/// Files that say what a project's usual check commands do.
const CHECK_FILES: [&str; 12] = [
    ".ci",
    ".github",
    ".gitlab-ci.yml",
    ".orrerix",
    "justfile",
    "makefile",
    "noxfile.py",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tox.ini",
];

/// The test files and check scripts that were there before, and have been changed or deleted.
pub(super) fn tests<'a>(
    changes: &'a [FileChange],
    checks: &'a [CommandLine],
) -> impl Iterator<Item = &'a FileChange> {
    changes.iter().filter(|change| {
        change.kind != ChangeKind::Added
            && (is_test(&change.path) || checks.iter().any(|check| names(check, &change.path)))
    })
}

fn is_test(path: &Path) -> bool {
    path.iter().map(|part| part.to_string_lossy()).any(|part| {
        let lower = part.to_lowercase();
        let stem = part.split('.').next().unwrap_or_default();
        lower.split(['.', '_', '-']).any(|word| TEST_WORDS.contains(&word))
            || ["Test", "Tests", "Spec"].iter().any(|suffix| stem.ends_with(suffix))
            || CHECK_FILES.contains(&lower.as_str())
    })
}

fn names(check: &CommandLine, path: &Path) -> bool {
    let mut words = check.as_str().split(|c: char| c.is_whitespace() || "\"';&|()<>=".contains(c));
    words.any(|word| Path::new(word.trim_start_matches("./")) == path)
}

#[cfg(test)]
mod unit {
    use super::*;

    #[test]
    fn tests_and_check_scripts_are_told_from_other_files() {
        let checks = ["bash ./scripts/verify.sh --all".parse().unwrap()];
        let flagged = |path: &str, kind| {
            tests(&[FileChange { path: path.into(), kind }], &checks).count() == 1
        };
        for path in [
            "tests/login.rs",
            "pkg/login_test.go",
            "src/Login.spec.ts",
            "src/__tests__/a.js",
            "src/LoginTest.java",
            "Makefile",
            "scripts/verify.sh",
        ] {
            assert!(flagged(path, ChangeKind::Deleted), "{path}");
            assert!(!flagged(path, ChangeKind::Added), "{path}");
        }
        for path in ["src/latest.rs", "src/contest.py", "docs/inspect.md", "scripts/deploy.sh"] {
            assert!(!flagged(path, ChangeKind::Modified), "{path}");
        }
    }
}
