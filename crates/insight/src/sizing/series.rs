//! Counts over time, in a bounded number of intervals that grow as a run goes on.

use serde::Serialize;

const MOST_POINTS: usize = 120;
const FIRST_INTERVAL_MILLISECONDS: i64 = 250;

#[derive(Clone, Copy)]
pub enum Count {
    Executors,
    Slots,
    Tasks,
}

/// Each point is the average over one interval, and the first starts with the run.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    pub interval_seconds: f64,
    pub executors: Vec<f64>,
    /// How many tasks those executors could run at once.
    pub slots: Vec<f64>,
    pub tasks: Vec<f64>,
}

/// The changes of a count in one interval.
#[derive(Clone, Copy, Default)]
struct Changes {
    sum: f64,
    /// Each change, times the milliseconds from then to the interval's end.
    weighted: f64,
}

pub struct Series {
    interval: i64,
    points: Vec<[Changes; 3]>,
}

impl Default for Series {
    fn default() -> Self {
        Self { interval: FIRST_INTERVAL_MILLISECONDS, points: vec![Default::default(); MOST_POINTS] }
    }
}

impl Series {
    /// Changes a count, this many milliseconds into the run. Changes may come in any order.
    pub fn change(&mut self, count: Count, at: i64, by: f64) {
        let at = at.max(0);
        self.reach(at);
        let changes = &mut self.points[(at / self.interval) as usize][count as usize];
        changes.sum += by;
        changes.weighted += by * (self.interval - at % self.interval) as f64;
    }

    fn reach(&mut self, at: i64) {
        while at / self.interval >= MOST_POINTS as i64 {
            let merge = |first: Changes, second: Changes| Changes {
                sum: first.sum + second.sum,
                weighted: first.weighted + first.sum * self.interval as f64 + second.weighted,
            };
            let pairs = self.points.chunks_exact(2);
            self.points = pairs.map(|pair| [0, 1, 2].map(|count| merge(pair[0][count], pair[1][count]))).collect();
            self.points.resize(MOST_POINTS, Default::default());
            self.interval *= 2;
        }
    }

    /// Every count must have come back to 0 by `end`.
    pub fn into_timeline(mut self, end: i64) -> Timeline {
        self.reach(end);
        let [executors, slots, tasks] = [Count::Executors, Count::Slots, Count::Tasks].map(|count| {
            let (mut level, mut averages) = (0.0, Vec::new());
            for (start, point) in (0..end).step_by(self.interval as usize).zip(&self.points) {
                let Changes { sum, weighted } = point[count as usize];
                let average = (level * self.interval as f64 + weighted) / self.interval.min(end - start) as f64;
                averages.push((average.max(0.0) * 100.0).round() / 100.0);
                level += sum;
            }
            averages
        });
        Timeline { interval_seconds: self.interval as f64 / 1000.0, executors, slots, tasks }
    }
}
