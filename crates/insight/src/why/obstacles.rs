//! Explains what keeps a pod from being created, or from starting.

use firesteel_api::convert::script::ORIGIN;
use firesteel_lifecycle::{Cause, Symptom};

use super::clues::{Clue, Origin, Role, stored_driver_status};
use super::settings::Setting;
use super::{Explainer, Explanation, WhyCause};
use crate::attention::missing;
use crate::log::signs;
use crate::{JobStatus, Kind};

const ROLES: [Role; 2] = [Role::Driver, Role::Executor];

impl Explainer<'_> {
    pub(super) fn obstacles(&self) -> Vec<Explanation> {
        let of_roles = ROLES
            .into_iter()
            .flat_map(|role| [self.image(role), self.image_user(role), self.unschedulable(role), self.refusal(role)]);
        let others = [self.missing_object(), self.driver_rights(), self.operator_rights(), self.sidecar()];
        of_roles.chain(others).flatten().collect()
    }

    pub(super) fn name(&self, setting: Setting) -> String {
        let is_script = self.details.job.object.annotations.iter().any(|(key, _)| key == ORIGIN);
        let kind = if self.details.is_run { Kind::Schedule } else { self.details.job.kind };
        setting.flag().filter(|_| is_script).unwrap_or_else(|| setting.name(kind))
    }

    /// The clues that match, or `None` if there are none.
    pub(super) fn clues(&self, is_it: impl Fn(&Clue) -> bool) -> Option<Vec<&Clue>> {
        Some(Vec::from_iter(self.clues.iter().filter(|clue| is_it(clue)))).filter(|found| !found.is_empty())
    }

    /// The role's name as the subject of a sentence.
    pub(super) fn who(&self, role: Role) -> &'static str {
        match (self.details.job.kind, role) {
            (Kind::Cluster, Role::Driver) => "The master",
            (Kind::Cluster, Role::Executor) => "Workers",
            (Kind::Connect, Role::Driver) => "The server",
            (Kind::Schedule, _) => "Its run",
            (_, Role::Driver) => "The driver",
            (_, Role::Executor) => "Executors",
        }
    }

    fn image(&self, role: Role) -> Option<Explanation> {
        let clues = self.clues(|clue| clue.shows(role, Symptom::ImagePull))?;
        let of_spec = self.details.manifest().image(&role.to_string());
        let image = clues.iter().find_map(|clue| clue.image.as_deref()).or(of_spec).unwrap_or("that it names");
        let summary = format!("{} cannot start, since the image {image} cannot be pulled.", self.who(role));
        let (image, secrets) = (self.name(Setting::Image), self.name(Setting::PullSecrets));
        let remedy = format!("Check the name and tag, set by {image}. For a private registry, set {secrets}.");
        Some(Explanation::new(WhyCause::ImagePull, summary).shown_by(clues).remedy(remedy))
    }

    fn image_user(&self, role: Role) -> Option<Explanation> {
        let clues = self.clues(|clue| clue.shows(role, Symptom::NamedUser))?;
        let who = self.who(role);
        let summary = format!("{who} cannot start: runAsNonRoot is set, and the image gives its user only by name.");
        let pod = self.name(Setting::Pod(role));
        let remedy = format!("Set runAsUser beside it, under {pod}. In Spark's official images the user is 185.");
        Some(Explanation::new(WhyCause::ImageUser, summary).shown_by(clues).remedy(remedy))
    }

    fn unschedulable(&self, role: Role) -> Option<Explanation> {
        let clues = self.clues(|clue| clue.shows(role, Symptom::Unschedulable))?;
        let says = |words: &[&str]| clues.iter().any(|clue| clue.says(words));
        if says(&["SchedulingGated"]) {
            let summary = format!("{} cannot be scheduled until a scheduling gate is lifted.", self.who(role));
            let remedy = "The pod's spec.schedulingGates names who holds it, such as a queue.";
            return Some(Explanation::new(WhyCause::Unschedulable, summary).shown_by(clues).remedy(remedy));
        }
        let pod = self.name(Setting::Pod(role));
        let ways = [
            (says(&["Insufficient cpu"]), format!("lower {}", self.name(Setting::Cores(role)))),
            (says(&["Insufficient memory"]), format!("lower {}", self.name(Setting::Memory(role)))),
            (says(&["taint"]), format!("add tolerations under {pod}")),
            (says(&["selector", "affinity"]), format!("change nodeSelector or affinity under {pod}")),
            (says(&["PersistentVolumeClaim"]), "check the storage class of its claims".to_owned()),
        ];
        let mut ways = Vec::from_iter(ways.into_iter().filter_map(|(applies, way)| applies.then_some(way)));
        if ways.is_empty() {
            ways.push(format!("change what {pod} asks of a node"));
        }
        let summary = format!("{} cannot be scheduled: no node fits.", self.who(role));
        let remedy = format!("Add a node that fits, or {}.", ways.join(", or "));
        Some(Explanation::new(WhyCause::Unschedulable, summary).shown_by(clues).remedy(remedy))
    }

    fn refusal(&self, role: Role) -> Option<Explanation> {
        let who = self.who(role);
        if let Some(clues) = self.clues(|clue| clue.shows(role, Symptom::Quota)) {
            let (cores, memory) = (self.name(Setting::Cores(role)), self.name(Setting::Memory(role)));
            let remedy = match clues.iter().any(|clue| clue.says(&["must specify"])) {
                true => format!(
                    "Give each container under {} the requests and limits that it names.",
                    self.name(Setting::Pod(role))
                ),
                false => format!("Raise the ResourceQuota, let other jobs end, or lower {cores} or {memory}."),
            };
            let summary = format!("{who} could not be created: the namespace's quota refused the request.");
            return Some(Explanation::new(WhyCause::Quota, summary).shown_by(clues).remedy(remedy));
        }
        if let Some(clues) = self.clues(|clue| role == Role::Executor && clue.shows(role, Symptom::Invalid)) {
            let remedy = format!(
                "Fix the field that the refusal names, under {} or in the executors' Spark conf.",
                self.name(Setting::Pod(role))
            );
            let summary = format!("{who} could not be created: the API server refused them as invalid.");
            return Some(Explanation::new(WhyCause::InvalidSpec, summary).shown_by(clues).remedy(remedy));
        }
        let clues = self.clues(|clue| clue.shows(role, Symptom::Policy))?;
        let remedy = format!("Change {} to meet the rule in the evidence.", self.name(Setting::Pod(role)));
        let summary = format!("{who} could not be created: a policy of the cluster refused the request.");
        Some(Explanation::new(WhyCause::Policy, summary).shown_by(clues).remedy(remedy))
    }

    fn missing_object(&self) -> Option<Explanation> {
        let clues = self.clues(|clue| clue.symptom == Some(Symptom::MissingObject))?;
        let (role, namespace) = (clues.first()?.role, self.details.job.namespace());
        let (kind, name, key) =
            clues.iter().find_map(|clue| missing(&clue.text)).unwrap_or(("object", "that it names", None));
        let setting =
            if kind == "ServiceAccount" && role == Role::Driver { Setting::Account } else { Setting::Pod(role) };
        let lack = key.map_or("does not exist".to_owned(), |key| format!("has no key {key}"));
        let summary = format!("{} cannot start, since the {kind} {name} {lack}.", self.who(role));
        let elsewhere = if matches!(setting, Setting::Account) { "" } else { " or spec.sparkConf" };
        let spec = if self.details.is_run { "spec.template" } else { "spec" };
        let referring = self.details.manifest().setting_from_secret(name, key).filter(|_| kind == "Secret");
        let field = referring.map_or_else(|| format!("{}{elsewhere}", self.name(setting)), |it| format!("{spec}.{it}"));
        let remedy = match key {
            Some(_) => format!("Add the key to it in the namespace {namespace}, or fix the key's name in {field}."),
            None => format!("Create it in the namespace {namespace}, or fix its name in {field}."),
        };
        Some(Explanation::new(WhyCause::MissingObject, summary).shown_by(&clues).remedy(remedy))
    }

    fn driver_rights(&self) -> Option<Explanation> {
        let details = self.details;
        let logged = self.clues(|clue| clue.origin == Origin::Log && signs::is_denial(&clue.text));
        let stored = self.diagnosis.as_ref().filter(|it| it.driver == Some(Symptom::Forbidden)).and(self.status_line());
        let account = details.driver_account().unwrap_or("of its pod");
        let has_died = details.job.last_outcome().is_some_and(|outcome| outcome.exit_code == Some(1));
        let is_suspect =
            details.log.is_none() && self.diagnosis.is_none() && (has_died || self.status == JobStatus::Running);
        let is_denied = details.may_create_pods == Some(false) && details.pods().all(|pod| !pod.is_worker());
        let asked = is_denied.then(|| format!("the API server: the service account {account} may not create pods"));
        let evidence = match logged {
            Some(lines) => Vec::from_iter(lines.iter().take(1).map(ToString::to_string).chain(asked)),
            None if stored.is_some() => Vec::from_iter(stored.into_iter().chain(asked)),
            None => vec![asked.filter(|_| is_suspect)?],
        };
        let what = if details.may_create_pods == Some(true) { "manage its executors" } else { "create pods" };
        let named = details.driver_account().map(|account| format!(", {account},")).unwrap_or_default();
        let summary = format!("The driver may not {what}: its service account{named} lacks the rights.");
        let remedy = format!(
            "Set {} to an account that has them, such as the chart's spark, or bind the Role of deploy/spark-account.yaml to this one.",
            self.name(Setting::Account)
        );
        Some(Explanation::new(WhyCause::DriverForbidden, summary).shown_by(evidence).remedy(remedy))
    }

    fn operator_rights(&self) -> Option<Explanation> {
        let clues = self.clues(|clue| clue.origin == Origin::Status && clue.symptom == Some(Symptom::Forbidden))?;
        let remedy = "Give its account that right. With the chart, check namespaces, rbac.secrets and kueue.enabled.";
        Some(
            Explanation::new(WhyCause::OperatorForbidden, "The operator lacks a right that this job needs.")
                .shown_by(clues)
                .remedy(remedy),
        )
    }

    fn sidecar(&self) -> Option<Explanation> {
        let (job, stored) = (&self.details.job, stored_driver_status(self.details));
        let has_timed_out = job.last_outcome().is_some_and(|outcome| outcome.cause == Some(Cause::ReadyDeadline));
        let lead = self.details.lead().filter(|lead| lead.spark_state().running.is_some());
        let status = lead.map(|lead| &lead.status).or(stored.as_ref().filter(|_| has_timed_out))?;
        let is_sidecar = |name: &str| lead.is_none_or(|lead| lead.spark_container() != name);
        let blocker = status.all_containers().find(|one| !one.ready && is_sidecar(&one.name))?;
        let name = &*blocker.name;
        let what =
            if blocker.state.running.is_some() { "runs, but fails its readiness probe" } else { "is not running" };
        let summary = format!("{} pod is not ready, because of its sidecar {name}.", self.who(Role::Driver));
        let own = self.clues.iter().filter(|clue| clue.container.as_deref() == Some(name)).map(Clue::to_string);
        let remedy = format!(
            "Fix the container or its readinessProbe in {}. {} shows its log.",
            self.name(Setting::Sidecars),
            self.details.command(&format!("logs -c {name}"))
        );
        let explanation = Explanation::new(WhyCause::Sidecar, summary).shown_by([format!("container {name} {what}")]);
        Some(explanation.shown_by(own).remedy(remedy))
    }
}
