//! Following a command as a shell would, noting effects in place of causing them.
//!
//! Every branch is taken, and what a program prints is worked out where that tells where a later
//! one acts, as with `mktemp` or `find | xargs`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::effect::{Effect, UNKNOWN, is_unknown};
use super::places::{Place, Places, tidy};
use super::shell::{self, Form, Fuel, MAX_DEPTH, Redirect, Script, Step, Word};
use super::{Standing, programs};

/// What following one step is worth, beside the bytes of its words.
const FUEL_PER_STEP: usize = 200;

/// The longest path that an operating system takes.
const MAX_PATH: usize = 4_096;

pub(super) struct Trace<'a> {
    pub(super) places: &'a Places,
    pub(super) standing: &'a Standing<'a>,
    pub(super) shell: Shell,
    /// The branch that the command has switched to so far.
    pub(super) branch: Option<String>,
    /// What the command has written to files so far.
    pub(super) files: BTreeMap<PathBuf, String>,
    effects: BTreeSet<Effect>,
    printed: String,
    depth: usize,
    fuel: Fuel,
}

/// What a subshell gets a copy of.
#[derive(Clone, Default)]
pub(super) struct Shell {
    pub(super) cwd: PathBuf,
    pub(super) variables: BTreeMap<Rc<str>, Rc<str>>,
    /// `$0`, `$1` and so on. It is empty where they are unknown.
    pub(super) arguments: Rc<[String]>,
    pub(super) functions: BTreeMap<Rc<str>, Rc<Script>>,
}

pub(super) fn effects(
    text: &str,
    cwd: &Path,
    places: &Places,
    standing: &Standing<'_>,
) -> Vec<Effect> {
    let mut trace = Trace {
        places,
        standing,
        shell: Shell { cwd: tidy(cwd), ..Shell::default() },
        branch: None,
        files: BTreeMap::new(),
        effects: BTreeSet::new(),
        printed: String::new(),
        depth: 0,
        fuel: Fuel::full(),
    };
    trace.text(text, "");
    if trace.effects.contains(&Effect::Unreadable) {
        // A shell runs the lines before a mistake. What is forbidden in those stays forbidden.
        let mut effects = std::mem::take(&mut trace.effects);
        trace.fuel = Fuel::full();
        text.lines().for_each(|line| trace.text(line, ""));
        effects.extend(
            trace.effects.into_iter().filter(|effect| matches!(effect, Effect::Forbidden { .. })),
        );
        return effects.into_iter().collect();
    }
    trace.effects.into_iter().collect()
}

impl Trace<'_> {
    pub(super) fn note(&mut self, effect: Effect) {
        self.effects.insert(effect);
    }

    /// Notes the same effect on each of some paths, as a command gives them.
    pub(super) fn note_each(
        &mut self,
        effect: fn(PathBuf) -> Effect,
        paths: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        for path in paths.into_iter().filter(|path| !path.as_ref().is_empty()) {
            if self.afford(FUEL_PER_STEP + self.shell.cwd.as_os_str().len()) {
                self.note(effect(self.path(path.as_ref())));
            }
        }
    }

    /// Notes that a program runs which may do more than read.
    pub(super) fn runs(&mut self) {
        self.note_each(Effect::Run, ["."]);
    }

    /// Notes that the project in the current folder changes.
    pub(super) fn changes_project(&mut self) {
        self.note_each(Effect::Write, ["."]);
    }

    pub(super) fn path(&self, text: &str) -> PathBuf {
        if text.len() > MAX_PATH {
            UNKNOWN.into()
        } else if let Some(rest) = text.strip_prefix(is_unknown) {
            tidy(Path::new(&format!("{UNKNOWN}{rest}")))
        } else {
            tidy(&self.shell.cwd.join(text))
        }
    }

    pub(super) fn enter(&mut self, dir: &str) {
        let dir = self.path(dir);
        let left = std::mem::replace(&mut self.shell.cwd, dir);
        self.set("OLDPWD", &left.to_string_lossy());
    }

    /// Whether the branch is the default one, or is likely to be where we were not told.
    pub(super) fn is_default_branch(&self, branch: &str) -> bool {
        let branch = branch.trim_start_matches("refs/").trim_start_matches("heads/");
        self.standing
            .default_branch
            .map_or(matches!(branch, "main" | "master"), |name| name == branch)
    }

    /// What the command itself has put in a file, which is all that is known of any.
    pub(super) fn content(&mut self, file: &str) -> String {
        let content = self.files.get(&self.path(file)).cloned();
        content.filter(|content| self.afford(content.len())).unwrap_or_else(|| UNKNOWN.to_owned())
    }

    pub(super) fn print(&mut self, text: &str) {
        if self.afford(text.len()) {
            self.printed.push_str(text);
        }
    }

    /// Gives what is printed meanwhile.
    pub(super) fn capture(&mut self, work: impl FnOnce(&mut Self)) -> String {
        let outer = std::mem::take(&mut self.printed);
        work(self);
        std::mem::replace(&mut self.printed, outer)
    }

    /// Undoes any change of folder or variables afterwards, as the end of a process does.
    pub(super) fn apart(&mut self, work: impl FnOnce(&mut Self)) {
        if let Some(outer) = self.copy_shell() {
            work(self);
            self.shell = outer;
        }
    }

    fn copy_shell(&mut self) -> Option<Shell> {
        let size = self.shell.variables.len() + self.shell.functions.len();
        self.afford(size * 8).then(|| self.shell.clone())
    }

    /// Goes one level deeper, unless that is too deep.
    pub(super) fn deeper(&mut self, work: impl FnOnce(&mut Self)) {
        if self.depth >= 2 * MAX_DEPTH {
            return self.note(Effect::Unreadable);
        }
        self.depth += 1;
        work(self);
        self.depth -= 1;
    }

    pub(super) fn afford(&mut self, units: usize) -> bool {
        self.fuel.burn(units).inspect_err(|_| self.note(Effect::Unreadable)).is_ok()
    }

    /// Follows shell text in the current shell.
    pub(super) fn text(&mut self, text: &str, input: &str) {
        match shell::parse(text, self.depth / 2, &mut self.fuel) {
            Ok(script) => self.script(&script, input),
            Err(_) => self.note(Effect::Unreadable),
        }
    }

    pub(super) fn script(&mut self, script: &Script, input: &str) {
        self.deeper(|trace| {
            let mut piped: Option<String> = None;
            for step in script {
                if !trace.afford(FUEL_PER_STEP) {
                    return;
                }
                match (piped.take(), step.piped) {
                    (None, false) => trace.step(step, input),
                    (Some(input), false) => trace.apart(|trace| trace.step(step, &input)),
                    (from, true) => {
                        let input = from.as_deref().unwrap_or(input);
                        piped = Some(
                            trace.capture(|trace| trace.apart(|trace| trace.step(step, input))),
                        );
                    }
                }
            }
        });
    }

    fn step(&mut self, step: &Step, input: &str) {
        let (mut given, mut output) = (None, None);
        for redirect in &step.redirects {
            let (Redirect::From(word)
            | Redirect::Text(word)
            | Redirect::Output(word)
            | Redirect::Other(word)) = redirect;
            let value = self.joined(word);
            match redirect {
                Redirect::Text(_) => given = Some(value),
                Redirect::From(_) => {
                    self.note_each(Effect::Read, [&value]);
                    given = Some(self.content(&value));
                }
                Redirect::Output(_) | Redirect::Other(_) => {
                    self.note_each(Effect::Write, [&value]);
                    if matches!(redirect, Redirect::Output(_)) {
                        output = Some(self.path(&value));
                    }
                }
            }
        }
        let input = given.as_deref().unwrap_or(input);
        match output {
            None => self.form(&step.form, input),
            Some(file) => {
                let printed = self.capture(|trace| trace.form(&step.form, input));
                self.files.entry(file).or_default().push_str(&printed);
            }
        }
    }

    fn form(&mut self, form: &Form, input: &str) {
        match form {
            Form::Simple(words) => self.simple(words, input),
            Form::Expression(word) => drop(self.joined(word)),
            Form::Group(script) => self.script(script, input),
            Form::Subshell(script) => self.apart(|trace| trace.script(script, input)),
            Form::Branch(script) => self.branch(script, input),
            Form::For { name, values, body } => {
                let mut values = self.fields(values);
                if values.is_empty() {
                    values.push(UNKNOWN.to_owned());
                }
                for value in values {
                    self.set(name, &value);
                    self.script(body, input);
                }
            }
            Form::Function { name, body } => {
                self.shell.functions.insert(name.as_str().into(), Rc::clone(body));
            }
        }
    }

    /// Afterwards a variable that it changed may have either value, and the folder is whichever of
    /// the two is the less safe to act in.
    fn branch(&mut self, script: &Script, input: &str) {
        let Some(before) = self.copy_shell() else { return };
        self.script(script, input);
        for (name, value) in &mut self.shell.variables {
            if before.variables.get(name).is_some_and(|old| !old.is_empty() && old != value) {
                *value = UNKNOWN.into();
            }
        }
        let safety = |dir| match self.places.of(dir) {
            Place::Scratch => 2,
            Place::Workspace => 1,
            _ => 0,
        };
        if safety(&before.cwd) < safety(&self.shell.cwd) {
            self.shell.cwd = before.cwd;
        }
    }

    fn simple(&mut self, words: &[Word], input: &str) {
        let (assignments, words) =
            words.split_at(words.iter().take_while(|word| word.assigns.is_some()).count());
        let command = self.fields(words);
        let assign_and_run = |trace: &mut Self| {
            for word in assignments {
                let assignment = trace.joined(word);
                programs::assign(trace, &assignment);
            }
            let function =
                command.first().and_then(|name| trace.shell.functions.get(name.as_str()));
            if let Some(body) = function.cloned() {
                let outer =
                    std::mem::replace(&mut trace.shell.arguments, command.as_slice().into());
                trace.script(&body, input);
                trace.shell.arguments = outer;
            } else {
                programs::run(trace, &command, input);
            }
        };
        if assignments.is_empty() || command.is_empty() {
            return assign_and_run(self);
        }
        // Assignments before a program hold for that program alone.
        let Some(before) = self.copy_shell() else { return };
        assign_and_run(self);
        for name in assignments.iter().filter_map(|word| word.assigns.as_deref()) {
            match before.variables.get(name) {
                Some(old) => self.set(name, old),
                None => drop(self.shell.variables.remove(name)),
            }
        }
    }
}
