//! Telling from a project's files how it is usually tested.

use std::fs;
use std::path::Path;

/// The command that usually tests the project at `root`. It is a suggestion, and is never run.
///
/// A recipe that the project has written for itself comes before its language's usual command.
pub fn usual_check(root: &Path) -> Option<&'static str> {
    let has = |name: &str| root.join(name).is_file();
    let read = |name: &str| has(name).then(|| fs::read(root.join(name)).ok())?;
    let first = |choices: &[(&str, &'static str)]| {
        choices.iter().find(|(name, _)| has(name)).map(|(_, command)| *command)
    };
    let has_target = |names: [&str; 3], target: &str| {
        let defines = |line: &str| {
            line.split_once(':')
                .is_some_and(|(name, rest)| name.trim_end() == target && !rest.starts_with('='))
        };
        let mut texts = names.into_iter().filter_map(read);
        texts.any(|text| String::from_utf8_lossy(&text).lines().any(defines))
    };
    let makefiles = ["GNUmakefile", "makefile", "Makefile"];

    if has_target(["justfile", "Justfile", ".justfile"], "test") {
        Some("just test")
    } else if has_target(makefiles, "test") {
        Some("make test")
    } else if has("Cargo.toml") {
        Some("cargo test")
    } else if read("package.json").is_some_and(|manifest| has_test_script(&manifest)) {
        first(&MANAGERS).or(Some("npm test"))
    } else {
        first(&LANGUAGES).or_else(|| has_target(makefiles, "check").then_some("make check"))
    }
}

const MANAGERS: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm test"),
    ("yarn.lock", "yarn test"),
    ("bun.lock", "bun run test"),
    ("bun.lockb", "bun run test"),
];

const LANGUAGES: [(&str, &str); 18] = [
    ("go.mod", "go test ./..."),
    ("uv.lock", "uv run pytest"),
    ("poetry.lock", "poetry run pytest"),
    ("pyproject.toml", "pytest"),
    ("pytest.ini", "pytest"),
    ("tox.ini", "tox"),
    ("setup.py", "pytest"),
    ("deno.json", "deno test"),
    ("gradlew", "./gradlew test"),
    ("build.gradle", "gradle test"),
    ("build.gradle.kts", "gradle test"),
    ("mvnw", "./mvnw test"),
    ("pom.xml", "mvn test"),
    ("mix.exs", "mix test"),
    (".rspec", "bundle exec rspec"),
    ("Rakefile", "bundle exec rake test"),
    ("Package.swift", "swift test"),
    ("build.zig", "zig build test"),
];

/// The script that `npm init` writes only fails, and does not count.
fn has_test_script(manifest: &[u8]) -> bool {
    let manifest = String::from_utf8_lossy(manifest);
    serde_json::from_str::<serde_json::Value>(manifest.trim_start_matches('\u{feff}')).is_ok_and(
        |it| it["scripts"]["test"].as_str().is_some_and(|it| !it.contains("no test specified")),
    )
}
