//! Large objects that the API server accepts, as a careless or hostile tenant might make them.

mod seeds;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::merge;

/// etcd takes 1.5 MiB, and a status must still fit.
pub const LARGEST: usize = 1400 << 10;
/// Kubernetes' own limit for one object's annotations, less some room.
const ANNOTATION_BYTES: usize = 100 << 10;
/// How many times to repeat something: counts near each of our limits, and then as many as fit.
const COUNTS: [usize; 8] = [40, 90, 240, 900, 2000, 4000, 9000, usize::MAX];
/// Strings that our parsers split at, replace, escape or search for. `#` becomes a rising number.
const MOTIFS: [&str; 18] = [
    "a",
    ",a",
    ",#",
    ":",
    ".",
    "/",
    "é",
    "\u{1}",
    "line-#\n",
    "{{APP_ID}}",
    "{{SPARK_VERSION}}",
    "OnDemand",
    "{{$appName}}",
    "${spark.n0}",
    "$(#)",
    " pwd=secret-#",
    "a://a:",
    "(token,",
];

pub struct Bulky {
    /// What was made large.
    pub story: String,
    pub object: Value,
}

impl Bulky {
    /// Copies with different numbers can run side by side in a namespace.
    pub fn copy(&self, number: usize) -> Value {
        let mut copy = self.object.to_string();
        for name in ["bulky", "n0", "s-n0", "my-id"] {
            copy = copy.replace(&format!("\"{name}\""), &format!("\"{name}-{number}\""));
        }
        serde_json::from_str(&copy).unwrap_or_else(|_| {
            // The object is too deep to parse, so it gets no companions, and only its own name must differ.
            let mut copy = self.object.clone();
            copy["metadata"]["name"] = format!("bulky-{number}").into();
            copy
        })
    }
}

/// A place that can grow, by its JSON pointer.
enum Site {
    List(String),
    /// A map, and the prefix of the keys that are repeated together.
    Map(String, String),
    Text(String),
    Key(String, String),
}

/// Makes an object with up to three places grown. Consecutive seeds go through the five kinds in turn.
pub fn generate(seed: u64) -> Bulky {
    let kinds = [
        seeds::apache_application,
        seeds::kubeflow_application,
        seeds::apache_cluster,
        seeds::schedule,
        seeds::connect,
    ];
    let (mut object, mut random) = (kinds[seed as usize % kinds.len()](), Rng::with_seed(seed));
    let (mut sites, mut story) = (Vec::new(), format!("seed {seed}, {}:", object["kind"].as_str().unwrap()));
    find_sites(&object, String::new(), &mut sites);
    for left in (1..=random.usize(1..=3)).rev() {
        let room = LARGEST.saturating_sub(object.to_string().len()) / left;
        let (count, motif) = (COUNTS[random.usize(..COUNTS.len())], MOTIFS[random.usize(..MOTIFS.len())]);
        story += &grow(&mut object, &sites[random.usize(..sites.len())], count, motif, room).unwrap_or_default();
    }
    Bulky { story, object }
}

fn find_sites(value: &Value, pointer: String, sites: &mut Vec<Site>) {
    // The API server validates metadata keys, so they can be repeated but not lengthened.
    let is_metadata = pointer.starts_with("/metadata");
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| find_sites(item, format!("{pointer}/{index}"), sites));
            sites.push(Site::List(pointer));
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                if let Some((start, _)) = key.split_once("n0") {
                    sites.push(Site::Map(pointer.clone(), format!("{start}n0")));
                    sites.extend((!is_metadata).then(|| Site::Key(pointer.clone(), key.clone())));
                }
                find_sites(field, format!("{pointer}/{}", key.replace('/', "~1")), sites);
            }
        }
        Value::String(_) if pointer.starts_with("/spec") && !pointer.ends_with("/type") => {
            sites.push(Site::Text(pointer))
        }
        _ => {}
    }
}

fn numbered(model: &Value, number: usize) -> Value {
    serde_json::from_str(&model.to_string().replace("n0", &format!("n{number}"))).unwrap()
}

/// How many copies of `model`, each with its number, fit.
fn fitting(model: &Value, count: usize, room: usize) -> std::ops::RangeInclusive<usize> {
    1..=count.min(room / numbered(model, 100_000).to_string().len())
}

fn repeated(motif: &str, count: usize, room: usize) -> String {
    let count = count.saturating_mul(if motif.len() > 2 { 1 } else { 100 });
    let each = Value::from(motif.replace('#', "100000")).to_string().len() - 2;
    (0..count.min(room / each)).map(|number| motif.replace('#', &number.to_string())).collect()
}

fn grow(object: &mut Value, site: &Site, count: usize, motif: &str, room: usize) -> Option<String> {
    Some(match site {
        Site::List(pointer) => {
            let items = object.pointer_mut(pointer)?.as_array_mut()?;
            let model = items[0].clone();
            items.extend(
                fitting(&model, count, room.saturating_sub(count.min(room / 4))).map(|it| numbered(&model, it)),
            );
            format!(" {} items in {pointer};", items.len())
        }
        Site::Map(pointer, start) => {
            let room = if pointer == "/metadata/annotations" { room.min(ANNOTATION_BYTES) } else { room };
            let fields = object.pointer_mut(pointer)?.as_object_mut()?;
            let model = Value::from_iter(fields.clone().into_iter().filter(|(key, _)| key.starts_with(start)));
            for number in fitting(&model, count, room) {
                fields.extend(std::mem::take(numbered(&model, number).as_object_mut()?));
            }
            format!(" {} entries in {pointer}, by {start};", fields.len())
        }
        Site::Text(pointer) => {
            let text = object.pointer_mut(pointer)?;
            *text = (text.as_str()?.to_owned() + &repeated(motif, count, room)).into();
            format!(" {} bytes of {motif:?} in {pointer};", text.as_str()?.len())
        }
        Site::Key(pointer, key) => {
            let (fields, tail) = (object.pointer_mut(pointer)?.as_object_mut()?, repeated(motif, count, room));
            let value = fields.remove(key)?;
            fields.insert(key.replacen("n0", &format!("n0{tail}"), 1), value);
            format!(" {} bytes of {motif:?} in the key {key} of {pointer};", tail.len())
        }
    })
}

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn map(count: usize, prefix: &str, value: &str) -> Value {
    Value::Object((0..count).map(|number| (format!("{prefix}{number}"), value.into())).collect::<Map<_, _>>())
}

/// `levels` maps, one inside the other.
pub fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(1), |inner, _| json!({"in": inner}))
}

/// Objects with the combinations of inputs that are known to cost most, which [`generate`] would seldom find. Some are
/// past a limit, and the others are as near to the limits as they can get.
pub fn worst() -> Vec<Bulky> {
    let case = |story: &str, mut object: Value, patch: Value| {
        merge(&mut object, patch);
        Bulky { story: story.to_owned(), object }
    };
    let apache = |story: &str, spec: Value| case(story, seeds::apache_application(), json!({"spec": spec}));
    let kubeflow = |story: &str, spec: Value| case(story, seeds::kubeflow_application(), json!({"spec": spec}));
    let config_maps = |count| list(count, |number| json!({"name": format!("m{number}")}));
    let exposures = list(45, |number| {
        let metadata = json!({"name": format!("s{number}")});
        json!({"serviceMetadata": metadata, "serviceSpec": {"ports": [{"port": 80}]}, "ingressMetadata": metadata})
    });
    let pod = |spec: Value| json!({"template": {"spec": spec}});
    let sidecar =
        json!({"name": "a", "restartPolicy": "Always", "resources": {"limits": map(4000, "example.com/r", "1")}});
    let inits = list(2000, |number| if number == 0 { sidecar.clone() } else { json!({"name": format!("i{number}")}) });
    let aliases = (1..9).fold(format!("a0: &a0 [{}]\n", "a".repeat(8000)), |text, level| {
        text + &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))
    });
    let variables = list(3000, |number| json!({"name": format!("v{number}"), "value": ""}));
    let label = "spark.kubernetes.driver.label.";
    let (long_label, controls) = (format!("{label}{}", "a".repeat(56)), "\u{1}".repeat(220_000));
    let towers = list(160, |_| nested(56));
    vec![
        apache(
            "labels times ConfigMaps",
            json!({"sparkConf": map(2500, label, "a"), "configMapSpecs": config_maps(2500)}),
        ),
        apache(
            "most labels times most Services",
            json!({"sparkConf": map(240, &long_label, &"a".repeat(63)), "driverServiceIngressList": exposures}),
        ),
        apache("scratch folders", json!({"driverSpec": null, "sparkConf": {"spark.local.dir": "/a,".repeat(250_000)}})),
        apache("a pattern that is slow to match", json!({"sparkConf": map(800, "spark.a", &"a".repeat(1000))})),
        apache(
            "an id for every placeholder",
            json!({"sparkConf": {"spark.app.id": "a".repeat(700_000), "spark.kubernetes.driver.annotation.a": "{{APP_ID}}".repeat(990)}}),
        ),
        apache(
            "a version for every placeholder",
            json!({"runtimeVersions": {"sparkVersion": "4".repeat(700_000)}, "sparkConf": {"spark.kubernetes.container.image": "{{SPARK_VERSION}}".repeat(990)}}),
        ),
        apache("aliases", json!({"sparkConf": {"spark.kubernetes.scheduler.volcano.podGroupTemplateJson": aliases}})),
        apache("most maps", json!({"driverSpec": {"podTemplateSpec": {"spec": {"towers": towers}}}})),
        apache("one large argument", json!({"driverArgs": ["a".repeat(LARGEST - 10_000)]})),
        apache("jars", json!({"jars": String::from_iter((0..190_000).map(|number| format!("{number},")))})),
        kubeflow(
            "arguments times volumes",
            json!({"arguments": list(45_000, |it| json!(format!("arg-{it}"))), "volumes": list(15_000, |it| json!({"name": format!("v{it}")}))}),
        ),
        kubeflow(
            "most arguments times most volumes",
            json!({"arguments": list(5000, |it| json!(format!("{}{it}", "a".repeat(200)))), "volumes": list(2000, |it| json!({"name": format!("v{it}")}))}),
        ),
        kubeflow("init containers times resources", json!({"driver": pod(json!({"initContainers": inits}))})),
        kubeflow("most maps for executors", json!({"executor": pod(json!({"towers": towers}))})),
        kubeflow("most maps for the driver", json!({"driver": pod(json!({"towers": towers}))})),
        kubeflow(
            "most secrets",
            json!({"sparkConf": map(9500, "spark.kubernetes.driver.secrets.s", &"/a".repeat(45))}),
        ),
        kubeflow(
            "secrets times warnings",
            json!({"hadoopConf": {"a": String::from_iter((0..70_000).map(|it| format!(" pwd=is-left{it}")))}, "volumes": list(2000, |it| json!({"name": format!("v{it}")}))}),
        ),
        kubeflow("escapes", json!({"driver": {"javaOptions": controls}})),
        kubeflow("depth", json!({"driver": pod(nested(130))})),
        case("labels", seeds::kubeflow_application(), json!({"metadata": {"labels": map(110_000, "a", "")}})),
        case(
            "most maps in a schedule",
            seeds::schedule(),
            json!({"spec": {"template": {"driver": pod(json!({"towers": towers}))}}}),
        ),
        case(
            "most maps in a cluster",
            seeds::apache_cluster(),
            json!({"spec": {"masterSpec": {"statefulSetSpec": pod(json!({"towers": towers}))}}}),
        ),
        case(
            "references times variables",
            seeds::connect(),
            json!({"spec": {"sparkConf": {"spark.a": "$(a)".repeat(300_000)}, "server": pod(json!({"containers": [{"name": "a", "env": variables}]}))}}),
        ),
    ]
}
