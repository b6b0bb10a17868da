//! Seeded jobs whose pods are mostly ordinary, with a few odd values. Nothing here knows which of those are valid.

use firesteel_objects::json::{as_object, items};
use firesteel_testbed::merge;
use serde_json::{Value, json};

use crate::common::kubeflow::connect;
use crate::{apache, kubeflow};

pub const VERSIONS: [&str; 2] = ["3.5.10", "4.2.0"];

const NAMES: &str = "|Upper|a.b|a_b|-a|a-|1a|é|LONG63|LONG64";
const KEYS: &str = "|A_b.c|a/b|A/b|a/b/c|/a|a/|-a|a b|a.b/LONG63|LONG64|a..b/c";
const VALUES: &str = "|A_b.c|a b|a/b|-a|a.|LONG63|LONG64|é|{{APP_ID}}";
const AMOUNTS: &str = "0|-0|-1|1|1.5|.5|5.|+2|1e3|1E|1e|1e3m|1m|1u|1Ki|1ki|1K|1gb|2g|Mi|1 Gi|1.2.3|4.1G|4100M|0.0001|x";
const PATHS: &str = "|/data|/opt/spark/conf|/opt/spark/conf/|/opt/spark/pod-template|/opt/hadoop/conf|relative|/a:b";
const SUB_PATHS: &str = "|/a|..|a/../b|..a|a..|a/b";
const VARIABLES: &str = "|1A|A B|A=B|a.b-c|É|A\tB";
const FIELDS: &str = "|status.podIPs|status.phase|spec.host|metadata.labels|metadata.labels['a/b']|metadata.labels['A/b']\
                      |metadata.annotations['A/b']|metadata.name['a']|metadata.labels['']";

pub struct Generator {
    random: fastrand::Rng,
    count: usize,
}

impl Generator {
    pub fn job(seed: u64) -> Value {
        let mut generator = Self { random: fastrand::Rng::with_seed(seed), count: 0 };
        let version = VERSIONS[generator.random.usize(..VERSIONS.len())];
        match seed % 10 {
            0..5 => generator.apache(version),
            5..8 => generator.kubeflow(version),
            8 => generator.server(version),
            _ => generator.cluster(),
        }
    }

    fn sometimes(&mut self, one_in: u32) -> bool {
        self.random.u32(..one_in) == 0
    }

    fn any(&mut self, choices: &str) -> String {
        let choice = self.random.choice(Vec::from_iter(choices.split('|'))).unwrap();
        choice.replace("LONG63", &"a".repeat(63)).replace("LONG64", &"a".repeat(64))
    }

    /// Mostly the usual value, in which `#` becomes a new number.
    fn text(&mut self, usual: &str, odd: &str) -> String {
        self.count += 1;
        if self.sometimes(50) { self.any(odd) } else { usual.replace('#', &self.count.to_string()) }
    }

    fn number(&mut self, usual: &str, odd: &str) -> i64 {
        self.text(usual, odd).parse().unwrap()
    }

    fn list(&mut self, item: fn(&mut Self) -> Value) -> Value {
        let length = if self.sometimes(3) { self.random.usize(1..3) } else { 0 };
        (0..length).map(|_| item(self)).collect()
    }

    fn map(&mut self) -> Value {
        if self.sometimes(3) { json!({self.text("key#", KEYS): self.text("value", VALUES)}) } else { json!({}) }
    }

    fn variable(&mut self) -> Value {
        let reference = json!({"name": self.text("object", NAMES), "key": self.text("key", "|a/b|.|..a|a..|A_b|a b")});
        let source = match self.random.u32(..6) {
            0 => json!({"secretKeyRef": reference}),
            1 => json!({"configMapKeyRef": reference}),
            2 => json!({"fieldRef": {"fieldPath": self.text("status.podIP", FIELDS)}}),
            3 => {
                json!({"resourceFieldRef": {"resource": self.text("limits.cpu", "|cpu|limits.gpu|requests.hugepages-2Mi")}})
            }
            4 if self.sometimes(10) => json!({"secretKeyRef": reference, "configMapKeyRef": reference}),
            5 if self.sometimes(10) => json!({}),
            _ => return json!({"name": self.text("NAME", VARIABLES), "value": "text"}),
        };
        json!({"name": self.text("NAME_#", VARIABLES), "value": self.text("", "text"), "valueFrom": source})
    }

    fn variables_from(&mut self) -> Value {
        json!({"prefix": self.text("", VARIABLES), self.any("secretRef|configMapRef"): {"name": self.text("object", NAMES)}})
    }

    fn port(&mut self) -> Value {
        let mut port = json!({
            "name": self.text("port-#", "|Web|a--b|123|1a|-a|a.b|spark-ui|blockmanager|fifteen-letters|sixteen-letterss"),
            "containerPort": self.number("90#", "0|-1|65535|65536|7079|4040|9000"),
            "protocol": self.text("TCP", "UDP|SCTP|tcp|HTTP|"),
        });
        if self.sometimes(5) {
            port["hostPort"] = self.number("80#", "0|-1|65536|9000").into();
        }
        port
    }

    fn resources(&mut self) -> Value {
        let mut resources = json!({});
        let odd = "gpu|a/b|a/b/c|kubernetes.io/x|requests.a/b|hugepages-2Mi|hugepages-x|storage|CPU";
        for (usual, amount) in [("cpu", "2"), ("memory", "4100M"), ("nvidia.com/gpu", "1"), ("hugepages-2Mi", "4Mi")] {
            if self.sometimes(5) {
                let name = self.text(usual, odd);
                for kind in ["limits", "requests"] {
                    if !self.sometimes(15) {
                        resources[kind][&name] = self.text(amount, AMOUNTS).into();
                    }
                }
            }
        }
        resources
    }

    fn volume(&mut self) -> Value {
        let item = json!({"key": self.text("key", ""), "path": self.text("file", SUB_PATHS)});
        let (mode, name) = (self.number("420", "0|511|512|644|-1"), self.text("object", NAMES));
        let mut volume = match self.random.u32(..9) {
            0 => json!({"emptyDir": {"sizeLimit": self.text("1Gi", AMOUNTS)}}),
            1 => json!({"hostPath": {"path": self.text("/a", SUB_PATHS), "type": self.text("Directory", "|Dir|File")}}),
            2 => json!({"configMap": {"name": name, "defaultMode": mode, "items": [item]}}),
            3 => json!({"secret": {"secretName": name, "defaultMode": mode}}),
            4 => json!({"persistentVolumeClaim": {"claimName": name}}),
            5 => json!({"nfs": {"server": name, "path": self.text("/a", SUB_PATHS)}}),
            6 if self.sometimes(6) => json!({"emptyDir": {}, "secret": {"secretName": name}}),
            7 if self.sometimes(6) => json!({self.any("csi|ephemeral|projected"): {}}),
            _ => json!({}),
        };
        let odd = format!("{NAMES}|twin|twin|spark-local-dir-1|spark-conf-volume-exec|pod-template-volume");
        volume["name"] = self.text("volume-#", &odd).into();
        volume
    }

    fn mount(&mut self, volume: &Value) -> Value {
        let name = self.text(volume["name"].as_str().unwrap(), "|absent");
        let mut mount = json!({"name": name, "mountPath": self.text("/mnt/#", PATHS)});
        for (field, usual, odd) in [
            ("subPath", "part", SUB_PATHS),
            ("subPathExpr", "$(NAME)", SUB_PATHS),
            ("mountPropagation", "HostToContainer", "None|Bidirectional|Both"),
        ] {
            if self.sometimes(10) {
                mount[field] = self.text(usual, odd).into();
            }
        }
        mount
    }

    fn container(&mut self, name: &str, volumes: &Value) -> Value {
        json!({
            "name": name,
            "image": self.text("spark", "| spark|Spark Image"),
            "env": self.list(Self::variable),
            "envFrom": self.list(Self::variables_from),
            "ports": self.list(Self::port),
            "resources": self.resources(),
            "volumeMounts": Vec::from_iter(items(volumes).iter().map(|volume| self.mount(volume))),
        })
    }

    /// Spark runs in the first container, which gets this name.
    fn template(&mut self, name: &str) -> Value {
        if self.sometimes(3) {
            return json!({"spec": {"containers": [{"name": name}]}});
        }
        let volumes = self.list(Self::volume);
        let mut spec = json!({"containers": [self.container(name, &volumes)], "initContainers": []});
        for list in ["containers", "initContainers"] {
            if self.sometimes(4) {
                let name = self.text("side-#", &format!("{NAMES}|{name}"));
                spec[list].as_array_mut().unwrap().push(self.container(&name, &volumes));
            }
        }
        merge(&mut spec, json!({"volumes": volumes, "nodeSelector": self.map(), "hostNetwork": self.sometimes(8)}));
        spec["subdomain"] = self.text("", NAMES).into();
        json!({"metadata": {"labels": self.map(), "annotations": self.map()}, "spec": spec})
    }

    /// `has_spark` allows what Spark itself may refuse, which takes the real Spark to judge.
    fn conf(&mut self, has_spark: bool) -> Value {
        let mut conf = json!({});
        for role in ["driver", "executor"] {
            let own = |setting: &str| format!("spark.kubernetes.{role}.{setting}");
            let volume =
                own(&format!("volumes.hostPath.{}", self.text("declared-#", "Upper|a_b|twin|spark-local-dir-1")));
            let prefix = if role == "driver" { "spark.kubernetes.driverEnv" } else { "spark.executorEnv" };
            let settings = match self.random.u32(..40) {
                0 => json!({own("limit.cores"): self.any(if has_spark { "1|500m|1000m|0.9999|x" } else { "2|500m" })}),
                1 => json!({own("request.cores"): self.any("1|2|100m|-1"), own("limit.cores"): "1500m"}),
                2 => json!({own(&format!("label.{}", self.any(KEYS))): "value"}),
                3 => json!({own("label.key"): self.any(if has_spark { VALUES } else { "a b|A_b" })}),
                4 => json!({own(&format!("annotation.{}", self.any(KEYS))): "any text"}),
                5 => json!({own(&format!("node.selector.{}", self.text("key", KEYS))): self.any(VALUES)}),
                6 => json!({own(&format!("secrets.{}", self.any("object|a.b|Upper"))): self.any(PATHS)}),
                7 => json!({own(&format!("secretKeyRef.{}", self.any(VARIABLES))): self.any("a:b|A:b|a:b/c")}),
                8 => json!({format!("{prefix}.{}", self.any(VARIABLES)): "text"}),
                9 => {
                    json!({format!("{volume}.mount.path"): self.any(PATHS), format!("{volume}.options.path"): self.text("/a", SUB_PATHS)})
                }
                10 => {
                    json!({own("volumes.emptyDir.e.mount.path"): "/data", own("volumes.emptyDir.e.mount.subPath"): self.any(SUB_PATHS)})
                }
                11 => {
                    json!({format!("spark.kubernetes.authenticate.{role}.serviceAccountName"): self.any("spark|default|Spark|a_b")})
                }
                12 if role == "executor" => json!({own("podNamePrefix"): self.any("job|a.b|Job|LONG64|a.LONG63")}),
                13 if role == "executor" && has_spark => json!({"spark.blockManager.port": self.any("80|1024|9000")}),
                14 if role == "executor" && has_spark => {
                    json!({own(&format!("label.{}", self.any("spark-role|spark-exec-id"))): "a"})
                }
                15 => json!({"spark.local.dir": self.any("/data|/a,/b|/a,/a|/opt/spark/conf")}),
                _ => json!({}),
            };
            merge(&mut conf, settings);
        }
        conf
    }

    fn apache(&mut self, version: &str) -> Value {
        let [driver, executor] = ["main"; 2].map(|name| json!({"podTemplateSpec": self.template(name)}));
        let versions = json!({"sparkVersion": version});
        apache(
            json!({"runtimeVersions": versions, "sparkConf": self.conf(true), "driverSpec": driver, "executorSpec": executor}),
        )
    }

    /// Some parts of each template move to the fields that say the same.
    fn kubeflow(&mut self, version: &str) -> Value {
        let mut spec = json!({"sparkVersion": version, "sparkConf": self.conf(false), "volumes": []});
        for role in ["driver", "executor"] {
            let mut template = self.template(&format!("spark-kubernetes-{role}"));
            for (parent, field) in [
                ("/spec/containers/0", "env"),
                ("/spec/containers/0", "envFrom"),
                ("/spec/containers/0", "ports"),
                ("/spec/containers/0", "volumeMounts"),
                ("/spec", "initContainers"),
                ("/spec", "nodeSelector"),
                ("/spec", "hostNetwork"),
                ("/spec", "volumes"),
                ("/metadata", "annotations"),
            ] {
                let parent = template.pointer_mut(parent).filter(|_| self.random.bool());
                match parent.and_then(|parent| as_object(parent).remove(field)) {
                    Some(Value::Array(volumes)) if field == "volumes" => {
                        spec[field].as_array_mut().unwrap().extend(volumes)
                    }
                    moved => spec[role][field] = moved.into(),
                }
            }
            if self.random.bool() {
                spec[role]["sidecars"] = template["spec"]["containers"].as_array_mut().unwrap().split_off(1).into();
            }
            if self.sometimes(16) {
                spec[role]["gpu"] = json!({"name": self.any("nvidia.com/gpu|gpu"), "quantity": 1});
                spec[role]["configMaps"] = json!([{"name": self.text("files", NAMES), "path": self.any(PATHS)}]);
            }
            spec[role]["template"] = template;
        }
        kubeflow(spec)
    }

    fn server(&mut self, version: &str) -> Value {
        let [server, executor] = ["main"; 2].map(|name| json!({"template": self.template(name)}));
        connect("job", json!({"sparkVersion": version, "server": server, "executor": executor}))
    }

    fn cluster(&mut self) -> Value {
        let mut spec = crate::common::workers(1, 1, 1);
        spec["runtimeVersions"] = json!({"sparkVersion": "4.2.0"});
        for role in ["master", "worker"] {
            spec[format!("{role}Spec")] = json!({"statefulSetSpec": {"template": self.template(role)}});
        }
        json!({"apiVersion": "spark.apache.org/v1", "kind": "SparkCluster", "metadata": {"name": "job"}, "spec": spec})
    }
}
