//! The list of jobs. It is filtered, counted and cut here, so a visitor gets only what is on their screen.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use firesteel_insight::attempt::AttemptSummary;
use firesteel_insight::{JobStatus, Kind, Overview};
use firesteel_objects::Selector;
use firesteel_storage::archive::Query;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};

use super::{Parameters, at_most, moment, namespaces, parsed, revision};
use crate::access::Visitor;
use crate::filter::Filter;
use crate::problem::{Answer, Problem};
use crate::site::{LONGEST_WAIT, Site};

const USUAL_ROWS: usize = 100;
const MOST_ROWS: usize = 1000;
const RUNS_DRAWN: usize = 12;
/// While other people's jobs change, a waiting request looks at the rows only this often.
const PAUSE: Duration = Duration::from_millis(500);
/// This leaves time for the search within the minute that a withdrawn right may last.
const ARCHIVE_WAIT: Duration = Duration::from_secs(15);

/// An empty parameter counts as none.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wanted {
    q: String,
    selector: String,
    namespace: String,
    api: String,
    kind: String,
    status: String,
    attention: bool,
    since: String,
    limit: Option<usize>,
    r#continue: String,
    after: String,
}

struct Search {
    filter: Filter,
    selector: Selector,
    namespaces: Option<Vec<String>>,
    statuses: Vec<JobStatus>,
    since: Option<Timestamp>,
    limit: usize,
    /// The creation, name and UID of the last row of the page before.
    start: Option<(Timestamp, String, String)>,
    wanted: Wanted,
}

/// What a search has found so far. It keeps only as many rows as can be shown.
struct Found<'a> {
    search: &'a Search,
    namespaces: BTreeSet<String>,
    counts: BTreeMap<JobStatus, usize>,
    attention: usize,
    total: usize,
    rows: Vec<Cow<'a, Overview>>,
    runs: Vec<Cow<'a, Overview>>,
}

pub async fn answer(
    State(site): State<Arc<Site>>,
    Extension(visitor): Extension<Visitor>,
    Parameters(wanted): Parameters<Wanted>,
) -> Answer<Json<Value>> {
    let (search, deadline) = (Search::new(wanted)?, Instant::now() + LONGEST_WAIT);
    let (after, mut changes) = (&search.wanted.after, site.rows.subscribe());
    let _ = timeout_at(deadline, async { changes.wait_for(|rows| rows.is_loaded()).await.is_ok() }).await;
    // The archive has no watch, and is too costly to search at each change in the cluster.
    let reads_archive = search.since.is_some() && site.scope.archive.is_some();
    if reads_archive && !after.is_empty() {
        sleep(ARCHIVE_WAIT).await;
    }
    loop {
        changes.mark_unchanged();
        let mut answer = search.run(&site, &visitor).await?;
        let revision = revision(&answer);
        if revision != *after || reads_archive || Instant::now() >= deadline {
            answer["revision"] = revision.into();
            return Ok(Json(answer));
        }
        let _ = timeout_at(deadline, async { tokio::join!(sleep(PAUSE), changes.changed()) }).await;
    }
}

fn place(job: &Overview) -> (Reverse<Timestamp>, &str, &str) {
    (Reverse(job.created), &job.name, &job.uid)
}

impl Search {
    fn new(wanted: Wanted) -> Answer<Self> {
        for (name, given, of_kind) in
            [("api", &wanted.api, Kind::api_name as fn(_) -> _), ("kind", &wanted.kind, Kind::noun)]
        {
            let known = BTreeSet::from(Kind::ALL.map(of_kind));
            if !given.is_empty() && !known.contains(&**given) {
                return Err(Problem::bad_parameter(name, format!("use one of {}", Vec::from_iter(known).join(", "))));
            }
        }
        let start = match Vec::from_iter(wanted.r#continue.split('_'))[..] {
            [""] => None,
            [created, name, uid] => Some((parsed("continue", created)?, name.to_owned(), uid.to_owned())),
            _ => return Err(Problem::bad_parameter("continue", "give the value from the answer before")),
        };
        let statuses = wanted.status.split(',').filter(|word| !word.is_empty());
        Ok(Self {
            filter: parsed("The filter", &wanted.q)?,
            selector: parsed("selector", &wanted.selector)?,
            namespaces: namespaces(&wanted.namespace)?,
            statuses: statuses.map(|word| parsed("status", word)).collect::<Answer<_>>()?,
            since: (!wanted.since.is_empty()).then(|| moment("since", &wanted.since)).transpose()?,
            limit: at_most("limit", wanted.limit.unwrap_or(USUAL_ROWS), MOST_ROWS)?,
            start,
            wanted,
        })
    }

    async fn run(&self, site: &Site, visitor: &Visitor) -> Answer<Value> {
        let (mut found, mut problems) = (Found::new(self), BTreeSet::new());
        let groups = site.rows.borrow().groups();
        if self.since.is_some() && site.scope.archive.is_some() {
            let sight = visitor.sight(groups.clone()).await?;
            let mut seen = HashSet::<String>::from_iter(site.rows.borrow().visible(&sight).map(|job| job.uid.clone()));
            let query = Query { namespaces: self.namespaces.clone(), since: self.since, ..Query::default() };
            // Days come newest first, so a job is first met at its latest attempt.
            let take = |mut day: Vec<Overview>| {
                day.sort_by_key(|job| Reverse(job.attempts));
                day.into_iter().filter(|job| seen.insert(job.uid.clone())).for_each(|job| found.add(Cow::Owned(job)));
            };
            let pick = |attempt: AttemptSummary| Some(Overview::of_attempt(&attempt));
            match site.scan(visitor, query, pick, take).await {
                Ok(left_out) => problems.extend(left_out),
                Err(problem) => (found, problems) = (Found::new(self), [problem.message].into()),
            }
        }
        let sight = visitor.sight(groups).await?;
        let rows = site.rows.borrow();
        let mut found: Found = found;
        rows.visible(&sight).for_each(|job| found.add(Cow::Borrowed(job)));
        problems.extend(rows.problems().cloned());
        problems.extend((!rows.is_loaded()).then(|| "The jobs are still being read.".to_owned()));
        Ok(found.into_json(problems))
    }

    /// The status and the need for attention are left out, so that their counts show what choosing another would give.
    fn is_candidate(&self, job: &Overview) -> bool {
        let Wanted { namespace, api, kind, .. } = &self.wanted;
        let has_run_since = |since| !job.status.has_ended() || job.ended.is_none_or(|ended| ended >= since);
        [(namespace, &*job.namespace), (api, job.api), (kind, job.kind)]
            .iter()
            .all(|(it, own)| it.is_empty() || it == own)
            && self.since.is_none_or(has_run_since)
            && self.selector.matches(&job.labels)
            && self.filter.matches(job)
    }
}

impl<'a> Found<'a> {
    fn new(search: &'a Search) -> Self {
        let (namespaces, counts, attention, total, rows, runs) = Default::default();
        Self { search, namespaces, counts, attention, total, rows, runs }
    }

    fn add(&mut self, job: Cow<'a, Overview>) {
        let Search { statuses, start, limit, wanted, .. } = self.search;
        if !self.namespaces.contains(&job.namespace) {
            self.namespaces.insert(job.namespace.clone());
        }
        if !self.search.is_candidate(&job) {
            return;
        }
        *self.counts.entry(job.status).or_default() += 1;
        self.attention += usize::from(job.attention.is_some());
        if (wanted.attention && job.attention.is_none()) || !(statuses.is_empty() || statuses.contains(&job.status)) {
            return;
        }
        self.total += 1;
        let is_held = job.status == JobStatus::Suspended || job.status == JobStatus::Queued;
        if job.attempts.is_some() && job.driver_created.is_some() && !is_held {
            self.runs.push(job.clone());
        }
        if start.as_ref().is_none_or(|(created, name, uid)| place(&job) > (Reverse(*created), name, uid)) {
            self.rows.push(job);
        }
        if self.rows.len().max(self.runs.len()) > limit + MOST_ROWS {
            self.trim();
        }
    }

    /// One row more than the limit is kept, to tell whether there is another page.
    fn trim(&mut self) {
        self.rows.sort_by(|one, other| place(one).cmp(&place(other)));
        self.rows.truncate(self.search.limit + 1);
        self.runs.sort_by(|one, other| (other.driver_created, place(one)).cmp(&(one.driver_created, place(other))));
        self.runs.truncate(RUNS_DRAWN);
    }

    fn into_json(mut self, problems: BTreeSet<String>) -> Value {
        self.trim();
        let has_more = self.rows.len() > self.search.limit;
        self.rows.truncate(self.search.limit);
        let last = self.rows.last().filter(|_| has_more);
        json!({
            "items": self.rows,
            "total": self.total,
            "continue": last.map(|job| format!("{}_{}_{}", job.created, job.name, job.uid)),
            "counts": self.counts,
            "attention": self.attention,
            "namespaces": self.namespaces,
            "runs": self.runs,
            "problems": problems,
        })
    }
}
