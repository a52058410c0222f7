//! Putting a gate, a proposed plan or a tool request to the editor.

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SessionUpdate, ToolCall, ToolKind,
};
use orrerix_engine::{Control, RequestView, RunView};

use super::{Editor, updates};

const APPROVE: &str = "approve";
const FRESH: &str = "approve-fresh";
const REJECT: &str = "reject";

pub(super) enum Answer {
    Given(Control),
    /// The turn was cancelled first. That is no rejection, which would end a gate's step for good.
    Withheld,
    /// The editor could not ask.
    Unasked,
}

/// Asks at once.
pub(super) fn ask(
    editor: &Editor,
    view: &RunView,
    request: &RequestView,
) -> impl Future<Output = Answer> + Send + use<> {
    use PermissionOptionKind::{AllowOnce, RejectOnce};

    let id = updates::request_id(view.id, request.id);
    let is_plan = view.lead.as_ref().is_some_and(|lead| lead.proposal == Some(request.id));
    let (call, options) = if is_plan {
        let plan = std::fs::read_to_string(view.documents.join("plan.md"));
        let call = ToolCall::new(id, "Approve the plan?").kind(ToolKind::SwitchMode);
        let options = vec![
            PermissionOption::new(REJECT, "Keep planning", RejectOnce),
            PermissionOption::new(APPROVE, "Approve", AllowOnce),
            PermissionOption::new(FRESH, "Approve, in a fresh conversation", AllowOnce),
        ];
        (call.content(updates::content(plan.as_ref().unwrap_or(&request.text))), options)
    } else {
        let call = ToolCall::new(id, updates::title(&request.text));
        let options = vec![
            PermissionOption::new(APPROVE, "Allow", AllowOnce),
            PermissionOption::new(REJECT, "Reject", RejectOnce),
        ];
        (call.content(updates::verbatim(&request.text)), options)
    };
    editor.show(SessionUpdate::ToolCall(call.clone()));
    let question = RequestPermissionRequest::new(editor.session.clone(), call.into(), options);
    let (answer, request) = (editor.line.send_request(question).block_task(), Some(request.id));
    async move {
        let chosen = match answer.await.map(|answer| answer.outcome) {
            Ok(RequestPermissionOutcome::Selected(selected)) => selected.option_id.0,
            Ok(_) => return Answer::Withheld,
            Err(_) => return Answer::Unasked,
        };
        match &*chosen {
            APPROVE | FRESH => {
                Answer::Given(Control::Approve { request, fresh: &*chosen == FRESH })
            }
            REJECT => Answer::Given(Control::Reject { request, why: None }),
            _ => Answer::Unasked,
        }
    }
}
