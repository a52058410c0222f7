//! `workflow run`: all that can be wrong is found before anything runs.

use orrerix_engine::RunId;

use crate::Result;
use crate::args::WorkflowRun;
use crate::client::Client;
use crate::commands::follow::{self, Until};
use crate::commands::trust;
use crate::context::Context;
use crate::prepare::{self, Prepared, WorkflowRequest};
use crate::protocol::Method;
use crate::terminal::{keyboard, print};

pub(super) async fn run(context: &Context, args: WorkflowRun) -> Result {
    let WorkflowRun { workflow, text, args, worktree, common } = args;
    let text = text.map(keyboard::prose).transpose()?;
    let request = WorkflowRequest { workflow, args, text, worktree };
    let (prepared, file) = prepare::workflow(context, common.options(), request)?;
    let Prepared { group, spec, caller, supplied, remarks, detach } = prepared;
    let root = group.project.root.clone();
    trust::ensure_commands(context, &root, &supplied, file.as_deref()).await?;
    let place = match &group.project.base {
        Some(base) => format!("from {} at {:.10}", base.name, base.commit),
        None => "in its own files".to_owned(),
    };

    let client = Client::connect(&context.home).await?;
    let start = Method::StartWorkflow { group: group.into(), workflow: spec.into(), caller };
    let id: RunId = client.call(start).await?;
    print::progress(format_args!("Run {id} in {root}, {place}"));
    remarks.iter().for_each(print::progress);
    let until = if detach { Until::Started } else { Until::Answered };
    follow::conclude(context, &follow::follow(context, client, id, until).await?)
}
