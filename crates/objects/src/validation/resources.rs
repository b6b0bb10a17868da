//! Requests and limits.

use super::formats::{Format, is_qualified_name};
use super::{At, Checker};
use crate::finding::quoted;
use crate::quantity;

const HUGE_PAGES: &str = "hugepages-";
const NAME: Format = Format {
    name: "a resource",
    rule: "cpu, memory, ephemeral-storage, hugepages-SIZE or a name such as nvidia.com/gpu",
    fits: |name| match name {
        _ if !is_qualified_name(name) => false,
        _ if is_extended(name) => !name.starts_with("requests.") && is_qualified_name(&format!("requests.{name}")),
        "cpu" | "memory" | "ephemeral-storage" => true,
        _ => name.contains('/') || name.starts_with(HUGE_PAGES),
    },
};

/// Whether this is a resource that Kubernetes itself does not define, such as a GPU.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

impl<'a> Checker<'a> {
    pub(super) fn resources(&mut self, resources: &At<'a>) {
        let all = || resources.entries("limits").chain(resources.entries("requests"));
        for (name, at) in all() {
            self.format_of(&at, name, NAME);
            let Some(amount) = self.quantity(&at) else { continue };
            if is_extended(name) && !amount.is_multiple_of(1000) {
                self.refuse(&at, "must be a whole number of devices");
            }
            if let Some(page) = name.strip_prefix(HUGE_PAGES) {
                let page = quantity::parse(page).filter(|page| *page > 0 && page.is_multiple_of(1000));
                if page.is_none_or(|page| !amount.div_ceil(1000).is_multiple_of(page / 1000)) {
                    self.refuse(&at, "must be a whole number of pages");
                }
                let has = |other| ["limits", "requests"].iter().any(|kind| !resources.value[kind][other].is_null());
                if !has("cpu") && !has("memory") {
                    self.refuse(&at, "needs an amount of cpu or memory beside it");
                }
            }
        }
        for (name, request) in resources.entries("requests") {
            let limit = resources.get("limits").get(name);
            let is_exact = is_extended(name) || name.starts_with(HUGE_PAGES);
            let [asked, allowed] = [&request, &limit].map(|at| quantity::of_json(at.value));
            let compared = |relation: &str| {
                let [asked, allowed] = [&request, &limit].map(|at| at.value.to_string().replace('"', ""));
                format!("the {name} limit, {allowed}, {relation} the request, {asked}")
            };
            match asked.zip(allowed) {
                None if is_exact && limit.value.is_null() => self.refuse(&request, "needs a limit of the same amount"),
                Some((asked, allowed)) if is_exact && asked != allowed => {
                    self.refuse(&limit, format!("{}; make them equal", compared("differs from")))
                }
                Some((asked, allowed)) if asked > allowed => {
                    self.refuse(&limit, format!("{}; raise the limit or lower the request", compared("is below")))
                }
                _ => {}
            }
        }
    }

    /// Checks and reads a quantity, if one is given.
    pub(super) fn quantity(&mut self, at: &At<'a>) -> Option<u128> {
        let amount = quantity::of_json(at.value);
        if amount.is_none() && !at.value.is_null() {
            let given = at.value.as_str().map_or_else(|| at.value.to_string(), quoted);
            self.refuse(at, format!("{given} is no Kubernetes quantity of zero or more, such as 500m or 4Gi"));
        }
        amount
    }
}
