//! Starting a run for a frontend that cannot put the question of trust to its person.

use orrerix_store::Trust;

use crate::Result;
use crate::context::Context;
use crate::failure::Failure;
use crate::prepare::Prepared;

impl<Spec> Prepared<Spec> {
    /// Refuses the run unless the repository's commands have been trusted already.
    pub(crate) fn trusted(self, context: &Context) -> Result<Self> {
        let root = &self.group.project.root;
        let untrusted = Trust::new(&context.home).untrusted(root, &self.supplied)?;
        if untrusted.is_empty() {
            return Ok(self);
        }
        let listed: String = untrusted.iter().map(|command| format!("\n  {command}")).collect();
        Err(Failure::new(format!(
            "this project supplies commands that you have not trusted:{listed}\n\
             Read them, and allow them with `orrerix trust` in {root}."
        )))
    }
}
