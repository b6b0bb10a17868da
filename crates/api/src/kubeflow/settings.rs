//! The administrator's choices that only this API has.

use std::collections::BTreeMap;

use firesteel_lifecycle::{Conventions, Cron, Precision};
use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The service account for drivers and Connect servers that name none.
    pub default_account: Option<String>,
    pub ui_service: bool,
    pub ingress_url_format: Option<String>,
    /// The parent reference of the HTTPRoutes that take the place of Ingresses.
    pub ingress_gateway: Option<Value>,
    pub ingress_class: Option<String>,
    pub ingress_tls: Vec<Value>,
    pub ingress_annotations: BTreeMap<String, String>,
    pub gang_scheduling: bool,
    pub default_batch_scheduler: Option<String>,
    /// The schedulers that have the coscheduling plugin.
    pub kube_scheduler_names: Vec<String>,
    pub driver_budgets: bool,
    pub tracked_executors: usize,
    pub time_to_live: Option<SignedDuration>,
    pub start_deadline: Option<SignedDuration>,
    pub strict_conf: bool,
    /// Kueue's own integration queues this API's applications, so we must not.
    pub is_queued_by_kueue: bool,
    pub run_name_precision: Precision,
    /// The time zone of the schedules that name none.
    pub zone: TimeZone,
    pub submit_latency_buckets: Vec<f64>,
    pub start_latency_buckets: Vec<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_account: None,
            ui_service: true,
            ingress_url_format: None,
            ingress_gateway: None,
            ingress_class: None,
            ingress_tls: Vec::new(),
            ingress_annotations: BTreeMap::new(),
            gang_scheduling: true,
            default_batch_scheduler: None,
            kube_scheduler_names: ["kube-scheduler", "scheduler-plugins-scheduler"].map(String::from).into(),
            driver_budgets: true,
            tracked_executors: 1000,
            time_to_live: None,
            start_deadline: None,
            strict_conf: false,
            is_queued_by_kueue: false,
            run_name_precision: Precision::default(),
            zone: TimeZone::UTC,
            submit_latency_buckets: vec![0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0],
            start_latency_buckets: (1..=10).map(|step| f64::from(step) * 30.0).collect(),
        }
    }
}

impl Settings {
    pub(super) fn conventions(&self) -> Conventions {
        Conventions { zone: Cron::name_of(&self.zone).map(str::to_owned), precision: self.run_name_precision }
    }
}
