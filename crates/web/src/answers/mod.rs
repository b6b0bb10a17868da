//! One module for each route that gives data, and what they share in reading a request.

pub mod job;
pub mod list;
pub mod log;
mod past;
pub mod runs;
pub mod sizing;
mod target;
pub mod usage;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::str::FromStr;

use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use firesteel_objects::finding::quoted;
use firesteel_objects::{names, time};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::problem::{Answer, Problem};

/// A request's query. A parameter that is not known is refused, since a mistyped filter would give a wrong answer.
pub struct Parameters<T>(T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Parameters<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Answer<Self> {
        let query = Query::try_from_uri(&parts.uri).map(|Query(parameters)| Self(parameters));
        query.map_err(|error| Problem::new(StatusCode::BAD_REQUEST, error.body_text()))
    }
}

fn parsed<T: FromStr<Err: std::fmt::Display>>(name: &str, text: &str) -> Answer<T> {
    text.parse().map_err(|error| Problem::bad_parameter(name, error))
}

fn moment(name: &str, text: &str) -> Answer<Timestamp> {
    time::moment(text, Timestamp::now()).map_err(|error| Problem::bad_parameter(name, error))
}

/// An empty name means every namespace.
fn namespaces(name: &str) -> Answer<Option<Vec<String>>> {
    match name {
        "" => Ok(None),
        _ if names::is_subdomain(name) => Ok(Some(vec![name.to_owned()])),
        _ => Err(Problem::bad_parameter("namespace", format!("{} cannot be a namespace's name", quoted(name)))),
    }
}

fn at_most(name: &str, number: usize, most: usize) -> Answer<usize> {
    (1..=most)
        .contains(&number)
        .then_some(number)
        .ok_or_else(|| Problem::bad_parameter(name, format!("give 1 to {most}")))
}

/// A revision is a hash of what the visitor was shown, so it tells nothing of anyone else's jobs, and holds across
/// replicas and restarts.
fn revision(shown: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    shown.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
