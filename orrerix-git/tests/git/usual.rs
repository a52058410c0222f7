//! The suggestion of a check.

use orrerix_git::usual_check;

use crate::world::write;

#[test]
fn the_usual_check_is_told_from_the_projects_files() {
    let script = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}");
    let placeholder = ("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#);
    let cases: [(&[(&str, &str)], _); 9] = [
        (&[], None),
        (&[("Cargo.toml", ""), ("Makefile", "test := 1\nbuild:\n")], Some("cargo test")),
        (&[("go.mod", ""), ("Makefile", "all:\r\ntest: all\r\n")], Some("make test")),
        (&[("go.mod", ""), ("package.json", "[")], Some("go test ./...")),
        (&[script], Some("npm test")),
        (&[script, ("pnpm-lock.yaml", "")], Some("pnpm test")),
        (&[placeholder], None),
        (&[("pyproject.toml", ""), ("uv.lock", "")], Some("uv run pytest")),
        (&[("Makefile", "check:\n")], Some("make check")),
    ];
    for (files, expected) in cases {
        let dir = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| write(dir.path().join(name), text));
        assert_eq!(usual_check(dir.path()), expected, "{files:?}");
    }
}
