//! The shell scripts of the containers that do not run the image's entry point.

const COMMON: &str = include_str!("common.sh");
const DAEMON: &str = include_str!("daemon.sh");
const SECRET_SETTINGS: &str = include_str!("secret_settings.sh");

/// A script that runs `prelude`, and then the command `start`, which stays in the foreground.
pub fn server(prelude: &str, start: &str) -> String {
    join(&[COMMON, prelude, &format!("supervise {start}")])
}

/// A script that runs `prelude`, and then the command `start`, which leaves a JVM of `class` in the background.
pub fn daemon(prelude: &str, class: &str, start: &str) -> String {
    join(&[COMMON, DAEMON, prelude, &format!("supervise follow {class} {start}")])
}

/// A script that writes the settings from Secrets, and then forgets them. `arguments` are words of shell.
pub fn secret_settings(arguments: &str) -> String {
    let forget = r#"unset "${!FIRESTEEL_SECRET_@}" "${!FIRESTEEL_SETTING_@}""#;
    join(&[SECRET_SETTINGS, &format!("write_secret_settings {arguments} || exit"), forget])
}

/// Comments are left out, since any change to a script replaces its pod at the next edit.
fn join(pieces: &[&str]) -> String {
    let lines = pieces.iter().flat_map(|piece| piece.lines());
    Vec::from_iter(lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'))).join("\n")
}
