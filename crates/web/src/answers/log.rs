//! A log as plain text, from its pod or the archive, with secrets and colour codes cut out. It is streamed, so a long
//! one takes little memory.

use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use firesteel_client::history::{History, Subject};
use firesteel_client::jobs::LogOptions;
use firesteel_client::{ApiError, LogSink};
use firesteel_objects::resource::POD;
use firesteel_objects::text::without_colors;
use firesteel_spark::redact::Redactor;
use futures::{StreamExt, stream};
use serde::Deserialize;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::target::Target;
use super::{Parameters, at_most};
use crate::problem::{Answer, Problem};

const LONGEST_TAIL: usize = 10_000;
/// How long the first line may take.
const PATIENCE: Duration = Duration::from_secs(8);
/// A reader who stalls must not keep a turn for ever.
const LONGEST_TRANSFER: Duration = Duration::from_secs(120);
const CHUNKS_AHEAD: usize = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    attempt: Option<i64>,
    uid: Option<String>,
    executor: Option<String>,
    tail: Option<usize>,
}

/// An empty chunk marks the log's end, so that one which breaks off cannot pass for whole.
type Chunk = Answer<String>;

struct Redacting {
    secrets: Redactor,
    chunks: mpsc::Sender<Chunk>,
    deadline: Instant,
    is_cut: bool,
}

impl LogSink for Redacting {
    fn take(&mut self, lines: &[String]) -> bool {
        block_in_place(|| {
            let chunk = lines.iter().map(|line| self.secrets.clean_whole(&without_colors(line)) + "\n").collect();
            let sent = Handle::current().block_on(timeout_at(self.deadline, self.chunks.send(Ok(chunk))));
            self.is_cut |= !matches!(sent, Ok(Ok(()))) || Instant::now() > self.deadline;
        });
        !self.is_cut
    }

    fn warn(&mut self, problem: &str) {
        self.take(&[format!("[firesteel: {problem}]")]);
    }
}

pub async fn answer(target: Target, Parameters(wanted): Parameters<Wanted>) -> Answer {
    if !target.visitor.may_read_logs(&target.namespace).await? {
        return Err(Problem::forbidden(target.lacks("get", "pods/log")));
    }
    let tail = wanted.tail.map(|lines| at_most("tail", lines, LONGEST_TAIL)).transpose()?;
    let mut history = target.history().await?;
    let (subject, _) = target.find(&mut history, wanted.attempt, wanted.uid).await?;
    // They would end up in an error's message, and may name other jobs.
    history.gaps.clear();

    let file = format!("attachment; filename=\"{}.log\"", target.name);
    let ((chunks, mut received), deadline) = (mpsc::channel(CHUNKS_AHEAD), Instant::now() + LONGEST_TRANSFER);
    let mut sink = Redacting { secrets: subject.secrets(), chunks, deadline, is_cut: false };
    let reader = AbortOnDropHandle::new(tokio::spawn(async move {
        let options = LogOptions { container: None, tail };
        let read = read(&target, &history, &subject, wanted.executor.as_deref(), &options, &mut sink).await;
        if !sink.is_cut {
            let _ = sink.chunks.send(read.map(|()| String::new())).await;
        }
    }));
    let late = || Problem::unavailable(format!("The log cannot be read: no answer within {PATIENCE:?}."));
    let first = timeout(PATIENCE, received.recv()).await.ok().flatten().ok_or_else(late)??;
    let rest = stream::try_unfold((received, reader), async |(mut received, reader)| match received.recv().await {
        Some(Ok(chunk)) => Ok((!chunk.is_empty()).then_some((chunk, (received, reader)))),
        _ => Err("the log broke off"),
    });
    let body = if first.is_empty() { Body::empty() } else { Body::from_stream(stream::iter([Ok(first)]).chain(rest)) };
    Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8"), (CONTENT_DISPOSITION, &file)], body).into_response())
}

async fn read(
    target: &Target,
    history: &History,
    subject: &Subject,
    executor: Option<&str>,
    options: &LogOptions,
    sink: &mut Redacting,
) -> Answer<()> {
    let unreadable = |error: anyhow::Error| Problem::unavailable(format!("The log cannot be read: {error:#}."));
    // The error for an executor that is not there lists those that are.
    let hides_pods = executor.is_some() && !target.visitor.may_list(POD, &target.namespace).await?;
    let source =
        history.log_source(subject, executor, options).await.map_err(|error| match error.is::<ApiError>() {
            true => unreadable(error),
            false if hides_pods => Problem::not_found("There is no log of that executor."),
            false => Problem::not_found(format!("There is no log: {}.", error.to_string().trim_end_matches('.'))),
        })?;
    // The end of a pod's log costs little, and a kubelet that hangs must not use up the turns.
    let is_costly = options.tail.is_none() || source.copy.is_some();
    let turn = async { timeout(PATIENCE / 2, target.site.whole_logs.acquire()).await };
    let _turn = if is_costly { Some(turn.await.map_err(|_| Problem::busy("logs are being read"))?) } else { None };
    let cause = |error: anyhow::Error| error.downcast::<ApiError>().map_or_else(unreadable, |it| unreadable(it.into()));
    source.read(false, options, sink).await.map_err(cause)
}
