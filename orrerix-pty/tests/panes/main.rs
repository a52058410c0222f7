//! Panes on real terminals, with scripted programs in them and a recording link to the engine.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "these are tests")]

mod builtin;
mod commands;
mod custom;
mod hosting;
mod leads;
mod mcp;
mod processes;
mod rig;
mod screens;

use libtest_mimic::{Arguments, Trial};

/// Lists `async fn`s of the module as tests.
macro_rules! trials {
    ($($test:ident),+ $(,)?) => {
        pub(crate) fn trials() -> Vec<libtest_mimic::Trial> {
            vec![$(crate::trial(module_path!(), stringify!($test), $test)),+]
        }
    };
}
pub(crate) use trials;

fn trial<F: Future<Output = ()> + 'static>(module: &str, name: &str, test: fn() -> F) -> Trial {
    Trial::test(format!("{}::{name}", module.trim_start_matches("panes::")), move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let limit = std::time::Duration::from_secs(120);
        Ok(runtime.block_on(async { tokio::time::timeout(limit, test()).await })?)
    })
}

fn main() -> std::process::ExitCode {
    orrerix_pty::intercept();
    if let Some(folder) = std::env::var_os(processes::HOST_IN) {
        processes::host(folder.as_ref());
    }
    let trials = [
        builtin::trials(),
        commands::trials(),
        custom::trials(),
        hosting::trials(),
        leads::trials(),
        mcp::trials(),
        processes::trials(),
        screens::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
