//! Opening helpers. All that can be refused is looked at before anything changes.

use super::Lead;
use super::desk::Desk;
use super::helper::{Body, Helper, Seat};
use crate::core::{Core, Cx};
use crate::flow::casting::Casting;
use crate::flow::workflow::Scheduler;
use crate::id::TextId;
use crate::text::{given, list, slug, title};
use crate::{HelperStatus, MAX_TEXT, Role, RunWorkflow, SpawnAgent, ToolReply};

/// How many helpers are remembered, and how many of them may be workflows. The oldest that have
/// finished and are closed make room for new ones.
const HELPERS: usize = 100;
const WORKFLOWS: usize = 8;
/// How many worktrees and how many workflow steps one conversation may have in all.
const DESKS: usize = 100;
const STEPS: usize = 50_000;

const PLAIN: &str = "When last seen, the project was a plain folder, not a git repository. While it \
    is, helpers work in the folder itself, with no branch, commit or pull request. Have one worker \
    at a time change it.";

/// A helper that may be opened.
struct Vetted {
    name: String,
    casting: Casting,
    task: String,
    item: Option<String>,
    place: Place,
}

/// Where a helper is to work.
struct Place {
    /// The desk of the helper that `in` names, if it names one.
    within: Option<Option<u32>>,
    branch: Option<String>,
    base: Option<String>,
}

pub(super) fn check_text(name: &str, text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        Err(format!("`{name}` is empty; say all that the helper needs to know"))
    } else if text.len() > MAX_TEXT {
        Err(format!(
            "`{name}` is longer than 1 MiB; shorten it, and name the files that say the rest"
        ))
    } else {
        Ok(())
    }
}

impl Lead {
    /// Opens all of these helpers, or none.
    pub(super) fn spawn(
        &mut self,
        cx: &mut Cx<'_>,
        requests: Vec<SpawnAgent>,
    ) -> Result<ToolReply, String> {
        ensure_not_held(cx)?;
        if requests.is_empty() {
            return Err("`agents` is empty; list the helpers to open".to_owned());
        }
        self.ensure_places(cx, requests.len())?;
        let several = requests.len() > 1;
        let vet = |(number, request)| {
            let why = |why| {
                if several { format!("helper {number}: {why}; none has been opened") } else { why }
            };
            self.vet(cx.core, request).map_err(why)
        };
        let vetted = (1..).zip(requests).map(vet).collect::<Result<Vec<_>, _>>()?;
        let new_desks =
            vetted.iter().filter(|it| it.casting.role == Role::Worker && it.place.within.is_none());
        self.ensure_desks(new_desks.count())?;

        let (mut words, mut agents) = (Vec::new(), Vec::new());
        for Vetted { name, casting, task, item, place } in vetted {
            let (rights, text) = (casting.role, cx.core.keep_text(&task));
            let unused = (place.branch.is_some() || place.base.is_some())
                && (self.plain || rights != Role::Worker || place.within.is_some());
            let newest = self.newest_desk().filter(|_| rights == Role::Reviewer);
            let desk = self.seat_at(cx, place, newest, rights, text);
            let seat = Seat {
                casting,
                pane: None,
                inherited: None,
                first: text,
                task: text,
                additions: 0,
                mending: false,
                item,
                said: None,
            };
            let id = self.new_id(&name);
            words.push(format!("`{id}` is opening{}.", self.whereabouts(desk)));
            words.extend(unused.then(|| {
                "It gets no branch of its own, so `branch` and `base` were ignored.".to_owned()
            }));
            self.add(cx, id, &task, rights, desk, Body::Agent(Box::new(seat)));
            agents.extend(self.helpers.last().map(|helper| self.helper_view(helper, false)));
        }
        words.extend(self.plain.then(|| PLAIN.to_owned()));
        words.push(
            "End your turn when you have nothing else to start; reports come to you.".to_owned(),
        );
        let id = agents.first().filter(|_| !several).map(|helper| helper.id.clone());
        Ok(ToolReply { id, agents: Some(agents), ..words.join(" ").into() })
    }

    pub(super) fn start_workflow(
        &mut self,
        cx: &mut Cx<'_>,
        mut request: RunWorkflow,
    ) -> Result<ToolReply, String> {
        ensure_not_held(cx)?;
        let within = request.within.take();
        let found = self.repertoire.find(cx.core, request, Role::Worker)?;
        let steps = &found.1.steps;
        let writes =
            steps.iter().any(|it| self.repertoire.rights_for(&it.work) == Some(Role::Worker));
        let rights = if writes { Role::Worker } else { Role::Planner };
        let place = Place {
            within: self.within(within, rights)?,
            branch: Some(found.0.name().to_owned()),
            base: None,
        };
        let running = self.helpers.iter().filter(|it| it.workflow().is_some() && it.is_at_work());
        if running.count() >= WORKFLOWS {
            return Err(format!("{WORKFLOWS} workflows are running; wait for one to end"));
        } else if cx.core.ledger.steps as usize + steps.len() > STEPS {
            return Err(format!(
                "one conversation may run {STEPS} steps of workflows; use `spawn_agent`"
            ));
        }
        let usual = self.newest_desk();
        self.ensure_desks(usize::from(writes && place.within.unwrap_or(usual).is_none()))?;

        let what = format!("{}\n\n{}", found.0.name(), found.0.description());
        let task = cx.core.keep_text(what.trim_end());
        let desk = self.seat_at(cx, place, usual, rights, task);
        let (id, clock) = (self.new_id("workflow"), cx.run.clock.read(cx.now));
        let scheduler = Scheduler::for_lead(cx.core, self.repertoire.clone(), &found, &id, clock);
        self.add(cx, id.clone(), found.0.name(), rights, desk, Body::Workflow(Box::new(scheduler)));
        let words = format!(
            "`{id}` is starting{}. End your turn; its status and answers come to you.",
            self.whereabouts(desk)
        );
        Ok(ToolReply { id: Some(id), ..words.into() })
    }

    fn vet(&self, core: &Core, request: SpawnAgent) -> Result<Vetted, String> {
        let SpawnAgent { role, profile, task, branch, base, work_item_id, within } = request;
        let of_role = |name: &str| self.roles.iter().find(|it| it.role.as_str() == name);
        let (name, casting) = match (given(role.as_deref()), given(profile.as_deref())) {
            (Some(name), None) => (name.to_owned(), of_role(name)),
            (None, Some(name)) => (name.to_owned(), self.repertoire.profiles.get(name)),
            _ => return Err("give either `role` or `profile`".to_owned()),
        };
        let casting = casting.cloned().ok_or_else(|| {
            format!(
                "you cannot open a `{}`; `role` is planner, worker or reviewer, and `profile` one of: {}",
                title(&name),
                list(self.repertoire.profiles.keys())
            )
        })?;
        check_text("task", &task)?;
        let [branch, base] = [branch, base].map(|word| given(word.as_deref()).map(str::to_owned));
        if base.as_ref().is_some_and(|base| {
            base.len() > 256 || base.starts_with('-') || base.contains(char::is_control)
        }) {
            return Err("`base` must be the name of a branch, a tag or a commit".to_owned());
        }
        let place = Place { within: self.within(within, casting.role)?, branch, base };
        Ok(Vetted { name, item: core.link(work_item_id.as_deref())?, casting, task, place })
    }

    /// The desk of the helper that `in` names.
    fn within(&self, id: Option<String>, rights: Role) -> Result<Option<Option<u32>>, String> {
        let Some(id) = given(id.as_deref()) else { return Ok(None) };
        match self.helpers[self.find(id)?].desk {
            None if rights == Role::Worker => Err(format!(
                "`{id}` is in the person's own checkout, where nothing is changed; leave `in` out"
            )),
            desk => Ok(Some(desk)),
        }
    }

    fn newest_desk(&self) -> Option<u32> {
        let has_desk =
            |it: &&Helper| it.is_at_work() || self.desk(it.desk).is_some_and(Desk::has_base);
        let mut workers = self.helpers.iter().rev().filter(|helper| helper.rights == Role::Worker);
        // A desk outlasts the helpers that are forgotten, such as the workflows of an earlier run.
        workers.find(has_desk).map_or(self.foremost, |worker| worker.desk)
    }

    /// The desk that `in` names, or else the `usual` one. A writer that has neither gets a new one.
    fn seat_at(
        &mut self,
        cx: &mut Cx<'_>,
        place: Place,
        usual: Option<u32>,
        rights: Role,
        task: TextId,
    ) -> Option<u32> {
        self.begin_task(cx);
        let desk = place.within.unwrap_or(usual);
        if desk.is_some() || rights != Role::Worker {
            return desk;
        }
        let words = place.branch.as_deref().map(|name| name.trim_start_matches("orrerix/"));
        let name = slug(words.unwrap_or(cx.core.text(task)));
        // Work that is cut from reviewed work has been sent back as often as that has.
        let from = self
            .desks
            .iter()
            .find(|it| it.branch().is_some() && it.branch() == place.base.as_deref());
        let mut desk = Desk::new(cx.core, name, place.base.clone(), task, self.recipe.clone());
        from.into_iter().for_each(|from| desk.inherit_rounds(from));
        self.desks.push(desk);
        self.desks.last().map(Desk::number)
    }

    fn whereabouts(&self, desk: Option<u32>) -> String {
        match self.desk(desk) {
            _ if self.plain => String::new(),
            None => " in the person's checkout".to_owned(),
            Some(desk) => desk
                .branch()
                .map_or(" in a new worktree".to_owned(), |it| format!(" on the branch {it}")),
        }
    }

    fn new_id(&mut self, name: &str) -> String {
        let name = slug(name);
        let count = self.opened.entry(name.clone()).or_default();
        *count += 1;
        format!("{name}-{count}")
    }

    fn add(
        &mut self,
        cx: &mut Cx<'_>,
        id: String,
        task: &str,
        rights: Role,
        desk: Option<u32>,
        body: Body,
    ) {
        let status = HelperStatus::Waiting;
        let mut helper =
            Helper { id, title: title(task), rights, desk, status, outcome: None, body };
        helper.set(cx, status, task);
        let workflows = self.helpers.iter().filter(|it| it.workflow().is_some()).count();
        let crowded = helper.workflow().is_some() && workflows >= WORKFLOWS;
        let is_spent = |old: &Helper| {
            let open = old.pane().is_some_and(|pane| cx.life(pane).is_open());
            !old.is_at_work() && !open && (!crowded || old.workflow().is_some())
        };
        if (crowded || self.helpers.len() >= HELPERS)
            && let Some(oldest) = self.helpers.iter().position(is_spent)
        {
            self.helpers.remove(oldest);
        }
        self.helpers.push(helper);
    }

    /// Sees that so many more agents may live and start.
    pub(super) fn ensure_places(&self, cx: &Cx<'_>, count: usize) -> Result<(), String> {
        let has_place = |pane| cx.life(pane).is_open() || cx.turn_of(pane).is_some();
        let coming = self.helpers.iter().filter(|it| it.seat().is_some() && it.is_at_work());
        let coming = coming.filter(|helper| !helper.pane().is_some_and(has_place)).count();
        if cx.free_places() < coming + count {
            let idle = self
                .helpers
                .iter()
                .filter(|it| !it.is_at_work() && it.pane().is_some_and(has_place));
            let mend = match list(idle.map(|helper| &helper.id)) {
                none if none.is_empty() => {
                    "wait for one to finish and close it, or open fewer".to_owned()
                }
                idle => format!(
                    "give the task to one that is idle with `send_input`, or use `close_agent`: {idle}"
                ),
            };
            return Err(format!(
                "at most {} helpers may be open; {mend}",
                cx.core.spec.limits.max_agents
            ));
        }
        let obstacle = cx.spawn_obstacle(coming + count);
        obstacle
            .map_or(Ok(()), |why| Err(format!("{why}; use `send_input` on a helper that is open")))
    }

    fn ensure_desks(&self, count: usize) -> Result<(), String> {
        if self.desks.len() + count > DESKS {
            return Err(format!(
                "one conversation may have {DESKS} worktrees; use `in` to work in one of them"
            ));
        }
        Ok(())
    }
}

pub(super) fn ensure_not_held(cx: &Cx<'_>) -> Result<(), String> {
    cx.run.hold.as_ref().map_or(Ok(()), |hold| {
        Err(format!(
            "the run is held ({}), so nothing can start until the person resumes it; end your turn",
            hold.trouble.reason
        ))
    })
}
