//! The real lifecycle against a model cluster: decision tables, and a seeded simulation.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod adopting;
mod archive;
mod archiving;
mod backup;
mod cluster;
mod companions;
mod cron;
mod doubts;
mod edits;
mod endings;
mod guarantees;
mod harness;
mod job;
mod keeping;
mod kubeflow;
mod operator;
mod parts;
mod passes;
mod pods;
mod queue;
mod queueing;
mod readings;
mod resizing;
mod restarts;
mod rewording;
mod running;
mod schedules;
mod scope;
mod services;
mod simulation;
mod stopping;
mod suspending;
mod truth;
mod verdicts;
mod wording;
