//! `firesteel run SCRIPT`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use firesteel_api::convert::Dialect;
use firesteel_api::convert::code::{self as job_code, Shipment, UPLOAD_PATH_KEY, Upload};
use firesteel_api::convert::script::{self, Script};
use firesteel_client::Target;
use firesteel_client::jobs::{Origin, ScriptStart};
use firesteel_insight::Kind;
use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_spark::driver::NAMESPACE_KEY;
use firesteel_spark::redact::Redactor;
use firesteel_spark::uri;
use serde_json::Value;

use super::settings::Settings;
use super::{Arguments, Handover, code, dry_run, follow};
use crate::commands::{rerun, spark_submit};
use crate::files::manifests;
use crate::flags::api::Api;
use crate::flags::job::Place;
use crate::flags::timeout::DetachNotice;
use crate::terminal::output;

/// A job whose files have been read, and that can be written in either API.
struct Draft {
    name: String,
    origin: Origin,
    settings: Settings,
    summary: Option<String>,
    redactor: Redactor,
}

struct Objects {
    manifest: Value,
    config_map: Option<Value>,
    uploads: Vec<Upload>,
}

pub async fn run(script: &str, arguments: &Arguments, target: &Target, handover: &Handover) -> Result<ExitCode> {
    let (draft, shipment) = Draft::read(script, arguments, target)?;
    if arguments.dry_run {
        let objects = draft.write(arguments.place.api.unwrap_or(Api::Kubeflow).into(), shipment)?;
        return dry_run(
            arguments,
            objects.config_map.into_iter().chain([objects.manifest]).collect(),
            &objects.uploads,
        );
    }
    let work = async |notice: &DetachNotice| {
        let Draft { name, origin, settings, summary, .. } = &draft;
        let place = Place { namespace: settings.conf.get(NAMESPACE_KEY).map(str::to_owned), api: arguments.place.api };
        let jobs = place.connect(&settings.target).await?;
        settings.check_cluster(&jobs)?;
        let (kind, existing) = jobs.choose_api(name).await?;
        let dialect = if kind == Kind::ApacheApplication { Dialect::Apache } else { Dialect::Kubeflow };
        let Objects { mut manifest, config_map, uploads } = draft.write(dialect, shipment)?;
        origin.mark(&mut manifest);
        let start = jobs.plan_script((kind, existing), &manifest, origin, arguments.rerun).await?;

        summary.iter().for_each(output::tell);
        code::upload(&uploads, &manifest, notice).await?;
        let (what, risk) = match start {
            ScriptStart::Create => ("is created", ""),
            ScriptStart::Replace(_) => ("is created anew", ", and the old one may be gone"),
            ScriptStart::Follow(_) => ("is already under way with this code", ""),
        };
        notice.set(format!("The application {name} may or may not have been created{risk}."));
        let code = config_map.map(|config_map| jobs.code_for(kind, &manifest, config_map));
        let create = async {
            match start {
                ScriptStart::Create => jobs.create_application(kind, &manifest).await,
                ScriptStart::Replace(old) => rerun::replace(&jobs, *old, manifest, code.as_ref()).await,
                ScriptStart::Follow(job) => Ok(*job),
            }
        };
        let job = handover.start(code.as_ref(), create).await?;
        follow(arguments, &jobs, &job, what, notice).await
    };
    arguments.timeout.limit(work).await
}

impl Draft {
    fn read(script: &str, arguments: &Arguments, target: &Target) -> Result<(Self, Shipment)> {
        let mut findings = Findings::default();
        let mut settings = Settings::read(arguments, target, &mut findings)?;
        let Settings { flags, conf, .. } = &mut settings;
        let redactor = Redactor::of(&Redactor::spec_of(conf, &flags.arguments));
        let mut collector = code::collector(PathBuf::new(), conf, &mut findings);
        conf.remove(UPLOAD_PATH_KEY);

        let path = collector.path_of(script);
        path.as_deref().map(check_kind).transpose()?;
        let program = collector.add_program(script).map_err(|problem| anyhow!(problem))?;
        job_code::relocate_lists(conf, &mut |purpose, list| collector.add(purpose, list), &mut findings);
        conf.add_to_list("spark.submit.pyFiles", program.module.as_deref().into_iter());

        let path = path.map(std::path::absolute).transpose().context("cannot tell the working folder")?;
        // A folder may be given as `.` or `..`.
        let path = path.map(|path| if path.is_dir() { path.canonicalize().unwrap_or(path) } else { path });
        let located = path.as_ref().map_or(script.to_owned(), |path| path.to_string_lossy().into_owned());
        let is_jvm = ![".py", ".R", ".r"].iter().any(|ending| program.main.ends_with(ending));
        let name = script::name(conf, flags.main_class.as_deref().filter(|_| is_jvm), &located);
        if is_jvm && flags.main_class.is_none() {
            let jar = if path.is_some() { uri::file_uri(&located) } else { located };
            flags.main_class = spark_submit::main_class(&jar, &mut findings);
        }
        flags.main_resource = Some(program.main);
        let origin = origin(path.as_deref(), flags.named.contains("spark.app.name"));

        let (shipment, summary) = code::conclude(collector, &mut findings);
        code::report(findings, &redactor)?;
        Ok((Self { name, origin, settings, summary, redactor }, shipment))
    }

    fn write(&self, to: Dialect, shipment: Shipment) -> Result<Objects> {
        let (Settings { flags, conf, version, .. }, mut findings) = (&self.settings, Findings::default());
        let read_template = &|path: &str| manifests::read(Path::new(path));
        let script = Script { name: &self.name, flags, conf, version: version.as_deref(), read_template };
        let manifest = script.manifest(to, &mut findings);
        code::report(findings, &self.redactor)?;
        let mut manifest = manifest.context("nothing was run")?;
        let (config_map, uploads) = shipment.finish(&mut manifest)?;
        Ok(Objects { manifest, config_map, uploads })
    }
}

/// Spark would take any other file for a jar.
fn check_kind(path: &Path) -> Result<()> {
    let shown = quoted(&path.to_string_lossy());
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("py" | "R" | "r" | "jar") => Ok(()),
        Some("yaml" | "yml" | "json") if !path.is_dir() => bail!("{shown} looks like a manifest; give it after -f"),
        _ if !path.is_file() => Ok(()),
        _ => bail!("Spark cannot tell what {shown} is; its name must end in .py, .R or .jar"),
    }
}

fn origin(script: Option<&Path>, is_named: bool) -> Origin {
    let folder = script.and_then(Path::parent).unwrap_or(Path::new(".")).canonicalize().unwrap_or_default();
    let (user, host) = (whoami::username().unwrap_or_default(), whoami::hostname().unwrap_or_default());
    // A laptop's domain changes with its network.
    let person = format!("{user}@{}", host.split('.').next().unwrap_or_default()).replace(':', "-");
    Origin { person, folder: folder.to_string_lossy().into_owned(), is_named }
}
