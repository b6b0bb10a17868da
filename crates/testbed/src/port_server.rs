//! Plays the part of a kubelet that the API server asks to forward ports. A pod's ports lead to servers on loopback.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use futures::{SinkExt, StreamExt};
use http::header::SEC_WEBSOCKET_PROTOCOL;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};
use tokio_util::task::AbortOnDropHandle;

use crate::{ControlPlane, Pod, RUNTIME, tls};

/// The port on loopback for each pod's name and port.
type Ports = Arc<Mutex<HashMap<(String, u16), u16>>>;

pub struct PortServer {
    node: String,
    ports: Ports,
    _task: AbortOnDropHandle<()>,
}

impl PortServer {
    /// Starts the server, and registers a Node that points to it.
    pub fn start(plane: &ControlPlane) -> Self {
        let acceptor = TlsAcceptor::from(tls::config(&plane.file("server.crt"), &plane.file("server.key")));
        let (listener, ports) = (RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap(), Ports::default());
        let (port, served) = (listener.local_addr().unwrap().port(), ports.clone());
        let task = RUNTIME.spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(serve(connection, acceptor.clone(), served.clone()));
            }
        });
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        });
        let node = format!("node-{port}");
        plane.kube.create("/api/v1/nodes", &json!({"metadata": {"name": node}, "status": status}));
        Self { node, ports, _task: AbortOnDropHandle::new(task) }
    }

    /// Binds the pod to this node, with nothing listening.
    pub fn host<'p>(&self, pod: &'p Pod) -> &'p Pod {
        self.ports.lock().unwrap().retain(|(name, _), _| name != pod.name());
        pod.bind_to(&self.node)
    }

    /// Gives each connection to this port of the pod to `serve`, on a thread of its own.
    pub fn listen(&self, pod: &Pod, port: u16, serve: impl Fn(std::net::TcpStream) + Clone + Send + 'static) {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        self.ports.lock().unwrap().insert((pod.name().to_owned(), port), listener.local_addr().unwrap().port());
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(connection));
            }
        });
    }
}

#[allow(clippy::result_large_err, reason = "the library chooses the callback's error")]
async fn serve(connection: TcpStream, acceptor: TlsAcceptor, ports: Ports) -> Result<()> {
    connection.set_nodelay(true)?;
    let mut target = http::Uri::default();
    let agree = |request: &Request, mut response: Response| {
        target = request.uri().clone();
        response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, http::HeaderValue::from_static("v4.channel.k8s.io"));
        Ok(response)
    };
    let socket = tokio_tungstenite::accept_hdr_async(acceptor.accept(connection).await?, agree).await?;
    let (mut to_client, mut from_client) = socket.split();
    let pod = target.path().split('/').nth(3).context("no pod")?.to_owned();
    let port: u16 = target.query().and_then(|query| query.strip_prefix("port=")).context("no port")?.parse()?;
    let message = |channel: u8, content: &[u8]| Message::binary([&[channel], content].concat());
    for channel in [0, 1] {
        to_client.send(message(channel, &port.to_le_bytes())).await?;
    }
    let Some(local) = ports.lock().unwrap().get(&(pod, port)).copied() else {
        to_client.send(message(1, format!("error forwarding port {port}: connection refused").as_bytes())).await?;
        to_client.close().await?;
        while let Some(Ok(_)) = from_client.next().await {}
        return Ok(());
    };
    let (mut from_pod, mut to_pod) = TcpStream::connect(("127.0.0.1", local)).await?.into_split();
    let inward = async {
        while let Some(Ok(Message::Binary(bytes))) = from_client.next().await {
            let _ = to_pod.write_all(bytes.get(1..).unwrap_or_default()).await;
        }
    };
    let outward = async {
        let mut buffer = vec![0; 32 << 10];
        while let Ok(length @ 1..) = from_pod.read(&mut buffer).await {
            to_client.send(message(0, &buffer[..length])).await?;
        }
        to_client.close().await?;
        std::future::pending().await
    };
    tokio::select! { () = inward => Ok(()), failed = outward => failed }
}
