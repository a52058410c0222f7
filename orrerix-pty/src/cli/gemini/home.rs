//! The home that a launch runs in, since no option adds a hook or a server.
//!
//! It is made of links to the user's own, so that sign-in, sessions, extensions and instructions
//! stay theirs. Only the settings are a copy. It lies in the user's `.gemini/tmp` and not in our
//! data folder: settings can hold keys, and a renewed sign-in is written in place of its link.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use orrerix_engine::Effort;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::tools::MEMORY;
use crate::cli::{Plan, SERVER, Setup, jsonc};
use crate::{Error, folders, process};

/// What a home's name starts with. The host's pid follows.
const PREFIX: &str = "orrerix.";
const HOME: &str = "GEMINI_CLI_HOME";
const TRUST_FILE: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

/// It is removed when dropped.
pub(super) struct Home(TempDir);

impl Home {
    /// Makes it, and adds to the plan what sends the CLI there.
    pub(super) fn new(setup: &Setup<'_>, plan: &mut Plan) -> Result<Self, Error> {
        let path = |name| {
            let value = setup.env.get(name).filter(|value| !value.is_empty())?;
            Some(setup.launch.workspace.dir.join(value))
        };
        let real = path(HOME).or_else(|| path("HOME")).ok_or_else(|| {
            Error::Launch("gemini's settings cannot be found, because HOME is not set".to_owned())
        })?;
        let theirs = real.join(".gemini");
        read_settings(&setup.launch.workspace.dir.join(".gemini/settings.json"))?;
        let mut settings = read_settings(&theirs.join("settings.json"))?;
        adjust(&mut settings, setup.agent.agent.effort.as_ref());

        let temp = theirs.join("tmp");
        folders::create(&temp)?;
        remove_abandoned(&temp);
        let home = tempfile::Builder::new()
            .prefix(&format!("{PREFIX}{}.", std::process::id()))
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(&temp)
            .map_err(Error::io("make a folder in", &temp))?;
        let ours = home.path().join(".gemini");
        // A setting may name any path that starts with `~`.
        link_all(&real, home.path(), &[".gemini"])?;
        link_all(&theirs, &ours, &["settings.json", "extensions", MEMORY])?;
        // Linked even if there is none yet, or a first memory would go with this home.
        let memory = ours.join(MEMORY);
        symlink(theirs.join(MEMORY), &memory).map_err(Error::io("make", &memory))?;
        link_all(&theirs.join("extensions"), &ours.join("extensions"), &[SERVER])?;
        folders::write(&ours.join("settings.json"), settings.to_string().as_bytes())?;
        plan.env(HOME, home.path());

        let home = Self(home);
        let trust_file = path(TRUST_FILE).unwrap_or_else(|| theirs.join("trustedFolders.json"));
        let asks = settings["security"]["folderTrust"]["enabled"] != false;
        home.arrange_trust(setup, &trust_file, asks, plan)?;
        Ok(home)
    }

    pub(super) fn add_to_extension(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.0.path().join(".gemini/extensions").join(SERVER).join(name);
        folders::write(&path, text.as_bytes())
    }

    /// Its file tools reach the run's documents only if that folder is trusted, which takes a copy
    /// of the user's decisions. Where they have one yet to make, it must go in their own file, and
    /// the agent reads the documents by shell.
    fn arrange_trust(
        &self,
        setup: &Setup<'_>,
        file: &Path,
        asks: bool,
        plan: &mut Plan,
    ) -> Result<(), Error> {
        let mut rules: BTreeMap<PathBuf, Trust> = jsonc::read(file)?;
        if setup.trusts_folder {
            plan.env("GEMINI_CLI_TRUST_WORKSPACE", "true");
        }
        let will_ask = asks && !setup.trusts_folder && !trusts(&rules, &setup.launch.workspace.dir);
        // It splits the option at commas.
        let documents = setup.agent.documents.to_str().filter(|path| !path.contains(','));
        let Some(documents) = documents.filter(|_| !will_ask) else {
            plan.env(TRUST_FILE, file);
            return Ok(());
        };
        folders::create(documents.as_ref())?;
        rules.insert(documents.into(), Trust::Folder);
        let copy = self.0.path().join(".gemini/trusted-for-this-launch.json");
        folders::write(&copy, json!(rules).to_string().as_bytes())?;
        plan.env(TRUST_FILE, copy);
        plan.args([format!("--include-directories={documents}")]);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
enum Trust {
    #[serde(rename = "TRUST_FOLDER")]
    Folder,
    #[serde(rename = "TRUST_PARENT")]
    Parent,
    #[serde(rename = "DO_NOT_TRUST")]
    Refused,
}

/// Its own reckoning: of the rules that cover a folder, the one with the longest path counts.
fn trusts(rules: &BTreeMap<PathBuf, Trust>, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = real(folder);
    let covering = rules.iter().filter(|(path, trust)| {
        let parent = path.parent().filter(|_| **trust == Trust::Parent);
        folder.starts_with(real(parent.unwrap_or(path)))
    });
    let rule = covering.max_by_key(|(path, _)| path.as_os_str().len());
    rule.is_some_and(|(_, trust)| *trust != Trust::Refused)
}

/// Settings that leave hooks on. A repository's outrank any that we could write.
fn read_settings(path: &Path) -> Result<Value, Error> {
    let settings = Value::Object(jsonc::read::<Map<_, _>>(path)?);
    if settings["hooksConfig"]["enabled"] == false {
        return Err(jsonc::hooks_are_off("gemini", "hooksConfig.enabled", path));
    }
    Ok(settings)
}

fn adjust(settings: &mut Value, effort: Option<&Effort>) {
    // The title is how we see that it works or waits.
    *entry(settings, &["ui", "hideWindowTitle"]) = false.into();
    *entry(settings, &["ui", "dynamicWindowTitle"]) = true.into();
    // Or it would show nothing of its first retries.
    *entry(settings, &["ui", "errorVerbosity"]) = "full".into();
    if let Some(Value::Array(allowed)) = settings.pointer_mut("/mcp/allowed")
        && !allowed.is_empty()
    {
        allowed.push(SERVER.into());
    }
    if let Some(effort) = effort.map(Effort::as_str) {
        // Gemini 3 takes a level, and earlier models a number of tokens.
        let thinking = match effort.parse::<u32>() {
            Ok(tokens) => json!({"thinkingBudget": tokens}),
            Err(_) => json!({"thinkingLevel": effort.to_uppercase()}),
        };
        let rule = json!({
            "match": {"isChatModel": true},
            "modelConfig": {"generateContentConfig": {"thinkingConfig": thinking}},
        });
        match entry(settings, &["modelConfigs", "customOverrides"]) {
            Value::Array(rules) => rules.push(rule),
            rules => *rules = json!([rule]),
        }
    }
}

/// The value at a path of keys. Whatever is in the way becomes an object.
fn entry<'a>(settings: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    keys.iter().fold(settings, |at, key| {
        if !at.is_object() {
            *at = json!({});
        }
        &mut at[key]
    })
}

/// Makes the folder `to`, with a link to each entry of `from`, if there is such a folder.
fn link_all(from: &Path, to: &Path, except: &[&str]) -> Result<(), Error> {
    folders::create(to)?;
    let entries = fs::read_dir(from).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| !except.iter().any(|name| entry.file_name() == *name)) {
        let link = to.join(entry.file_name());
        symlink(entry.path(), &link).map_err(Error::io("make", &link))?;
    }
    Ok(())
}

/// Removes the homes of hosts that were killed.
fn remove_abandoned(temp: &Path) {
    for entry in fs::read_dir(temp).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let host =
            name.to_str().and_then(|n| n.strip_prefix(PREFIX)?.split_once('.')?.0.parse().ok());
        if host.is_some_and(|pid| process::find(pid).is_none()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_particular_rule_says_whether_a_folder_is_trusted() {
        let rules =
            json!({"/a/b": "TRUST_PARENT", "/a/secret": "DO_NOT_TRUST", "/c": "TRUST_FOLDER"});
        let rules = serde_json::from_value(rules).unwrap();
        for (folder, is_trusted) in
            [("/a/x", true), ("/a/secret/x", false), ("/c/x", true), ("/c-worktrees/x", false)]
        {
            assert_eq!(trusts(&rules, folder.as_ref()), is_trusted, "{folder}");
        }
    }

    #[test]
    fn the_users_settings_are_added_to() {
        let mut settings = json!({
            "ui": "nonsense",
            "mcp": {"allowed": ["own"]},
            "modelConfigs": {"customOverrides": ["theirs"]},
        });
        adjust(&mut settings, Some(&"512".parse().unwrap()));
        assert_eq!(settings["mcp"]["allowed"], json!(["own", SERVER]));
        let rules = &settings["modelConfigs"]["customOverrides"];
        assert_eq!(rules[0], "theirs");
        let thinking = &rules[1]["modelConfig"]["generateContentConfig"]["thinkingConfig"];
        assert_eq!(*thinking, json!({"thinkingBudget": 512}));
    }

    #[test]
    fn an_abandoned_home_goes_and_what_it_links_to_stays() {
        let theirs = tempfile::tempdir().unwrap();
        let temp = theirs.path().join("tmp");
        let live = temp.join(format!("{PREFIX}{}.a", std::process::id()));
        let dead = temp.join(format!("{PREFIX}{}.a", i32::MAX));
        folders::write(&temp.join("project/chats/one"), b"").unwrap();
        for home in [&live, &dead] {
            link_all(theirs.path(), home, &[]).unwrap();
        }
        remove_abandoned(&temp);
        assert!(live.join("tmp/project/chats/one").exists() && !dead.exists());
    }
}
