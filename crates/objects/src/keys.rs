//! The labels, annotations and finalizer by which we find and recognize objects.
//!
//! The keys under `firesteel.dev/` are a stored format. The annotations that users set are in
//! `firesteel_api::annotations`.

/// Spark puts its application id in this label.
pub const APP_ID_LABEL: &str = "spark-app-selector";
/// This label says whether a pod is a driver, an executor, a master, a worker or a Connect server.
pub const ROLE_LABEL: &str = "spark-role";
/// A Connect server has this value in [`ROLE_LABEL`].
pub const SERVER_ROLE: &str = "connect-server";
/// Velero puts this label on whatever it restores.
pub const RESTORE_LABEL: &str = "velero.io/restore-name";

/// This finalizer keeps a driver until its result is stored.
pub const RESULT_FINALIZER: &str = "firesteel.dev/result";

/// The id of the attempt that a driver or a companion was made for. Ids count from 0.
pub const ATTEMPT_ANNOTATION: &str = "firesteel.dev/attempt";
/// A hash of all the objects of one launch, which tells whether an existing object can be kept.
pub const SPEC_HASH_ANNOTATION: &str = "firesteel.dev/spec-hash";
/// The name of the container that runs Spark.
pub const CONTAINER_ANNOTATION: &str = "firesteel.dev/spark-container";
/// The names and UIDs of a driver's companions.
pub const COMPANIONS_ANNOTATION: &str = "firesteel.dev/companions";
/// The revision of the spec that a Kubeflow driver was made from.
pub const REVISION_ANNOTATION: &str = "firesteel.dev/revision";
/// The generation of the spec that a driver or a part was made from.
pub const GENERATION_ANNOTATION: &str = "firesteel.dev/generation";
/// What a Kubeflow job's status is to say of its driver.
pub const SUMMARY_ANNOTATION: &str = "firesteel.dev/summary";
/// The Workload that admitted a driver or a part.
pub const WORKLOAD_ANNOTATION: &str = "firesteel.dev/workload";
/// The profile that a driver or a part was made under, with what the attempt needs of it, as JSON.
pub const PROFILE_ANNOTATION: &str = "firesteel.dev/profile";
/// The installation that put its finalizer on a driver or a Workload.
pub const INSTANCE_ANNOTATION: &str = "firesteel.dev/instance";

/// We apply objects under this field manager.
pub const FIELD_MANAGER: &str = "firesteel";
