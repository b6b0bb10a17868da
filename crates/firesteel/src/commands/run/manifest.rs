//! `firesteel run -f`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use firesteel_api::convert::code::{self as job_code, Upload};
use firesteel_client::Target;
use firesteel_client::jobs::{FoundJob, JobClient, Start, application_kind};
use firesteel_insight::Kind;
use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_spark::redact::Redactor;
use serde_json::Value;

use super::{Arguments, Handover, code, dry_run, follow};
use crate::commands::rerun;
use crate::files::manifests;
use crate::flags::timeout::DetachNotice;
use crate::terminal::output;

/// One application, and what it needs.
struct Input {
    kind: Kind,
    manifest: Value,
    /// The ConfigMap with its code, which goes when it does.
    config_map: Option<Value>,
    uploads: Vec<Upload>,
    others: Vec<Value>,
}

pub async fn run(arguments: &Arguments, target: &Target, handover: &Handover) -> Result<ExitCode> {
    let (mut input, file) = read(&arguments.filenames)?;
    let own = input.manifest["metadata"]["namespace"].as_str().filter(|own| !own.is_empty()).map(str::to_owned);
    if let Some((own, given)) = own.as_ref().zip(arguments.place.namespace.as_ref()) {
        ensure!(given == own, "metadata.namespace is {own}, but --namespace is {given}; leave one out");
    }
    if arguments.upload {
        add_local_files(&mut input, &file, arguments.dry_run)?;
    }
    if arguments.dry_run {
        let objects = input.others.into_iter().chain(input.config_map).chain([input.manifest]);
        return dry_run(arguments, objects.collect(), &input.uploads);
    }
    let work = async |notice: &DetachNotice| {
        let mut jobs = arguments.place.connect(target).await?;
        jobs.namespace = own.unwrap_or(jobs.namespace);
        let job = start(arguments, &jobs, input, handover, notice).await?;
        let what = if job.view.record().is_some() { "exists already, and is updated" } else { "is created" };
        follow(arguments, &jobs, &job, what, notice).await
    };
    arguments.timeout.limit(work).await
}

/// Also returns the file that the application is in.
fn read(filenames: &[PathBuf]) -> Result<(Input, PathBuf)> {
    let (mut jobs, mut others) = (Vec::new(), Vec::new());
    for path in manifests::expand_folders(filenames.iter().cloned()) {
        for object in manifests::objects_in(&path)? {
            match application_kind(&object) {
                Some(kind) => jobs.push((kind, object, path.clone())),
                None => others.push(object),
            }
        }
    }
    let count = jobs.len();
    let Some((kind, manifest, file)) = jobs.pop().filter(|_| count == 1) else {
        bail!(
            "run follows exactly one SparkApplication, and the input has {count}. \
             For a schedule, a cluster, a Connect server or several applications, use `kubectl apply -f FILE`"
        )
    };
    // The input may be what `--dry-run` printed.
    let config_map = others.extract_if(.., |other| job_code::is_config_map_of(&manifest, other)).last();
    Ok((Input { kind, manifest, config_map, uploads: Vec::new(), others }, file))
}

fn add_local_files(
    Input { manifest, config_map, uploads, .. }: &mut Input,
    file: &Path,
    is_dry_run: bool,
) -> Result<()> {
    ensure!(
        job_code::mounted(manifest).is_none(),
        "--upload: the job has its code in a ConfigMap already; leave it out"
    );
    if let Some(stem) = manifest["metadata"]["generateName"].as_str().filter(|_| !is_dry_run)
        && text(&manifest["metadata"]["name"]).is_empty()
    {
        // The code is named for its job, and must exist first.
        manifest["metadata"]["name"] = format!("{stem}{:06x}", rand::random::<u32>() >> 8).into();
    }
    let (base, mut findings) = (file.parent().unwrap_or(Path::new("")).to_owned(), Findings::default());
    let mut collector = code::collector(base, &job_code::settings(manifest), &mut findings);
    job_code::relocate(manifest, &mut |purpose, list| collector.add(purpose, list), &mut findings);
    let (shipment, summary) = code::conclude(collector, &mut findings);
    code::report(findings, &Redactor::of(&manifest["spec"]))?;
    (*config_map, *uploads) = shipment.finish(manifest)?;
    match summary {
        None => output::tell("warning: --upload: the job names no file of this machine"),
        Some(summary) if !is_dry_run => output::tell(summary),
        Some(_) => {}
    }
    Ok(())
}

async fn start(
    arguments: &Arguments,
    jobs: &JobClient,
    Input { kind, manifest, config_map, uploads, others }: Input,
    handover: &Handover,
    notice: &DetachNotice,
) -> Result<FoundJob> {
    let Start { mut manifest, foreseen, ended } = jobs.plan_start(kind, manifest).await?;
    if let Some(old) = ended.as_ref().filter(|_| !arguments.rerun) {
        let past = if old.has_ended() { format!("has ended: {}", old.status()) } else { "was restored".to_owned() };
        bail!("the {} exists and {past}. Pass --rerun to replace it, or give it another name", old.title());
    }
    code::upload(&uploads, &manifest, notice).await?;

    let rerun = if ended.is_some() { ", and the old one may be gone" } else { "" };
    notice.set(format!("The {} may or may not have been created{rerun}.", foreseen.title()));
    for other in &others {
        jobs.apply(other).await?;
    }
    let code = match (config_map, &ended) {
        (Some(config_map), _) => Some(jobs.code_for(kind, &manifest, config_map)),
        (None, Some(old)) => jobs.inherit_code(kind, &old.meta().uid, &mut manifest).await?,
        (None, None) => None,
    };
    let create = async {
        match ended {
            Some(old) => rerun::replace(jobs, old, manifest, code.as_ref()).await,
            None => Ok(FoundJob::new(kind, jobs.apply(&manifest).await?)),
        }
    };
    handover.start(code.as_ref(), create).await
}
