//! One session: the editor's orders go to the lead's newest run, and its updates come back.

use std::collections::{BTreeMap, BTreeSet};

use agent_client_protocol::v1::schema::{
    CloseSessionResponse, ContentBlock, CurrentModeUpdate, PromptResponse, SessionModeId,
    SessionModeState, SessionUpdate, SetSessionModeResponse, StopReason, ToolCallStatus,
};
use orrerix_engine::driver::Update;
use orrerix_engine::{
    Attendance, ChecklistView, Control, ControlKind, Entry, Fact, GroupId, HoldReason, HoldView,
    RequestId, RunId, RunView, When,
};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::feed::Feed;
use super::permission::{self, Answer};
use super::updates::{self, Activity};
use super::{Editor, Reply, modes, prompt};
use crate::Result;
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;

pub(super) enum Order {
    Prompt(Vec<ContentBlock>, Reply),
    Mode(SessionModeId, Reply),
    Cancel,
    Close(Reply),
    /// The session is being loaded again, and its work goes on.
    MakeWay,
}

/// What becomes of all that happened before the session was opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum History {
    Replay,
    Skip,
}

pub(super) struct Session {
    editor: Editor,
    feed: Feed,
    view: RunView,
    /// The prompts whose turn has not ended.
    prompts: Vec<Reply>,
    /// How many of the editor's prompts the journal has yet to echo.
    unechoed: usize,
    activity: Activity,
    shown: Shown,
    /// Each open request that has been put to the editor.
    asked: BTreeMap<RequestId, AbortHandle>,
    answers: JoinSet<Answer>,
    /// From a cancel until the next prompt, requests wait and are not put to the editor.
    cancelled: bool,
    /// Whether the work is an editor's. A run that is only looked at goes on when the editor leaves.
    owns_work: bool,
}

/// What the editor has last been told.
struct Shown {
    mode: &'static str,
    checklist: Option<ChecklistView>,
    hold: Option<HoldView>,
    /// Whether a task has ended, and the editor has yet to hear where its work is.
    owes_account: bool,
}

impl Session {
    pub(super) async fn open(
        context: Context,
        editor: Editor,
        client: Client,
        earlier: &[RunId],
        run: RunId,
        history: History,
    ) -> Result<Self> {
        let (mut feed, mut activity) = (Feed::new(context, client, run), Activity::default());
        let mut replay = |entries: Vec<Entry>| {
            let updates = entries.iter().flat_map(|entry| activity.take(entry));
            updates.filter(|_| history == History::Replay).for_each(|update| editor.show(update));
        };
        for run in earlier.iter().filter(|_| history == History::Replay) {
            replay(feed.catch_up(*run).await?.0);
        }
        let (entries, view) = feed.catch_up(run).await?;
        replay(entries);
        let checklist = view.checklist.clone().filter(|_| history == History::Replay);
        checklist.iter().for_each(|checklist| editor.show(updates::plan(Some(checklist))));
        Ok(Self {
            shown: Shown {
                mode: modes::current(&view),
                checklist,
                hold: None,
                owes_account: false,
            },
            owns_work: view.lead.as_ref().is_some_and(|it| it.attendance == Attendance::Editor),
            cancelled: false,
            editor,
            feed,
            view,
            prompts: Vec::new(),
            unechoed: 0,
            activity,
            asked: BTreeMap::new(),
            answers: JoinSet::new(),
        })
    }

    pub(super) fn group(&self) -> GroupId {
        self.view.id.group
    }

    pub(super) fn modes(&self) -> SessionModeState {
        modes::state(&self.view)
    }

    /// `remarks` wait for the first prompt, since an editor may not be listening before.
    pub(super) async fn serve(
        mut self,
        mut orders: mpsc::UnboundedReceiver<Order>,
        mut remarks: Vec<String>,
    ) {
        let closing = loop {
            self.present();
            tokio::select! {
                biased;
                order = orders.recv() => match order {
                    Some(Order::Prompt(prompt, reply)) => {
                        remarks.drain(..).for_each(|remark| self.editor.say(&remark));
                        match self.prompt(prompt).await {
                            Ok(()) => self.prompts.push(reply),
                            Err(why) => reply.send(Err::<(), _>(why)),
                        }
                    }
                    Some(Order::Mode(id, reply)) => reply.send(self.set_mode(&id.0).await),
                    Some(Order::Cancel) => self.cancel().await,
                    Some(Order::Close(reply)) => break Some(reply),
                    Some(Order::MakeWay) => return self.end_turn(StopReason::Cancelled),
                    None => break None,
                },
                Some(answer) = self.answers.join_next() => match answer {
                    Ok(Answer::Given(answer)) => self.answer(answer).await,
                    Ok(Answer::Withheld) => self.cancel().await,
                    Ok(Answer::Unasked) => {
                        self.editor.say(&updates::with_commands("A request waits for you.", &self.view));
                    }
                    // It was withdrawn.
                    Err(_) => {}
                },
                update = self.feed.next() => self.update(update).await,
            }
        };
        orders.close();
        self.cancel().await;
        closing.into_iter().for_each(|reply| reply.send(Ok(CloseSessionResponse::new())));
    }

    async fn update(&mut self, update: Result<Update>) {
        let taken = match update {
            Ok(update) => return self.take(update.entries, update.view),
            // An editor that only stands open does not bring back a daemon that was stopped.
            Err(_) if self.prompts.is_empty() => return,
            Err(_) => self.refresh(self.view.id).await,
        };
        if let Err(why) = taken {
            self.prompts.drain(..).for_each(|reply| reply.send(Err::<(), _>(Failure::new(&why))));
        }
    }

    /// Takes all that has happened by now, so that no view from before can follow.
    async fn refresh(&mut self, run: RunId) -> Result<()> {
        if run != self.view.id {
            self.withdraw_requests();
        }
        let (entries, view) = self.feed.catch_up(run).await?;
        self.take(entries, Some(view));
        Ok(())
    }

    fn withdraw_requests(&mut self) {
        self.asked.clear();
        self.answers.abort_all();
    }

    fn take(&mut self, entries: Vec<Entry>, view: Option<RunView>) {
        for entry in entries {
            match entry.fact {
                Fact::Prompted { .. } if self.unechoed > 0 => self.unechoed -= 1,
                Fact::TaskEnded => self.shown.owes_account = true,
                Fact::Answered { request, approved } if self.asked.contains_key(&request) => {
                    let status =
                        if approved { ToolCallStatus::Completed } else { ToolCallStatus::Failed };
                    let id = updates::request_id(entry.run, request);
                    self.editor.show(updates::change(id, status, ""));
                    self.asked.remove(&request).iter().for_each(AbortHandle::abort);
                }
                _ => self.activity.take(&entry).into_iter().for_each(|it| self.editor.show(it)),
            }
        }
        if let Some(view) = view {
            self.view = view;
        }
    }

    /// Brings the editor in line with the view.
    fn present(&mut self) {
        let Self { editor, view, shown, .. } = self;
        let mode = modes::current(view);
        if std::mem::replace(&mut shown.mode, mode) != mode {
            editor.show(SessionUpdate::CurrentModeUpdate(CurrentModeUpdate::new(mode)));
        }
        if shown.checklist != view.checklist {
            shown.checklist.clone_from(&view.checklist);
            editor.show(updates::plan(view.checklist.as_ref()));
        }
        let open: BTreeSet<_> = view.requests.iter().map(|request| request.id).collect();
        for (request, question) in self.asked.extract_if(.., |id, _| !open.contains(id)) {
            question.abort();
            editor.show(updates::change(
                updates::request_id(view.id, request),
                ToolCallStatus::Failed,
                "",
            ));
        }
        let paused = view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::Paused);
        for request in view.requests.iter().filter(|_| !paused && !self.cancelled) {
            let ask = || self.answers.spawn(permission::ask(editor, view, request));
            self.asked.entry(request.id).or_insert_with(ask);
        }
        let hold = view.hold.as_ref().filter(|hold| {
            !matches!(hold.reason, HoldReason::Paused | HoldReason::Gate | HoldReason::Approval)
        });
        if shown.hold.as_ref() != hold {
            shown.hold = hold.cloned();
            hold.iter().for_each(|hold| editor.say(&updates::with_commands(&hold.detail, view)));
        }
        if let Some(reason) = self.stop_reason() {
            self.end_turn(reason);
        }
    }

    /// Why the turn is over, unless something will come of it without a new prompt.
    fn stop_reason(&self) -> Option<StopReason> {
        let waits = !self.answers.is_empty();
        match self.view.hold.as_ref().map(|hold| hold.reason) {
            _ if !self.view.is_at_rest()
                && self.view.lead.as_ref().is_none_or(|lead| lead.busy) =>
            {
                None
            }
            Some(HoldReason::Paused) => Some(StopReason::Cancelled),
            Some(HoldReason::TokenBudget) => Some(StopReason::MaxTokens),
            Some(HoldReason::Dialog) => None,
            Some(_) if !self.view.is_at_rest() => None,
            _ => (!waits).then_some(StopReason::EndTurn),
        }
    }

    fn end_turn(&mut self, reason: StopReason) {
        let Self { editor, view, .. } = self;
        if let (true, Some(branch)) = (std::mem::take(&mut self.shown.owes_account), &view.branch) {
            editor.say(&format!(
                "The work is on the branch `{branch}`. `orrerix diff {0}` shows it, and \
                 `orrerix apply {0}` brings it into your checkout.",
                view.id
            ));
        }
        if self.prompts.is_empty() {
            return;
        }
        if reason == StopReason::EndTurn {
            let hint = view.lead.as_ref().and_then(|lead| lead.hint.as_ref());
            view.failure.iter().chain(hint).for_each(|text| editor.say(text));
        }
        self.prompts.drain(..).for_each(|reply| reply.send(Ok(PromptResponse::new(reason))));
    }

    async fn act(&mut self, control: Control) -> Result<()> {
        let run = self.feed.control(control).await?;
        self.refresh(run).await
    }

    /// A lead that was closed meanwhile is opened again, with its conversation.
    async fn wake(&mut self) -> Result<()> {
        let newest = self.feed.newest().await?;
        self.refresh(newest).await?;
        if self.view.state.has_ended() {
            self.act(Control::Reopen { attendance: Attendance::Editor }).await?;
        }
        Ok(())
    }

    async fn prompt(&mut self, prompt: Vec<ContentBlock>) -> Result<()> {
        let text = prompt::text(prompt)?;
        self.wake().await?;
        let run = self.feed.control(Control::Say { text, when: When::NextTurn }).await?;
        self.unechoed += 1;
        (self.cancelled, self.owns_work) = (false, true);
        self.refresh(run).await
    }

    async fn set_mode(&mut self, id: &str) -> Result<SetSessionModeResponse> {
        modes::controls(&self.view, id)?;
        self.wake().await?;
        for control in modes::controls(&self.view, id)? {
            self.act(control).await?;
        }
        self.shown.mode = modes::current(&self.view);
        Ok(SetSessionModeResponse::new())
    }

    async fn answer(&mut self, answer: Control) {
        let approves = matches!(answer, Control::Approve { .. });
        // A rejection can only be refused if the request is gone, which is as good.
        if let Some(why) = self.act(answer).await.err().filter(|_| approves) {
            self.editor.say(&format!("That could not be approved: {why}"));
        }
    }

    /// Stops the lead and its helpers. The next prompt lets them go on.
    async fn cancel(&mut self) {
        self.cancelled = true;
        self.withdraw_requests();
        if self.owns_work && self.feed.is_live() && self.refresh(self.view.id).await.is_ok() {
            let busy = self.view.lead.as_ref().is_some_and(|lead| lead.busy);
            if busy && self.view.controls.contains(&ControlKind::Pause) {
                // It can only be refused if the run has just come to rest by itself.
                let _ = self.act(Control::Pause).await;
            }
        }
        self.end_turn(StopReason::Cancelled);
    }
}
