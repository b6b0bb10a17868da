//! `firesteel list`.

use std::collections::HashMap;
use std::process::ExitCode;

use anyhow::{Result, bail};
use firesteel_client::Target;
use firesteel_client::jobs::{JobCache, JobId};
use firesteel_insight::{Kind, Overview, span};
use firesteel_objects::yaml;
use jiff::Timestamp;
use serde_json::json;

use crate::flags::format::Format;
use crate::flags::job::ManyJobs;
use crate::terminal::output;
use crate::terminal::table::{Cell, Table};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    jobs: ManyJobs,
    /// List only jobs of this kind: application, cluster, schedule or connect
    #[arg(long, value_name = "KIND", value_parser = kind)]
    kind: Option<String>,
    /// After the list, keep printing each job as it changes
    #[arg(short, long)]
    watch: bool,
    /// The output format; wide adds the API's own state and the job's message [default: a table]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// Do not print the table's header
    #[arg(long)]
    no_headers: bool,
}

fn kind(word: &str) -> Result<String, &'static str> {
    let is_known = Kind::ALL.iter().any(|kind| kind.answers_to(word));
    is_known.then(|| word.to_owned()).ok_or("use application, cluster, schedule or connect")
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let mut jobs = arguments.jobs.place.connect(target).await?;
    jobs.kinds.retain(|kind| arguments.kind.as_ref().is_none_or(|word| kind.answers_to(word)));
    anyhow::ensure!(!jobs.kinds.is_empty(), "that API has no such kind; leave out --api");
    let mut cache = JobCache::open(&jobs, &arguments.jobs.view()).await;
    if cache.is_unreliable() {
        bail!("cannot list the jobs at {}: {}", jobs.client.address(), cache.problems().join("; "));
    }
    let mut printer = Printer { arguments, table: Table::new(""), needs_heading: !arguments.no_headers };
    let (mut changed, mut shown, mut told) = (Vec::from_iter(cache.ids().cloned()), HashMap::new(), Vec::new());
    if changed.is_empty() && !matches!(arguments.output, Some(Format::Json | Format::Yaml)) {
        output::tell(match arguments.jobs.all_namespaces {
            true => "No jobs found.".to_owned(),
            false => format!("No jobs found in the namespace {}. -A looks in all.", jobs.namespace),
        });
    }
    loop {
        let problems = cache.problems();
        problems.iter().filter(|it| !told.contains(*it)).for_each(|it| output::tell(format_args!("warning: {it}")));
        told = problems;
        let news = Vec::from_iter(changed.into_iter().filter_map(|id| news_of(&cache, id, &mut shown)));
        if !output::print_to_reader(&printer.format(&news)?)? || !arguments.watch {
            return Ok(ExitCode::SUCCESS);
        }
        changed = cache.changes().await;
    }
}

/// Returns the job's overview and whether the job was deleted, or `None` if it is as last shown.
fn news_of(cache: &JobCache, id: JobId, shown: &mut HashMap<JobId, Overview>) -> Option<(Overview, bool)> {
    match cache.overview(&id) {
        Some(now) => (shown.insert(id, now.clone()).as_ref() != Some(&now)).then_some((now, false)),
        None => shown.remove(&id).map(|last| (last, true)),
    }
}

struct Printer<'a> {
    arguments: &'a Arguments,
    table: Table,
    needs_heading: bool,
}

impl Printer<'_> {
    fn format(&mut self, jobs: &[(Overview, bool)]) -> Result<String> {
        let items = jobs.iter().map(|(job, is_deleted)| {
            let mut item = json!(job);
            if *is_deleted {
                item["status"] = "Deleted".into();
            }
            item
        });
        Ok(match (self.arguments.output, self.arguments.watch) {
            (Some(Format::Json), true) => items.map(|item| format!("{item}\n")).collect(),
            (Some(Format::Yaml), true) => yaml::write(&Vec::from_iter(items))?,
            (Some(Format::Json), false) => format!("{:#}\n", json!({"items": Vec::from_iter(items)})),
            (Some(Format::Yaml), false) => yaml::write(&[json!({"items": Vec::from_iter(items)})])?,
            _ => {
                let now = Timestamp::now();
                let mut rows = Vec::from_iter(jobs.iter().map(|(job, is_deleted)| self.row(job, *is_deleted, now)));
                if !rows.is_empty() && std::mem::take(&mut self.needs_heading) {
                    let names = "NAMESPACE NAME KIND API STATUS ATTEMPTS EXECUTORS QUEUE DURATION AGE STATE MESSAGE";
                    rows.insert(0, self.chosen(names.split(' ').map(Cell::new)));
                }
                self.table.lay_out(&rows)
            }
        })
    }

    fn row(&self, job: &Overview, is_deleted: bool, now: Timestamp) -> Vec<Cell> {
        let cells = [
            Cell::new(&job.namespace),
            Cell::new(&job.name),
            Cell::new(job.kind),
            Cell::new(job.api),
            if is_deleted { Cell::new("Deleted") } else { Cell::styled(job.status, job.status.into()) },
            Cell::or_dash(job.attempts),
            Cell::or_dash(job.executors.map(|count| format!("{}/{}", count.running, count.total))),
            Cell::or_dash(job.queue.as_ref()),
            Cell::or_dash(job.duration(now).map(span)),
            Cell::new(span(now.duration_since(job.created))),
            Cell::or_dash(job.state),
            Cell::new(&job.message),
        ];
        self.chosen(cells.into_iter())
    }

    fn chosen(&self, cells: impl Iterator<Item = Cell>) -> Vec<Cell> {
        const NARROW: usize = 10;
        let count = if self.arguments.output == Some(Format::Wide) { usize::MAX } else { NARROW };
        cells.take(count).skip(usize::from(!self.arguments.jobs.all_namespaces)).collect()
    }
}
