//! The editor's requests: opening sessions, and passing on what is meant for one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ClientRequest, Implementation, InitializeResponse, ListSessionsResponse,
    LoadSessionResponse, McpServer, NewSessionResponse, PromptCapabilities, ResumeSessionResponse,
    SessionCapabilities, SessionCloseCapabilities, SessionId, SessionInfo, SessionListCapabilities,
    SessionResumeCapabilities,
};
use agent_client_protocol::{Error, ErrorCode};
use orrerix_engine::driver::RunFilter;
use orrerix_engine::{Attendance, GroupId, RunId, RunKind, RunOptions};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::session::{History, Order, Session};
use super::{Editor, Incoming, Reply};
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;
use crate::prepare::{self, Prepared};
use crate::protocol::{Method, RELEASE};
use crate::{Result, terminal};

type Line = ConnectionTo<agent_client_protocol::Client>;

/// How many of the newest runs are looked through for a list of sessions.
const LISTED: u32 = 200;

pub(super) struct Sessions<'a> {
    context: &'a Context,
    options: RunOptions,
    open: BTreeMap<GroupId, (mpsc::UnboundedSender<Order>, JoinHandle<()>)>,
}

impl<'a> Sessions<'a> {
    pub(super) fn new(context: &'a Context, options: RunOptions) -> Self {
        Self { context, options, open: BTreeMap::new() }
    }

    pub(super) async fn take(&mut self, line: &Line, incoming: Incoming) {
        let (request, reply) = match incoming {
            Incoming::Request(request, reply) => (*request, reply),
            Incoming::Cancel(id) => return drop(self.orders(&id).map(|to| to.send(Order::Cancel))),
        };
        match request {
            ClientRequest::InitializeRequest(_) => reply.send(Ok(introduction())),
            ClientRequest::NewSessionRequest(new) => match self.start(line, &new.cwd).await {
                Ok((session, mut remarks)) => {
                    remarks.extend(unused(&new.mcp_servers));
                    let id = session.group().to_string();
                    reply.send(Ok(NewSessionResponse::new(id).modes(session.modes())));
                    self.keep(session, remarks);
                }
                Err(why) => reply.send(Err::<(), _>(why)),
            },
            ClientRequest::LoadSessionRequest(load) => {
                let answer = |modes| LoadSessionResponse::new().modes(modes);
                let remark = unused(&load.mcp_servers);
                self.load(line, load.session_id, History::Replay, remark, reply, answer).await;
            }
            ClientRequest::ResumeSessionRequest(resume) => {
                let answer = |modes| ResumeSessionResponse::new().modes(modes);
                let remark = unused(&resume.mcp_servers);
                self.load(line, resume.session_id, History::Skip, remark, reply, answer).await;
            }
            ClientRequest::ListSessionsRequest(list) => {
                reply.send(self.list(list.cwd.as_deref()).await)
            }
            ClientRequest::PromptRequest(it) => {
                self.pass(&it.session_id, reply, |reply| Order::Prompt(it.prompt, reply));
            }
            ClientRequest::SetSessionModeRequest(it) => {
                self.pass(&it.session_id, reply, |reply| Order::Mode(it.mode_id, reply));
            }
            ClientRequest::CloseSessionRequest(it) => {
                self.pass(&it.session_id, reply, Order::Close)
            }
            _ => reply.refuse(Error::method_not_found()),
        }
    }

    /// Returns once the work of each has been paused.
    pub(super) async fn close_all(self) {
        for (orders, task) in self.open.into_values() {
            drop(orders);
            let _ = task.await;
        }
    }

    fn orders(&self, id: &SessionId) -> Option<&mpsc::UnboundedSender<Order>> {
        let (orders, _) = self.open.get(&id.0.parse().ok()?)?;
        Some(orders).filter(|orders| !orders.is_closed())
    }

    fn pass(&self, id: &SessionId, reply: Reply, order: impl FnOnce(Reply) -> Order) {
        match self.orders(id) {
            Some(orders) => drop(orders.send(order(reply))),
            None => reply.refuse(unknown(id)),
        }
    }

    fn keep(&mut self, session: Session, remarks: Vec<String>) {
        let (group, (orders, inbox)) = (session.group(), mpsc::unbounded_channel());
        self.open.insert(group, (orders, tokio::spawn(session.serve(inbox, remarks))));
    }

    fn at(&self, dir: &Path) -> Context {
        let Context { env, home, .. } = self.context;
        Context { dir: dir.to_owned(), json: false, env: env.clone(), home: home.clone() }
    }

    async fn start(&self, line: &Line, dir: &Path) -> Result<(Session, Vec<String>)> {
        if !dir.is_absolute() {
            let dir = dir.display();
            return Err(Failure::invalid(format!("`cwd` is {dir}; give an absolute path")));
        }
        let context = self.at(dir);
        let Prepared { group, mut spec, caller, remarks, .. } =
            prepare::describe(&context, self.options.clone(), None)?.trusted(&context)?;
        spec.attendance = Attendance::Editor;
        let client = Client::connect(&context.home).await?;
        let start = Method::StartDescribe { group: group.into(), lead: spec.into(), caller };
        let run: RunId = client.call(start).await?;
        let editor = Editor { line: line.clone(), session: run.group.to_string().into() };
        let session = Session::open(context, editor, client, &[], run, History::Skip).await?;
        Ok((session, remarks))
    }

    async fn load<T: serde::Serialize>(
        &mut self,
        line: &Line,
        id: SessionId,
        history: History,
        remark: Option<String>,
        reply: Reply,
        answer: impl FnOnce(agent_client_protocol::v1::schema::SessionModeState) -> T,
    ) {
        let Ok(group) = id.0.parse::<GroupId>() else {
            return reply.refuse(unknown(&id));
        };
        if let Some((orders, task)) = self.open.remove(&group) {
            let _ = orders.send(Order::MakeWay);
            let _ = task.await;
        }
        let editor = Editor { line: line.clone(), session: id.clone() };
        let opened = async {
            let client = Client::connect(&self.context.home).await?;
            let filter = RunFilter { prefix: Some(group.to_string()), ..RunFilter::default() };
            let views = client.list(filter).await?;
            let Some(newest) = views.first().filter(|it| it.kind == RunKind::Describe) else {
                return Ok(None);
            };
            let earlier: Vec<_> = views.iter().skip(1).rev().map(|view| view.id).collect();
            let context = self.at(&newest.project.root);
            Session::open(context, editor, client, &earlier, newest.id, history).await.map(Some)
        };
        match opened.await {
            Ok(Some(session)) => {
                reply.send(Ok(answer(session.modes())));
                self.keep(session, remark.into_iter().collect());
            }
            Ok(None) => reply.refuse(unknown(&id)),
            Err(why) => reply.send(Err::<(), Failure>(why)),
        }
    }

    async fn list(&self, dir: Option<&Path>) -> Result<ListSessionsResponse> {
        let project = dir.map(|dir| self.at(dir).root()).transpose()?;
        let client = Client::connect(&self.context.home).await?;
        let filter = RunFilter { project, limit: Some(LISTED), ..RunFilter::default() };
        let (views, mut seen) = (client.list(filter).await?, BTreeSet::new());
        let leads =
            views.iter().filter(|it| it.kind == RunKind::Describe && seen.insert(it.id.group));
        let sessions = leads.map(|view| {
            let at = view.ended_at.unwrap_or(view.started_at);
            SessionInfo::new(view.id.group.to_string(), dir.unwrap_or(&view.project.root))
                .title(view.title.clone())
                .updated_at(terminal::print::local(at, "%Y-%m-%dT%H:%M:%S%:z"))
        });
        Ok(ListSessionsResponse::new(sessions.collect()))
    }
}

/// What to tell a person whose editor has named these.
fn unused(servers: &[McpServer]) -> Option<String> {
    let words = "The editor's MCP servers are not passed on. Each agent CLI has those of its own \
                 settings.";
    servers.first().map(|_| words.to_owned())
}

fn unknown(id: &SessionId) -> Error {
    Error::new(
        ErrorCode::RESOURCE_NOT_FOUND,
        format!("there is no session `{id}`; start a new one"),
    )
}

/// Whichever version the editor names, it is offered the first.
fn introduction() -> InitializeResponse {
    let sessions = SessionCapabilities::new()
        .list(SessionListCapabilities::new())
        .resume(SessionResumeCapabilities::new())
        .close(SessionCloseCapabilities::new());
    let capabilities = AgentCapabilities::new()
        .load_session(true)
        .prompt_capabilities(PromptCapabilities::new().embedded_context(true))
        .session_capabilities(sessions);
    InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(capabilities)
        .agent_info(Implementation::new("orrerix", RELEASE))
}
