//! The most that one pod and one job may have, and the verdict on a job's pods.

use std::collections::BTreeMap;

use firesteel_objects::Findings;

use super::Profile;

/// The amounts are by the name of a Kubernetes resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Maxima {
    pub pod: BTreeMap<String, Maximum>,
    pub job: BTreeMap<String, Maximum>,
    pub executors: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Maximum {
    /// The amount in thousandths of a core, a byte or a device, as every quantity is.
    pub thousandths: u128,
    /// The amount as the file has it.
    pub text: String,
}

/// What a pod takes of one resource.
pub(crate) struct Size {
    pub thousandths: u128,
    /// The field behind the largest share of it.
    pub field: String,
}

/// How many executors or workers a job may come to have.
pub(crate) struct Count {
    /// This is `None` if nothing bounds their number.
    pub most: Option<u32>,
    pub field: String,
}

/// A role's name, and what each of its pods takes of a resource.
type Role<'a> = (&'a str, &'a dyn Fn(&str) -> Size);

impl Maxima {
    pub fn is_empty(&self) -> bool {
        self.pod.is_empty() && self.job.is_empty() && self.executors.is_none()
    }
}

impl Profile {
    /// Adds an error for each maximum that a job's pods are above, and returns whether there is any.
    pub(crate) fn judge(&self, lead: Role, members: Option<(Role, Count)>, findings: &mut Findings) -> bool {
        let members = members.filter(|(_, count)| count.most != Some(0));
        let mut excesses = Findings::default();
        self.judge_pod("the", lead, &mut excesses);
        if let Some((role, count)) = &members {
            self.judge_pod("each", *role, &mut excesses);
            self.judge_count(*role, count, &mut excesses);
        }
        for (resource, maximum) in &self.maxima.job {
            let above = self.above(maximum, "job");
            let Size { thousandths: of_lead, field } = lead.1(resource);
            let counted = members.as_ref().and_then(|(role, count)| Some((role, count.most?, &count.field)));
            match counted.map(|((role, size), most, field)| (role, size(resource).thousandths, most, field)) {
                Some((role, each, most, field)) if each > 0 && of_lead <= maximum.thousandths => {
                    let total = each.saturating_mul(most.into()).saturating_add(of_lead);
                    if total > maximum.thousandths {
                        let (each, total) = (amount(resource, each), amount(resource, total));
                        let pods = format!("the {} and {}, at {each} each,", lead.0, counted_pods(most, role));
                        let way_out = "ask for fewer or smaller ones";
                        excesses.error(field, format!("{pods} need {total} of {resource}, {above}; {way_out}"));
                    }
                }
                _ if of_lead > maximum.thousandths => {
                    let need = format!("the {} alone needs {} of {resource}", lead.0, amount(resource, of_lead));
                    excesses.error(field, format!("{need}, {above}; lower it"));
                }
                _ => {}
            }
        }
        excesses.iter().for_each(|excess| findings.add(excess.clone()));
        excesses.has_errors()
    }

    fn judge_pod(&self, which: &str, (role, size): Role, excesses: &mut Findings) {
        for (resource, maximum) in &self.maxima.pod {
            let Size { thousandths, field } = size(resource);
            if thousandths > maximum.thousandths {
                let need = format!("{which} {role} needs {} of {resource} in all", amount(resource, thousandths));
                excesses.error(field, format!("{need}, {}; lower it", self.above(maximum, "pod")));
            }
        }
    }

    fn judge_count(&self, (role, size): Role, Count { most, field }: &Count, excesses: &mut Findings) {
        let (title, allowed) = (self.title(), self.maxima.executors);
        let Some(most) = *most else {
            let mut totals = self.maxima.job.iter().filter(|(resource, _)| size(resource).thousandths > 0);
            let of_total = totals.next().map(|(resource, maximum)| format!("{} of {resource}", maximum.text));
            if let Some(limit) = allowed.map(|allowed| counted_pods(allowed, role)).or(of_total) {
                let problem = format!("{title} allows a job at most {limit}, and dynamic allocation has no bound");
                excesses.error(field, format!("is required, since {problem}; set it"));
            }
            return;
        };
        if let Some(allowed) = allowed.filter(|allowed| most > *allowed) {
            let asked = counted_pods(most, role);
            excesses.error(
                field,
                format!("asks for {asked}, above the maximum of {allowed} for a job in {title}; lower it"),
            );
        }
    }

    fn above(&self, maximum: &Maximum, scope: &str) -> String {
        format!("above the maximum of {} for a {scope} in {}", maximum.text, self.title())
    }
}

fn counted_pods(count: u32, role: &str) -> String {
    format!("{count} {role}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn is_in_bytes(resource: &str) -> bool {
    matches!(resource, "memory" | "ephemeral-storage") || resource.starts_with("hugepages-")
}

/// An amount for a message. It is rounded up, so that it never seems to be within a maximum that it is above.
fn amount(resource: &str, thousandths: u128) -> String {
    const GIBI: u128 = 1000 << 30;
    let decimal = |thousandths: u128| {
        let number = format!("{}.{:03}", thousandths / 1000, thousandths % 1000);
        number.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    match thousandths {
        _ if !is_in_bytes(resource) => decimal(thousandths),
        _ if thousandths >= 10 * GIBI || thousandths.is_multiple_of(GIBI) => {
            format!("{}Gi", decimal(thousandths.div_ceil(GIBI / 10) * 100))
        }
        _ => format!("{}Mi", thousandths.div_ceil(1000 << 20)),
    }
}
