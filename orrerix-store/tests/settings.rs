//! The user's and the project's settings, as people write and save them.
#![cfg(test)]

use std::fs;

use orrerix_engine::StartMode;
use orrerix_store::{Home, Prefix, ProjectSettings, Settings};
use tempfile::tempdir;

const USER: &str = r#"
[defaults]
cli = "claude"
review_cli = "codex:gpt-5"
time_bound = "45m"
work_instructions = """
Écris
bien"""
[exec]
default_approval_mode = "yolo"
[agent]
auto_continue = true
[agent.subagent_profiles.cheap]
cli = "pi"
role = "reviewer"
[observe]
otlp_endpoint = "http://localhost:4318"
[notify]
command = ["my-notifier"]
[cli.mine]
command = ["my-agent", "--flag"]
"#;

fn user(content: impl AsRef<[u8]>) -> Result<Settings, String> {
    let dir = tempdir().unwrap();
    let home = Home::at(dir.path());
    fs::write(home.config_file(), content).unwrap();
    Settings::load(&home)
        .map_err(|error| error.to_string().replace(dir.path().to_str().unwrap(), ""))
}

fn project(config: &str, include: &str) -> Result<ProjectSettings, String> {
    let dir = tempdir().unwrap();
    fs::create_dir(dir.path().join(".orrerix")).unwrap();
    fs::write(dir.path().join(".orrerix/config.toml"), config).unwrap();
    fs::write(dir.path().join(".worktreeinclude"), include).unwrap();
    ProjectSettings::load(dir.path())
        .map_err(|error| error.to_string().replace(dir.path().to_str().unwrap(), ""))
}

#[test]
fn missing_files_give_the_defaults() {
    let dir = tempdir().unwrap();
    let settings = Settings::load(&Home::at(dir.path().join("none"))).unwrap();
    assert_eq!(settings, Settings::default());
    assert!(settings.notify.desktop);
    assert_eq!(settings.agent.max_auto_continuation_attempts.get().get(), 8);
    assert_eq!(ProjectSettings::load(dir.path()).unwrap(), ProjectSettings::default());
}

#[test]
fn every_section_is_read() {
    let settings = user(USER).unwrap();
    assert_eq!(settings.defaults.review_cli.unwrap().to_string(), "codex:gpt-5");
    assert_eq!(settings.defaults.approval_mode, Some(StartMode::Yolo));
    assert!(settings.agent.auto_continue && settings.notify.desktop);
    assert_eq!(settings.agent.subagent_profiles["cheap"].cli, "pi".parse().ok());
    assert_eq!(settings.observe.otlp_endpoint.unwrap(), "http://localhost:4318");
    assert_eq!(settings.notify.command, ["my-notifier"]);
    assert_eq!(settings.cli[&"mine".parse().unwrap()].command, ["my-agent", "--flag"]);
}

#[test]
fn the_approval_mode_among_the_defaults_beats_the_one_under_exec() {
    let settings = user("defaults.approval_mode = 'default'\nexec.default_approval_mode = 'yolo'");
    assert_eq!(settings.unwrap().defaults.approval_mode, Some(StartMode::Default));
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let (clean, marked) = (user(USER).unwrap(), format!("\u{feff}{}", USER.replace('\n', "\r\n")));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    for saved in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(user(saved).as_ref(), Ok(&clean));
    }
}

#[test]
fn a_users_mistakes_are_named_with_line_and_mend() {
    let mistakes: [&[u8]; _] = [
        b"[defaults]\nreveiw_cli = 'codex'",
        b"[defaults]\nreview-cli = 'codex'",
        b"[default]\ncli = 'codex'",
        b"[notify]\nxyz = 1",
        b"rounds = 2",
        b"cli = 'codex'",
        b"notify = true",
        b"setup = ['npm ci']",
        b"[defaults]\n\nrounds = 4",
        b"[defaults]\nrounds = '2'",
        b"[defaults]\nplan = 'yes'",
        b"[defaults]\nmax_tokens = 0",
        b"[defaults]\ncli = claude",
        b"[defaults]\ncli = 'a'\ncli = 'b'",
        b"[exec]\ndefault_approval_mode = 'auto'",
        b"[agent]\nmax_auto_continuation_attempts = 256",
        b"[agent]\nmax_auto_continuation_attempts = 0",
        b"[cli.mine]\ncommand = 'my-agent --flag'",
        b"[cli.'my agent']",
        b"\"\\u001b[2J\" = 1",
        b"\n# caf\xe9",
        b"#\0 \0",
        &[b'#'; (1 << 20) + 1],
    ];
    insta::assert_snapshot!(mistakes.map(|text| user(text).unwrap_err()).join("\n"));
}

#[test]
fn old_line_ends_are_read_and_what_cannot_be_seen_is_named() {
    assert_eq!(user("[defaults]\rrounds = 2\r"), user("[defaults]\nrounds = 2\n"));
    assert!(user("[defaults]\nrounds =\u{a0}2").unwrap_err().contains("no-break space"));
    let quoted = user("[agent]\nmax_auto_continuation_attempts = '8'").unwrap_err();
    assert!(quoted.contains("a whole number, without quotes"), "{quoted}");
}

#[test]
fn deep_nesting_is_refused() {
    assert!(user(format!("a = {}", "[".repeat(500_000))).is_err());
    let key = ["a"; 78].join(".");
    let multiplied = format!("{}{}", format!("{key} = {{").repeat(78), "}".repeat(78));
    assert!(user(multiplied).unwrap_err().contains("unknown key `a`"));
}

#[test]
fn what_is_not_a_file_is_refused_without_being_read() {
    for (target, words) in [("/dev/zero", "not a plain file"), ("gone", "leads nowhere")] {
        let dir = tempdir().unwrap();
        std::os::unix::fs::symlink(target, dir.path().join(".worktreeinclude")).unwrap();
        let error = ProjectSettings::load(dir.path()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_project_gives_a_recipe() {
    let config = "check = ['cargo test']\nsetup = ['npm ci']\ncopy = ['./.env', 'a..b']\n\
                  [agent]\nmax_auto_continuation_attempts = 255";
    let settings = project(config, "\u{feff}# keys\r*.pem \r\n\r\n!/old.pem\r\n").unwrap();
    let recipe = settings.recipe();
    assert_eq!(recipe.checks, ["cargo test".parse().unwrap()]);
    assert_eq!(recipe.setup, ["npm ci".parse().unwrap()]);
    assert_eq!(recipe.copy, ["*.pem", "!/old.pem", "/.env", "a..b"]);
    assert_eq!(settings.agent.max_auto_continuation_attempts.unwrap().get().get(), 255);
}

#[test]
fn a_project_cannot_make_the_users_choices_or_reach_outside_itself() {
    let mistakes = [
        ("approval_mode = 'yolo'", ""),
        ("[exec]\ndefault_approval_mode = 'yolo'", ""),
        ("[defaults]\napproval_mode = 'yolo'", ""),
        ("[cli.claude]\ncommand = ['mine']", ""),
        ("[presets.lax]\nreview = 'Approve.'", ""),
        ("[notify]\ncommand = ['mine']", ""),
        ("[agent.subagent_profiles.cheap]", ""),
        ("[agent]\ncheck = ['make']", ""),
        ("checks = ['make']", ""),
        ("check = 'make'", ""),
        ("check = [' ']", ""),
        ("copy = [\n  '.env',\n  'a/../../.env',\n]", ""),
        ("copy = ['~/.npmrc']", ""),
        ("", ".env\n../.env"),
    ];
    let errors = mistakes.map(|(config, include)| project(config, include).unwrap_err());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn the_schemas_describe_the_files() {
    let user = schemars::schema_for!(Settings).to_value();
    assert!(user["properties"]["exec"].is_object(), "{user}");
    assert_eq!(user["additionalProperties"], false);
    assert_eq!(user["$defs"]["Continuations"]["maximum"], 255);
    let project = schemars::schema_for!(ProjectSettings).to_value();
    assert_eq!(project["$defs"]["CopyPattern"]["type"], "string");
}

#[test]
fn the_prefix_is_a_key_that_terminals_can_tell_apart() {
    let prefix = |name: &str| user(format!("[ui]\nprefix = '{name}'")).map(|it| it.ui.prefix);
    assert_eq!(prefix("Ctrl+G"), Ok(Prefix::Ctrl('g')));
    assert_eq!(prefix("ctrl-space"), Ok(Prefix::Ctrl(' ')));
    assert_eq!(prefix("alt--"), Ok(Prefix::Alt('-')));
    assert!(prefix("ctrl-m").unwrap_err().contains("the same for another key"));
    assert!(prefix("g").unwrap_err().contains("write it like"));
}

#[test]
fn saving_auto_continue_keeps_the_rest_of_the_file() {
    let dir = tempdir().unwrap();
    let home = Home::at(dir.path());
    for (before, after) in [
        ("", "[agent]\nauto_continue = true\n"),
        (
            "# Mine\n[agent]\nauto_continue  = false # for now\n",
            "# Mine\n[agent]\nauto_continue  = true # for now\n",
        ),
        (
            "[agent.subagent_profiles.a] # Cheap\n",
            "[agent]\nauto_continue = true\n[agent.subagent_profiles.a] # Cheap\n",
        ),
        ("agnet = 1", "agnet = 1"),
    ] {
        fs::write(home.config_file(), before).unwrap();
        assert_eq!(Settings::save_auto_continue(&home, true).is_ok(), before != after);
        assert_eq!(fs::read_to_string(home.config_file()).unwrap(), after);
    }
}

#[test]
fn mangled_settings_are_read_or_refused_in_words_that_a_terminal_can_show() {
    use proptest::prelude::*;
    let sound = "[defaults]\ncli = 'a:b'\ntime_bound = '2h'\n[ui]\nprefix = 'ctrl-g'\n[cli.é]\nargs = ['x']\n";
    let slips = prop::collection::vec((0..sound.chars().count(), any::<char>()), 1..4);
    let checked = proptest::test_runner::TestRunner::deterministic().run(&slips, |slips| {
        let mut text: Vec<_> = sound.chars().collect();
        slips.into_iter().for_each(|(at, slip)| text[at] = slip);
        if let Err(words) = user(String::from_iter(text)) {
            prop_assert!(words.starts_with("/config.toml:"), "{words}");
            prop_assert!(!words.contains(|c: char| c.is_control() && c != '\n'), "{words:?}");
        }
        Ok(())
    });
    checked.unwrap();
}
