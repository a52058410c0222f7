//! From effects to a ruling.
//!
//! | An effect that | Planner, lead | Reviewer | Worker |
//! |---|---|---|---|
//! | reads | yes | yes | yes |
//! | reads credentials | risky | risky | risky |
//! | runs a program, or writes to scratch | no | ordinary | ordinary |
//! | changes the workspace, or publishes it | no | no | ordinary |
//! | changes anything else | no | no | risky |
//! | is risky in itself | no | risky | risky |
//! | cannot be told | no | no | risky |
//! | is forbidden | no | no | no |
//!
//! `default` asks about what is ordinary or risky, `auto_review` about what is risky, and `yolo`
//! about nothing.

use std::path::Path;

use super::effect::{Effect, is_unknown};
use super::places::{Place, Places};
use super::{Ruling, Standing};
use crate::text::title;
use crate::{ApprovalMode, Role};

/// How much one effect matters for a role, from least to most.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Free,
    Ordinary,
    Risky(String),
    /// The role may not, and the text says so.
    Barred(String),
    Forbidden(String),
}

/// `plainly` is what a person is asked when all of the effects are ordinary.
pub(super) fn rule(
    effects: impl IntoIterator<Item = Effect>,
    plainly: &str,
    places: &Places,
    standing: &Standing<'_>,
) -> Ruling {
    let mut weights: Vec<_> =
        effects.into_iter().map(|effect| weigh(&effect, standing.role, places)).collect();
    weights.sort_unstable();
    weights.dedup();
    match (weights.last(), standing.mode) {
        (Some(Weight::Barred(why) | Weight::Forbidden(why)), _) => Ruling::Deny(why.clone()),
        (Some(Weight::Risky(_)), ApprovalMode::Default | ApprovalMode::AutoReview) => {
            let risks = weights.iter().filter_map(|weight| match weight {
                Weight::Risky(risk) => Some(risk.as_str()),
                _ => None,
            });
            let mut risks: Vec<_> = risks.collect();
            if risks.len() > 3 {
                risks.splice(3.., ["more"]);
            }
            Ruling::Ask(risks.join(", and "))
        }
        (Some(Weight::Ordinary), ApprovalMode::Default) => Ruling::Ask(plainly.to_owned()),
        _ => Ruling::Allow,
    }
}

fn weigh(effect: &Effect, role: Role, places: &Places) -> Weight {
    let weight = weigh_for_worker(effect, places);
    let reads =
        matches!(effect, Effect::Read(_) | Effect::Search(_)) || *effect == Effect::CREDENTIALS;
    if role == Role::Worker || reads || matches!(weight, Weight::Free | Weight::Forbidden(_)) {
        return weight;
    }
    let change = |what: &str| {
        Weight::Barred(format!(
            "A reviewer changes nothing, and this would {what}. You may read, build, run tests \
             and write to temporary folders. Put what should change in your report."
        ))
    };
    match effect {
        Effect::Unreadable => Weight::Barred(format!(
            "What this command would do cannot be told from its text, so a {role} may not run \
             it. Write it more plainly, or as several commands."
        )),
        _ if role == Role::Lead => Weight::Barred(
            "You are in the person's own checkout, where a lead only reads, and this is not known \
             only to read. Use your reading tools or commands such as ls, cat, grep and git diff. \
             Have a worker make changes, and a reviewer run tests: see `spawn_agent`."
                .to_owned(),
        ),
        _ if role == Role::Planner => Weight::Barred(
            "A planner only reads, and this is not known only to read. Use your reading tools or \
             commands such as ls, cat, grep, find and git log, and put the rest in your plan."
                .to_owned(),
        ),
        Effect::Write(path) | Effect::Remove(path)
            if places.of(path) != Place::Scratch || weight != Weight::Ordinary =>
        {
            change(&format!("change {}", shown(path)))
        }
        Effect::Build(path) if weight != Weight::Ordinary => {
            change(&format!("change {}", shown(path)))
        }
        Effect::Publish(what) => change(what),
        _ => weight,
    }
}

fn weigh_for_worker(effect: &Effect, places: &Places) -> Weight {
    let risky = |what: &str, path: &Path| Weight::Risky(format!("{what} ({})", shown(path)));
    match effect {
        Effect::Read(path) | Effect::Search(path) => {
            let secret = places.is_credential(path, matches!(effect, Effect::Search(_)));
            if secret { risky("read credentials", path) } else { Weight::Free }
        }
        Effect::Run(dir) if places.of(dir) == Place::Checkout => {
            risky("run a program in your own checkout", dir)
        }
        Effect::Run(_) | Effect::Publish(_) => Weight::Ordinary,
        Effect::Build(path) | Effect::Write(path) | Effect::Remove(path) => {
            let removes = matches!(effect, Effect::Remove(_));
            match places.of(path) {
                Place::Nowhere if !removes => Weight::Free,
                Place::Unknown => {
                    Weight::Risky("change a path that is known only once it runs".to_owned())
                }
                Place::GitSettings => risky("change git's hooks or settings", path),
                Place::Checkout => risky("change your own checkout", path),
                Place::Outside | Place::Nowhere if removes => {
                    risky("destroy files outside the workspace", path)
                }
                Place::Outside | Place::Nowhere => risky("write outside the workspace", path),
                _ if removes && places.is_vital(path) => {
                    risky("destroy more than its own files", path)
                }
                Place::Workspace | Place::Git | Place::Scratch => Weight::Ordinary,
            }
        }
        Effect::Risky(what) => Weight::Risky((*what).to_owned()),
        Effect::Unreadable => {
            Weight::Risky("run a command whose effect cannot be told from its text".to_owned())
        }
        Effect::Forbidden { what, instead } => Weight::Forbidden(format!(
            "This would {what}, which no agent may do in any mode. {instead}"
        )),
    }
}

fn shown(path: &Path) -> String {
    title(&path.to_string_lossy().replace(is_unknown, "…"))
}
