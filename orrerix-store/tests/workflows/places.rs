use std::fs;

use orrerix_store::{Error, Source};

use crate::Desk;

fn described(description: &str) -> String {
    format!("description = '{description}'\n[[steps]]\nid = 'a'\ntask = 'x'\n")
}

/// The names of the workflows that are not built in, and how many files are broken.
fn own(desk: &Desk) -> (Vec<String>, usize) {
    let listing = desk.workflows().list();
    let own = listing.found.iter().filter(|found| found.source != Source::BuiltIn);
    (own.map(|found| found.workflow.name().to_owned()).collect(), listing.broken.len())
}

#[test]
fn each_place_replaces_those_below_it_as_soon_as_it_is_saved() {
    let desk = Desk::new();
    let workflows = desk.workflows();
    assert_eq!(desk.find("code_audit").unwrap().source, Source::BuiltIn);
    for (folder, source) in
        [("home", Source::User), (".orek", Source::Project), (".orrerix", Source::Project)]
    {
        let file = format!("{folder}/workflows/code_audit.toml");
        desk.save(&file, described(folder));
        let found = workflows.find("code_audit", desk.0.path()).unwrap();
        assert_eq!((found.workflow.description(), found.source), (folder, source));
        assert_eq!(found.path, Some(desk.0.path().join(file)));
        let listed = workflows.list().found;
        assert!(listed.len() == 3 && listed.contains(&found));
    }
}

#[test]
fn a_name_in_the_file_beats_the_name_of_the_file() {
    let desk = Desk::new();
    desk.save(".orrerix/workflows/file.toml", format!("name = 'given'\n{}", described("")));
    desk.save(".orrerix/workflows/v1.2.TOML", described(""));
    assert_eq!(desk.find("v1.2").unwrap().workflow.name(), "v1.2");
    assert_eq!(
        desk.refusal("file"),
        "there is no workflow named \"file\"; use one of: adversarial_verify, code_audit, \
         deep_research, given, v1.2, or the path of a file"
    );
}

#[test]
fn only_visible_workflow_files_directly_in_a_folder_count() {
    let desk = Desk::new();
    for file in ["sub/a.toml", "dir.toml/a.toml", "._a.toml", "a.toml~", "README.md"] {
        desk.save(&format!(".orrerix/workflows/{file}"), described(""));
    }
    assert_eq!(own(&desk), (vec![], 0));
}

#[test]
fn a_broken_file_hides_no_other() {
    let desk = Desk::new();
    desk.save(".orrerix/workflows/a.yaml", "steps: [");
    desk.save(".orrerix/workflows/b.toml", described(""));
    desk.save("home/workflows/b.json", "{}");
    std::os::unix::fs::symlink("gone", desk.0.path().join(".orrerix/workflows/c.toml")).unwrap();
    assert_eq!(own(&desk), (vec!["b".to_owned()], 3));
    assert_eq!(desk.find("b").unwrap().source, Source::Project);
    assert!(desk.refusal("c").contains("this link leads nowhere"));
    assert!(desk.refusal("d").ends_with("`orrerix workflow list` says why"));
}

#[test]
fn a_broken_file_is_not_passed_over_for_the_one_that_it_replaces() {
    let files = [
        ("code_audit.toml", "steps = ["),
        ("code_audit.yaml", "steps: []"),
        ("code_audit.json", "\0"),
        ("mine.toml", "name = 'code_audit'"),
        ("mine.toml", "name = 'code_audit'\nsteps = ["),
        ("mine.yaml", "steps: [\nname: code_audit # ours"),
        ("mine.json", "{\"name\": \"code_audit\", \"steps\": ["),
    ];
    for (file, text) in files {
        let (desk, file) = (Desk::new(), format!(".orrerix/workflows/{file}"));
        desk.save(&file, text);
        assert!(desk.refusal("code_audit").starts_with(&file), "{text}");
        let listed = desk.workflows().list().found;
        let names: Vec<_> = listed.iter().map(|found| found.workflow.name()).collect();
        assert_eq!(names, ["adversarial_verify", "deep_research"]);
    }
}

#[test]
fn a_folder_that_cannot_be_read_is_not_passed_over() {
    let desk = Desk::new();
    fs::create_dir(desk.0.path().join(".orek")).unwrap();
    std::os::unix::fs::symlink("workflows", desk.0.path().join(".orek/workflows")).unwrap();
    assert!(matches!(desk.find("code_audit"), Err(Error::Io { .. })));
    assert_eq!(own(&desk), (vec![], 1));
}

#[test]
fn two_files_of_a_folder_share_a_name_only_if_they_agree() {
    let desk = Desk::new();
    desk.save("home/workflows/a.toml", described(""));
    desk.save("home/workflows/a.yaml", "steps: [{id: a, task: x}]");
    assert_eq!(own(&desk), (vec!["a".to_owned()], 0));
    desk.save("home/workflows/a.yaml", "steps: [{id: a, task: y}]");
    assert_eq!(own(&desk), (vec![], 1));
    assert_eq!(
        desk.refusal("a"),
        "home/workflows/a.yaml: home/workflows/a.toml holds another workflow named `a`; rename or \
         remove one of the two"
    );
}

#[test]
fn a_path_means_a_file_and_a_bare_name_never_does() {
    let desk = Desk::new();
    desk.save("code_audit", "not a workflow");
    desk.save("a.toml", described(""));
    assert_eq!(desk.find("code_audit").unwrap().source, Source::BuiltIn);
    let path = desk.0.path().join("a.toml");
    for spelling in ["a.toml", "./a.toml", path.to_str().unwrap()] {
        let found = desk.find(spelling).unwrap();
        assert_eq!((found.source, found.path.as_ref()), (Source::File, Some(&path)));
    }
    assert_eq!(desk.refusal("./b.toml"), "b.toml: there is no such file; check the path");
    assert!(desk.refusal("./code_audit").contains("ends in .toml, .json, .yaml or .yml"));
}
