//! Jobs one at a time, and then a thousand at once while others end.

use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use firesteel_testbed::Container;

use crate::Options;
use crate::api::{Api, Progress};
use crate::bare::Bare;
use crate::report::{self, BARE, Results, percentile};
use crate::stage::{Contender, Running, Stage, WIDTH, in_parallel, names, report};

const BURST: usize = 1000;
/// These go one at a time, and then run until the burst, in which they end.
const FORERUNNERS: usize = 50;
const WARM_UP: usize = 5;
const TIME_FOR_PREDECESSORS: Duration = Duration::from_secs(30);

pub fn run(options: &Options, api: Api, results: &mut Results) -> Result<()> {
    let others = options.others.iter().filter(|(served, _)| *served == api).map(|(_, other)| other.clone());
    let contenders = [None, Some(Contender::ours())].into_iter().chain(others.map(Some));
    for contender in contenders {
        let stage = Stage::new(options, &[api])?;
        let operator = contender.as_ref().map(|contender| stage.start(options, contender)).transpose()?;
        let bare = contender.is_none().then(|| Bare::new(options, api)).transpose()?;
        let who = contender.as_ref().map_or(BARE, |contender| &contender.name);
        let trial = Trial { options, api, stage: &stage, bare, operator: operator.as_ref() };
        trial.run(|measure, value| results.add(measure, api, who, value))?;
    }
    Ok(())
}

/// The drivers that ours creates in a second, with these flags.
pub fn rate_with(options: &Options, api: Api, flags: &[&str]) -> Result<f64> {
    let (stage, mut rate) = (Stage::new(options, &[api])?, 0.0);
    let operator = stage.start_with(options, flags)?;
    let trial = Trial { options, api, stage: &stage, bare: None, operator: Some(&operator) };
    trial.run(|measure, value| rate = if measure == report::RATE { value } else { rate })?;
    Ok(rate)
}

struct Trial<'a> {
    options: &'a Options,
    api: Api,
    stage: &'a Stage,
    bare: Option<Bare>,
    operator: Option<&'a Running>,
}

impl Trial<'_> {
    fn run(&self, mut add: impl FnMut(&'static str, f64)) -> Result<()> {
        let stage = self.stage;
        self.time_to_driver(&"first".to_owned())?;
        self.operator.iter().for_each(|operator| add(report::IDLE_MEMORY, operator.process.resident_mebibytes()));

        let (start, mut forerunners, mut latencies) = (Instant::now(), Vec::new(), Vec::new());
        for job in names("early", self.options.size(FORERUNNERS).max(2 * WARM_UP)) {
            if start.elapsed() < TIME_FOR_PREDECESSORS || latencies.len() < 3 {
                latencies.push(self.time_to_driver(&job)?);
                forerunners.push(job);
            }
        }
        add(report::IDLE_LATENCY, percentile(&latencies[WARM_UP.min(latencies.len() / 2)..], 0.5));
        if self.bare.is_some() {
            forerunners.clear();
        }
        in_parallel(&forerunners, |job| report(&stage.driver(job), Container::Running));
        stage.await_progress(&forerunners, Progress::Running);
        stage.await_quiet();

        let (jobs, cpu_before) = (names("job", self.options.size(BURST)), self.operator.map(Running::cpu_millis));
        let (events_before, start) = (stage.event_writes(), Instant::now());
        let ended = self.burst(&jobs, &forerunners);
        let early_events = stage.event_writes() - events_before;
        let created = Vec::from_iter(jobs.iter().filter_map(|job| stage.of(job).driver_at));
        let Some(length) = created.iter().max().map(|last| last.duration_since(start).as_secs_f64()) else {
            anyhow::bail!("no driver was created in time; raise --patience");
        };
        add(report::RATE, created.len() as f64 / length);
        let Some((operator, cpu_before)) = self.operator.zip(cpu_before) else { return Ok(()) };

        let is_whole = created.len() == jobs.len();
        if is_whole {
            // The events that it put off are part of the cost.
            stage.await_progress(&forerunners, Progress::Settled);
            stage.await_quiet();
            add(report::EARLY_EVENTS, early_events / (stage.event_writes() - events_before).max(1.0));
        }
        add(report::SUBMISSION_CPU, (operator.cpu_millis() - cpu_before) / created.len() as f64);
        // A result that has not come when the burst is cut short has taken at least that long.
        let waited = |(job, at): &(&String, Instant)| stage.of(job).result_at.unwrap_or_else(Instant::now) - *at;
        let delay = percentile(&Vec::from_iter(ended.iter().map(|one| waited(one).as_secs_f64())), 0.99);
        add(report::RESULT_DELAY, delay * 1000.0);
        add(report::RESULT_SHARE, delay / length);
        Ok(())
    }

    /// In milliseconds, from before the job is sent.
    fn time_to_driver(&self, job: &String) -> Result<f64> {
        // Lets the controller manager deal with the job before.
        std::thread::sleep(Duration::from_millis(50));
        let (start, created) = (Instant::now(), self.stage.submit(self.api, job));
        self.bare.iter().for_each(|bare| bare.serve(&self.stage.plane.kube, created.clone()));
        let has_driver =
            self.stage.wait(std::slice::from_ref(job), self.options.patience(), |seen| seen.driver_at.is_some());
        ensure!(
            has_driver,
            "{job} got no driver:\n{}",
            self.operator.map(|one| one.process.log_tail()).unwrap_or_default()
        );
        Ok((self.stage.of(job).driver_at.unwrap_or(start) - start).as_secs_f64() * 1000.0)
    }

    /// Returns when each of `enders` was ended. They are spread over the burst by its progress.
    fn burst<'j>(&self, jobs: &[String], enders: &'j [String]) -> Vec<(&'j String, Instant)> {
        let (stage, start, (queue, queued)) = (self.stage, Instant::now(), mpsc::channel());
        let (queued, time_left) = (&Mutex::new(queued), || self.options.patience().saturating_sub(start.elapsed()));
        std::thread::scope(|scope| {
            scope.spawn(move || in_parallel(jobs, |job| queue.send(stage.submit(self.api, job)).unwrap()));
            for bare in self.bare.iter().cycle().take(WIDTH) {
                let handed = std::iter::from_fn(move || queued.lock().unwrap().recv().ok());
                scope.spawn(move || handed.for_each(|job| bare.serve(&stage.plane.kube, job)));
            }
            let mut ended = Vec::new();
            for (number, ender) in enders.iter().enumerate() {
                let cue = std::slice::from_ref(&jobs[number * jobs.len() / enders.len()]);
                let share = self.options.patience().mul_f64(number as f64 / enders.len() as f64);
                stage.wait(cue, share.saturating_sub(start.elapsed()), |seen| seen.driver_at.is_some());
                ended.push((ender, Instant::now()));
                report(&stage.driver(ender), Container::Exited(0));
            }
            stage.wait(jobs, time_left(), |seen| seen.driver_at.is_some());
            ended
        })
    }
}
