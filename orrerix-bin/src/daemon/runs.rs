//! The requests about runs that take more than a call of the driver.

use std::collections::BTreeSet;
use std::sync::Arc;

use orrerix_engine::driver::{self, Caller, Environment, RunFilter};
use orrerix_engine::{Control, RunId, RunView};
use orrerix_store::{Home, Settings};

use super::Daemon;
use crate::context::Context;
use crate::failure::Failure;
use crate::protocol::{Listing, NewTask, Started, Way};
use crate::{Result, demo, prepare};

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Failure::new)?
}

impl Daemon {
    /// The frontend's variables may name other settings for the same data.
    fn context(&self, dir: &std::path::Path, env: Environment) -> Context {
        let theirs = Home::locate(&env).ok().filter(|home| home.data() == self.home.data());
        let home = theirs.unwrap_or_else(|| self.home.clone());
        Context { dir: dir.to_owned(), json: false, env, home }
    }

    pub(super) async fn start_task(self: Arc<Self>, new: NewTask) -> Result<Started> {
        let NewTask { dir, env, kind, task, options } = new;
        if !dir.is_absolute() {
            return Err(Failure::invalid(format!("`dir` is {dir}; give an absolute path")));
        }
        let context = self.context(&dir, env);
        let (run, remarks) = match kind {
            Way::Steps => {
                let task = task.ok_or_else(|| Failure::invalid("a Steps run needs a `task`"))?;
                let ready = move || prepare::steps(&context, options, task)?.trusted(&context);
                let it = blocking(ready).await?;
                (self.driver.run(it.group, it.spec, it.caller).await?, it.remarks)
            }
            Way::Describe => {
                let ready = move || prepare::describe(&context, options, task)?.trusted(&context);
                let it = blocking(ready).await?;
                (self.driver.describe(it.group, it.spec, it.caller).await?, it.remarks)
            }
        };
        Ok(Started { run, remarks })
    }

    pub(super) async fn control(
        &self,
        run: RunId,
        control: Control,
        env: Environment,
    ) -> Result<RunView> {
        let caller = self.caller(run, &control, env).await?;
        let cleaned = control == Control::Cleaned;
        let view = self.driver.control(run, control, caller).await?;
        if cleaned {
            self.terminals.forget(run.group);
        }
        Ok(view)
    }

    async fn caller(&self, run: RunId, control: &Control, env: Environment) -> Result<Caller> {
        // Broken settings must not keep a person from stopping a run.
        if !control.can_open_panes() {
            return Ok(Caller::new(env.iter()));
        }
        let root = self.driver.view(run).await?.project.root;
        let context = self.context(&root, env);
        let mut caller = context.caller(&Settings::load(&context.home)?, &root)?;
        if let Control::Resume { agent: Some(agent) } = control {
            orrerix_pty::locate(&agent.cli, &caller)?;
        }
        demo::add_agent(&mut caller)?;
        Ok(caller)
    }

    /// The runs that pass any of the filters.
    pub(super) async fn list(
        &self,
        filters: Vec<RunFilter>,
    ) -> std::result::Result<Listing, driver::Error> {
        let (mut listing, mut seen) = (Listing::default(), BTreeSet::new());
        for filter in filters {
            for run in self.driver.list(filter).await? {
                match run {
                    Ok(view) => listing.runs.extend(seen.insert(view.id).then_some(view)),
                    Err(why) => listing.unreadable.push(why.to_string()),
                }
            }
        }
        Ok(listing)
    }
}
