//! Effects that are safe to repeat, and so are owed until the host says that they are done.

use serde::{Deserialize, Serialize};

use super::{Core, Cx};
use crate::id::TextId;
use crate::{Action, Document, ErrandId, Notice, NoticeId, Process, RunId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Errand {
    Write { run: RunId, name: String, parts: Vec<TextId> },
    Announce(NoticeId),
    Reap(Process),
}

impl Core {
    pub(crate) fn errand_action(&self, id: ErrandId) -> Option<Action> {
        Some(match self.errands.get(id)? {
            Errand::Write { run, name, parts } => {
                let text = match parts[..] {
                    [one] => self.texts.get(one)?.clone(),
                    _ => parts.iter().map(|part| self.text(*part)).collect::<String>().into(),
                };
                Action::Write(id, Document { run: *run, name: name.clone(), text })
            }
            Errand::Reap(process) => Action::Reap(id, *process),
            Errand::Announce(notice) => {
                Action::Announce(id, Box::new(self.notices.get(*notice)?.clone()))
            }
        })
    }

    fn cancel_errands(&mut self, which: impl Fn(&Errand) -> bool) {
        let moot = self.errands.keys().filter(|id| self.errands.get(*id).is_some_and(&which));
        for id in moot.collect::<Vec<_>>() {
            self.errands.remove(id);
        }
    }

    pub(crate) fn remove_notice(&mut self, id: NoticeId) {
        self.notices.remove(id);
        self.cancel_errands(|errand| *errand == Errand::Announce(id));
    }
}

impl Cx<'_> {
    pub(super) fn send_errand(&mut self, errand: Errand) {
        let id = ErrandId(self.core.serial());
        self.core.errands.insert(id, errand);
        self.out.actions.extend(self.core.errand_action(id));
    }

    /// Writes a text as one of the run's documents.
    pub(crate) fn write(&mut self, name: impl Into<String>, text: TextId) {
        self.write_parts(name.into(), vec![text]);
    }

    pub(super) fn write_parts(&mut self, name: String, parts: Vec<TextId>) {
        let run = self.run.id;
        // An older text, written again after a crash, must not replace this one.
        self.core.cancel_errands(|errand| {
            matches!(errand, Errand::Write { run: of, name: old, .. } if *of == run && *old == name)
        });
        self.send_errand(Errand::Write { run, name, parts });
    }

    pub(crate) fn raise(&mut self, notice: Notice) {
        let id = notice.id;
        self.core.notices.insert(id, notice);
        self.send_errand(Errand::Announce(id));
    }
}
