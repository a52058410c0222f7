//! The real agent CLIs against a scripted model. Run it with `.ci/real-clis`.
//!
//! To add a CLI, write its profile and add a line to the table below.

// A test fails by panicking, and its helpers do too.
#![allow(clippy::expect_used, clippy::panic, clippy::print_stderr, clippy::unwrap_used)]

mod machine;
mod model;
mod person;
mod profile;
mod run;
mod scenarios;
mod wait;

/// One module for each CLI, with one test for each scenario.
macro_rules! table {
    ($($cli:ident: $profile:ident,)*) => {$(
        mod $cli {
            table! { @tests $profile:
                roles::each_role_is_equipped_and_only_the_worker_can_write,
                texts::long_notes_and_follow_ups_arrive_whole,
                texts::a_pause_interrupts_and_a_forgotten_report_holds,
                errors::a_limit_and_errors_hold_until_resumed,
                trust::a_trust_dialog_waits_for_the_person,
                approvals::a_risky_command_runs_only_if_approved,
                approvals::a_late_approval_grants_the_call_once,
                approvals::nothing_runs_unapproved_while_the_daemon_is_dead,
                leads::a_lead_has_its_helpers_work_and_plan_mode_stops_them,
            }

            /// `.ci/real-clis --quick` leaves these out.
            mod further {
                table! { @tests $profile:
                    bare::the_profile_fits_the_bare_cli,
                    roles::a_task_is_planned_done_and_reviewed_twice,
                    sessions::a_session_outlives_the_daemon_and_a_lost_one_starts_afresh,
                    errors::retries_that_go_on_hold_until_one_succeeds,
                    trust::a_folder_trusted_in_orrerix_raises_no_dialog,
                    approvals::a_gate_that_is_killed_lets_nothing_through,
                    leads::an_idle_lead_talks_with_its_person,
                    workflows::a_step_names_only_the_call_that_was_cut_short,
                }
            }
        }
    )*};
    (@tests $profile:ident: $($file:ident::$scenario:ident,)*) => {$(
        #[test]
        fn $scenario() {
            crate::scenarios::$file::$scenario(&crate::profile::$profile);
        }
    )*};
}

table! {
    claude: Claude,
    codex: Codex,
    copilot: Copilot,
    gemini: Gemini,
    opencode: Opencode,
    pi: Pi,
}

#[test]
fn codex_reviews_claude() {
    scenarios::roles::one_cli_reviews_another(&profile::Claude, &profile::Codex);
}

#[test]
fn claude_runs_a_built_in_workflow() {
    scenarios::workflows::a_built_in_runs_to_its_end(&profile::Claude);
}
