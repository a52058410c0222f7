//! The per-user daemon. The first command starts it, and it exits when nothing needs it.

mod clients;
mod connection;
mod launch;
mod notifier;
mod observe;
mod outlet;
mod runs;
mod settings;
mod streams;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use orrerix_engine::driver::{Caller, Driver, Ports};
use orrerix_pty::{Config, Terminals};
use orrerix_store::{Home, SqliteStore};
use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use self::clients::Clients;
pub(crate) use self::launch::launch;
use self::notifier::Notifier;
use self::observe::Witness;
use self::settings::LastGood;
use crate::failure::{Exit, Failure};
use crate::protocol::{RELEASE, VERSION};
use crate::{Result, context};

/// How long a daemon that stops may take to save work. The next one does what is left.
const WIND_UP: Duration = Duration::from_secs(30);

pub(crate) fn socket_path(home: &Home) -> PathBuf {
    home.data().join("daemon.sock")
}

pub(crate) fn log_path(home: &Home) -> PathBuf {
    home.data().join("daemon.log")
}

/// What all connections share.
struct Daemon {
    home: Home,
    driver: Driver,
    terminals: Arc<Terminals>,
    clients: Clients,
    stop: Notify,
}

/// Runs the daemon in this process, or with `detach` in a child that outlives it.
pub(crate) fn serve(detach: bool) -> Result {
    if detach {
        return launch::detach();
    }
    let home = Home::locate(&std::env::vars_os().collect())?;
    home.create()?;
    let _only_one = launch::take_over(&home)?;
    launch::allow_descriptors();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    if let Err(why) = runtime.block_on(run(&home)) {
        // The exporter's thread may be waiting for spans.
        runtime.shutdown_background();
        return Err(why);
    }
    // Leaving at once closes the lock and the connections together with the process, so that
    // whoever waits for either finds the daemon gone.
    std::process::exit(Exit::Success as i32)
}

async fn run(home: &Home) -> Result<()> {
    let config = Config::new(home.data().join("panes"), std::env::current_exe()?);
    let store = Arc::new(SqliteStore::open(home.data())?);
    let terminals = Arc::new(Terminals::new(config)?);
    let settings = Arc::new(LastGood::new(home.clone()));
    let witness = Arc::new(Witness::new(settings.clone(), store.clone()));
    let mut ports = Ports::new(store, terminals.clone(), Arc::new(context::workspaces(home)));
    ports.notifier = Arc::new(Notifier::new(settings));
    ports.observer = witness.clone();
    ports.host = Arc::new(Caller::new(std::env::vars_os()));
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Handling these also keeps panes from inheriting a starter's choice to ignore them.
    let _unheeded = (signal(SignalKind::hangup())?, signal(SignalKind::quit())?);
    let listener = orrerix_pty::socket::bind(&socket_path(home))?;
    listener.set_nonblocking(true)?;
    let listener = UnixListener::from_std(listener)?;
    // The driver starts once there is a log, but a store that cannot be read is for the starter to tell.
    ports.store.unsettled().await.map_err(Failure::new)?;
    launch::announce_ready(home)?;
    let (pid, os, arch) = (std::process::id(), std::env::consts::OS, std::env::consts::ARCH);
    tracing::info!("orrerix {RELEASE} started on {os} {arch}, protocol {VERSION}, pid {pid}");
    let driver = Driver::start(ports.clone()).await?;

    let daemon = Arc::new(Daemon {
        home: home.clone(),
        driver,
        terminals,
        clients: Clients::new(),
        stop: Notify::new(),
    });
    let why = tokio::select! {
        never = accept(&listener, &daemon) => match never {},
        () = daemon.clients.unneeded(daemon.driver.idle()) => "nothing needs it",
        () = daemon.stop.notified() => "it was asked to",
        _ = interrupt.recv() => "it was interrupted",
        _ = terminate.recv() => "it was terminated",
    };
    tracing::info!("the daemon stops, because {why}");
    daemon.clients.close();
    drop(listener);
    // The socket is no use to anyone, so it does not matter if it is gone already.
    let _ = std::fs::remove_file(socket_path(home));
    // The driver goes first: the next one holds these runs on `restart`, not on `pane-closed`.
    daemon.driver.shutdown().await;
    daemon.terminals.shutdown().await;
    // Starting that one now saves the work of the turns that were cut short, and tells the person.
    let next = Driver::start(ports).await?;
    let _ = tokio::time::timeout(WIND_UP, next.idle().wait_for(|idle| *idle)).await;
    next.shutdown().await;
    witness.finish().await;
    Ok(())
}

async fn accept(listener: &UnixListener, daemon: &Arc<Daemon>) -> std::convert::Infallible {
    loop {
        match orrerix_pty::socket::accept(listener).await {
            Ok((stream, pid)) => {
                drop(tokio::spawn(connection::serve(stream, pid, Arc::clone(daemon))))
            }
            Err(why) => {
                // Most likely there is no descriptor left, and one must be freed first.
                tracing::warn!("a connection could not be accepted: {why}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}
