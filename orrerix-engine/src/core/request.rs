//! Questions for a person: gates, and tool calls that the rules do not settle.
//!
//! | A tool request is | On | Then |
//! |---|---|---|
//! | waiting | an answer | the CLI gets the verdict |
//! | waiting | the CLI's patience ends, an interrupt | the call is denied; the request stays open |
//! | open | approval | the same call is allowed once, and the agent is told |
//! | open | rejection | the agent is told |
//! | either | the turn or the program ends | it is dropped |

use serde::{Deserialize, Serialize};

use super::{Core, Cx, Pane, TurnEnd};
use crate::id::TextId;
use crate::policy::{self, Ruling, Standing};
use crate::text::{list, quote};
use crate::{
    Action, Attempt, Fact, FsPath, Intent, Note, NoticeId, PaneId, Refusal, Reply, RequestId, Role,
    Timestamp, Verdict,
};

/// How many requests of a run may be open. An agent in a loop must not bury its person.
const OPEN_REQUESTS: usize = 20;

const UNANSWERED: &str = "A person must approve this call and has not answered, so it did not run. \
    The request stays open, and you will be told if it is approved. Do not get around it. Go on \
    with other work, or stop and wait.";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) id: RequestId,
    pub(crate) notice: NoticeId,
    pub(crate) text: String,
    subject: Subject,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Subject {
    /// It names its step, and has its answer until the flow takes that.
    Gate(String, Option<Answer>),
    /// While the CLI waits for a verdict, this has the end of its patience.
    Tool(Call, Option<Timestamp>),
}

/// Exactly one tool call of one pane.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) pane: PaneId,
    tool: String,
    pub(super) intent: Intent,
    cwd: FsPath,
    digest: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Answer {
    /// With `fresh`, a lead starts on its plan in a new conversation.
    Approved {
        fresh: bool,
    },
    Rejected {
        why: Option<TextId>,
    },
}

impl Request {
    /// The pane that asks. A gate has none.
    pub(crate) fn pane(&self) -> Option<PaneId> {
        match &self.subject {
            Subject::Gate(..) => None,
            Subject::Tool(call, _) => Some(call.pane),
        }
    }

    /// The step or the helper that waits.
    pub(crate) fn step<'a>(&'a self, core: &'a Core) -> Option<&'a str> {
        match &self.subject {
            Subject::Gate(step, _) => Some(step),
            Subject::Tool(call, _) => core.panes.get(call.pane)?.name().map(String::as_str),
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        !matches!(self.subject, Subject::Gate(_, Some(_)))
    }

    pub(super) fn patience_mut(&mut self) -> Option<&mut Timestamp> {
        match &mut self.subject {
            Subject::Gate(..) => None,
            Subject::Tool(_, until) => until.as_mut(),
        }
    }

    pub(super) fn patience(&self) -> Option<Timestamp> {
        match self.subject {
            Subject::Gate(..) => None,
            Subject::Tool(_, until) => until,
        }
    }
}

impl Call {
    pub(super) fn new(pane: PaneId, Attempt { tool, intent, cwd, digest, .. }: Attempt) -> Self {
        Self { pane, tool, intent, cwd, digest }
    }

    pub(super) fn describe(&self) -> String {
        quote(&match &self.intent {
            Intent::Command(text) => text.clone(),
            Intent::Read(paths) | Intent::Edit(paths) => format!("{} {}", self.tool, list(paths)),
            Intent::Harmless | Intent::Delegate | Intent::Foreign => self.tool.clone(),
        })
    }
}

impl Core {
    /// What the rules say of an attempt. It changes nothing, so an allowed call needs no commit.
    pub(crate) fn judge(&self, id: PaneId, attempt: &Attempt) -> Result<Ruling, Refusal> {
        let pane = self.panes.get(id).filter(|pane| pane.life.is_open());
        let (pane, agent) = pane.zip(pane.and_then(Pane::agent)).ok_or(Refusal::PaneNotOpen(id))?;
        if agent.turn.as_ref().is_some_and(|turn| turn.mending)
            && attempt.intent != Intent::Harmless
        {
            return Ok(Ruling::Deny(super::calls::MENDING.to_owned()));
        }
        let standing = Standing {
            role: agent.role,
            mode: self.ledger.mode,
            workspace: &pane.workspace,
            documents: &self.documents_of(pane.run),
            default_branch: self.spec.default_branch.as_deref(),
        };
        let ruling = policy::judge(attempt, &standing);
        Ok(match ruling {
            _ if !self.ledger.planning || policy::only_reads(attempt, &standing) => ruling,
            // A helper's role would refuse it in any mode, so the end of Plan mode is no help.
            Ruling::Deny(_) if agent.role != Role::Lead => ruling,
            _ => Ruling::Park,
        })
    }
}

impl Cx<'_> {
    fn ask(&mut self, text: String, subject: Subject) -> RequestId {
        self.run.requests_made = self.run.requests_made.saturating_add(1);
        let (id, notice) = (RequestId(self.run.requests_made), NoticeId(self.core.serial()));
        let request = Request { id, notice, text: text.clone(), subject };
        self.record_of(
            request.step(self.core).map(str::to_owned),
            Fact::Requested { request: id, text },
        );
        self.run.requests.push(request);
        id
    }

    /// Asks a person unless the gate that `slot` remembers is open, and gives their answer.
    pub(crate) fn gate(
        &mut self,
        slot: &mut Option<RequestId>,
        step: &str,
        question: impl FnOnce(&Self) -> String,
    ) -> Option<Answer> {
        let Some(at) = self.run.requests.iter().position(|request| Some(request.id) == *slot)
        else {
            *slot = Some(self.ask(question(self), Subject::Gate(step.to_owned(), None)));
            return None;
        };
        let Subject::Gate(_, Some(answer)) = self.run.requests[at].subject else { return None };
        self.run.requests.remove(at);
        *slot = None;
        Some(answer)
    }

    /// Takes back a question whose answer no longer matters.
    pub(crate) fn withdraw_gate(&mut self, slot: Option<RequestId>) {
        self.run.requests.retain(|request| Some(request.id) != slot);
    }

    pub(crate) fn has_request(&self, pane: PaneId) -> bool {
        self.run.requests.iter().any(|request| request.pane() == Some(pane))
    }

    /// Whether one more gate may open. The other half of the requests is kept for tool calls.
    pub(crate) fn has_room_for_gate(&self) -> bool {
        self.run.requests.iter().filter(|request| request.pane().is_none()).count()
            < OPEN_REQUESTS / 2
    }

    pub(crate) fn deny(&mut self, pane: PaneId, tool: &str, why: String) -> Reply {
        self.called(pane);
        if let Some(role) = self.role(pane) {
            self.record(Fact::Denied { pane, role, tool: quote(tool), why: quote(&why) });
        }
        Reply::Verdict(Verdict::Deny(why))
    }

    /// Puts an attempt to a person, unless they have approved it already.
    pub(crate) fn request(&mut self, pane: PaneId, attempt: Attempt, would: &str) -> Reply {
        self.called(pane);
        let patience = attempt.patience;
        let call = Call::new(pane, attempt);
        if let Some(at) = self.run.grants.iter().position(|granted| *granted == call) {
            self.run.grants.remove(at);
            self.call_began(&call);
            return Reply::Verdict(Verdict::Allow);
        }
        let waiting = Subject::Tool(call.clone(), Some(self.now + patience));
        let repeated = Subject::Tool(call.clone(), None);
        if let Some(request) = self.run.requests.iter_mut().find(|open| open.subject == repeated) {
            request.subject = waiting;
            return Reply::Pending(self.run.id, request.id);
        }
        let asker = self
            .agent(pane)
            .filter(|agent| agent.turn.as_ref().is_some_and(|turn| !turn.has_finished()));
        let Some(agent) = asker.filter(|_| self.run.requests.len() < OPEN_REQUESTS) else {
            let why = format!(
                "This would {would}, which needs a person's approval, and they cannot be asked \
                 now: you hold no turn, or too many requests are open."
            );
            return self.deny(pane, &call.tool, why);
        };
        let (step, helper) = self.core.panes.get(pane).map(|it| (&it.step, &it.helper)).unzip();
        let role = match (step, helper) {
            (Some(Some(step)), _) => format!("step `{step}`"),
            (_, Some(Some(helper))) => format!("helper `{helper}`"),
            _ => agent.role.to_string(),
        };
        let cli = &agent.spec.cli;
        let text = format!("The {role} ({cli}) asks to {would}: {}", call.describe());
        Reply::Pending(self.run.id, self.ask(text, waiting))
    }

    /// Takes a yes, with whether it is to a fresh conversation, or a no, with its reason.
    pub(crate) fn answer(
        &mut self,
        which: Option<RequestId>,
        given: Result<bool, Option<&Note>>,
    ) -> Result<(), Refusal> {
        let (approved, why) = (given.is_ok(), given.err().flatten());
        let fits = |request: &Request| request.is_open() && which.is_none_or(|id| id == request.id);
        let open = self.run.requests.iter().enumerate().filter(|(_, request)| fits(request));
        let (at, id) = match open.map(|(at, request)| (at, request.id)).collect::<Vec<_>>()[..] {
            [] => return Err(Refusal::NoRequest(self.run.id)),
            [one] => one,
            ref many => return Err(Refusal::WhichRequest(many.iter().map(|one| one.1).collect())),
        };
        if approved && self.core.ledger.planning && self.run.requests[at].pane().is_some() {
            return Err(super::planning::refusal());
        }
        self.run.asleep = false;
        self.record_of(
            self.run.requests[at].step(self.core).map(str::to_owned),
            Fact::Answered { request: id, approved },
        );
        if let Subject::Gate(_, answer) = &mut self.run.requests[at].subject {
            let why = why.map(|why| self.core.keep_text(why.as_str()));
            *answer =
                Some(given.map_or(Answer::Rejected { why }, |fresh| Answer::Approved { fresh }));
        } else if let Subject::Tool(call, until) = self.run.requests.remove(at).subject {
            self.touch(call.pane);
            let rejection = (!approved).then(|| {
                let why = why.map(|why| format!(" They say: {}", quote(why.as_str())));
                format!(
                    "The person rejected this call; do not repeat it.{}",
                    why.unwrap_or_default()
                )
            });
            match until {
                Some(_) => {
                    if approved {
                        self.call_began(&call);
                    }
                    let verdict = rejection.map_or(Verdict::Allow, Verdict::Deny);
                    self.act(Action::Rule(self.run.id, id, verdict));
                }
                None => self.answer_late(call, rejection),
            }
        }
        Ok(())
    }

    fn answer_late(&mut self, call: Call, rejection: Option<String>) {
        let (pane, what) = (call.pane, call.describe());
        let verdict = rejection.unwrap_or_else(|| {
            self.run.grants.push(call);
            // The only report that leaves a request open is `blocked`, and that is now untrue.
            if let Some(turn) = self.turn_mut(pane) {
                turn.end.take_if(|end| matches!(end, TurnEnd::Report(_)));
            }
            "The person approved this call. Make exactly the same call again, once.".to_owned()
        });
        if !self.tell(pane, format!("About your call that went unanswered:\n\n{what}\n\n{verdict}"))
        {
            self.brief_again(pane);
        }
    }

    /// Denies the calls for which a CLI still waits, and leaves their requests open.
    pub(super) fn stop_waiting(&mut self, which: impl Fn(&Request) -> bool) {
        for request in self.run.requests.iter_mut().filter(|request| which(request)) {
            if let Subject::Tool(_, until) = &mut request.subject
                && until.take().is_some()
            {
                let verdict = Verdict::Deny(UNANSWERED.to_owned());
                self.out.actions.push(Action::Rule(self.run.id, request.id, verdict));
            }
        }
    }

    pub(crate) fn drop_requests(&mut self, pane: PaneId) {
        for request in self.run.requests.extract_if(.., |request| request.pane() == Some(pane)) {
            if request.patience().is_some() {
                let verdict = Verdict::Deny("Your turn is over, so this did not run.".to_owned());
                self.out.actions.push(Action::Rule(self.run.id, request.id, verdict));
            }
        }
    }
}
