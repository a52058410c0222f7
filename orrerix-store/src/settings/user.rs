//! The user's `config.toml`.

use std::collections::BTreeMap;

use orrerix_engine::driver::CliSettings;
use orrerix_engine::{
    AgentSpec, AutoContinue, CliName, Effort, ModelName, Role, RunOptions, StartMode,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{Continuations, LIMIT_MIB, ProjectSettings, UiSettings};
use crate::{Error, Home, Result, disk, text_file};

/// A user's settings. Its JSON schema is that of their `config.toml`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(from = "SettingsFile")]
#[non_exhaustive]
pub struct Settings {
    /// The choices for a run that leaves them out. `approval_mode` falls back on the file's
    /// `exec.default_approval_mode`.
    pub defaults: RunOptions,
    /// How agents go on by themselves, and the profiles that they can be started with.
    pub agent: AgentSettings,
    /// Where traces go.
    pub observe: ObserveSettings,
    /// How the user is told that a run needs them.
    pub notify: NotifySettings,
    /// How the terminal UI takes keys and the mouse.
    pub ui: UiSettings,
    /// Changes to the built-in agent CLIs, and custom agents.
    pub cli: BTreeMap<CliName, CliSettings>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SettingsFile {
    /// The choices for a run that leaves them out: any option of `orrerix run`.
    defaults: RunOptions,
    /// How agents' tool calls are approved.
    exec: ExecSettings,
    /// How agents go on by themselves, and the profiles that they can be started with.
    agent: AgentSettings,
    /// Where traces go.
    observe: ObserveSettings,
    /// How you are told that a run needs you.
    notify: NotifySettings,
    /// How the terminal UI takes keys and the mouse.
    ui: UiSettings,
    /// Changes to the built-in agent CLIs, and custom agents, by name.
    cli: BTreeMap<CliName, CliSettings>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ExecSettings {
    /// The mode that runs start in, unless `defaults.approval_mode` names one.
    default_approval_mode: Option<StartMode>,
}

/// The `[agent]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentSettings {
    /// Whether an agent that stops with tasks unfinished is told to go on.
    pub auto_continue: bool,
    /// How often it is told so for one request, unless the project says otherwise.
    pub max_auto_continuation_attempts: Continuations,
    /// Named ways to start an agent.
    pub subagent_profiles: BTreeMap<String, Profile>,
}

/// A named way to start an agent.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Profile {
    /// Its CLI.
    pub cli: Option<CliName>,
    /// Its model.
    pub model: Option<ModelName>,
    /// Its reasoning effort.
    pub reasoning_effort: Option<Effort>,
    /// Added to the instructions of its role.
    pub instructions: String,
    /// What it may do.
    #[serde(deserialize_with = "helper_role")]
    #[schemars(with = "Option<String>", extend("enum" = ["planner", "worker", "reviewer"]))]
    pub role: Option<Role>,
}

fn helper_role<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Role>, D::Error> {
    let word = String::deserialize(from)?;
    let role = word.parse().ok().filter(|role| *role != Role::Lead).map(Some);
    let mend = "choose planner, worker or reviewer";
    role.ok_or_else(|| {
        serde::de::Error::custom(format!("`{word}` is no role of a profile; {mend}"))
    })
}

/// The `[observe]` table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ObserveSettings {
    /// The address of an OpenTelemetry collector, such as `http://localhost:4318`.
    #[serde(deserialize_with = "http_url")]
    #[schemars(with = "Option<String>", extend("pattern" = "^https?://[^\\s/]\\S*$"))]
    pub otlp_endpoint: Option<String>,
    /// Headers to send to it, such as an API key.
    pub otlp_headers: BTreeMap<String, String>,
}

fn http_url<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let url = String::deserialize(from)?;
    let host = url.strip_prefix("http://").or(url.strip_prefix("https://")).unwrap_or_default();
    if host.is_empty() || host.starts_with('/') || host.contains(char::is_whitespace) {
        let mend = "give a collector's OTLP/HTTP address, such as http://localhost:4318";
        return Err(serde::de::Error::custom(format!("this is no http or https URL; {mend}")));
    }
    Ok(Some(url))
}

/// The `[notify]` table.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NotifySettings {
    /// A program and its arguments, which gets each needs-you item as JSON on its standard input.
    pub command: Vec<String>,
    /// Whether each item is also shown as a desktop notification. On by default.
    pub desktop: bool,
}

impl Default for NotifySettings {
    fn default() -> Self {
        Self { command: Vec::new(), desktop: true }
    }
}

impl Settings {
    /// Reads the user's file. Without one, everything has its default.
    ///
    /// # Errors
    /// If the file cannot be read, is larger than 1 MiB, or holds an unknown key or a wrong value.
    pub fn load(home: &Home) -> Result<Self> {
        text_file::read_toml(&home.config_file(), LIMIT_MIB, misplaced)
    }

    /// Sets `agent.auto_continue` in the user's file, and keeps its comments and layout.
    ///
    /// # Errors
    /// If the file is broken, which leaves it as it is, or cannot be written.
    pub fn save_auto_continue(home: &Home, on: bool) -> Result<()> {
        disk::create_dir(home.config())?;
        let (_held, file) = (disk::lock(home.config())?, home.config_file());
        Self::load(home)?;
        let document = text_file::read(&file, LIMIT_MIB)?.parse::<toml_edit::DocumentMut>();
        let mut document = document.map_err(|why| Error::invalid(&file, None, why.to_string()))?;
        let Some(agent) = document.entry("agent").or_insert(toml_edit::table()).as_table_like_mut()
        else {
            return Err(Error::invalid(&file, None, "write `agent` as a table, under [agent]"));
        };
        let (setting, mut value) = (
            agent.entry("auto_continue").or_insert(toml_edit::value(on)),
            toml_edit::Value::from(on),
        );
        setting.as_value().into_iter().for_each(|old| value.decor_mut().clone_from(old.decor()));
        *setting = value.into();
        disk::replace(&file, document.to_string().as_bytes())
    }

    /// The built-in profiles on a run's own agent, and over them the user's.
    pub fn profiles(&self, agent: Option<&AgentSpec>) -> BTreeMap<String, orrerix_engine::Profile> {
        let mut profiles = agent.map(orrerix_engine::Profile::built_in).unwrap_or_default();
        for (name, own) in &self.agent.subagent_profiles {
            // A model or an effort of the run's CLI means nothing to another.
            let same = agent.filter(|agent| own.cli.as_ref().is_none_or(|cli| *cli == agent.cli));
            let Some(start) = same.cloned().or(own.cli.clone().map(AgentSpec::from)) else {
                continue;
            };
            let (role, words) = profiles.remove(name).map(|it| (it.role, it.instructions)).unzip();
            let profile = orrerix_engine::Profile {
                role: own.role.or(role).unwrap_or(Role::Planner),
                agent: AgentSpec {
                    model: own.model.clone().or(start.model),
                    effort: own.reasoning_effort.clone().or(start.effort),
                    cli: start.cli,
                },
                instructions: [words.unwrap_or_default(), own.instructions.clone()].join("\n\n"),
            };
            profiles.insert(name.clone(), profile);
        }
        profiles
    }

    /// Whether a lead continues by itself in this project, and how often.
    pub fn auto_continue(&self, project: &ProjectSettings) -> AutoContinue {
        let limit = project.agent.max_auto_continuation_attempts;
        let limit = limit.unwrap_or(self.agent.max_auto_continuation_attempts).get();
        AutoContinue { on: self.agent.auto_continue, limit }
    }
}

impl From<SettingsFile> for Settings {
    fn from(file: SettingsFile) -> Self {
        let SettingsFile { mut defaults, exec, agent, observe, notify, ui, cli } = file;
        defaults.approval_mode = defaults.approval_mode.or(exec.default_approval_mode);
        Self { defaults, agent, observe, notify, ui, cli }
    }
}

/// Whether the key is one of `[defaults]`.
pub(super) fn is_run_option(key: &str) -> bool {
    serde_json::to_value(RunOptions::default()).is_ok_and(|options| options.get(key).is_some())
}

fn misplaced(key: &str) -> Option<String> {
    let place = match key {
        "setup" | "copy" => "it belongs in a project's .orrerix/config.toml",
        "default_approval_mode" => "it belongs under [exec]",
        "prefix" | "mouse" => "it belongs under [ui]",
        "presets" => "save presets with `orrerix preset save`",
        "model" => "name a model with its CLI, as in cli = \"claude:opus\" under [defaults]",
        _ if is_run_option(key) => "it belongs under [defaults]",
        _ => return None,
    };
    Some(place.to_owned())
}
