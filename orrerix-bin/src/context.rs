//! Where, and as whom, a command was typed.

use std::path::PathBuf;

use orrerix_engine::FsPath;
use orrerix_engine::driver::{Caller, Environment};
use orrerix_git::GitWorkspaces;
use orrerix_store::{Home, Settings, Trust, Workflows};

use crate::Result;

#[derive(Clone)]
pub(crate) struct Context {
    /// The folder that the command is about.
    pub(crate) dir: PathBuf,
    pub(crate) json: bool,
    pub(crate) env: Environment,
    pub(crate) home: Home,
}

impl Context {
    pub(crate) fn new(dir: Option<PathBuf>, json: bool) -> Result<Self> {
        if let Some(dir) = dir.as_deref().filter(|dir| !dir.is_dir()) {
            return Err(orrerix_git::Error::NoFolder(dir.into()).into());
        }
        let env = std::env::vars_os().collect();
        let home = Home::locate(&env)?;
        Ok(Self { dir: dir.unwrap_or_else(|| ".".into()), json, env, home })
    }

    /// The top of the project that the command is about.
    pub(crate) fn root(&self) -> Result<FsPath> {
        Ok(orrerix_git::root(&self.dir, &self.env)?)
    }

    /// What the panes and jobs that this command causes in a project are to have.
    pub(crate) fn caller(&self, settings: &Settings, project: &FsPath) -> Result<Caller> {
        Ok(Caller {
            env: self.env.clone(),
            clis: settings.cli.clone(),
            trusts_folder: Trust::new(&self.home).trusts_folder(project)?,
        })
    }

    pub(crate) fn workflows(&self, settings: &Settings, project: &FsPath) -> Workflows {
        let profiles: Vec<_> = settings.agent.subagent_profiles.keys().cloned().collect();
        Workflows::new(&self.home, project, &profiles)
    }

    pub(crate) fn workspaces(&self) -> GitWorkspaces {
        workspaces(&self.home)
    }
}

pub(crate) fn workspaces(home: &Home) -> GitWorkspaces {
    GitWorkspaces::new(home.data().to_owned())
}
