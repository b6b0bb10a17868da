//! The page "Getting started", typed into one shell on an empty cluster.

use std::path::Path;
use std::process::Command;

use firesteel_testbed::{Node, Process, Scratch, until_within};
use regex_lite::Regex;

use crate::common::markdown::Page;
use crate::common::{binary, project_file};
use crate::{PATIENCE, with_node};

const END: &str = "-- end of the command's output --\n";
/// The page leaves an operator running. This stops it when the shell's input closes, however the test ends.
const ENDS_WITH_US: &str = "exec 3<&0; (read -r _ <&3; kill 0) &\n";

/// Each command, with what the page says that it prints.
fn steps() -> Vec<(String, String)> {
    let page = Page::read(&project_file("docs/getting-started.md"));
    let mut steps = Vec::<(String, String)>::new();
    for line in page.blocks_in("console").flat_map(|block| block.split_inclusive('\n')) {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command.to_owned(), String::new())),
            None => steps.last_mut().unwrap().1.push_str(line),
        }
    }
    steps
}

/// Times, durations and the widths of columns differ from run to run.
fn normalized(output: &str) -> String {
    let varying = Regex::new(r"\d\d:\d\d:\d\d|\b(\d+[hms])+\b|\b3\.1\d+").unwrap();
    Regex::new(" +").unwrap().replace_all(&varying.replace_all(output, "N"), " ").into_owned()
}

fn fits(expected: &str, printed: &str) -> bool {
    let pattern = regex_lite::escape(&normalized(expected)).replace("\n…\n", "\n(?s:.*)").replace('…', ".*");
    Regex::new(&format!("^{pattern}$")).unwrap().is_match(&normalized(printed))
}

#[test]
fn every_command_prints_what_the_page_says() {
    // The shared node is only held, so that no other job takes the cores.
    with_node(|_, _| {
        let (node, clone) = (Node::start("", &["4.2.0"], |_| {}).unwrap(), Scratch::new().unwrap());
        let (plane, steps) = (&node.control_plane, steps());
        std::fs::create_dir(clone.path().join("bin")).unwrap();
        for (target, name) in [
            (binary(), "bin/firesteel"),
            (Path::new(plane.kubectl().get_program()).to_owned(), "bin/kubectl"),
            (project_file("examples"), "examples"),
            (project_file("deploy"), "deploy"),
        ] {
            std::os::unix::fs::symlink(target, clone.path().join(name)).unwrap();
        }
        // Printing the marker must leave `$?` as the command set it.
        let typed = steps.iter().map(|(command, _)| format!("{command}code=$?; printf %s \"{END}\"; (exit $code)\n"));
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", &(ENDS_WITH_US.to_owned() + &String::from_iter(typed))])
            .current_dir(clone.path())
            .env_clear();
        shell.env("PATH", format!("{}/bin:/usr/bin:/bin", clone.path().display()));
        shell.env("KUBECONFIG", plane.kubeconfig()).env("HOME", clone.path());
        let shell = Process::start(&mut shell, &clone.path().join("shell.log")).unwrap();

        assert!(steps.len() > 5, "the page has too few commands: {steps:?}");
        for (index, (command, expected)) in steps.iter().enumerate() {
            let output = || {
                let log = shell.log();
                (log.matches(END).count() > index).then(|| log.split(END).nth(index).unwrap().to_owned())
            };
            let printed = until_within(PATIENCE, &format!("{command} has ended"), output);
            assert!(fits(expected, &printed), "$ {command}printed:\n{printed}\nbut the page says:\n{expected}");
        }
    });
}
