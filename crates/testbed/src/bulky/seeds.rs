//! A small object of each kind that uses every feature whose size a user chooses.
//!
//! `n0` marks what may be repeated: a list's first item, or a map's entry, gets other numbers in its place.

use serde_json::{Value, json};

const IMAGE: &str = "apache/spark:{{SPARK_VERSION}}";
const JAR: &str = "local:///opt/spark/examples/jars/spark-examples.jar";

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({
        "name": "bulky",
        "labels": {"n0": "a"},
        "annotations": {"firesteel.dev/n0": "a", "provreq.kueue.x-k8s.io/n0": "a"},
    });
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn template() -> Value {
    let resources = json!({"limits": {"example.com/n0": "1"}});
    let container = json!({
        "name": "n0",
        "image": "a",
        "args": ["n0"],
        "env": [{"name": "n0", "value": "value-n0"}],
        "resources": resources,
        "volumeMounts": [{"name": "spark-local-dir-n0", "mountPath": "/t/n0"}],
    });
    json!({
        "metadata": {"labels": {"t-n0": "a"}, "annotations": {"t-n0": "a"}},
        "spec": {
            "containers": [container],
            "initContainers": [
                {"name": "i-n0", "image": "a"},
                {"name": "sidecar", "image": "a", "restartPolicy": "Always", "resources": resources},
            ],
            "volumes": [{"name": "spark-local-dir-n0", "emptyDir": {}}],
            "tolerations": [{"operator": "Exists"}],
            "nodeSelector": {"n0": "a"},
            "imagePullSecrets": [{"name": "n0"}],
            "unknown-n0": {"a": {"a": 1}},
        },
    })
}

fn conf() -> Value {
    let mut conf = json!({
        "spark.n0": "a",
        "spark.n0.password": "secret-n0",
        "spark.app.id": "my-id",
        "spark.jars": "local:///a.jar",
        "spark.local.dir": "/a",
        "spark.redaction.regex": "(?:a?){60}b",
        "spark.driver.extraJavaOptions": "-Da=a",
        "spark.driver.resource.n0.amount": "1",
        "spark.driver.resource.n0.vendor": "example.com",
        "spark.executorEnv.n0": "a",
    });
    for (key, value) in [
        ("container.image", IMAGE),
        ("container.image.pullSecrets", "a"),
        ("driverEnv.n0", "value-n0"),
        ("driver.label.c-n0", "a"),
        ("driver.annotation.c-n0", "a"),
        ("driver.service.label.n0", "a"),
        ("driver.secrets.n0", "/s/n0"),
        ("driver.secretKeyRef.r-n0", "a:a"),
        ("driver.volumes.persistentVolumeClaim.v-n0.mount.path", "/v/n0"),
        ("driver.volumes.persistentVolumeClaim.v-n0.options.claimName", "OnDemand"),
        ("driver.volumes.persistentVolumeClaim.v-n0.options.storageClass", "a"),
        ("driver.volumes.persistentVolumeClaim.v-n0.options.sizeLimit", "1Gi"),
        ("driver.pod.featureSteps", "org.apache.spark.deploy.k8s.features.VolcanoFeatureStep"),
        ("scheduler.volcano.podGroupTemplateJson", "{}"),
        ("executor.label.c-n0", "a"),
        ("node.selector.c-n0", "a"),
    ] {
        conf[format!("spark.kubernetes.{key}")] = value.into();
    }
    conf
}

pub fn apache_application() -> Value {
    let exposure = json!({
        "serviceMetadata": {"name": "s-n0", "labels": {"n0": "a"}},
        "serviceSpec": {"ports": [{"name": "n0", "port": 80}]},
        "ingressMetadata": {"name": "s-n0"},
    });
    let spec = json!({
        "runtimeVersions": {"sparkVersion": "4.2.0"},
        "mainClass": "a.Main",
        "jars": JAR,
        "files": "local:///a",
        "driverArgs": ["argument-n0"],
        "sparkConf": conf(),
        "driverSpec": {"podTemplateSpec": template()},
        "executorSpec": {"podTemplateSpec": template()},
        "configMapSpecs": [{"name": "n0", "data": {"n0": "a"}}],
        "driverServiceIngressList": [exposure],
    });
    object("spark.apache.org/v1", "SparkApplication", spec)
}

pub fn apache_cluster() -> Value {
    let daemon = json!({
        "statefulSetMetadata": {"labels": {"n0": "a"}},
        "statefulSetSpec": {"template": template()},
        "serviceSpec": {"ports": [{"name": "n0", "port": 80}]},
    });
    let spec = json!({
        "runtimeVersions": {"sparkVersion": "4.2.0"},
        "clusterTolerations": {"instanceConfig": {"initWorkers": 0, "minWorkers": 0, "maxWorkers": 0}},
        "sparkConf": {"spark.n0": "a", "spark.kubernetes.container.image": IMAGE},
        "masterSpec": daemon,
        "workerSpec": daemon,
    });
    object("spark.apache.org/v1", "SparkCluster", spec)
}

fn kubeflow_spec() -> Value {
    let role = json!({
        "template": template(),
        "javaOptions": "-Da=a",
        "env": [{"name": "e-n0", "value": "value-n0"}],
        "envVars": {"v-n0": "value-n0"},
        "envSecretKeyRefs": {"k-n0": {"name": "a", "key": "a"}},
        "labels": {"r-n0": "a"},
        "annotations": {"r-n0": "a"},
        "configMaps": [{"name": "n0", "path": "/c/n0"}],
        "secrets": [{"name": "r-n0", "path": "/r/n0", "secretType": "GCPServiceAccount"}],
        "volumeMounts": [{"name": "spark-local-dir-r-n0", "mountPath": "/m/n0"}],
        "sidecars": [{"name": "s-n0", "image": "a"}],
        "ports": [{"name": "n0", "protocol": "TCP", "containerPort": 80}],
        "tolerations": [{"operator": "Exists"}],
    });
    let exposure = json!({"servicePort": 80, "servicePortName": "n0", "ingressURLFormat": "{{$appName}}.example.com"});
    json!({
        "type": "Scala",
        "sparkVersion": "4.2.0",
        "image": IMAGE,
        "mainClass": "a.Main",
        "mainApplicationFile": JAR,
        "arguments": ["argument-n0"],
        "sparkConf": conf(),
        "hadoopConf": {"n0": "a"},
        "deps": {"files": ["local:///n0"]},
        "volumes": [{"name": "spark-local-dir-r-n0", "emptyDir": {}}],
        "driver": role,
        "executor": role,
        "driverIngressOptions": [exposure],
        "batchScheduler": "yunikorn",
        "monitoring": {"exposeDriverMetrics": true, "exposeExecutorMetrics": true, "prometheus": {"jmxExporterJar": "/a.jar"}},
    })
}

pub fn kubeflow_application() -> Value {
    object("sparkoperator.k8s.io/v1beta2", "SparkApplication", kubeflow_spec())
}

pub fn schedule() -> Value {
    let spec = json!({"schedule": "@daily", "timeZone": "UTC", "template": kubeflow_spec()});
    object("sparkoperator.k8s.io/v1beta2", "ScheduledSparkApplication", spec)
}

pub fn connect() -> Value {
    let service = json!({"metadata": {"name": "bulky"}, "spec": {"ports": [{"name": "n0", "port": 80}]}});
    let spec = json!({
        "sparkVersion": "4.2.0",
        "image": "apache/spark:4.2.0",
        "sparkConf": conf(),
        "hadoopConf": {"n0": "a"},
        "server": {"template": template(), "service": service},
        "executor": {"template": template()},
    });
    object("sparkoperator.k8s.io/v1alpha1", "SparkConnect", spec)
}
