//! `doctor`: would a run start here, and on what?

use orrerix_engine::{CliName, FsPath};
use orrerix_pty::Support;
use orrerix_store::{ProjectSettings, Settings, Trust};
use serde::Serialize;

use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::print;
use crate::terminal::story::indented;
use crate::{Result, daemon};

#[derive(Serialize)]
struct Diagnosis {
    checks: [Finding; 4],
    clis: Vec<Cli>,
}

#[derive(Serialize)]
struct Finding {
    name: &'static str,
    ok: bool,
    detail: String,
}

#[derive(Serialize)]
struct Cli {
    name: CliName,
    installed: bool,
    path: Option<FsPath>,
    /// Why it cannot be run, and the mend.
    problem: Option<String>,
    version: Option<String>,
    tested: Option<&'static str>,
    enforced: &'static str,
    observed: &'static str,
}

impl From<Support> for Cli {
    fn from(Support { name, program, version, tested, enforced, observed, .. }: Support) -> Self {
        let (installed, problem) =
            (program.is_ok(), program.as_ref().err().map(ToString::to_string));
        Self {
            name,
            installed,
            path: program.ok().map(FsPath::from),
            problem,
            version,
            tested,
            enforced,
            observed,
        }
    }
}

fn finding(name: &'static str, result: Result<String>) -> Finding {
    Finding { name, ok: result.is_ok(), detail: result.unwrap_or_else(|why| why.to_string()) }
}

pub(super) async fn doctor(context: &Context) -> Result {
    let loaded = Settings::load(&context.home);
    let settings = loaded.as_ref().cloned().unwrap_or_default();
    let caller = context.caller(&settings, &context.dir.clone().into())?;
    let clis: Vec<Cli> = orrerix_pty::survey(&caller).await.into_iter().map(Cli::from).collect();

    let defaults = &settings.defaults;
    let chosen = [&defaults.cli, &defaults.plan_cli, &defaults.work_cli, &defaults.review_cli];
    let chosen = chosen
        .into_iter()
        .flatten()
        .try_for_each(|it| orrerix_pty::locate(&it.cli, &caller).map(drop));
    let agents = chosen.map_err(Failure::from).and_then(|()| {
        let found: Vec<_> =
            clis.iter().filter(|cli| cli.installed).map(|cli| cli.name.as_str()).collect();
        if found.is_empty() { Err(crate::prepare::no_cli()) } else { Ok(found.join(", ")) }
    });
    let data = context
        .home
        .create()
        .map(|()| format!("the daemon's log is {}", daemon::log_path(&context.home).display()));
    let checks = [
        finding(
            "settings",
            loaded.map(|_| context.home.config_file().display().to_string()).map_err(Failure::from),
        ),
        finding("data", data.map_err(Failure::from)),
        finding("project", project(context)),
        finding("agents", agents),
    ];
    let exit = if checks.iter().all(|finding| finding.ok) { Exit::Success } else { Exit::Failure };
    if context.json {
        print::json(&Diagnosis { checks, clis })?;
        return Ok(exit);
    }
    for Finding { name, ok, detail } in &checks {
        print::result(format_args!(
            "{:6}{name:10}{}",
            if *ok { "ok" } else { "FAIL" },
            indented(detail, 16)
        ));
    }
    print::result("");
    clis.iter().for_each(show);
    Ok(exit)
}

fn show(cli: &Cli) {
    let Some(path) = &cli.path else {
        return print::result(format_args!(
            "{:10} {}",
            cli.name,
            cli.problem.as_deref().unwrap_or_default()
        ));
    };
    let version = match (cli.version.as_deref(), cli.tested) {
        (_, None) => "a custom agent".to_owned(),
        (Some(version), Some(tested)) if version == tested => format!("{version}, as tested"),
        (version, Some(tested)) => {
            format!("{}; orrerix was tested with {tested}", version.unwrap_or("version unknown"))
        }
    };
    print::result(format_args!("{:10} {path}, {version}", cli.name));
    print::result(format_args!(
        "{0:10} enforced: {1}\n{0:10} observed: {2}",
        "", cli.enforced, cli.observed
    ));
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
