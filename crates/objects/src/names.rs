//! Names derived from users' text. A name that is already valid is kept. Any other text is cleaned and gains a hash of
//! the original, so that different texts keep different names.

use sha2::{Digest, Sha256};

pub const LABEL_LENGTH: usize = 63;
const SUBDOMAIN_LENGTH: usize = 253;
const HASH_LENGTH: usize = 16;

/// A name for a pod, ConfigMap, Secret and most other objects.
pub fn subdomain(wanted: &str) -> String {
    if is_subdomain(wanted) { wanted.to_owned() } else { rewritten(wanted, '-', LABEL_LENGTH) }
}

/// A name for a Service, which must start with a letter and have no dots.
pub fn service(wanted: &str) -> String {
    if is_service_name(wanted) { wanted.to_owned() } else { rewritten(wanted, '-', LABEL_LENGTH) }
}

/// The start of names that must have room for a suffix, and also suit a Service.
pub fn stem(wanted: &str, length: usize) -> String {
    if is_service_name(wanted) && wanted.len() <= length { wanted.to_owned() } else { rewritten(wanted, '-', length) }
}

pub fn label_value(wanted: &str) -> String {
    // No object name holds an underscore, so a rewritten name never equals a kept one.
    if is_label_value(wanted) { wanted.to_owned() } else { rewritten(wanted, '_', LABEL_LENGTH) }
}

pub fn is_subdomain(name: &str) -> bool {
    name.len() <= SUBDOMAIN_LENGTH && name.split('.').all(is_dns_word)
}

pub fn is_service_name(name: &str) -> bool {
    name.len() <= LABEL_LENGTH && is_dns_word(name) && name.starts_with(|c: char| c.is_ascii_lowercase())
}

pub fn is_label_value(value: &str) -> bool {
    let is_punctuation = |c: char| matches!(c, '-' | '_' | '.');
    value.len() <= LABEL_LENGTH
        && value.chars().all(|c| c.is_ascii_alphanumeric() || is_punctuation(c))
        && value.trim_matches(is_punctuation) == value
}

fn is_dns_word(word: &str) -> bool {
    !word.is_empty()
        && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
        && word.trim_matches('-') == word
}

fn rewritten(wanted: &str, separator: char, length: usize) -> String {
    let mut stem = slug(wanted).trim_matches('-').to_owned();
    if !stem.starts_with(|c: char| c.is_ascii_lowercase()) {
        stem.insert_str(0, "spark-");
    }
    stem.truncate(length.saturating_sub(HASH_LENGTH + 1));
    format!("{}{separator}{}", stem.trim_end_matches('-'), &hex_digest(wanted.as_bytes())[..HASH_LENGTH])
}

/// The text in lower case, with each run of anything but ASCII letters and digits replaced by one dash.
pub fn slug(text: &str) -> String {
    let mut slug = String::with_capacity(text.len());
    for character in text.to_lowercase().chars() {
        if character.is_ascii_alphanumeric() {
            slug.push(character);
        } else if !slug.ends_with('-') {
            slug.push('-');
        }
    }
    slug
}

/// SHA-256, as 64 hexadecimal digits.
pub fn hex_digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A UUID that depends only on `seed`.
pub fn uuid_from(seed: &str) -> String {
    let hex = hex_digest(seed.as_bytes());
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..32])
}
