//! `preset list`, `preset save` and `preset delete`.

use orrerix_engine::Preset;
use orrerix_store::Presets;
use serde::Serialize;

use super::trust::ensure_person;
use crate::Result;
use crate::args::PresetCommand;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::terminal::print::{self, STRONG};
use crate::terminal::story::indented;

#[derive(Serialize)]
struct Named {
    name: String,
    #[serde(flatten)]
    preset: Preset,
}

pub(super) async fn preset(context: &Context, command: PresetCommand) -> Result {
    let presets = Presets::new(&context.home);
    let done = match command {
        PresetCommand::List => None,
        PresetCommand::Save { name, instructions } => {
            let preset = Preset {
                plan: instructions.plan_instructions.unwrap_or_default(),
                work: instructions.work_instructions.unwrap_or_default(),
                review: instructions.review_instructions.unwrap_or_default(),
            };
            if preset == Preset::default() {
                return Err(Failure::invalid(
                    "the preset is empty; give --plan-instructions, --work-instructions or \
                     --review-instructions",
                ));
            }
            ensure_person(context).await?;
            presets.save(&name, preset)?;
            Some(format!("Saved. Use it with `orrerix run --preset {}`.", print::quoted(&name)))
        }
        PresetCommand::Delete { name } => {
            ensure_person(context).await?;
            presets.delete(&name)?;
            Some(format!("Deleted the preset `{name}`."))
        }
    };
    let all: Vec<_> =
        presets.list()?.into_iter().map(|(name, preset)| Named { name, preset }).collect();
    match done {
        _ if context.json => return print::json(&all),
        Some(done) => print::result(done),
        None if all.is_empty() => {
            print::result("There are no presets. Save one with `orrerix preset save`.")
        }
        None => all.iter().for_each(show),
    }
    Ok(Exit::Success)
}

fn show(Named { name, preset }: &Named) {
    print::styled(&[(STRONG, name)]);
    for (step, words) in
        [("plan", &preset.plan), ("work", &preset.work), ("review", &preset.review)]
    {
        if !words.is_empty() {
            print::result(format_args!("  {step:7} {}", indented(words, 10)));
        }
    }
}
