use orrerix_engine::StepWork;

use crate::Desk;

#[test]
fn each_works_from_one_request_edits_nothing_and_ends_in_one_answer() {
    let listing = Desk::new().workflows().list();
    let names: Vec<_> = listing.found.iter().map(|found| found.workflow.name()).collect();
    assert_eq!(names, ["adversarial_verify", "code_audit", "deep_research"]);
    assert!(listing.broken.is_empty());
    for found in listing.found {
        let request = [("request".to_owned(), "the login page".to_owned())].into();
        let steps = found.workflow.bind(&request).unwrap().steps;
        assert_eq!(steps.iter().map(|step| step.round).collect::<Vec<_>>(), [1, 2, 2, 2, 3, 4]);
        for (index, step) in steps.iter().enumerate() {
            let StepWork::Agent { profile, task } = &step.work else { panic!("it runs a command") };
            assert!(profile != "edit" && task.contains("the login page") && !task.contains("{{"));
            let is_read = steps.iter().any(|other| other.input_from.contains(&index));
            assert_eq!(is_read, index + 1 < steps.len(), "{}", step.id);
        }
    }
}
