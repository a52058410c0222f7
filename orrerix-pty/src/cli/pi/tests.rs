use super::*;

fn hear(pi: &mut Pi, event: &Value) -> serde_json::Result<Heard> {
    pi.hook("event", &event.to_string())
}

#[test]
fn each_tool_has_its_intent() {
    let mut pi = Pi { ours: vec!["mcp__orrerix__report".to_owned()], has_started: true };
    for (name, input, intent) in [
        ("bash", json!({"command": "ls"}), Intent::Command("ls".to_owned())),
        ("edit", json!({"path": "a", "edits": []}), Intent::Edit(vec!["a".into()])),
        ("write", json!({"path": "~/a"}), Intent::Edit(vec!["~/a".into()])),
        ("read", json!({"path": "/a"}), Intent::Read(vec!["/a".into()])),
        ("grep", json!({"pattern": "a"}), Intent::Read(vec![".".into()])),
        ("mcp__orrerix__report", json!({}), Intent::Harmless),
        ("mcp__orrerix__extra__report", json!({}), Intent::Foreign),
        ("powershell", json!({"command": "ls"}), Intent::Foreign),
    ] {
        let heard = hear(&mut pi, &json!({"kind": "tool", "name": name, "input": input}));
        assert_eq!(heard.unwrap().tool.unwrap().intent, intent, "{name}");
    }
}

#[test]
fn a_write_whose_path_cannot_be_read_is_an_error_and_so_denied() {
    let call = json!({"kind": "tool", "name": "write", "input": {"file": "a"}});
    assert!(hear(&mut Pi::default(), &call).is_err());
}

#[test]
fn a_limit_is_told_from_other_errors_by_status_or_wording() {
    for (status, words, is_limit) in [
        (Some(429), "slow down", true),
        (Some(400), "Your credit balance is too low", true),
        (None, "You have hit your ChatGPT usage limit", true),
        (Some(401), "Invalid API key", false),
        (None, "Connection error", false),
    ] {
        let error = json!({"words": words, "status": status});
        let settled = json!({"kind": "settled", "aborted": false, "error": error});
        let sign = match is_limit {
            true => Sign::Limit { words: words.to_owned(), resets_at: None },
            false => Sign::Failed(words.to_owned()),
        };
        assert_eq!(hear(&mut Pi::default(), &settled).unwrap().signs, [sign]);
    }
}

#[test]
fn the_words_of_a_dialog_mean_nothing_once_a_model_could_have_printed_them() {
    let mut pi = Pi::default();
    let view = View { rows: &["Trust project folder?".to_owned()], ..View::default() };
    assert_eq!(pi.look(&view), Shows::Dialog);
    hear(&mut pi, &json!({"kind": "session", "id": "a", "switched": false})).unwrap();
    assert_eq!(pi.look(&view), Shows::Unknown);
}

#[test]
fn an_unknown_effort_is_refused_with_the_known_ones() {
    let why = level(&"hard".parse().unwrap()).unwrap_err().to_string();
    assert!(why.contains("`hard`") && why.contains("medium, high"), "{why}");
}
