//! A cluster's conf as the JVM options of its daemons.

use firesteel_objects::Findings;

use crate::conf::Conf;
use crate::secret_reference;

/// Linux does not pass an environment variable much longer than this to a program.
const VARIABLE_LIMIT: usize = 127 << 10;

#[derive(Debug, Default)]
pub struct Options {
    /// Options that are quoted for Spark's launcher to split.
    pub for_launcher: String,
    /// Options in the form of a JVM argument file. They bypass the launcher, which garbles characters beyond Unicode's
    /// basic plane and drops a carriage return at the end.
    pub for_file: String,
}

pub fn write(conf: &Conf, findings: &mut Findings) -> Options {
    let (mut for_launcher, mut for_file) = (Vec::new(), Vec::new());
    for (key, value) in conf.iter() {
        if key.is_empty() || key.contains(['=', '\0']) || value.contains('\0') {
            findings.error(key, "cannot be a JVM option; remove any NUL character, and any = from the key");
        } else if secret_reference::references(value).next().is_some() {
            findings.error(key, "cannot come from a Secret in a cluster; give it to the jobs that need it");
        } else if key.chars().chain(value.chars()).any(|character| character.len_utf16() > 1 || character == '\r') {
            let option = escaped(&format!("-D{key}={value}"), |character| matches!(character, '"' | '\\'));
            for_file.push(format!("\"{}\"", option.replace('\n', "\\n").replace('\r', "\\r")));
        } else {
            let key = escaped(key, |character| !character.is_alphanumeric() && !matches!(character, '.' | '-' | '_'));
            let value = escaped(value, |character| matches!(character, '"' | '\\'));
            // The launcher refuses `Xmx` wherever it appears, so a backslash breaks it up.
            for_launcher.push(format!("-D{key}=\"{value}\"").replace("Xmx", "X\\mx"));
        }
    }
    let options = Options { for_launcher: for_launcher.join(" "), for_file: for_file.join("\n") };
    let size = options.for_launcher.len().max(options.for_file.len());
    if let Some((longest, _)) = conf.iter().max_by_key(|(_, value)| value.len()).filter(|_| size > VARIABLE_LIMIT) {
        findings.error(longest, format!("the settings take {size} bytes and a variable holds 127 KiB; shorten some"));
    }
    options
}

fn escaped(text: &str, is_special: impl Fn(char) -> bool) -> String {
    text.chars().flat_map(|character| is_special(character).then_some('\\').into_iter().chain([character])).collect()
}
