//! `firesteel list`.

use std::collections::{HashMap, HashSet};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use firesteel_client::Target;
use firesteel_client::history::{History, archive_alone};
use firesteel_client::jobs::{JobCache, JobId};
use firesteel_insight::attempt::short_uid;
use firesteel_insight::{JobStatus, Kind, Overview, span};
use firesteel_objects::text::one_line;
use firesteel_objects::yaml;
use jiff::Timestamp;
use serde_json::json;

use crate::flags::archive::{ArchiveFlag, moment};
use crate::flags::format::Format;
use crate::flags::job::ManyJobs;
use crate::terminal::output;
use crate::terminal::table::{Cell, Style, Table};

const COLUMNS: &str = "NAMESPACE NAME KIND API STATUS ATTEMPTS EXECUTORS QUEUE DURATION AGE UID IN CAUSE STATE MESSAGE";
const CAUSE_LIMIT: usize = 120;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    jobs: ManyJobs,
    /// List only jobs of this kind: application, cluster, schedule or connect
    #[arg(long, value_name = "KIND", value_parser = kind)]
    kind: Option<String>,
    /// List only jobs with one of these statuses, such as failed, separated by commas
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    status: Vec<JobStatus>,
    /// List only the jobs that are held up and need a person
    #[arg(long)]
    attention: bool,
    /// List the jobs that have run since this age or date, such as 7d, also those that are only in the archive
    #[arg(long, value_name = "AGE", value_parser = moment)]
    since: Option<Timestamp>,
    #[command(flatten)]
    archive: ArchiveFlag,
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

impl Arguments {
    fn wants_kind(&self, kind: Kind) -> bool {
        self.kind.as_ref().is_none_or(|word| kind.answers_to(word))
    }

    fn wants(&self, job: &Overview) -> bool {
        let has_run_since = |since| !job.status.has_ended() || job.ended.is_none_or(|ended| ended >= since);
        (self.status.is_empty() || self.status.contains(&job.status))
            && (!self.attention || job.attention.is_some())
            && self.since.is_none_or(has_run_since)
    }
}

pub async fn run(arguments: &Arguments, target: &Target) -> Result<ExitCode> {
    let mut history = arguments.jobs.place.history(target, &arguments.archive).await?;
    ensure!(history.kinds.iter().any(|kind| arguments.wants_kind(*kind)), "that API has no such kind; leave out --api");
    let mut cache = open_cache(&mut history, arguments).await?;
    ensure!(cache.is_some() || !arguments.watch, "--watch needs a cluster. {}", history.gaps.join(" "));
    // With no cluster, the archive is all that there is to list.
    let reads_archive = arguments.since.is_some() || cache.is_none();
    let archived = match reads_archive {
        true => history.archived_jobs(&arguments.jobs.view(), arguments.since).await?,
        false => Vec::new(),
    };
    if let Some(cache) = cache.as_mut().filter(|_| !reads_archive) {
        match history.last_runs(cache.missing_last_runs()).await {
            Ok(runs) => drop(cache.add_past_runs(&runs)),
            Err(error) => history.gaps.push(format!("schedules' removed runs are left out: {error:#}")),
        }
    }
    history.gaps.iter().for_each(|gap| output::tell(format_args!("warning: {gap}")));
    if reads_archive && history.archive.is_none() {
        output::tell("warning: deleted jobs are left out; give --archive the operator's archive");
    }
    let archived = only_archived(archived, cache.as_mut());
    let table = Table::new("");
    let mut printer = Printer { arguments, table, needs_heading: !arguments.no_headers, shows_uids: reads_archive };
    let (mut shown, mut told) = (HashMap::new(), Vec::new());
    let live = cache.iter().flat_map(|cache| cache.ids().map(move |id| (cache, id.clone())));
    let mut news = Vec::from_iter(live.filter_map(|(cache, id)| news_of(cache, id, arguments, &mut shown)));
    if arguments.wants_kind(Kind::ApacheApplication) || arguments.wants_kind(Kind::KubeflowApplication) {
        news.extend(archived.into_iter().filter(|job| arguments.wants(job)).map(|job| (job, false)));
    }
    if reads_archive {
        news.sort_by(|(one, _), (other, _)| {
            (&one.namespace, &one.name, one.created).cmp(&(&other.namespace, &other.name, other.created))
        });
    }
    if news.is_empty() && !matches!(arguments.output, Some(Format::Json | Format::Yaml)) {
        output::tell(match arguments.jobs.all_namespaces {
            true => "No jobs found.".to_owned(),
            false => format!("No jobs found in the namespace {}. -A looks in all.", history.namespace),
        });
    }
    loop {
        let problems = cache.as_ref().map(JobCache::problems).unwrap_or_default();
        problems.iter().filter(|it| !told.contains(*it)).for_each(|it| output::tell(format_args!("warning: {it}")));
        told = problems;
        let is_read = output::print_to_reader(&printer.format(&news)?)?;
        let Some(cache) = cache.as_mut().filter(|_| is_read && arguments.watch) else { return Ok(ExitCode::SUCCESS) };
        let changed = cache.changes().await;
        news = changed.into_iter().filter_map(|id| news_of(cache, id, arguments, &mut shown)).collect();
    }
}

/// Returns nothing if the cluster cannot be read and the archive can stand in.
async fn open_cache(history: &mut History, arguments: &Arguments) -> Result<Option<JobCache>> {
    let Some(jobs) = &mut history.cluster else { return Ok(None) };
    // A schedule's row depends on its runs.
    let has_runs = |kind: Kind| kind == Kind::KubeflowApplication && arguments.wants_kind(Kind::Schedule);
    jobs.kinds.retain(|kind| arguments.wants_kind(*kind) || has_runs(*kind));
    let cache = JobCache::open(jobs, &arguments.jobs.view()).await;
    if !cache.is_unreliable() {
        return Ok(Some(cache));
    }
    let problem = format!("cannot list the jobs at {}: {}", jobs.client.address(), cache.problems().join("; "));
    ensure!(history.archive.is_some() && arguments.since.is_some(), "{problem}");
    history.gaps.push(archive_alone(&problem));
    Ok(None)
}

/// The jobs of the archive that are not in the cluster. Those that are runs count for their schedules' rows too.
fn only_archived(archived: Vec<Overview>, cache: Option<&mut JobCache>) -> Vec<Overview> {
    let Some(cache) = cache else { return archived };
    let live = HashSet::<String>::from_iter(cache.ids().filter_map(|id| Some(cache.overview(id)?.uid)));
    let archived = Vec::from_iter(archived.into_iter().filter(|job| !live.contains(&job.uid)));
    cache.add_past_runs(&archived);
    archived
}

/// Returns the job's overview and whether the job was deleted, or `None` if it is as last shown.
fn news_of(
    cache: &JobCache,
    id: JobId,
    arguments: &Arguments,
    shown: &mut HashMap<JobId, Overview>,
) -> Option<(Overview, bool)> {
    match cache.overview(&id) {
        Some(now) if !arguments.wants_kind(id.2) || !arguments.wants(&now) => shown.remove(&id).and(None),
        Some(now) => (shown.insert(id, now.clone()).as_ref() != Some(&now)).then_some((now, false)),
        None => shown.remove(&id).map(|last| (last, true)),
    }
}

struct Printer<'a> {
    arguments: &'a Arguments,
    table: Table,
    needs_heading: bool,
    /// Jobs of one name may be listed, so each row says which job it is and where.
    shows_uids: bool,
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
                    rows.insert(0, self.chosen(COLUMNS.split(' ').map(Cell::new)));
                }
                self.table.lay_out(&rows)
            }
        })
    }

    fn row(&self, job: &Overview, is_deleted: bool, now: Timestamp) -> Vec<Cell> {
        let attention = job.attention.as_ref().filter(|_| !is_deleted);
        let style = if attention.is_some() { Style::Bad } else { job.status.into() };
        let attention = |limit| {
            attention.map(|it| Cell::styled(format!("Needs attention: {}", one_line(&it.message, limit)), Style::Bad))
        };
        let cells = [
            Cell::new(&job.namespace),
            Cell::new(&job.name),
            Cell::new(job.kind),
            Cell::new(job.api),
            if is_deleted { Cell::new("Deleted") } else { Cell::styled(job.status, style) },
            Cell::or_dash(job.attempts),
            Cell::or_dash(job.executors.map(|count| format!("{}/{}", count.running, count.total))),
            Cell::or_dash(job.queue.as_ref()),
            Cell::or_dash(job.duration(now).map(span)),
            Cell::new(span(now.duration_since(job.created))),
            Cell::new(short_uid(&job.uid)),
            Cell::new(if job.archived { "archive" } else { "cluster" }),
            attention(CAUSE_LIMIT).unwrap_or_else(|| Cell::or_dash(job.cause.as_ref())),
            Cell::or_dash(job.state),
            attention(usize::MAX).unwrap_or_else(|| Cell::new(&job.message)),
        ];
        self.chosen(cells.into_iter())
    }

    fn chosen(&self, cells: impl Iterator<Item = Cell>) -> Vec<Cell> {
        let is_wide = self.arguments.output == Some(Format::Wide);
        let is_shown = |name: &str| match name {
            "NAMESPACE" => self.arguments.jobs.all_namespaces,
            "UID" | "IN" => self.shows_uids,
            // The message has the cause in full.
            "CAUSE" => !is_wide,
            "STATE" | "MESSAGE" => is_wide,
            _ => true,
        };
        COLUMNS.split(' ').zip(cells).filter_map(|(name, cell)| is_shown(name).then_some(cell)).collect()
    }
}
