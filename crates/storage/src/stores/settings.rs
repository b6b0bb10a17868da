//! Reads Hadoop's settings so that each value keeps the name that the user gave it.

use anyhow::{Error, Result, anyhow, ensure};
use firesteel_objects::finding::quoted;
use firesteel_spark::hadoop::Settings;
use http::HeaderValue;
use url::Url;

pub const COPY_IT_YOURSELF: &str = "remove it, or copy the file to the store yourself and give its URL";
pub const WITHOUT_KEY_STORE: &str = "set it to nothing, and give each secret as a setting such as ${env.NAME}";

/// A setting or a variable. It may be a secret, so it has no `Debug`.
#[derive(Clone)]
pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        anyhow!("{}: {problem}", self.key)
    }

    pub fn needs_jvm(&self, way_out: &str) -> Error {
        self.error(format_args!("only Hadoop's JVM client can follow this setting; {way_out}"))
    }

    /// Shows the value, so it is not for secrets.
    pub fn is_not(&self, expected: &str) -> Error {
        self.error(format_args!("{} is not {expected}", quoted(&self.value)))
    }

    pub fn is(&self, word: &str) -> bool {
        self.value.eq_ignore_ascii_case(word)
    }

    pub fn header(&self) -> Result<HeaderValue> {
        let value = HeaderValue::from_str(&self.value).ok().filter(|_| self.value.is_ascii());
        value.ok_or_else(|| self.error("it has a line break or a character outside ASCII; remove that"))
    }

    /// A bare host gets `scheme`.
    pub fn url(&self, scheme: &str) -> Result<Url> {
        let text = if self.value.contains("://") { self.value.clone() } else { format!("{scheme}://{}", self.value) };
        let url = Url::parse(&text).ok().filter(|url| {
            let is_plain = url.username().is_empty() && url.password().is_none() && url.fragment().is_none();
            is_plain && matches!(url.scheme(), "http" | "https") && url.as_str().parse::<http::Uri>().is_ok()
        });
        url.ok_or_else(|| self.error("it is not an address; write HOST, HOST:PORT or an http(s) URL with no password"))
    }

    /// The pairs of `a=1,b=2`.
    pub fn pairs(&self) -> Result<Vec<(&str, &str)>> {
        let pairs = firesteel_spark::conf::list_items(&self.value).map(|item| item.split_once('='));
        let pairs: Option<_> = pairs.map(|pair| pair.map(|(name, value)| (name.trim(), value.trim()))).collect();
        pairs.ok_or_else(|| self.error("it is not a list of pairs; write NAME=VALUE,NAME=VALUE"))
    }

    /// The text of the file that the value names.
    pub fn file(&self) -> Result<String> {
        let text = crate::read_file(self.value.as_ref()).and_then(|bytes| firesteel_objects::text::decode_text(&bytes));
        text.map(|text| text.to_string()).map_err(|problem| {
            self.error(format_args!(
                "{problem}; the file must be on this machine too, and ${{env.NAME:-PATH}} can name another path here"
            ))
        })
    }
}

/// A connector's view of the settings, in which one name stands for several keys.
pub trait Lookup {
    fn settings(&self) -> &Settings;

    /// The keys for a name, from the most specific to the most general.
    fn keys_for(&self, name: &str) -> Vec<String>;

    /// The first of these keys that is there, even if it is empty.
    fn first_of(&self, keys: impl IntoIterator<Item = String>) -> Result<Option<Setting>> {
        for key in keys {
            if let Some(value) = self.settings().get(&key).map_err(Error::msg)? {
                return Ok(Some(Setting { key, value }));
            }
        }
        Ok(None)
    }

    /// An empty value hides the more general keys, and counts as unset.
    fn text(&self, name: &str) -> Result<Option<Setting>> {
        Ok(self.first_of(self.keys_for(name))?.filter(|setting| !setting.value.is_empty()))
    }

    fn required(&self, name: &str, by: &Setting) -> Result<Setting> {
        let key = self.keys_for(name).pop().unwrap_or_default();
        self.text(name)?.ok_or_else(|| by.error(format_args!("it needs {key}; set that too")))
    }

    /// Hadoop takes any word but `true` and `false` for the default.
    fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.text(name)?.and_then(|setting| setting.value.to_lowercase().parse().ok()).unwrap_or(default))
    }

    /// Refuses the first of these settings that is in use.
    fn refuse(&self, names: &[&str], way_out: &str) -> Result<()> {
        for name in names {
            if let Some(setting) = self.text(name)?.filter(|setting| !setting.is("false")) {
                return Err(setting.needs_jvm(way_out));
            }
        }
        Ok(())
    }

    fn variable_named(&self, name: &str) -> Option<Setting> {
        self.settings().variable(name).map(|value| Setting { key: name.to_owned(), value: value.to_owned() })
    }

    /// Refuses a variable that moves the store for other tools, since the driver would not look there.
    fn refuse_variables(&self, names: &[&str], endpoint: &str, setting: &str) -> Result<()> {
        for variable in names.iter().filter_map(|name| self.variable_named(name)) {
            ensure!(
                variable.is("false") || variable.value.trim_end_matches('/') == endpoint,
                variable.error(format_args!(
                    "the job's Hadoop does not read this variable, so the driver would look elsewhere; \
                     unset it, or set {setting}"
                ))
            );
        }
        Ok(())
    }
}

impl Lookup for Settings {
    fn settings(&self) -> &Settings {
        self
    }

    fn keys_for(&self, name: &str) -> Vec<String> {
        vec![name.to_owned()]
    }
}

/// The proxy's URL, with its user and password from `proxy.username` and `proxy.password`.
pub fn proxy_url(lookup: &impl Lookup, mut url: Url) -> Result<Url> {
    if let Some(user) = lookup.text("proxy.username")? {
        let password = lookup.required("proxy.password", &user)?;
        let encode = |text| percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string();
        let set = url.set_username(&encode(&user.value)).and(url.set_password(Some(&encode(&password.value))));
        set.map_err(|()| user.error("the proxy's address takes no user"))?;
    }
    Ok(url)
}

#[cfg(test)]
pub fn for_test(conf: &str, environment: &str) -> Settings {
    let pairs = |text: &str, prefix: &str| -> Vec<(String, String)> {
        let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
        pairs.map(|(key, value)| (format!("{prefix}{key}"), value.to_owned())).collect()
    };
    let host = firesteel_spark::driver::Host {
        environment: pairs(environment, "").into_iter().collect(),
        ..Default::default()
    };
    Settings::new(&pairs(conf, "spark.hadoop.").into_iter().collect(), &host, firesteel_spark::Rules::V4_2)
}
