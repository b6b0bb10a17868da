//! The forms that names and paths must have.

use crate::names;

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub name: &'static str,
    pub rule: &'static str,
    pub fits: fn(&str) -> bool,
}

impl Format {
    pub const fn any(name: &'static str) -> Self {
        Self { name, rule: "any text", fits: |_| true }
    }

    pub const fn dns_label(name: &'static str) -> Self {
        let rule = "at most 63 lower-case letters, digits and dashes, with no dash at either end";
        Self {
            name,
            rule,
            fits: |text| text.len() <= names::LABEL_LENGTH && !text.contains('.') && names::is_subdomain(text),
        }
    }

    pub const fn subdomain(name: &'static str) -> Self {
        let rule = "at most 253 lower-case letters, digits, dashes and dots, with a letter or digit at each end";
        Self { name, rule, fits: names::is_subdomain }
    }
}

pub(super) const LABEL_KEY: Format = Format {
    name: "a label's key",
    rule: "at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end, \
           after any prefix such as example.com/",
    fits: is_qualified_name,
};
pub(super) const ANNOTATION_KEY: Format =
    Format { name: "an annotation's key", fits: |text| is_qualified_name(&text.to_lowercase()), ..LABEL_KEY };
pub(super) const LABEL_VALUE: Format = Format {
    name: "a label value",
    rule: "at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end",
    fits: names::is_label_value,
};
pub(super) const PORT_NAME: Format = Format {
    name: "a port's name",
    rule: "at most 15 lower-case letters, digits and single dashes, with a letter among them and no dash at either end",
    fits: |text| {
        let has_letter = text.contains(|one: char| one.is_ascii_lowercase());
        text.len() <= 15 && has_letter && !text.contains("--") && !text.contains('.') && names::is_subdomain(text)
    },
};
pub(super) const PROTOCOL: Format =
    Format { name: "a protocol", rule: "TCP, UDP or SCTP", fits: |text| matches!(text, "TCP" | "UDP" | "SCTP") };
pub(super) const VARIABLE: Format = Format {
    name: "a variable's name",
    rule: "printable ASCII other than =",
    fits: |text| text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
};
pub(super) const DATA_KEY: Format = Format {
    name: "a key of a ConfigMap or a Secret",
    rule: "at most 253 letters, digits, dashes, dots and underscores",
    fits: |text| {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        text.len() <= 253 && is_plain && text != "." && !text.starts_with("..")
    },
};
pub(super) const SUB_PATH: Format = Format {
    name: "a path within the volume",
    rule: "a relative path with no .. in it",
    fits: |text| !text.starts_with('/') && has_no_backstep(text),
};

pub(super) fn has_no_backstep(path: &str) -> bool {
    path.split('/').all(|part| part != "..")
}

pub(super) fn is_qualified_name(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(names::is_subdomain) && !name.is_empty() && names::is_label_value(name)
}
