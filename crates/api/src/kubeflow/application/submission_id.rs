//! `status.submissionID`, which looks like a UUID. Its bits hold the numbers that upstream's CRD has no
//! field for, and that must be kept even when `errorMessage` is empty. The UUID's version digit names
//! the layout, which is a stored format.

use firesteel_lifecycle::{Attempt, Meta};
use firesteel_objects::ManagedFields;
use sha2::{Digest, Sha256};

const VERSION: u128 = 9;
/// The width in bits of each number, most significant first: a hash of the job's UID, the revision, the generation (0
/// until the attempt is launched), the attempt's number, its restarts, failures and disruptions, and a spare byte.
const WIDTHS: [u32; 8] = [22, 32, 8, 22, 9, 13, 8, 8];
const GENERATIONS: i64 = (1 << WIDTHS[2]) - 1;
const MOST_FAILURES: i64 = (1 << WIDTHS[5]) - 1;
const MOST_DISRUPTIONS: i64 = (1 << WIDTHS[6]) - 1;

const FORMAT_1_VERSION: u128 = 8;
/// The widths in format 1: a hash of the job's UID, the revision, whether the attempt is launched, the attempt's
/// number, and its restarts, failures, scheduling failures and disruptions.
const FORMAT_1_WIDTHS: [u32; 8] = [24, 32, 1, 22, 9, 13, 13, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubmissionId {
    /// The attempt's number wraps around, and its counters stop at their largest values.
    pub attempt: Attempt,
    /// The hash of the spec that was launched, or `None` until the attempt is launched.
    pub revision: Option<u32>,
    /// The generation that was launched, or `None` unless it is known to be the job's current one.
    pub generation: Option<i64>,
}

impl SubmissionId {
    pub fn write(self, job: &Meta) -> String {
        let Attempt { id, restarts, failures, disruptions, .. } = self.attempt;
        // An unknown generation can be stored as any but the current one.
        let generation = self.generation.unwrap_or(job.generation.saturating_sub(1));
        let generation = self.revision.map_or(0, |_| short_generation(generation));
        let (revision, id) = (self.revision.unwrap_or(0).into(), id % (1 << WIDTHS[3]));
        let numbers = [job_hash(job), revision, generation, id, restarts, failures, disruptions, 0];
        let bits = numbers.into_iter().zip(WIDTHS).fold(0, |bits: u128, (number, width)| {
            bits << width | u128::from(number.clamp(0, (1 << width) - 1).unsigned_abs())
        });
        let uuid = (bits >> 74) << 80 | VERSION << 76 | low(bits >> 62, 12) << 64 | 2 << 62 | low(bits, 62);
        let hex = format!("{uuid:032x}");
        format!("{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
    }

    /// Parses an id, or returns `None` if this operator did not write it.
    pub fn read(text: &str, job: &Meta) -> Option<Self> {
        let uuid = bits_of(text)?;
        match low(uuid >> 76, 4) {
            VERSION => {
                let [of_job, revision, generation, id, restarts, failures, disruptions, _] = unpack(uuid, WIDTHS);
                // A restored job has a new UID, and counts its generations anew.
                let is_present = of_job == job_hash(job) && generation == short_generation(job.generation);
                Some(Self {
                    attempt: Attempt { id, restarts, failures, disruptions, ..Attempt::default() },
                    revision: (generation > 0).then_some(revision as u32),
                    generation: is_present.then_some(job.generation),
                })
            }
            FORMAT_1_VERSION => {
                let [_, revision, is_launched, id, restarts, failures, scheduling_failures, disruptions] =
                    unpack(uuid, FORMAT_1_WIDTHS);
                Some(Self {
                    attempt: Attempt { id, restarts, failures, scheduling_failures, disruptions, ..Attempt::default() },
                    revision: (is_launched == 1).then_some(revision as u32),
                    generation: None,
                })
            }
            _ => None,
        }
    }
}

/// Whether `id` is of format 1 and its status was written after the spec. Such an id holds no generation, but the order
/// of the writes shows that the status has seen every edit.
pub fn has_format_1_seen_the_spec(id: &str, writes: &[ManagedFields]) -> bool {
    let latest =
        |is_wanted: fn(&&ManagedFields) -> bool| writes.iter().filter(is_wanted).filter_map(|write| write.time).max();
    let (spec, status) =
        (latest(|write| write.fields_v1.spec.is_some()), latest(|write| write.subresource == "status"));
    bits_of(id).is_some_and(|bits| low(bits >> 76, 4) == FORMAT_1_VERSION) && spec.is_some() && spec < status
}

fn bits_of(id: &str) -> Option<u128> {
    u128::from_str_radix(&id.replace('-', ""), 16).ok().filter(|_| id.len() == 36)
}

/// Extends a counter that has reached its largest value, from the number of earlier drivers, which the status holds in
/// full. That number includes suspended attempts, so it may count too many but never lets a job exceed a limit.
pub fn with_whole_counters(mut attempt: Attempt) -> Attempt {
    let Attempt { failures, disruptions, earlier_drivers, .. } = attempt;
    if failures == MOST_FAILURES {
        attempt.failures = failures.max(earlier_drivers - disruptions);
    }
    if disruptions == MOST_DISRUPTIONS {
        attempt.disruptions = disruptions.max(earlier_drivers - failures);
    }
    attempt
}

fn job_hash(job: &Meta) -> i64 {
    let hash = Sha256::digest(&job.uid).iter().take(4).fold(0, |hash, byte| hash << 8 | i64::from(*byte));
    hash >> (32 - WIDTHS[0])
}

fn short_generation(generation: i64) -> i64 {
    generation.rem_euclid(GENERATIONS) + 1
}

fn unpack(uuid: u128, widths: [u32; 8]) -> [i64; 8] {
    let bits = (uuid >> 80) << 74 | low(uuid >> 64, 12) << 62 | low(uuid, 62);
    let mut left = widths.iter().sum::<u32>();
    widths.map(|width| {
        left -= width;
        low(bits >> left, width) as i64
    })
}

fn low(bits: u128, width: u32) -> u128 {
    bits & ((1 << width) - 1)
}
