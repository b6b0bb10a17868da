//! What a script's job gets where neither it, the site nor its profile says otherwise.
//!
//! With Spark's own defaults, a job has no image, its driver may not create executors, and its three whole cores do not
//! fit a laptop's cluster.

use firesteel_objects::json::text;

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
    let conf = &mut settings.site.defaults;
    let versions = [&spec["sparkVersion"], &spec["runtimeVersions"]["sparkVersion"]].map(text);
    let version = versions.into_iter().find(|version| !version.is_empty()).unwrap_or(DEFAULT_VERSION);
    conf.set_if_missing("spark.kubernetes.container.image", format!("apache/spark:{version}"));
    if ![&spec["driver"]["template"], &spec["driverSpec"]["podTemplateSpec"]].into_iter().any(account::names_account) {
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
