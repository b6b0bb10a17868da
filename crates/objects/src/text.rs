//! Turns a file's bytes into text, and any text into a line of bounded size.

use std::borrow::Cow;

/// Decodes UTF-8, or UTF-16 with a byte-order mark as Windows tools write it.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err("is not UTF-8 text; save it as UTF-8".to_owned()) } else { Ok(text.into_owned()) }
}

/// Makes any text fit a status or an event: one line, with no control characters, of bounded size.
pub fn one_line(text: &str, limit: usize) -> String {
    let mut line = text.trim().replace(char::is_control, " ");
    if line.len() > limit {
        line.truncate(line.floor_char_boundary(limit.saturating_sub('…'.len_utf8())));
        line.push('…');
        line.shrink_to_fit();
    }
    line
}

/// A line of a log without the codes that would colour it in a terminal.
pub fn without_colors(line: &str) -> Cow<'_, str> {
    if line.contains('\x1b') { anstream::adapter::strip_str(line).to_string().into() } else { line.into() }
}
