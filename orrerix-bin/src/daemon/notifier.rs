//! Tells a person who is not looking: on their desktop, and through a command of their own.

use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use orrerix_engine::Notice;
use orrerix_engine::driver::{self, Caller, PortError};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

use super::settings::LastGood;
use crate::terminal::print::harmless;

/// How long the desktop may take, and how long the command.
const DESKTOP_LIMIT: Duration = Duration::from_secs(3);
const COMMAND_LIMIT: Duration = Duration::from_secs(30);

pub(super) struct Notifier {
    settings: Arc<LastGood>,
}

impl Notifier {
    pub(super) fn new(settings: Arc<LastGood>) -> Self {
        Self { settings }
    }
}

#[async_trait]
impl driver::Notifier for Notifier {
    async fn announce(&self, notice: Notice, caller: Arc<Caller>) {
        let notify = self.settings.load().notify;
        let desktop = async { if notify.desktop { show(&notice).await } else { Ok(()) } };
        let (desktop, command) = tokio::join!(desktop, run(&notify.command, &notice, &caller));
        for (way, result) in [("the desktop", desktop), ("`notify.command`", command)] {
            if let Err(why) = result {
                tracing::warn!("{way} was not told about run {}: {why}", notice.run);
            }
        }
    }
}

async fn show(notice: &Notice) -> Result<(), PortError> {
    let mut shown = notify_rust::Notification::new();
    shown.appname("orrerix").summary(&harmless(&notice.title));
    #[cfg(target_os = "linux")]
    {
        // The body is markup there.
        let body =
            harmless(&notice.body).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        timeout(DESKTOP_LIMIT, shown.body(&body).show_async()).await??;
    }
    #[cfg(not(target_os = "linux"))]
    {
        shown.body(&harmless(&notice.body));
        timeout(DESKTOP_LIMIT, tokio::task::spawn_blocking(move || shown.show().map(drop)))
            .await???;
    }
    Ok(())
}

async fn run(command: &[String], notice: &Notice, caller: &Caller) -> Result<(), PortError> {
    let Some((program, args)) = command.split_first() else { return Ok(()) };
    let at_home = program.strip_prefix("~/").zip(caller.env.get("HOME"));
    let mut command =
        Command::new(at_home.map_or(program.into(), |(rest, home)| Path::new(home).join(rest)));
    command.args(args).env_clear().envs(caller.env.iter()).kill_on_drop(true);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut line = serde_json::to_vec(notice)?;
    line.push(b'\n');
    let status = timeout(COMMAND_LIMIT, async {
        if let Some(mut stdin) = child.stdin.take() {
            // It is free to ignore its input.
            let _ = stdin.write_all(&line).await;
        }
        child.wait().await
    });
    let status = status.await.map_err(|_| "it took too long, and was ended")??;
    if status.success() { Ok(()) } else { Err(format!("it ended with {status}").into()) }
}
