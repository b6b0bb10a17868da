//! Decides which job gets a pass next. A job has one pass at a time, results overtake launches, and namespaces take
//! turns, so that a slow namespace cannot use up the workers.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use crate::cache::Key;

pub const PASSES_PER_LANE: usize = 64;
pub const PASSES_PER_NAMESPACE: usize = 16;
/// A job counts as one pass for each this many bytes of its size, since every response about it is that large.
pub const BYTES_PER_PASS: usize = 32 << 10;

/// The queue's lanes, the more urgent first. A job that has yet to start and has no driver waits in `Launches`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Results,
    Launches,
}

#[derive(Default)]
pub struct Queue {
    jobs: HashMap<Key, Ticket>,
    timers: BTreeSet<(Instant, Key)>,
    lanes: [Turns; 2],
    /// Large jobs are moved to these lanes, where they cannot hold up small ones.
    side_lanes: [Turns; 2],
}

#[derive(Default)]
struct Ticket {
    wanted: Option<Lane>,
    running: Option<Running>,
    timer: Option<Instant>,
}

struct Running {
    lane: Lane,
    is_side: bool,
    weight: usize,
}

#[derive(Default)]
struct Turns {
    order: VecDeque<Arc<str>>,
    waiting: HashMap<Arc<str>, VecDeque<Key>>,
    /// The total weight of each namespace's running passes.
    running: HashMap<Arc<str>, usize>,
}

impl Queue {
    pub fn wake(&mut self, job: &Key, lane: Lane) {
        let ticket = self.jobs.entry(job.clone()).or_default();
        if ticket.wanted.is_none_or(|wanted| lane < wanted) {
            ticket.wanted = Some(lane);
            if ticket.running.is_none() {
                self.lanes[lane as usize].push(job);
            }
        }
    }

    /// Wakes the job at `at`. The earliest timer wins, so a stream of changes cannot put a job off for ever.
    pub fn set_timer(&mut self, job: &Key, at: Instant) {
        let ticket = self.jobs.entry(job.clone()).or_default();
        if ticket.timer.is_none_or(|set| at < set) {
            ticket.timer.replace(at).map(|later| self.timers.remove(&(later, job.clone())));
            self.timers.insert((at, job.clone()));
        }
    }

    /// Whether any job waits for a pass. Ask this after starting all passes that may start.
    pub fn has_backlog(&self) -> bool {
        self.lanes.iter().chain(&self.side_lanes).any(|lane| !lane.order.is_empty())
    }

    /// Whether this is a large job in a pass, with other large jobs of its namespace waiting behind it.
    pub fn is_in_large_crowd(&self, job: &Key) -> bool {
        let running = self.jobs.get(job).and_then(|ticket| ticket.running.as_ref()).filter(|running| running.is_side);
        running.is_some_and(|running| self.side_lanes[running.lane as usize].waiting.contains_key(&job.namespace))
    }

    pub fn depth(&self, lane: Lane) -> usize {
        self.jobs.values().filter(|ticket| ticket.wanted == Some(lane)).count()
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at)
    }

    pub fn wake_due(&mut self, now: Instant, lane_of: impl Fn(&Key) -> Lane) {
        while let Some((_, job)) = self.next_timer().filter(|at| *at <= now).and_then(|_| self.timers.pop_first()) {
            self.jobs.entry(job.clone()).or_default().timer = None;
            self.wake(&job, lane_of(&job));
        }
    }

    /// Returns a job that may have its pass now, and clears its timer. The pass sets a new one if it needs to.
    pub fn start(&mut self, bytes_of: impl Fn(&Key) -> usize) -> Option<Key> {
        for (lane, is_side) in [Lane::Results, Lane::Launches].into_iter().flat_map(|it| [(it, false), (it, true)]) {
            while let Some(job) = self.turns(lane, is_side).pop() {
                // A job that moved to the faster lane left an entry in the slower one.
                let ticket =
                    self.jobs.get_mut(&job).filter(|ticket| ticket.wanted == Some(lane) && ticket.running.is_none());
                let Some(ticket) = ticket else { continue };
                let weight = bytes_of(&job).div_ceil(BYTES_PER_PASS).clamp(1, PASSES_PER_NAMESPACE);
                if weight > 1 && !is_side {
                    self.turns(lane, true).push(&job);
                    continue;
                }
                (ticket.running, ticket.wanted) = (Some(Running { lane, is_side, weight }), None);
                ticket.timer.take().map(|at| self.timers.remove(&(at, job.clone())));
                *self.turns(lane, is_side).running.entry(job.namespace.clone()).or_default() += weight;
                return Some(job);
            }
        }
        None
    }

    fn turns(&mut self, lane: Lane, is_side: bool) -> &mut Turns {
        if is_side { &mut self.side_lanes[lane as usize] } else { &mut self.lanes[lane as usize] }
    }

    pub fn finish(&mut self, job: &Key) {
        if let Some(Running { lane, is_side, weight }) = self.jobs.get_mut(job).and_then(|it| it.running.take()) {
            self.turns(lane, is_side).running.retain(|namespace, count| {
                *count -= if *namespace == job.namespace { weight } else { 0 };
                *count > 0
            });
        }
        let Some(ticket) = self.jobs.get(job) else { return };
        match ticket.wanted {
            Some(lane) => self.lanes[lane as usize].push(job),
            None if ticket.timer.is_none() => drop(self.jobs.remove(job)),
            None => {}
        }
    }
}

impl Turns {
    fn push(&mut self, job: &Key) {
        let line = self.waiting.entry(job.namespace.clone()).or_default();
        if line.is_empty() {
            self.order.push_back(job.namespace.clone());
        }
        line.push_back(job.clone());
    }

    fn pop(&mut self) -> Option<Key> {
        if self.running.values().sum::<usize>() >= PASSES_PER_LANE {
            return None;
        }
        let has_room =
            |namespace: &Arc<str>| self.running.get(namespace).is_none_or(|weight| *weight < PASSES_PER_NAMESPACE);
        let namespace = self.order.remove(self.order.iter().position(has_room)?)?;
        let line = self.waiting.get_mut(&namespace)?;
        let job = line.pop_front();
        if line.is_empty() {
            self.waiting.remove(&namespace);
        } else {
            self.order.push_back(namespace);
        }
        job
    }
}
