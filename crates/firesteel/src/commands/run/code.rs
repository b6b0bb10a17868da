//! What both forms of `run` do with local files: gather them, and upload those that fit no ConfigMap.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use firesteel_api::convert::code::{self, Shipment, UPLOAD_PATH_KEY, Upload};
use firesteel_objects::Findings;
use firesteel_objects::finding::quoted;
use firesteel_spark::conf::Reader;
use firesteel_spark::redact::Redactor;
use firesteel_spark::{Conf, Rules, hadoop, uri};
use firesteel_storage::{Collector, Storage};
use indicatif::HumanBytes;
use serde_json::Value;

use crate::commands::spark_submit;
use crate::flags::timeout::DetachNotice;
use crate::terminal::output::tell;

/// Relative paths start from `base`.
pub fn collector(base: PathBuf, conf: &Conf, findings: &mut Findings) -> Collector {
    let environment = spark_submit::environment();
    let given = Reader { conf, environment: &environment, rules: Rules::V4_3, findings }.text(UPLOAD_PATH_KEY);
    let folder = std::path::absolute(base.join(".")).unwrap_or_default();
    let given = given.as_deref().map(str::trim).filter(|path| !path.is_empty());
    if let Some(path) =
        given.filter(|path| uri::scheme(path).is_none() && Path::new(path).is_relative() && !path.contains("${"))
    {
        let problem = "is a folder of this machine, which the driver must mount at the same path";
        findings.warn(
            UPLOAD_PATH_KEY,
            format!("{} {problem}; for a bucket, start it with s3a:// or the like", quoted(path)),
        );
    }
    let upload_path = given.map(|path| uri::resolve(path, &folder.to_string_lossy()));
    Collector::new(base, Shipment::new(upload_path.as_deref()))
}

/// Returns the files, and a line that says which they are.
pub fn conclude(collector: Collector, findings: &mut Findings) -> (Shipment, Option<String>) {
    const NAMED: usize = 10;
    let Collector { shipment, sources, warnings, .. } = collector;
    warnings.into_iter().for_each(|warning| findings.warn("the code", warning));
    shipment.check().unwrap_or_else(|finding| findings.add(finding));
    let more = if sources.len() > NAMED { format!(" and {} more", sources.len() - NAMED) } else { String::new() };
    let named = sources[..sources.len().min(NAMED)].join(", ");
    (shipment, (!sources.is_empty()).then(|| format!("Sending {named}{more}.")))
}

/// Prints the findings, and fails if one is an error.
pub fn report(findings: Findings, redactor: &Redactor) -> Result<()> {
    ensure!(spark_submit::report_findings(findings, redactor), "nothing was run");
    Ok(())
}

/// Uploads with the job's own Hadoop settings.
pub async fn upload(uploads: &[Upload], job: &Value, notice: &DetachNotice) -> Result<()> {
    if uploads.is_empty() {
        return Ok(());
    }
    notice.set("The upload is not complete, and no job was created.".to_owned());
    let host = spark_submit::machine(spark_submit::environment(), None, &mut Findings::default());
    let storage = Storage::new(hadoop::Settings::new(&code::settings(job), &host, code::spark_version(job).rules()));
    for upload @ Upload { file, destination } in uploads {
        let what = format!("{} ({})", file.source, HumanBytes(file.content.size()));
        if storage.has(upload).await {
            tell(format_args!("{what} is at {destination} already."));
        } else {
            tell(format_args!("Uploading {what} to {destination}."));
            storage.store(upload, spark_submit::progress_bar()?).await?;
        }
    }
    Ok(())
}
