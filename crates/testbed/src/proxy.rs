//! A loopback proxy in front of the API server, which records calls and injects faults on the wire.

use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt};
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{Kube, RUNTIME, until};

type Body = UnsyncBoxBody<Bytes, std::io::Error>;
type Rule = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    pub path: String,
    pub query: String,
    pub fault: Option<Fault>,
    /// Whether the API server has answered the call.
    pub is_delivered: bool,
    /// The body of a PUT, such as a status write, once the API server has accepted it.
    pub stored: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Answers with this status, and the API server hears nothing.
    Status(u16),
    /// Answers 429, with a `Retry-After` of so many seconds.
    Throttle(u16),
    /// Never answers, and the API server hears nothing.
    Hang,
    /// The API server acts, and the connection is cut in place of its reply.
    LoseReply,
    /// The API server acts, and its reply never comes.
    WithholdReply,
    /// Answers 504, and the API server acts only at [`Proxy::deliver_postponed`].
    Postpone,
    /// Opens a watch, and ends it with a 410 event.
    Expire,
}

impl Call {
    /// The plural of the kind, followed by any subresource, as in `pods/status`.
    pub fn resource(&self) -> String {
        let segments: Vec<_> = self.path.split('/').skip(if self.path.starts_with("/apis") { 4 } else { 3 }).collect();
        match segments[..] {
            ["namespaces", _, plural, _, subresource] => format!("{plural}/{subresource}"),
            ["namespaces", _, plural, ..] | [plural, ..] => plural.to_owned(),
            [] => String::new(),
        }
    }

    pub fn is(&self, method: &str, resource: &str) -> bool {
        let own_method = if self.is_watch() { "WATCH" } else { &self.method };
        own_method == method && self.resource() == resource
    }

    pub fn is_watch(&self) -> bool {
        self.query.contains("watch=true")
    }

    /// Whether this is a write. Events and Leases do not count, since they are written in the background.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !matches!(&*self.resource(), "events" | "leases")
    }
}

pub struct Proxy {
    pub url: String,
    shared: Arc<Shared>,
    closed: CancellationToken,
}

struct Shared {
    kube: Kube,
    state: Mutex<State>,
    /// The resource whose watch events are being held back.
    delayed: watch::Sender<Option<String>>,
}

#[derive(Default)]
struct State {
    rule: Option<Rule>,
    rewrite: Option<fn(&mut Value)>,
    calls: Vec<Call>,
    postponed: Vec<Request<kube::client::Body>>,
    reset: CancellationToken,
    silence: CancellationToken,
}

impl Proxy {
    pub fn start(kube: &Kube) -> Self {
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared =
            Arc::new(Shared { kube: kube.clone(), state: Mutex::default(), delayed: watch::Sender::new(None) });
        let (closed, serving) = (CancellationToken::new(), shared.clone());
        let stop = closed.clone();
        RUNTIME.spawn(closed.clone().run_until_cancelled_owned(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(stop.clone().run_until_cancelled_owned(serving.clone().serve(connection)));
            }
        }));
        Self { url, shared, closed }
    }

    pub(crate) fn port(&self) -> &str {
        self.url.rsplit(':').next().unwrap()
    }

    /// From now on, `rule` decides the fate of each new call.
    pub fn intercept(&self, rule: impl FnMut(&Call) -> Option<Fault> + Send + 'static) {
        self.shared.state.lock().unwrap().rule = Some(Box::new(rule));
    }

    pub fn fail(&self, method: &'static str, resource: &'static str, fault: Fault) {
        self.intercept(move |call| call.is(method, resource).then_some(fault));
    }

    pub fn fail_once(&self, method: &'static str, resource: &'static str, fault: Fault) {
        let mut pending = Some(fault);
        self.intercept(move |call| pending.take_if(|_| call.is(method, resource)));
    }

    /// Until [`Self::heal`], `change` edits each object that a get or a list returns.
    pub fn rewrite(&self, change: fn(&mut Value)) {
        self.shared.state.lock().unwrap().rewrite = Some(change);
    }

    /// Ends the rule and any rewriting, and lets delayed events through.
    pub fn heal(&self) {
        self.shared.state.lock().unwrap().rule = None;
        self.shared.state.lock().unwrap().rewrite = None;
        self.shared.delayed.send_replace(None);
    }

    /// Holds back the events of every watch of `resource`, until [`Self::heal`].
    pub fn delay_watch(&self, resource: &str) {
        self.shared.delayed.send_replace(Some(resource.to_owned()));
    }

    pub fn reset_connections(&self) {
        std::mem::take(&mut self.shared.state.lock().unwrap().reset).cancel();
    }

    /// The connections that are open now stay so, and never carry another byte.
    pub fn silence_connections(&self) {
        std::mem::take(&mut self.shared.state.lock().unwrap().silence).cancel();
    }

    /// Sends the postponed requests, and returns the API server's status codes.
    pub fn deliver_postponed(&self) -> Vec<u16> {
        let postponed = std::mem::take(&mut self.shared.state.lock().unwrap().postponed);
        let deliver = |request| RUNTIME.block_on(self.shared.kube.client.send(request)).unwrap().status().as_u16();
        postponed.into_iter().map(deliver).collect()
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.state.lock().unwrap().calls.clone()
    }

    pub fn count(&self, matches: impl Fn(&Call) -> bool) -> usize {
        self.shared.state.lock().unwrap().calls.iter().filter(|call| matches(call)).count()
    }

    /// Waits until `more` further calls match.
    #[track_caller]
    pub fn await_more(&self, more: usize, matches: impl Fn(&Call) -> bool) {
        let wanted = self.count(&matches) + more;
        until("the proxy has seen the calls", || (self.count(&matches) >= wanted).then_some(()));
    }

    #[track_caller]
    pub fn await_faults(&self, total: usize) {
        until("the faults have struck", || (self.count(|call| call.fault.is_some()) >= total).then_some(()));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}

impl Shared {
    async fn serve(self: Arc<Self>, connection: tokio::net::TcpStream) {
        let (reset, silence) = {
            let state = self.state.lock().unwrap();
            (state.reset.clone(), state.silence.clone())
        };
        connection.set_nodelay(true).unwrap();
        let service = hyper::service::service_fn(|request| self.clone().answer(request));
        let mut serving = std::pin::pin!(
            hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(connection), service)
        );
        tokio::select! {
            biased;
            () = reset.cancelled() => {}
            () = silence.cancelled() => reset.cancelled().await,
            _ = &mut serving => {}
        }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> std::io::Result<Response<Body>> {
        let (mut head, body) = request.into_parts();
        head.headers.remove(http::header::HOST);
        let body = body.collect().await.map_err(std::io::Error::other)?.to_bytes();
        let (path, query) = (head.uri.path().to_owned(), head.uri.query().unwrap_or_default().to_owned());
        let mut call =
            Call { method: head.method.to_string(), path, query, fault: None, is_delivered: false, stored: None };
        let request = Request::from_parts(head, body.clone().into());
        let number = {
            let mut state = self.state.lock().unwrap();
            call.fault = state.rule.as_mut().and_then(|rule| rule(&call));
            state.calls.push(call.clone());
            if call.fault == Some(Fault::Postpone) {
                state.postponed.push(request);
                return Ok(canned(504, status(504)));
            }
            state.calls.len() - 1
        };
        match call.fault {
            Some(Fault::Status(code)) => return Ok(canned(code, status(code))),
            Some(Fault::Throttle(seconds)) => {
                let mut response = canned(429, status(429));
                response.headers_mut().insert(http::header::RETRY_AFTER, seconds.into());
                return Ok(response);
            }
            Some(Fault::Expire) => return Ok(canned(200, json!({"type": "ERROR", "object": status(410)}))),
            Some(Fault::Hang) => std::future::pending().await,
            _ => {}
        }
        let response = self.kube.client.send(request).await.map_err(std::io::Error::other)?;
        call.is_delivered = true;
        call.stored = (call.method == "PUT" && response.status().is_success()).then_some(body);
        self.state.lock().unwrap().calls[number] = call.clone();
        let rewrite = self.state.lock().unwrap().rewrite;
        if let Some(change) =
            rewrite.filter(|_| call.method == "GET" && !call.is_watch() && !call.path.ends_with("/log"))
        {
            return rewritten(response, change).await;
        }
        match call.fault {
            Some(Fault::LoseReply) => Err(std::io::Error::other("the reply is lost")),
            Some(Fault::WithholdReply) => std::future::pending().await,
            _ => Ok(response.map(|body| self.gated(body, &call))),
        }
    }

    fn gated(&self, body: kube::client::Body, call: &Call) -> Body {
        let (delayed, watched) = (self.delayed.clone(), call.is_watch().then(|| call.resource()));
        let frames = TryStreamExt::map_err(BodyStream::new(body), std::io::Error::other).then(move |frame| {
            let (mut delayed, watched) = (delayed.subscribe(), watched.clone());
            async move {
                let _ = delayed.wait_for(|resource| resource.is_none() || *resource != watched).await;
                frame
            }
        });
        StreamBody::new(frames).boxed_unsync()
    }
}

async fn rewritten(response: Response<kube::client::Body>, change: fn(&mut Value)) -> std::io::Result<Response<Body>> {
    let code = response.status().as_u16();
    let body = response.into_body().collect_bytes().await.map_err(std::io::Error::other)?;
    let mut answer: Value = serde_json::from_slice(&body)?;
    match answer.get_mut("items").and_then(Value::as_array_mut) {
        Some(items) => items.iter_mut().for_each(change),
        None => change(&mut answer),
    }
    Ok(canned(code, answer))
}

fn status(code: u16) -> Value {
    json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": format!("injected {code}")})
}

fn canned(code: u16, body: Value) -> Response<Body> {
    let body = Full::from(format!("{body}\n")).map_err(|never| match never {}).boxed_unsync();
    Response::builder().status(code).header("content-type", "application/json").body(body).unwrap()
}
