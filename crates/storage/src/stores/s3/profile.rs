//! Reads AWS's `config` and `credentials` files.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::Bucket;
use crate::stores::settings::{Lookup, Setting};

/// The properties of each profile.
#[derive(Default)]
pub struct Profiles(BTreeMap<String, BTreeMap<String, String>>);

impl Profiles {
    /// Both files, and the name of the profile in use.
    pub fn of_sdk(bucket: &Bucket) -> Result<(Self, String)> {
        let mut profiles = Self::default();
        profiles.read(file(bucket, "AWS_CONFIG_FILE", "config"), true)?;
        profiles.read(file(bucket, "AWS_SHARED_CREDENTIALS_FILE", "credentials"), false)?;
        Ok((profiles, name_in_use(bucket)))
    }

    /// Hadoop's own provider reads only the credentials, and has settings for the file and the name.
    pub fn of_hadoop(bucket: &Bucket) -> Result<(Self, String)> {
        let mut profiles = Self::default();
        match bucket.text("auth.profile.file")? {
            Some(named) => profiles.add(&named.file()?, false),
            None => profiles.read(file(bucket, "AWS_SHARED_CREDENTIALS_FILE", "credentials"), false)?,
        }
        Ok((profiles, bucket.text("auth.profile.name")?.map_or_else(|| name_in_use(bucket), |name| name.value)))
    }

    pub fn get(&self, profile: &str, property: &str) -> Option<Setting> {
        let value = self.0.get(profile)?.get(property).filter(|value| !value.is_empty())?.clone();
        Some(Setting { key: format!("{property} of the AWS profile {profile}"), value })
    }

    fn read(&mut self, file: Option<Setting>, is_config: bool) -> Result<()> {
        if let Some(file) = file.filter(|file| Path::new(&file.value).is_file()) {
            self.add(&file.file()?, is_config);
        }
        Ok(())
    }

    fn add(&mut self, text: &str, is_config: bool) {
        let (mut section, mut is_nested) = (None, false);
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            if let Some((title, _)) = line.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                section = match title.split_whitespace().collect::<Vec<_>>()[..] {
                    ["profile", name] if is_config => Some(name),
                    [name] if !is_config || name == "default" => Some(name),
                    _ => None,
                };
                is_nested = false;
            } else if let Some((profile, (name, value))) = section.zip(line.split_once('=')) {
                // The indented lines below `s3 =` belong to that property.
                if is_nested && line.starts_with([' ', '\t']) {
                    continue;
                }
                let comment = [" #", " ;", "\t#", "\t;"].into_iter().filter_map(|mark| value.find(mark)).min();
                let value = value[..comment.unwrap_or(value.len())].trim();
                is_nested = value.is_empty();
                self.0.entry(profile.to_owned()).or_default().insert(name.trim().to_owned(), value.to_owned());
            }
        }
    }
}

fn name_in_use(bucket: &Bucket) -> String {
    bucket.settings.variable("AWS_PROFILE").unwrap_or("default").to_owned()
}

fn file(bucket: &Bucket, variable: &str, usual_name: &str) -> Option<Setting> {
    let path = bucket.settings.variable(variable).map_or_else(|| format!("~/.aws/{usual_name}"), str::to_owned);
    let value = match path.strip_prefix("~/") {
        Some(rest) => format!("{}/{rest}", bucket.settings.variable("HOME")?),
        None => path,
    };
    Some(Setting { key: variable.to_owned(), value })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_among_any_comments_spaces_and_other_sections() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let value: String = (0..8).map(|_| random.choice(['a', '/', '+', '=', 'é', '[']).unwrap()).collect();
            let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
            let lines = [
                pick(&["", "key = outside", "[default]\nkey = other"]),
                pick(&["[profile a]", "[ profile  a ] # note"]),
                pick(&["", "key = earlier", "; key = comment"]),
                &format!("key{}{value}{}", pick(&["=", " = ", "\t=\t"]), pick(&["", " ", " # note", "\t; note"])),
                pick(&["", "s3 =\n  key = nested", "[a]\nkey = no profile", "[sso-session a]\nkey = other"]),
            ];
            let (mut profiles, text) = (Profiles::default(), lines.join(pick(&["\n", "\r\n"])));
            profiles.add(&text, true);
            assert_eq!(profiles.get("a", "key").map(|found| found.value), Some(value), "{text}");
        }
    }
}
