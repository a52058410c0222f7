use std::fs;

use orrerix_engine::Intent;

use super::*;

fn hear(cli: &mut Opencode, session: &str, mut event: Value) -> Heard {
    event["session"] = session.into();
    cli.hook("event", &event.to_string()).unwrap()
}

fn signs(cli: &mut Opencode, session: &str, kind: &str) -> Vec<Sign> {
    hear(cli, session, json!({"kind": kind})).signs
}

/// An opencode whose session `main` is at work.
fn working() -> Opencode {
    let mut cli = Opencode { ours: vec!["orrerix_report".to_owned()], ..Opencode::default() };
    hear(&mut cli, "main", json!({"kind": "prompt", "text": "Go", "switched": false}));
    assert_eq!(signs(&mut cli, "main", "busy"), [Sign::Working]);
    cli
}

#[test]
fn each_tool_has_its_intent() {
    let patch = "*** Begin Patch\r\n*** Update File: a\r\n*** Move to: ../b\r\n@@\r\n\
                 +*** Add File: quoted\r\n*** Delete File: c d\r\n*** End Patch";
    let patched = Intent::Edit(vec!["a".into(), "../b".into(), "c d".into()]);
    for (name, input, intent) in [
        ("bash", json!({"command": "ls"}), Intent::Command("ls".to_owned())),
        ("edit", json!({"filePath": "/a"}), Intent::Edit(vec!["/a".into()])),
        ("apply_patch", json!({"patchText": patch}), patched),
        ("read", json!({"filePath": "/a"}), Intent::Read(vec!["/a".into()])),
        ("grep", json!({"pattern": "a"}), Intent::Read(vec![".".into()])),
        ("task", json!({}), Intent::Delegate),
        ("orrerix_report", json!({}), Intent::Harmless),
        ("orrerix_extra_report", json!({}), Intent::Foreign),
    ] {
        let call = json!({"kind": "tool", "name": name, "input": input});
        assert_eq!(hear(&mut working(), "main", call).tool.unwrap().intent, intent, "{name}");
    }
}

#[test]
fn a_command_is_judged_in_the_folder_that_it_names() {
    let input = json!({"command": "rm -r a", "workdir": "../other"});
    let call = json!({"kind": "tool", "name": "bash", "input": input, "cwd": "/copy"});
    assert_eq!(hear(&mut working(), "copy", call).tool.unwrap().cwd, Some("/copy/../other".into()));
}

#[test]
fn only_a_lasting_refusal_stops_the_retries() {
    let google = "You exceeded your current quota. Please retry in 23s.";
    let next = Timestamp(7);
    for (words, attempt, wait, limit) in [
        ("Overloaded", 1, 2_400, None),
        ("Too many requests", 5, 40_000, None),
        (google, 1, 23_000, None),
        ("Too many requests", 1, 3_600_000, Some(Some(next))),
        ("The usage limit has been reached", 1, 9_000, Some(Some(next))),
        ("The usage limit has been reached", 1, 2_400, Some(None)),
    ] {
        let retry = json!({
            "kind": "retry", "words": words, "attempt": attempt, "next": next, "wait": wait,
            "offers_upgrade": false,
        });
        let heard = hear(&mut working(), "main", retry);
        let sign = match limit {
            Some(resets_at) => Sign::Limit { words: words.to_owned(), resets_at },
            None => Sign::Retrying { words: words.to_owned(), wait: Duration::from_millis(wait) },
        };
        assert_eq!(heard.signs, [sign]);
        assert_eq!(heard.reply == "stop", limit.is_some());
    }
}

#[test]
fn a_conversation_that_is_too_long_fails_only_if_it_is_not_compacted() {
    let error = json!({"kind": "error", "name": "ContextOverflowError", "words": "Too long"});
    let (mut compacted, mut stuck) = (working(), working());
    assert_eq!(hear(&mut compacted, "main", error.clone()).signs, []);
    signs(&mut compacted, "main", "compacted");
    assert_eq!(signs(&mut compacted, "main", "idle"), [Sign::Ended]);
    hear(&mut stuck, "main", error);
    assert_eq!(signs(&mut stuck, "main", "idle"), [Sign::Failed("Too long".to_owned())]);
}

#[test]
fn a_turn_has_not_ended_while_a_helper_works() {
    let mut cli = working();
    signs(&mut cli, "helper", "busy");
    assert_eq!(signs(&mut cli, "main", "idle"), [Sign::Waiting]);
    assert_eq!(signs(&mut cli, "helper", "idle"), []);
    signs(&mut cli, "main", "busy");
    assert_eq!(signs(&mut cli, "main", "idle"), [Sign::Ended]);
}

#[test]
fn tokens_count_with_reasoning_and_not_again_in_a_fork() {
    let tokens = json!({"input": 1, "output": 2, "reasoning": 3, "cache": {"read": 4, "write": 6}});
    let step = json!({"kind": "step", "tokens": tokens});
    let used = Usage { input: 1, output: 5, cache_write: 6, cache_read: 4 };
    assert_eq!(hear(&mut working(), "main", step.clone()).signs, [Sign::Used(used)]);
    assert_eq!(hear(&mut working(), "fork", step).signs, []);
}

#[test]
fn only_what_is_under_the_input_box_shows_a_turn() {
    let look = |rows: [&str; 3]| {
        Opencode::default().look(&View { rows: &rows.map(String::from), ..View::default() })
    };
    assert_eq!(look(["hello", "  ╹▀▀▀", "  esc interrupt"]), Shows::Busy);
    assert_eq!(look(["╹ esc interrupt", "  ╹▀▀▀", "  ctrl+p commands"]), Shows::Prompt);
    assert_eq!(look(["", "Loading", ""]), Shows::Unknown);
}

#[test]
fn the_users_settings_for_the_launch_keep_their_text_and_order() {
    let own = r#"{"permission": {"z": "deny", "*": "ask"}, /* mine */ "plugin": ["a"]}"#;
    let both = with_plugin(own.as_ref(), "/b").unwrap();
    assert_eq!(both, own.replace(r#"["a"]"#, r#"["a", "/b"]"#));
    let alone: Value = serde_json::from_str(&with_plugin("".as_ref(), "/b").unwrap()).unwrap();
    assert_eq!(alone, json!({"plugin": ["/b"]}));
    for wrong in ["{", "[]", r#"{"plugin": "a"}"#] {
        assert!(with_plugin(wrong.as_ref(), "/b").unwrap_err().to_string().contains(SETTINGS));
    }
}

#[test]
fn a_model_without_its_provider_is_refused() {
    let parts = model(&"router/maker/big".parse().unwrap()).unwrap()["parts"].take();
    assert_eq!(parts, json!({"providerID": "router", "modelID": "maker/big"}));
    assert!(model(&"big".parse().unwrap()).unwrap_err().to_string().contains("PROVIDER/MODEL"));
}

#[test]
fn what_the_start_rewrote_is_put_back_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".opencode")).unwrap();
    let names = ["opencode.json", "opencode.jsonc", ".opencode/package.json"];
    let [rewritten, edited, manifest] = names.map(|name| folder.path().join(name));
    for path in [&rewritten, &edited, &manifest] {
        fs::write(path, "\n{\"a\": 1}").unwrap();
    }
    let mut rewrites = Rewrites::before_start(folder.path());
    let stamped = |rest| format!("{{\n  \"$schema\": \"https://opencode.ai/config.json\",{rest}");
    let installed = r#"{"dependencies": {"@opencode-ai/plugin": "1"}}"#;
    fs::write(&rewritten, stamped("\"a\": 1}")).unwrap();
    fs::write(&edited, stamped("\"a\": 2}")).unwrap();
    fs::write(&manifest, installed).unwrap();
    rewrites.undo();
    let read = |path| fs::read_to_string(path).unwrap();
    assert_eq!([&rewritten, &manifest].map(read), ["\n{\"a\": 1}"; 2]);
    assert_eq!(read(&edited), stamped("\"a\": 2}"));

    fs::write(&manifest, installed).unwrap();
    rewrites.undo();
    assert_eq!(read(&manifest), installed, "this time the change is the agent's");
}
