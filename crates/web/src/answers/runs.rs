//! A job's runs over time: every attempt of every job that has had its name or, for a schedule, of its runs.

use std::cmp::Reverse;
use std::collections::HashSet;

use axum::Json;
use firesteel_api::job_label_value;
use firesteel_insight::attempt::AttemptSummary;
use firesteel_insight::{Kind, Overview};
use firesteel_storage::archive::Query;
use serde::Deserialize;
use serde_json::{Value, json};

use super::target::Target;
use super::{Parameters, at_most, moment};
use crate::problem::{Answer, Problem};

const USUAL_RUNS: usize = 200;
const MOST_RUNS: usize = 5000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    since: Option<String>,
    limit: Option<usize>,
}

pub async fn answer(target: Target, Parameters(wanted): Parameters<Wanted>) -> Answer<Json<Value>> {
    let Target { site, visitor, namespace, name, .. } = &target;
    let limit = at_most("limit", wanted.limit.unwrap_or(USUAL_RUNS), MOST_RUNS)?;
    let since = moment("since", wanted.since.as_deref().unwrap_or("30d"))?;
    let schedule = (target.kind == Kind::Schedule).then(|| job_label_value(name));
    let kind = if schedule.is_some() { Kind::OF_RUNS } else { target.kind };
    if !visitor.may_list(kind.api().resource, namespace).await? {
        return Err(Problem::forbidden(target.lacks("list", &kind.full_name())));
    }

    let sight = visitor.sight(vec![(namespace.clone(), kind)]).await?;
    let is_run = |job: &&Overview| match &schedule {
        Some(_) => job.labels.get(Kind::Schedule.api().job_label) == schedule.as_ref(),
        None => job.name == *name && kind.is_application(),
    };
    let live = Vec::from_iter(site.rows.borrow().visible(&sight).filter(is_run).cloned());
    let (mut runs, mut problems) = (Newest::default(), Vec::new());
    if site.scope.archive.is_some() && kind.is_application() {
        let names = schedule.is_none().then(|| name.clone()).into_iter().collect();
        let query = Query { since: Some(since), names, schedule: schedule.clone(), ..Query::in_namespace(namespace) };
        let pick = move |attempt: AttemptSummary| (attempt.kind() == kind).then(|| Overview::of_attempt(&attempt));
        match site.scan(visitor, query, pick, |day| runs.add(day, limit)).await {
            Ok(left_out) => problems = left_out,
            Err(problem) => (runs, problems) = (Newest::default(), vec![problem.message]),
        }
    }
    // An attempt that has ended is in both places. Its record knows more, such as when Spark started.
    let is_under_way = |job: &Overview| job.driver_created.is_some() && job.ended.is_none();
    let live = Vec::from_iter(live.into_iter().filter(|job| is_under_way(job) || !runs.uids.contains(&job.uid)));
    runs.add(live, limit);
    Ok(Json(json!({"items": runs.kept, "total": runs.total, "problems": problems})))
}

#[derive(Default)]
struct Newest {
    kept: Vec<Overview>,
    total: usize,
    uids: HashSet<String>,
}

impl Newest {
    fn add(&mut self, more: Vec<Overview>, limit: usize) {
        self.total += more.len();
        self.uids.extend(more.iter().map(|run| run.uid.clone()));
        self.kept.extend(more);
        self.kept
            .sort_by_key(|run| Reverse((run.driver_created.or(run.ended).unwrap_or(run.waiting_since), run.attempts)));
        self.kept.truncate(limit);
    }
}
