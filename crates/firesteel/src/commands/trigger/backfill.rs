//! `firesteel trigger --from --to`.

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use firesteel_client::Target;
use firesteel_client::jobs::{BackfillNews, JobClient};
use firesteel_lifecycle::{Backfill, BackfillStep, ConcurrencyPolicy, Hold, Moment, Pace, TickProgress, time_in};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Arguments, hint};
use crate::flags::timeout::DetachNotice;
use crate::terminal::output::{self, tell};

const USUAL_PARALLEL: u8 = 3;

pub async fn run(
    arguments: &Arguments,
    (from, to): (Moment, Moment),
    target: &Target,
    notice: &DetachNotice,
) -> Result<ExitCode> {
    let (jobs, schedule) = arguments.find(target).await?;
    let mut ticks = jobs.ticks_of(&schedule).await?;
    let range = from.ticks_to(to, &ticks.cron, &ticks.zone, ticks.now());
    let range = range.map_err(|problem| anyhow!("--from and --to: {problem}"))?;
    let hold = Hold { from: range.from, to: range.to, is_forced: arguments.force };
    let (pace, archive) = (pace(arguments, ticks.concurrency())?, arguments.archive.open()?);
    let mut plan = ticks.plan(hold, pace, &range.ticks, archive.as_ref()).await?;
    let mut shown = Shown { jobs: &jobs, zone: ticks.zone.clone(), ticks: BTreeMap::new(), wait: None };
    if arguments.dry_run {
        return output::print(&shown.forecast(&plan)).map(|()| ExitCode::SUCCESS);
    }

    let abandon = format!("{} --abandon", jobs.hint("trigger", &schedule.view));
    let way_on = format!("Repeat the command to carry on. The runs are held until then, or until you run `{abandon}`.");
    notice.name_job(&jobs, &schedule.view);
    notice.set(way_on.clone());
    tell(format_args!("Back-filling the {}. {}", schedule.view.title(), summary(&plan)));
    let report = |news: BackfillNews| match news {
        BackfillNews::Step(plan, step) => {
            shown.show_news(plan, step);
            notice.set(format!("{} The runs that have started go on.\n{way_on}", summary(plan)));
        }
        BackfillNews::Quiet(plan) => shown.show_running(plan),
        BackfillNews::Trouble(error) => tell(format_args!("warning: {error:#}")),
    };
    let ended = ticks.carry_out(&mut plan, report).await;
    output::print(&format!("{}: {}\n", schedule.view.name(), summary(&plan)))?;
    if !plan.is_complete() {
        tell(way_on);
        return ended.map(|()| ExitCode::FAILURE);
    }
    if plan.ticks().values().all(|progress| *progress == TickProgress::Skipped) && !arguments.force {
        tell("To run them again, pass --force.");
    }
    if let count @ 1.. = ticks.held_by_others(&plan) {
        tell(format_args!("Runs held for other back-fills: {count}. Complete those, or run `{abandon}`."));
    }
    Ok(ExitCode::SUCCESS)
}

fn pace(arguments: &Arguments, policy: ConcurrencyPolicy) -> Result<Pace> {
    // Someone who only wants to repeat ticks has not asked for runs that overlap.
    let heeds_policy = !(arguments.force && arguments.parallel.is_some());
    ensure!(
        policy == ConcurrencyPolicy::Allow || !heeds_policy || arguments.parallel <= Some(1),
        "--parallel: concurrencyPolicy is {policy:?}, so one tick runs at a time; leave the flag out, or add --force, \
         which also repeats the ticks that have succeeded"
    );
    let parallel = arguments.parallel.unwrap_or(USUAL_PARALLEL).into();
    Ok(Pace { parallel, heeds_policy, stops_on_failure: arguments.stop_on_failure })
}

/// As in `3 ticks: 2 succeeded, 1 failed.`
fn summary(plan: &Backfill) -> String {
    const GROUPS: [&str; 5] = ["succeeded", "had succeeded before", "failed", "running", "not started"];
    let mut counts = [0; GROUPS.len()];
    for progress in plan.ticks().values() {
        counts[match progress {
            TickProgress::Succeeded(_) => 0,
            TickProgress::Skipped => 1,
            TickProgress::Failed(_) | TickProgress::Deleted(_) => 2,
            TickProgress::Running(_) => 3,
            TickProgress::Waiting => 4,
        }] += 1;
    }
    let parts = counts.into_iter().zip(GROUPS).filter(|(count, _)| *count > 0);
    let parts = Vec::from_iter(parts.map(|(count, group)| format!("{count} {group}"))).join(", ");
    match plan.ticks().len() {
        1 => format!("1 tick: {parts}."),
        total => format!("{total} ticks: {parts}."),
    }
}

/// What has been printed so far.
struct Shown<'a> {
    jobs: &'a JobClient,
    zone: TimeZone,
    ticks: BTreeMap<Timestamp, TickProgress>,
    wait: Option<BackfillStep>,
}

impl Shown<'_> {
    fn forecast(&self, plan: &Backfill) -> String {
        let lines = plan.ticks().iter().map(|(tick, progress)| {
            let fate = match progress {
                TickProgress::Running(run) => format!("is running as {run}"),
                progress if progress.has_succeeded() => "has succeeded".to_owned(),
                _ => "would run".to_owned(),
            };
            format!("{} {fate}\n", time_in(&self.zone, *tick))
        });
        lines.collect()
    }

    fn show_news(&mut self, plan: &Backfill, step: &BackfillStep) {
        for (number, (tick, progress)) in (1..).zip(plan.ticks()) {
            let news = match progress {
                _ if self.ticks.get(tick) == Some(progress) => continue,
                TickProgress::Waiting | TickProgress::Skipped => continue,
                TickProgress::Running(run) => format!("runs as {run}"),
                TickProgress::Succeeded(_) => "succeeded".to_owned(),
                TickProgress::Failed(run) => format!("failed. For the cause: {}", hint(self.jobs, "why", run)),
                TickProgress::Deleted(run) => format!("failed, since {run} was deleted before its end was seen"),
            };
            tell(format_args!("[{number}/{}] {} {news}", plan.ticks().len(), time_in(&self.zone, *tick)));
            self.ticks.insert(*tick, progress.clone());
        }
        let wait = match step {
            _ if self.wait.as_ref() == Some(step) => return,
            BackfillStep::AwaitRun(run) => format!("Waiting for {run} to end or go, so that no two runs overlap."),
            BackfillStep::AwaitTick(due) => format!(
                "The regular run due at {} goes first. If regular runs leave no gap, suspend the schedule meanwhile.",
                time_in(&self.zone, *due)
            ),
            _ => return,
        };
        tell(wait);
        self.wait = Some(step.clone());
    }

    fn show_running(&self, plan: &Backfill) {
        let running =
            plan.ticks().values().find_map(|it| if let TickProgress::Running(run) = it { Some(run) } else { None });
        if let Some(run) = running {
            tell(format_args!("Still waiting for {run}. For what it is doing: {}", hint(self.jobs, "why", run)));
        }
    }
}
