//! `daemon start`, `daemon status` and `daemon stop`.

use crate::Result;
use crate::args::DaemonCommand;
use crate::client::Client;
use crate::context::Context;
use crate::failure::Exit;
use crate::protocol::{DaemonStatus, Method};
use crate::terminal::print;

/// What a frontend needs in order to connect.
#[derive(serde::Serialize)]
struct Listening {
    #[serde(flatten)]
    status: DaemonStatus,
    socket: orrerix_engine::FsPath,
}

pub(super) async fn daemon(context: &Context, command: &DaemonCommand) -> Result {
    let client = match command {
        DaemonCommand::Start => Some(Client::connect(&context.home).await?),
        _ => Client::dial(&context.home)?,
    };
    let status = match (client, command) {
        (Some(mut client), DaemonCommand::Stop) => {
            client.try_call::<()>(Method::DaemonStop).await?;
            while client.next().await?.is_some() {}
            if !context.json {
                print::result(
                    "The daemon has stopped. Any run that was working is held until you resume it.",
                );
                return Ok(Exit::Success);
            }
            None
        }
        (Some(client), _) => client.try_call(Method::DaemonStatus).await?,
        (None, _) => None,
    };
    let status = status.unwrap_or(DaemonStatus { running: false, pid: None });
    if context.json && matches!(command, DaemonCommand::Start) {
        let socket = crate::daemon::socket_path(&context.home).into();
        return print::json(&Listening { status, socket });
    }
    if context.json {
        return print::json(&status);
    }
    match status.pid {
        Some(pid) => print::result(format_args!("The daemon is running, with pid {pid}.")),
        None => print::result("The daemon is not running."),
    }
    if matches!(command, DaemonCommand::Status) {
        print::result(format_args!(
            "Its log is {}",
            crate::daemon::log_path(&context.home).display()
        ));
    }
    Ok(Exit::Success)
}
