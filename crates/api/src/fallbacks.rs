//! What a script's job gets where neither it, the site nor its profile says otherwise.
//!
//! With Spark's own defaults, a job has no image, its driver may not create executors, and its three whole cores do not
//! fit a laptop's cluster.

use firesteel_objects::Findings;
use firesteel_objects::json::text;
use firesteel_spark::driver::{DRIVER_TEMPLATE_KEY, parse_template};
use serde_json::Value;

use crate::convert::code;
use crate::kubeflow::account;
use crate::{Context, LaunchSettings};

/// `firesteel run SCRIPT` sets this annotation to `true`.
pub const FALLBACKS: &str = "firesteel.dev/fallbacks";
/// The version of the manual's examples.
pub const DEFAULT_VERSION: &str = "4.2.0";

/// The settings with the fallbacks under the site's defaults, if the job asks for them.
pub(crate) fn settings(Context { object, settings, .. }: Context) -> Option<LaunchSettings> {
    object.annotations.iter().find(|(key, value)| key == FALLBACKS && value == "true")?;
    let (spec, mut settings) = (object.parsed_spec(), settings.clone());
    let has_account = driver_template(&spec, &settings).as_ref().is_some_and(account::names_account);
    let conf = &mut settings.site.defaults;
    let versions = [&spec["sparkVersion"], &spec["runtimeVersions"]["sparkVersion"]].map(text);
    let version = versions.into_iter().find(|version| !version.is_empty()).unwrap_or(DEFAULT_VERSION);
    conf.set_if_missing("spark.kubernetes.container.image", format!("apache/spark:{version}"));
    if !has_account {
        conf.set_if_missing(account::DRIVER_KEY, "spark");
    }

    const DYNAMIC: &str = "spark.dynamicAllocation.enabled";
    let is_dynamic = spec["dynamicAllocation"]["enabled"].as_bool().unwrap_or_else(|| {
        spec["sparkConf"][DYNAMIC].as_str().map_or(conf.is_true(DYNAMIC), |it| it.trim().eq_ignore_ascii_case("true"))
    });
    if !is_dynamic {
        conf.set_if_missing("spark.executor.instances", "1");
    }
    for role in ["driver", "executor"] {
        let keys = [format!("spark.{role}.cores"), format!("spark.kubernetes.{role}.limit.cores")];
        let is_sized = keys.iter().any(|key| conf.contains(key) || !spec["sparkConf"][key].is_null())
            || ["cores", "coreLimit"].iter().any(|field| !spec[role][field].is_null());
        if !is_sized {
            conf.set_if_missing(format!("spark.kubernetes.{role}.request.cores"), "200m");
        }
    }
    Some(settings)
}

/// The template that the driver is built from. The launch reports whatever is wrong with a file.
fn driver_template(spec: &Value, settings: &LaunchSettings) -> Option<Value> {
    let of_apache = Some(&spec["driverSpec"]["podTemplateSpec"]).filter(|it| code::sole_volume(it).is_none());
    let inline = of_apache.into_iter().chain([&spec["driver"]["template"]]).find(|template| !template.is_null());
    inline.cloned().or_else(|| {
        let file =
            spec["sparkConf"][DRIVER_TEMPLATE_KEY].as_str().or(settings.site.defaults.get(DRIVER_TEMPLATE_KEY))?;
        parse_template(DRIVER_TEMPLATE_KEY, &(settings.read_template)(file).ok()?, &mut Findings::default())
    })
}
