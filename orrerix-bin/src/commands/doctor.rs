//! `doctor`: would a run start here?

use orrerix_store::{ProjectSettings, Settings, Trust};
use serde::Serialize;

use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::print;
use crate::{Result, daemon};

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    ok: bool,
    detail: String,
}

fn finding(name: &'static str, result: Result<String>) -> Finding {
    Finding { name, ok: result.is_ok(), detail: result.unwrap_or_else(|why| why.to_string()) }
}

pub(super) fn doctor(context: &Context) -> Result {
    let settings = Settings::load(&context.home).map_err(Failure::from);
    let agents = agents(context, settings.as_ref().unwrap_or(&Settings::default()));
    let data = context.home.create().map_err(Failure::from).map(|()| {
        let log = daemon::log_path(&context.home);
        format!("{}; the daemon's log is {}", context.home.data().display(), log.display())
    });
    let findings = [
        finding("settings", settings.map(|_| context.home.config_file().display().to_string())),
        finding("data", data),
        finding("agents", agents),
        finding("project", project(context)),
    ];
    if context.json {
        print::json(&findings)?;
    } else {
        let row = |it: &Finding| {
            [if it.ok { "ok" } else { "FAIL" }, it.name, &it.detail].map(str::to_owned)
        };
        print::table(&findings.each_ref().map(row));
    }
    Ok(if findings.iter().all(|finding| finding.ok) { Exit::Success } else { Exit::Failure })
}

fn agents(context: &Context, settings: &Settings) -> Result<String> {
    let caller = context.caller(settings, &context.dir.clone().into())?;
    let defaults = &settings.defaults;
    let chosen = [&defaults.cli, &defaults.plan_cli, &defaults.work_cli, &defaults.review_cli];
    let chosen = chosen.into_iter().flatten().map(|agent| agent.cli.clone());
    let mut names = orrerix_pty::installed(&caller);
    names.extend(chosen.filter(|cli| !names.contains(cli)).collect::<Vec<_>>());
    let located = names
        .iter()
        .map(|cli| Ok(format!("{cli} ({})", orrerix_pty::locate(cli, &caller)?.display())));
    let located = located.collect::<Result<Vec<_>>>()?;
    if located.is_empty() { Err(super::run::no_cli()) } else { Ok(located.join(", ")) }
}

fn project(context: &Context) -> Result<String> {
    let project = orrerix_git::inspect(&context.dir, None, &context.env)?.project;
    let recipe = ProjectSettings::load(&project.root)?.recipe();
    let commands = [recipe.setup, recipe.checks].concat();
    if !Trust::new(&context.home).untrusted(&project.root, &commands)?.is_empty() {
        return Err(Failure::new(
            "it supplies commands that you have not trusted; see `orrerix trust`",
        ));
    }
    Ok(match project.base {
        Some(base) => {
            format!("{}; runs start from {} at {:.10}", project.root, base.name, base.commit)
        }
        None => format!("{}; a plain folder, where runs work in place", project.root),
    })
}
