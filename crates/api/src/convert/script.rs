//! The application that `firesteel run SCRIPT` makes of a command line.

use firesteel_objects::json::{self, as_object};
use firesteel_objects::{Findings, names};
use firesteel_spark::command_line::{self, Flags};
use firesteel_spark::driver::{Language, NAMESPACE_KEY};
use firesteel_spark::{Conf, uri};
use serde_json::Value;

use super::command::{self, ReadFile};
use super::{Dialect, compose, try_launch};
use crate::fallbacks::{DEFAULT_VERSION, FALLBACKS};

/// Marks a job that `run SCRIPT` made. The value is `USER@HOST:FOLDER`.
pub const ORIGIN: &str = "firesteel.dev/origin";
const IMAGE_KEY: &str = "spark.kubernetes.container.image";
const NAME_KEY: &str = "spark.app.name";

/// A command line whose files have their locations for the driver.
pub struct Script<'a> {
    pub name: &'a str,
    pub flags: &'a Flags,
    pub conf: &'a Conf,
    pub version: Option<&'a str>,
    pub read_template: ReadFile<'a>,
}

/// A name for the job: the one that was asked for, or else its class's or its file's.
pub fn name(conf: &Conf, main_class: Option<&str>, main: &str) -> String {
    let file = uri::file_name(main);
    let stem = file.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(file);
    let wanted = conf.get(NAME_KEY).or(main_class.and_then(|class| class.rsplit('.').next())).unwrap_or(stem);
    let slug = names::slug(wanted).trim_matches('-').to_owned();
    match conf.get(NAME_KEY).filter(|given| names::is_subdomain(given)) {
        Some(given) => given.to_owned(),
        // Without a hash, all names in another alphabet would be the same.
        None if !wanted.is_ascii() || slug.is_empty() => names::stem(wanted, names::LABEL_LENGTH),
        None if slug.len() > names::LABEL_LENGTH => names::stem(&slug, names::LABEL_LENGTH),
        None => slug,
    }
}

impl Script<'_> {
    /// The manifest, unless `findings` ends up holding an error.
    pub fn manifest(&self, to: Dialect, findings: &mut Findings) -> Option<Value> {
        let mut conf = self.conf.clone();
        let has_image = conf.contains(IMAGE_KEY) || conf.contains("spark.kubernetes.driver.container.image");
        let version = self.version.or((!has_image).then_some(DEFAULT_VERSION));
        // The job's name is Spark's too. The Kubeflow API sees to that itself.
        match to {
            Dialect::Apache => conf.set_if_missing(NAME_KEY, self.name),
            Dialect::Kubeflow => drop(conf.remove(NAME_KEY)),
        }
        let mut metadata = json::Object::new();
        json::set(&mut metadata, "name", self.name);
        json::extend(&mut metadata, "annotations", [(FALLBACKS, "true")]);
        metadata.extend(conf.remove(NAMESPACE_KEY).map(|name| ("namespace".to_owned(), name.into())));

        let portable = command::portable(self.flags, conf, version, self.read_template, findings)?;
        let submission = &portable.submission;
        command_line::check_sizes(self.flags, &submission.conf, submission.version.rules(), findings);
        if submission.language == Language::R && !has_image {
            findings.error("--image", "is needed for an R script; name an image that has R");
        }
        if submission.language != Language::Jvm && self.flags.main_class.is_some() {
            findings.warn("--class", "has no effect on a script");
        }
        if findings.has_errors() {
            return None;
        }
        let mut job = compose(portable, metadata, to, findings).pop()?;
        if to == Dialect::Apache {
            // This API would delete the driver as it ends, and its log with it.
            let spec = json::object_in(as_object(&mut job), "spec");
            json::extend(spec, "applicationTolerations", [("resourceRetainPolicy", "Always")]);
        } else {
            // A conversion writes Spark's defaults out, but here they would outrank the site's and the profile's.
            for (role, field) in [("driver", "cores"), ("executor", "cores"), ("executor", "instances")] {
                if !self.conf.contains(&format!("spark.{role}.{field}")) {
                    as_object(&mut job["spec"][role]).remove(field);
                }
            }
        }
        try_launch(&job, to).iter().for_each(|finding| findings.add(finding.clone()));
        Some(job).filter(|_| !findings.has_errors())
    }
}
