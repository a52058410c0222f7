//! From a launch to a program line and the rules for its occupant.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use orrerix_engine::driver::{CliSettings, Environment};
use orrerix_engine::{AgentLaunch, Program};

use super::attempt::Surroundings;
use super::builtin::Session;
use super::conduct::Conduct;
use super::custom::Custom;
use super::life::Birth;
use super::{Command, Occupant, text};
use crate::cli::{Builtin, Setup, builtin};
use crate::endpoint::{self, CREDENTIAL};
use crate::process::Job;
use crate::{Error, environment, folders, locate};

/// The caller's variable that sets how many seconds a CLI waits for a verdict.
const HOOK_TIMEOUT: &str = "ORRERIX_HOOK_TIMEOUT";

type Line = (Vec<OsString>, Environment, Box<dyn Occupant>);

impl Birth {
    pub(super) fn prepare(&self) -> Result<(Job, Box<dyn Occupant>), Error> {
        let folder = self.launch.workspace.dir.clone();
        let env = environment::of_pane(&self.caller.env, &self.folders.bin, &folder);
        let step = self.launch.step.clone().map(|step| ("ORRERIX_STEP".to_owned(), step));
        let env = environment::with(&env, self.launch.env.iter().cloned().chain(step));
        let (program, (args, env, occupant)): (PathBuf, Line) = match &self.launch.program {
            Program::Command(line) => {
                let env = environment::with(&env, environment::UNATTENDED);
                (
                    "/bin/sh".into(),
                    (vec!["-c".into(), line.as_str().into()], env, Box::new(Command)),
                )
            }
            Program::Agent(agent) => {
                (locate(&agent.agent.cli, &self.caller)?, self.agent_line(agent, &env)?)
            }
        };
        let job = Job {
            program: program.into(),
            args: args.into_iter().map(|arg| PathBuf::from(arg).into()).collect(),
            env,
            folder,
            interactive: self.handle.access.is_some(),
        };
        Ok((job, occupant))
    }

    fn agent_line(&self, agent: &AgentLaunch, env: &Environment) -> Result<Line, Error> {
        let secret = self.handle.access.as_ref().map_or("", |access| &access.secret);
        let credential = endpoint::credential(self.launch.pane, secret, &self.folders.socket);
        let role = self.launch.agent_role().unwrap_or(agent.role.into());
        let ours = [
            (CREDENTIAL, credential.clone()),
            ("ORRERIX_RUN", self.launch.run.to_string()),
            ("ORRERIX_ROLE", role.to_string()),
        ];
        let env = environment::with(env, ours);
        let settings = self.caller.clis.get(&agent.agent.cli).cloned().unwrap_or_default();
        if let Some(cli) = builtin(agent.agent.cli.as_str()) {
            return self.builtin_line(cli, agent, &settings, &env, &credential);
        }
        let folder = self.folders.pane(self.launch.pane);
        let custom = Custom::new(agent, role, settings.interrupt, folder);
        let instructions = custom.save_instructions()?;
        let more = [
            ("ORRERIX_INSTRUCTIONS", Some(instructions.as_str())),
            ("ORRERIX_MODEL", agent.agent.model.as_ref().map(|model| model.as_str())),
            ("ORRERIX_EFFORT", agent.agent.effort.as_ref().map(|effort| effort.as_str())),
        ];
        let env = environment::with(&env, more.into_iter().filter_map(|(n, v)| Some((n, v?))));
        let args = settings.command.iter().skip(1).chain(&settings.args).map(Into::into).collect();
        Ok((args, env, Box::new(custom)))
    }

    fn builtin_line(
        &self,
        builtin: &Builtin,
        agent: &AgentLaunch,
        settings: &CliSettings,
        env: &Environment,
        credential: &str,
    ) -> Result<Line, Error> {
        let folder = self.folders.pane(self.launch.pane);
        folders::create(folder.as_ref())?;
        let hook_timeout = hook_timeout(env)?;
        let mut cli = (builtin.new)();
        let plan = cli.launch(&Setup {
            launch: &self.launch,
            agent,
            trusts_folder: self.caller.trusts_folder,
            env,
            folder: &folder,
            host: &self.folders.host,
            credential,
            hook_timeout,
        })?;

        let (manner, wordings) = (cli.manner(), &settings.limit_wordings);
        let mut conduct = Conduct::new(Instant::now(), agent.role, manner, wordings);
        if let Some(brief) = &agent.brief {
            conduct.deliver(brief.id, cli.escape(text::safe(&brief.text)));
        }
        let patience = endpoint::patience(hook_timeout);
        let surroundings = Surroundings::new(&self.launch.workspace.dir, env, patience);
        let messages = self.handle.messages.clone();
        let session = Session::new(cli, conduct, surroundings, agent.session.is_some(), messages);

        let first = settings.command.iter().skip(1).map(Into::into);
        let args = first.chain(plan.args).chain(settings.args.iter().map(Into::into));
        Ok((args.chain(plan.last).collect(), environment::with(env, plan.env), Box::new(session)))
    }
}

fn hook_timeout(env: &Environment) -> Result<Duration, Error> {
    let Some(given) = env.get(HOOK_TIMEOUT) else { return Ok(Duration::from_secs(600)) };
    let seconds = given.to_str().and_then(|seconds| seconds.parse().ok());
    seconds.filter(|seconds| (2..=86_400).contains(seconds)).map(Duration::from_secs).ok_or_else(
        || Error::Launch(format!("{HOOK_TIMEOUT} is {given:?}; give it 2 to 86400 seconds")),
    )
}
