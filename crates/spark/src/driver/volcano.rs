//! Spark's optional step for the Volcano scheduler.

use firesteel_objects::{json, limits, names};

use super::draft::Draft;
use super::templates::one_object;

pub const STEP: &str = "VolcanoFeatureStep";
pub const TEMPLATE_FILE_KEY: &str = "spark.kubernetes.scheduler.volcano.podGroupTemplateFile";
const TEMPLATE_JSON_KEY: &str = "spark.kubernetes.scheduler.volcano.podGroupTemplateJson";
const INLINE_TEMPLATE_KIB: usize = 16;

pub fn configure(draft: &mut Draft) {
    if draft.conf().get(TEMPLATE_JSON_KEY).is_some_and(|text| text.len() > INLINE_TEMPLATE_KIB << 10) {
        return draft
            .error(TEMPLATE_JSON_KEY, limits::too_many(INLINE_TEMPLATE_KIB, "KiB; a PodGroup needs few fields"));
    }
    let from_file = draft.text_file(TEMPLATE_FILE_KEY).map(|text| (TEMPLATE_FILE_KEY, text));
    let template = from_file.or_else(|| Some((TEMPLATE_JSON_KEY, draft.conf().get(TEMPLATE_JSON_KEY)?.to_owned())));
    let mut group = template.and_then(|(key, text)| one_object(key, &text, draft.read.findings)).unwrap_or_default();
    json::object_in(json::as_object(&mut group), "spec");

    let prefix = draft.submission.identity.pod_group_prefix.as_deref().unwrap_or(draft.app_id());
    let name = names::subdomain(&format!("{prefix}-podgroup"));
    draft.add_companion("scheduling.volcano.sh/v1beta1", "PodGroup", &name, group);
    json::extend(&mut draft.metadata, "annotations", [("scheduling.k8s.io/group-name", name)]);
}
