//! The few things that are looked up in a job's own JSON. A spec may be malformed, so none of them is required.

use firesteel_objects::finding::quoted;
use firesteel_spark::secret_reference::{Reference, references};
use serde_json::Value;

#[derive(Clone, Copy)]
pub(crate) struct Manifest<'a>(pub &'a Value);

impl<'a> Manifest<'a> {
    fn text(self, pointer: &str) -> Option<&'a str> {
        self.0.pointer(pointer)?.as_str()
    }

    pub fn spec(self) -> &'a Value {
        &self.0["spec"]
    }

    pub fn setting(self, key: &str) -> Option<&'a str> {
        self.spec()["sparkConf"][key].as_str()
    }

    /// The field of the first setting that refers to this Secret, and to this key of it if one is given.
    pub fn setting_from_secret(self, name: &str, key: Option<&str>) -> Option<String> {
        let is_it = |it: Reference| it.name == name && key.is_none_or(|key| it.key == key);
        ["sparkConf", "hadoopConf"].into_iter().find_map(|map| {
            let mut settings = self.spec()[map].as_object()?.iter();
            let (setting, _) = settings.find(|(_, value)| references(value.as_str().unwrap_or_default()).any(is_it))?;
            Some(format!("{map}[{}]", quoted(setting)))
        })
    }

    /// The image that the spec gives a role, which is `driver` or `executor`.
    pub fn image(self, role: &str) -> Option<&'a str> {
        let of_fields = self.text(&format!("/spec/{role}/image")).or(self.text("/spec/image"));
        of_fields.or(self.setting("spark.kubernetes.container.image"))
    }

    pub fn memory_limit(self, role: &str) -> Option<&'a str> {
        self.text(&format!("/spec/{role}/memoryLimit")).filter(|limit| !limit.is_empty())
    }

    /// Whether Spark runs in the driver alone, or on some other cluster manager than Kubernetes.
    pub fn has_other_master(self) -> bool {
        let mut masters =
            ["spark.master", "spark.kubernetes.driver.master"].into_iter().filter_map(|key| self.setting(key));
        masters.any(|master| !master.contains("http"))
    }

    pub fn driver_account(self) -> Option<&'a str> {
        let named = [
            self.text("/spec/driver/serviceAccount"),
            self.text("/spec/server/serviceAccount"),
            self.text("/spec/server/template/spec/serviceAccountName"),
            self.setting("spark.kubernetes.authenticate.driver.serviceAccountName"),
            self.text("/spec/driver/template/spec/serviceAccountName"),
            self.text("/spec/driverSpec/podTemplateSpec/spec/serviceAccountName"),
        ];
        named.into_iter().flatten().find(|name| !name.is_empty())
    }

    /// The address of the Ingress in front of Spark's UI, from Kubeflow's status or from Apache's spec.
    pub fn ui_address(self) -> Option<String> {
        const INGRESS: &str = "/spec/driverServiceIngressList/0/ingressSpec";
        let scheme =
            if self.0.pointer(&format!("{INGRESS}/tls")).is_some_and(Value::is_array) { "https" } else { "http" };
        let of_spec = self.text(&format!("{INGRESS}/rules/0/host")).map(|host| format!("{scheme}://{host}"));
        self.text("/status/driverInfo/webUIIngressAddress").map(str::to_owned).or(of_spec)
    }
}
