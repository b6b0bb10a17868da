//! The shell scripts of the containers that run Spark through its `sbin` folder.

const COMMON: &str = include_str!("common.sh");
const DAEMON: &str = include_str!("daemon.sh");

/// A script that runs `prelude`, and then the command `start`, which stays in the foreground.
pub fn server(prelude: &str, start: &str) -> String {
    join(&[COMMON, prelude, &format!("supervise {start}")])
}

/// A script that runs `prelude`, and then the command `start`, which leaves a JVM of `class` in the background.
pub fn daemon(prelude: &str, class: &str, start: &str) -> String {
    join(&[COMMON, DAEMON, prelude, &format!("supervise follow {class} {start}")])
}

/// Comments are left out, since any change to a script replaces its pod at the next edit.
fn join(pieces: &[&str]) -> String {
    let lines = pieces.iter().flat_map(|piece| piece.lines());
    Vec::from_iter(lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'))).join("\n")
}
