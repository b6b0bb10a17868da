//! The real lifecycle against a model cluster: decision tables, and a seeded simulation.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cluster;
mod doubts;
mod edits;
mod guarantees;
mod harness;
mod kubeflow;
mod operator;
mod parts;
mod pods;
mod queue;
mod queueing;
mod restarts;
mod running;
mod schedules;
mod scope;
mod simulation;
mod standing;
mod stopping;
mod suspending;
mod timetables;
mod verdicts;
