//! Completions and manual pages.

use crate::support::{Rig, assert_has, read, write};

#[test]
fn bash_completes_commands_options_and_their_words() {
    let rig = Rig::new();
    write(&rig.root.join("complete.bash"), &rig.ok("completions bash"));
    let complete = |words: &str| {
        rig.sh(&format!(
            "source ../complete.bash; COMP_WORDS=(orrerix {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _orrerix orrerix \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[*]}}\""
        ))
    };
    assert_eq!(complete("foll"), "follow-up");
    assert_eq!(complete("run --review-c"), "--review-cli");
    assert_eq!(complete("run --approval-mode au"), "auto_review");
    for shell in ["zsh", "fish"] {
        assert_has(&rig.ok(&format!("completions {shell}")), "review-cli");
    }
}

#[test]
fn every_page_that_the_manual_refers_to_is_written() {
    let rig = Rig::new();
    let page = rig.ok("man");
    rig.ok("man ../man1");
    assert_eq!(read(rig.root.join("man1/orrerix.1")).trim(), page.trim());
    let names: Vec<_> = page.lines().filter_map(|line| line.strip_suffix("(1)")).collect();
    assert!(names.len() > 20, "{page}");
    for name in names {
        assert_has(
            &read(rig.root.join(format!("man1/{}.1", name.replace('\\', "")))),
            ".SH SYNOPSIS",
        );
    }
    assert_has(&rig.fails("man app.txt", 1), "cannot write in app.txt");
}
