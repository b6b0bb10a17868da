//! The arguments that the image's entry point receives.

use firesteel_objects::json;

use super::draft::Draft;
use super::{Language, conf_map, dependencies};
use crate::uri::NO_RESOURCE;

pub fn configure(draft: &mut Draft) {
    let submission = draft.submission;
    let given = submission.main_resource.as_deref().unwrap_or(NO_RESOURCE);
    let is_local = dependencies::needs_upload(draft, given);
    let (resource, resource_type) = match submission.language {
        // An uploaded jar reaches the class path through `spark.jars`.
        Language::Jvm => (if is_local { NO_RESOURCE } else { given }.to_owned(), "java"),
        Language::Python if is_local => (dependencies::upload(draft, given), "python"),
        Language::Python => (given.to_owned(), "python"),
        Language::R => (given.to_owned(), "r"),
    };
    draft.properties.set("spark.kubernetes.resource.type", resource_type);

    let properties_file = format!("{}/{}", conf_map::MOUNT_PATH, conf_map::PROPERTIES_FILE);
    let mut arguments = vec!["driver"];
    arguments.extend(submission.proxy_user.iter().flat_map(|user| ["--proxy-user", user]));
    arguments.extend(["--properties-file", &properties_file]);
    arguments.extend(submission.loads_defaults.then_some("--load-spark-defaults"));
    arguments.extend(submission.main_class.iter().flat_map(|class| ["--class", class]));
    arguments.push(&resource);
    arguments.extend(submission.arguments.iter().map(String::as_str));
    for argument in arguments {
        json::push(&mut draft.container, "args", argument);
    }
    if submission.language == Language::Python {
        choose_interpreters(draft);
    }
}

fn choose_interpreters(draft: &mut Draft) {
    let from_environment = |name: &str| draft.submission.host.environment.get(name).cloned();
    let (shared_variable, driver_variable) =
        (from_environment("PYSPARK_PYTHON"), from_environment("PYSPARK_DRIVER_PYTHON"));
    let shared = draft.read.text("spark.pyspark.python");
    let for_driver = draft.read.text("spark.pyspark.driver.python").or(shared.clone()).or(driver_variable);
    let interpreters = [
        ("PYSPARK_PYTHON", shared.or(shared_variable.clone())),
        ("PYSPARK_DRIVER_PYTHON", for_driver.or(shared_variable)),
    ];
    for (name, interpreter) in interpreters {
        if let Some(interpreter) = interpreter {
            draft.add_env(name, &interpreter);
        }
    }
}
