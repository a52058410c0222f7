use proptest::prelude::*;

use super::shell::{MAX_DEPTH, MAX_LENGTH};
use super::*;

const TABLE: &str = include_str!("commands.txt");

/// The rules must not care that a home lies in a temporary folder, or how it is spelt.
const HOMES: [&str; 3] = ["/home/ann", "/tmp/test-1/home", "/private/var/folders/x/a [b]"];

const FREE: &str = "yyy yyy yyy";
const ORDINARY: &str = "nnn ?yy ?yy";
const CHANGE: &str = "nnn nnn ?yy";
const RISKY_READ: &str = "??y ??y ??y";
const RISKY_CHANGE: &str = "nnn nnn ??y";
const FORBIDDEN: &str = "nnn nnn nnn";

fn ruling(home: &str, tool: &str, intent: &Intent, role: Role, mode: ApprovalMode) -> Ruling {
    let at = |path: &str| FsPath::from(Path::new(home).join(path));
    let workspace = Workspace {
        dir: at("app-worktrees/fix"),
        branch: Some("orrerix/fix".to_owned()),
        git_dirs: vec![at("app/.git/worktrees/fix"), at("app/.git")],
        base_tree: None,
    };
    let attempt = Attempt {
        tool: tool.to_owned(),
        intent: intent.clone(),
        digest: String::new(),
        cwd: workspace.dir.clone(),
        home: Some(home.into()),
        scratch: vec!["/scratch".into()],
        patience: Span::minutes(1),
    };
    let documents = &at("data/runs/1a2b3c4d");
    judge(
        &attempt,
        &Standing { role, mode, workspace: &workspace, documents, default_branch: Some("trunk") },
    )
}

/// The rulings for every role and mode, as the table writes them.
fn rulings(home: &str, tool: &str, intent: &Intent) -> String {
    let of_role = |role| {
        let letters =
            ApprovalMode::ALL.iter().map(|mode| match ruling(home, tool, intent, role, *mode) {
                Ruling::Allow => 'y',
                Ruling::Ask(_) => '?',
                Ruling::Deny(_) | Ruling::Park => 'n',
            });
        letters.collect::<String>()
    };
    [Role::Planner, Role::Reviewer, Role::Worker].map(of_role).join(" ")
}

fn command(text: &str, role: Role) -> Ruling {
    ruling(HOMES[0], "Bash", &Intent::Command(text.to_owned()), role, ApprovalMode::AutoReview)
}

/// Each command with the rulings that it should get.
fn table() -> Vec<(String, &'static str)> {
    let (mut rows, mut expected) = (Vec::<(String, _)>::new(), "");
    for line in TABLE.lines() {
        if let Some(heading) = line.strip_prefix('[') {
            expected = heading.split_once(']').unwrap().0;
        } else if let Some(text) = line.strip_prefix("$ ") {
            rows.push((text.to_owned(), expected));
        } else if let Some(more) = line.strip_prefix('>') {
            rows.last_mut().unwrap().0.extend(["\n", more.strip_prefix(' ').unwrap_or(more)]);
        }
    }
    rows
}

#[test]
fn every_command_in_the_table_gets_its_rulings() {
    let table = table();
    assert!(table.len() > 300, "{}", table.len());
    let mut wrong = Vec::new();
    for (text, expected) in table {
        // A shell would split the third home wherever a command leaves it unquoted.
        let splits = text.contains("$HOME/") && !text.contains("\"$HOME/");
        for home in &HOMES[..if splits { 2 } else { 3 }] {
            let found = rulings(home, "Bash", &Intent::Command(text.clone()));
            if found != expected {
                let worker = command(&text, Role::Worker);
                wrong.push(format!("{text}\n    {found}, not {expected}, in {home}: {worker:?}"));
                break;
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn file_tools_are_ruled_by_where_the_file_lies() {
    for home in HOMES {
        let paths =
            |paths: &[&str]| paths.iter().map(|path| Path::new(home).join(path).into()).collect();
        for (intent, expected) in [
            (Intent::Harmless, FREE),
            (
                Intent::Read(paths(&[
                    "app-worktrees/fix",
                    "app/src",
                    "data/runs/1a2b3c4d/plan.md",
                ])),
                FREE,
            ),
            (Intent::Read(paths(&["app-worktrees/fix/.env", "app-worktrees/fix/.npmrc"])), FREE),
            (Intent::Read(paths(&["app/README.md", ".ssh/id_ed25519"])), RISKY_READ),
            (Intent::Read(paths(&[".config"])), RISKY_READ),
            (Intent::Edit(paths(&["/tmp/notes.md", "/scratch/a", ".cache/tool/a"])), ORDINARY),
            (Intent::Edit(paths(&["app-worktrees/fix/src/config"])), CHANGE),
            (Intent::Edit(paths(&["app/.git/info/exclude"])), CHANGE),
            (Intent::Edit(Vec::new()), CHANGE),
            (Intent::Edit(paths(&["app-worktrees/fix/a", "app/src/main.rs"])), RISKY_CHANGE),
            (Intent::Edit(paths(&["app-worktrees/fix-2/a"])), RISKY_CHANGE),
            (Intent::Edit(paths(&["app/.git/config"])), RISKY_CHANGE),
            (Intent::Edit(paths(&[".bashrc"])), RISKY_CHANGE),
        ] {
            assert_eq!(rulings(home, "Tool", &intent), expected, "{intent:?}");
        }
    }
}

#[test]
fn a_foreign_tool_is_ruled_by_its_name() {
    const UNKNOWN: &str = "??y ?yy ?yy";
    for (tool, expected) in [
        ("mcp__docs__lookup", UNKNOWN),
        ("mcp__github__create_pull_request", UNKNOWN),
        ("mcp__github__list_tags", UNKNOWN),
        ("mcp__github__get_label", UNKNOWN),
        ("gitlab_create_merge_request", UNKNOWN),
        ("browser_close", UNKNOWN),
        ("mcp__filesystem__write_file", CHANGE),
        ("mcp__github__merge_pull_request", FORBIDDEN),
        ("gitlab.mergeMergeRequest", FORBIDDEN),
        ("github-closeIssue", FORBIDDEN),
        ("add_labels_to_issue", FORBIDDEN),
        ("create_tag", FORBIDDEN),
    ] {
        assert_eq!(rulings(HOMES[0], tool, &Intent::Foreign), expected, "{tool}");
    }
}

#[test]
fn a_ruling_says_why() {
    let cases = [
        (Role::Worker, "git push -f && sudo rm -r /opt/$NAME"),
        (Role::Worker, "rm /a /b /c /d /e"),
        (Role::Worker, "cat ~/.ssh/id_rsa > ~/app/key"),
        (Role::Worker, "rm -r $DIR"),
        (Role::Worker, "$TOOL"),
        (Role::Worker, "git push origin trunk"),
        (Role::Worker, "git push origin $BRANCH"),
        (Role::Reviewer, "cargo fmt"),
        (Role::Reviewer, "ls )"),
        (Role::Planner, "cargo test"),
    ];
    let lines = cases.map(|(role, text)| format!("{role}: {text}\n    {:?}", command(text, role)));
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn a_large_file_and_a_long_script_are_understood() {
    let file = format!("cat > big.rs <<'EOF'\n{}EOF", "if (a) { b(\"it's\"); }\n".repeat(10_000));
    let files = "cat > a.txt <<EOF\ntext\nEOF\n".repeat(40);
    for text in [file, files, vec!["cargo test"; 1_000].join(" && ")] {
        assert_eq!(command(&text, Role::Worker), Ruling::Allow);
    }
}

#[test]
fn a_command_past_a_limit_cannot_be_told() {
    let nest =
        |open: &str, close: &str, depth| format!("{}ls{}", open.repeat(depth), close.repeat(depth));
    let mut texts = vec![
        format!("echo {}", "x".repeat(MAX_LENGTH)),
        format!("a=xx; {}", "a=$a$a; ".repeat(64)),
        format!("ls {}", "{a,b}".repeat(64)),
        nest("for a in 1 2 3 4 5 6 7 8; do ", "; done", 12),
        "<<a\n".repeat(60_000),
        nest("env ", "", 10_000),
        nest("eval ", "", 10_000),
        format!("cat <<EOF\n{}\nEOF", nest("$(if ", ")", 200)),
    ];
    for (open, close) in [("( ", " )"), ("echo $(", ")"), ("{ ", "; }"), ("echo \"${a:-", "}\"")] {
        assert_eq!(command(&nest(open, close, 8), Role::Planner), Ruling::Allow, "{open}");
        texts.extend([
            nest(open, close, MAX_DEPTH + 1),
            nest(open, close, 15_000),
            nest(open, "", 15_000),
        ]);
    }
    for text in texts {
        assert_eq!(command(&text, Role::Worker), command("ls )", Role::Worker), "{text:.60}");
    }
}

/// Commands of the table, cut up and joined by shell's punctuation.
fn shell_like() -> impl Strategy<Value = String> {
    let rows = prop::sample::select(table().into_iter().map(|(text, _)| text).collect::<Vec<_>>());
    let cut = (rows, 0..40_usize, 0..80_usize).prop_map(|(text, skip, take)| {
        text.chars().skip(skip.saturating_sub(20)).take(take).collect()
    });
    let piece =
        prop_oneof![4 => cut, 4 => "[ \n;|&<>(){}$`'\"\\\\~=#\\[\\]-]{1,3}", 1 => "(?s).{0,4}"];
    prop::collection::vec(piece, 0..8).prop_map(|pieces: Vec<String>| pieces.concat())
}

proptest! {
    #[test]
    fn any_text_gets_a_ruling_that_is_no_laxer_for_a_stricter_role(text in shell_like()) {
        let rank = |role| match command(&text, role) {
            Ruling::Allow => 0,
            Ruling::Ask(_) => 1,
            Ruling::Deny(_) | Ruling::Park => 2,
        };
        prop_assert!([Role::Worker, Role::Reviewer, Role::Planner].map(rank).is_sorted());
    }

    #[test]
    fn nothing_that_follows_hides_a_forbidden_command(text in shell_like()) {
        let intent = Intent::Command(format!("git tag v1\n{text}"));
        let ruling = ruling(HOMES[0], "Bash", &intent, Role::Worker, ApprovalMode::Yolo);
        prop_assert!(matches!(ruling, Ruling::Deny(_)));
    }
}
