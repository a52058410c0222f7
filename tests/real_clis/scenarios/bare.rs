//! The CLI without orrerix, so that a fault in a profile is not taken for one in the product.

use std::fs;
use std::process::Stdio;

use crate::machine::{Folder, HOUSE_RULE, Machine, OWN_ANSWER, stdout};
use crate::profile::Profile;

pub(crate) fn the_profile_fits_the_bare_cli(cli: &'static dyn Profile) {
    let machine = Machine::new(&[cli], Folder::Trusted);
    let greeting = machine.project.join("greeting.txt");
    let mut command = machine.command(cli.name());
    command.args(cli.one_shot("Add a greeting")).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();

    let request = machine.model.asked_bare("Add a greeting");
    assert!(request.text.contains(HOUSE_RULE));
    let request = request.write(&greeting, "hello there\n");
    let request = request.read(&greeting).showing("hello there");
    let request = request.shell("make test").showing("the greeting passes");
    request.call(cli.own_tool()).showing(OWN_ANSWER).say("The greeting is in.");

    assert!(stdout(&child.wait_with_output().unwrap()).contains("The greeting is in."));
    assert_eq!(fs::read_to_string(greeting).unwrap(), "hello there\n");
}
