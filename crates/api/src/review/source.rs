//! A piece of a spec that is copied into a pod.

use firesteel_objects::json::items;
use firesteel_objects::validation::{Place, Step};
use serde_json::Value;

pub(crate) struct Source {
    /// Whether the piece goes into Spark's container, and not into the rest of the pod.
    pub(super) is_of_container: bool,
    /// The keys that lead to the piece's place.
    keys: &'static [&'static str],
    field: String,
    value: Value,
    /// The field has the form of the piece, so that its own fields can be named.
    is_verbatim: bool,
}

impl Source {
    pub fn of_pod(keys: &'static [&'static str], field: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { is_of_container: false, keys, field: field.into(), value: value.into(), is_verbatim: true }
    }

    pub fn of_container(keys: &'static [&'static str], field: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { is_of_container: true, ..Self::of_pod(keys, field, value) }
    }

    /// The piece is made from the field, which has another form.
    pub fn derived(self) -> Self {
        Self { is_verbatim: false, ..self }
    }

    /// A pod template, in which Spark runs in the container of this name or else in the first.
    pub fn of_template(field: &str, template: &Value, container: &str) -> [Self; 2] {
        let containers = &template["spec"]["containers"];
        let index = items(containers).iter().position(|one| one["name"] == container).unwrap_or(0);
        [
            Self::of_pod(&[], field, template.clone()),
            Self::of_container(&[], format!("{field}.spec.containers[{index}]"), containers[index].clone()),
        ]
    }

    /// The field behind the value that `steps` lead to in `built`, if that value came from here.
    pub(super) fn field_behind(&self, mut built: &Value, steps: &[Step]) -> Option<String> {
        let start = Vec::from_iter(self.keys.iter().map(|key| Step::Key(key)));
        let mut own_steps = steps.strip_prefix(&start[..])?.to_vec();
        built = start.iter().fold(built, |value, step| step.follow(value));
        let (mut given, mut is_in_item) = (&self.value, false);
        for step in &mut own_steps {
            built = step.follow(built);
            if let Step::Index(index) = step {
                (*index, is_in_item) = (position(items(given), built)?, true);
            }
            given = step.follow(given);
        }
        // A field that is absent belongs to the item that lacks it.
        let is_own = given == built && (is_in_item || !given.is_null());
        is_own.then(|| Place::below(&self.field, if self.is_verbatim { &own_steps } else { &[] }))
    }
}

/// Finds an item of a pod's list in the user's. We may have added to a container's security context.
fn position(given: &[Value], built: &Value) -> Option<usize> {
    const ADDED: &str = "securityContext";
    let is_base = |item: &Value| {
        let mut fields = item.as_object().into_iter().flatten();
        built.get(ADDED).is_some() && fields.all(|(key, value)| key == ADDED || built[key] == *value)
    };
    given.iter().position(|item| item == built).or_else(|| given.iter().position(is_base))
}
