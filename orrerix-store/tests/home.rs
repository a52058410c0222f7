//! A user's folders, and the presets and trust that are kept there.
#![cfg(test)]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;

use orrerix_engine::{CommandLine, Preset};
use orrerix_store::{Error, Home, Presets, SqliteStore, Trust};
use tempfile::tempdir;

fn locate(variables: &[(&str, &str)]) -> Result<String, Error> {
    let home = Home::locate(&variables.iter().copied().collect())?;
    Ok(format!("{} {}", home.config_file().display(), home.data().display()))
}

fn preset(work: &str) -> Preset {
    Preset { work: work.to_owned(), ..Preset::default() }
}

fn commands(texts: &[&str]) -> Vec<CommandLine> {
    texts.iter().map(|text| text.parse().unwrap()).collect()
}

#[test]
fn the_home_comes_from_the_given_variables_alone() {
    let usual = "/u/.config/orrerix/config.toml /u/.local/share/orrerix";
    assert_eq!(locate(&[("HOME", "/u")]).unwrap(), usual);
    let ignored = [("HOME", "/u"), ("ORRERIX_HOME", ""), ("XDG_DATA_HOME", "relative")];
    assert_eq!(locate(&ignored).unwrap(), usual);
    let xdg = [("XDG_CONFIG_HOME", "/c"), ("XDG_DATA_HOME", "/d")];
    assert_eq!(locate(&xdg).unwrap(), "/c/orrerix/config.toml /d/orrerix");
    assert_eq!(locate(&[xdg[0], ("ORRERIX_HOME", "/o")]).unwrap(), "/o/config.toml /o/data");
    assert!(locate(&[("ORRERIX_HOME", "relative")]).unwrap().starts_with('/'));
    assert!(matches!(locate(&[]), Err(Error::NoHome)));
}

#[test]
fn the_data_folder_is_made_private_and_the_folder_above_is_left_alone() {
    let dir = tempdir().unwrap();
    let home = Home::at(dir.path());
    home.create().unwrap();
    for dir in [home.data(), dir.path()] {
        fs::set_permissions(dir, PermissionsExt::from_mode(0o755)).unwrap();
    }
    home.create().unwrap();
    let mode = |dir: &Path| dir.metadata().unwrap().mode() & 0o777;
    assert_eq!([mode(home.data()), mode(dir.path())], [0o700, 0o755]);
}

#[test]
fn another_users_data_folder_is_refused() {
    let dir = tempdir().unwrap();
    let home = Home::at(dir.path());
    // Only root can give a folder away, and to everyone else `/` is another's already.
    if rustix::process::geteuid().is_root() {
        home.create().unwrap();
        chown(home.data(), Some(65_534), None).unwrap();
    } else {
        symlink("/", home.data()).unwrap();
    }
    assert!(matches!(home.create(), Err(Error::NotOurs { .. })));
    assert!(matches!(SqliteStore::open(home.data()), Err(Error::NotOurs { .. })));
    assert!(matches!(Trust::new(&home).trusts_folder("/p"), Err(Error::NotOurs { .. })));
}

#[test]
fn presets_keep_any_text_and_leave_the_settings_alone() {
    let dir = tempdir().unwrap();
    let home = Home::at(dir.path().join("new"));
    let presets = Presets::new(&home);
    assert!(presets.get("x").unwrap_err().to_string().contains("`orrerix preset save`"));
    let odd = preset("\n'''\"\"\"\r\n[other]\nwork = 1\0\u{1b}\\ é\u{fffd}\r");
    presets.save("../a.b \"c\"", odd.clone()).unwrap();
    presets.save("strict", preset("first")).unwrap();
    presets.save("strict", preset("second")).unwrap();
    assert_eq!(presets.get("../a.b \"c\"").unwrap(), odd);

    presets.delete("../a.b \"c\"").unwrap();
    assert_eq!(presets.list().unwrap(), [("strict".to_owned(), preset("second"))].into());
    let unknown = presets.delete("lax").unwrap_err().to_string();
    assert_eq!(unknown, "there is no preset named \"lax\"; use one of: strict");
    assert_eq!(fs::read_dir(home.config()).unwrap().count(), 1);
    assert!(!home.config_file().exists());
}

#[test]
fn a_preset_that_could_not_be_read_back_is_refused() {
    let dir = tempdir().unwrap();
    let presets = Presets::new(&Home::at(dir.path()));
    for name in ["", " a", "a\nb", &"x".repeat(65)] {
        assert!(matches!(presets.save(name, preset("")), Err(Error::PresetName)), "{name}");
    }
    assert!(presets.save("huge", preset(&"x".repeat(8 << 20))).is_err());
    assert!(presets.list().unwrap().is_empty());
}

#[test]
fn a_linked_presets_file_stays_a_link() {
    let (dir, dotfiles) = (tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
    symlink(dotfiles.path(), dir.path().join("presets.toml")).unwrap();
    Presets::new(&Home::at(dir.path())).save("strict", preset("")).unwrap();
    assert!(fs::read_to_string(dotfiles.path()).unwrap().contains("[strict]"));
}

#[test]
fn a_broken_file_is_named_and_never_written_over() {
    let dir = tempdir().unwrap();
    let home = Home::at(dir.path());
    home.create().unwrap();
    let files = [home.config().join("presets.toml"), home.data().join("trust.json")];
    files.iter().for_each(|file| fs::write(file, "[broken").unwrap());
    let results = [Presets::new(&home).save("a", preset("")), Trust::new(&home).trust_folder("/p")];
    for (file, result) in files.iter().zip(results) {
        assert!(matches!(result, Err(Error::Invalid { path, .. }) if path == *file));
        assert_eq!(fs::read_to_string(file).unwrap(), "[broken");
    }
}

#[test]
fn writers_at_once_lose_nothing() {
    let dir = tempdir().unwrap();
    let home = &Home::at(dir.path().join("new"));
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    std::thread::scope(|scope| {
        for name in names {
            scope.spawn(move || Presets::new(home).save(name, preset(name)).unwrap());
            scope.spawn(move || Trust::new(home).trust_commands("/p", &commands(&[name])).unwrap());
        }
    });
    assert_eq!(Presets::new(home).list().unwrap().into_keys().collect::<Vec<_>>(), names);
    assert_eq!(Trust::new(home).untrusted("/p", &commands(&names)).unwrap(), []);
}

#[test]
fn trust_covers_one_project_and_the_exact_text() {
    let dir = tempdir().unwrap();
    let trust = Trust::new(&Home::at(dir.path()));
    let [root, twin] = [b"/caf\xe9", b"/caf\xe8"].map(|root| Path::new(OsStr::from_bytes(root)));
    let asked = commands(&["make", "make ", "npm ci", "npm ci"]);
    trust.trust_commands(root, &asked[..1]).unwrap();
    assert_eq!(trust.untrusted(root, &asked).unwrap(), asked[1..3]);
    assert_eq!(trust.untrusted(twin, &asked).unwrap(), asked[..3]);
    assert!(!trust.trusts_folder(root).unwrap());

    trust.trust_folder(root).unwrap();
    trust.trust_folder(twin).unwrap();
    assert!(trust.trusts_folder(root).unwrap() && !trust.trusts_folder(root.join("sub")).unwrap());
    assert_eq!(trust.untrusted(root, &asked).unwrap(), asked[1..3]);

    trust.revoke(root).unwrap();
    assert!(!trust.trusts_folder(root).unwrap() && trust.trusts_folder(twin).unwrap());
    assert_eq!(trust.untrusted(root, &asked).unwrap(), asked[..3]);
}

#[test]
fn a_project_is_the_same_through_a_link() {
    let (dir, project) = (tempdir().unwrap(), tempdir().unwrap());
    symlink(project.path(), dir.path().join("link")).unwrap();
    let trust = Trust::new(&Home::at(dir.path()));
    trust.trust_folder(dir.path().join("link")).unwrap();
    assert!(trust.trusts_folder(project.path()).unwrap());
}
