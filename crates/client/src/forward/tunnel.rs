//! One connection to a port of a pod, through the API server and the kubelet.
//!
//! Each has a WebSocket of its own, so a slow reader holds up no other connection. A message starts with the number of
//! its channel, and the first message of each channel only repeats the port.

use std::time::Duration;

use futures::{SinkExt, StreamExt};
use http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL};
use http::header::{SEC_WEBSOCKET_VERSION, UPGRADE};
use http::{Method, Response};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use kube::client::Body;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::Notify;
use tokio::time::sleep;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::Role;
use tokio_util::sync::CancellationToken;

use crate::client::{Call, Client};
use crate::error::{ApiError, Class};
use crate::path::Path;

const PROTOCOL: &str = "v4.channel.k8s.io";
const DATA: u8 = 0;
const ERRORS: u8 = 1;
pub(super) const CHUNK: usize = 64 << 10;
/// Load balancers close a connection that is idle for a minute or so, and a query may be silent for hours.
const HEARTBEAT: Duration = Duration::from_secs(20);
/// The protocol cannot tell the pod that a client has stopped sending, and TCP does not say whether that client still
/// listens. So its connection ends once the pod has been silent for this long.
const LINGER: Duration = Duration::from_secs(10);

pub(super) struct Tunnel<Wire = TokioIo<Upgraded>> {
    socket: WebSocketStream<Wire>,
    heartbeat: Duration,
    linger: Duration,
}

impl Tunnel {
    /// Success does not mean that anything listens on the port. Only [`Self::carry`] learns that.
    pub async fn open(client: &Client, pod: &Path, port: u16) -> Result<Self, ApiError> {
        let (path, key) = (pod.clone().join("portforward").with("ports", &port.to_string()), generate_key());
        let headers = [
            (CONNECTION, "Upgrade"),
            (UPGRADE, "websocket"),
            (SEC_WEBSOCKET_VERSION, "13"),
            (SEC_WEBSOCKET_KEY, key.as_str()),
            (SEC_WEBSOCKET_PROTOCOL, PROTOCOL),
        ];
        let accept = &derive_accept_key(key.as_bytes());
        let upgrade = |response: Response<Body>| async move {
            if response.headers().get(SEC_WEBSOCKET_ACCEPT).is_none_or(|given| given != accept) {
                return Err(ApiError::new(Class::Refused, "the answer is not a WebSocket's"));
            }
            hyper::upgrade::on(response).await.map_err(|error| ApiError::transport(&error))
        };
        let call = Call { method: Method::GET, path: &path, accept: "*/*", body: None };
        let wire = TokioIo::new(client.exchange_with("CONNECT", &call, &headers, upgrade).await?);
        let socket = WebSocketStream::from_raw_socket(wire, Role::Client, None).await;
        Ok(Self { socket, heartbeat: HEARTBEAT, linger: LINGER })
    }
}

impl<Wire: AsyncRead + AsyncWrite + Unpin> Tunnel<Wire> {
    /// Passes bytes both ways until the connection ends. Neither side is read faster than the other takes them.
    pub async fn carry(self, local: impl AsyncRead + AsyncWrite) -> Result<(), ApiError> {
        let Self { socket, heartbeat, linger } = self;
        let ((mut to_pod, mut from_pod), (mut from_client, mut to_client)) = (socket.split(), tokio::io::split(local));
        let (is_idle, has_sent_all) = (Notify::new(), CancellationToken::new());
        let send = async {
            let mut buffer = vec![DATA; 1 + CHUNK];
            loop {
                // A ping would not reset the container runtime's idle timer. An empty message does, and is dropped.
                let length = tokio::select! {
                    read = from_client.read(&mut buffer[1..]) => match read {
                        Ok(0) | Err(_) => break,
                        Ok(length) => 1 + length,
                    },
                    () = is_idle.notified() => 0,
                };
                if to_pod.send(Message::binary(buffer[..length].to_vec())).await.is_err() {
                    break;
                }
            }
            has_sent_all.cancel();
            // What the pod has sent meanwhile is still to be delivered.
            std::future::pending().await
        };
        let receive = async {
            let mut has_begun = [false; 2];
            loop {
                let message = tokio::select! {
                    biased;
                    message = from_pod.next() => message,
                    () = async { has_sent_all.cancelled().await; sleep(linger).await } => None,
                    () = sleep(heartbeat) => {
                        is_idle.notify_one();
                        continue;
                    }
                };
                let bytes = match message.transpose().map_err(|error| ApiError::transport(&error))? {
                    Some(Message::Binary(bytes)) => bytes,
                    Some(Message::Close(_)) | None => break,
                    Some(_) => continue,
                };
                let Some((&channel @ (DATA | ERRORS), content)) = bytes.split_first() else { continue };
                let is_first = !std::mem::replace(&mut has_begun[usize::from(channel)], true);
                let content = if is_first { content.get(size_of::<u16>()..).unwrap_or_default() } else { content };
                if channel == ERRORS && !content.is_empty() {
                    return Err(ApiError::new(Class::Transient, String::from_utf8_lossy(content)));
                }
                if to_client.write_all(content).await.is_err() {
                    break;
                }
            }
            let _ = to_client.shutdown().await;
            Ok(())
        };
        tokio::select! { outcome = receive => outcome, never = send => never }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{DuplexStream, duplex};
    use tokio::task::JoinHandle;

    use super::*;

    const SOON: Duration = Duration::from_millis(10);
    const NEVER: Duration = Duration::from_secs(3600);

    type Ends = (DuplexStream, WebSocketStream<DuplexStream>, JoinHandle<Result<(), ApiError>>);

    /// The client's end, the kubelet's end, and the tunnel between them.
    async fn connect(heartbeat: Duration, linger: Duration) -> Ends {
        let ((client, local), (near, far)) = (duplex(1000), duplex(1000));
        let socket = WebSocketStream::from_raw_socket(near, Role::Client, None).await;
        let mut kubelet = WebSocketStream::from_raw_socket(far, Role::Server, None).await;
        for channel in [DATA, ERRORS] {
            kubelet.send(Message::binary(vec![channel, 0xc8, 0x0f])).await.unwrap();
        }
        (client, kubelet, tokio::spawn(Tunnel { socket, heartbeat, linger }.carry(local)))
    }

    #[tokio::test]
    async fn any_bytes_in_any_pieces_arrive_after_the_client_has_stopped_sending() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text = Vec::from_iter((0..random.usize(..5000)).map(|_| random.u8(..3)));
            let (mut client, mut kubelet, _tunnel) = connect(NEVER, NEVER).await;
            client.shutdown().await.unwrap();
            let answer = async {
                for piece in text.chunks(random.usize(1..2000)) {
                    kubelet.send(Message::binary([&[DATA], piece].concat())).await.unwrap();
                }
                kubelet.close(None).await.unwrap();
            };
            let mut received = Vec::new();
            tokio::join!(answer, client.read_to_end(&mut received)).1.unwrap();
            assert!(received == text, "seed {seed}");
        }
    }

    #[tokio::test]
    async fn an_idle_connection_is_kept_alive_until_the_client_has_gone() {
        let (client, mut kubelet, tunnel) = connect(SOON, SOON / 2).await;
        for _ in 0..3 {
            assert_eq!(kubelet.next().await.unwrap().unwrap(), Message::binary(Vec::new()));
        }
        drop(client);
        tunnel.await.unwrap().unwrap();
    }

    #[tokio::test]
    async fn the_kubelets_complaint_is_an_error_and_not_data() {
        let (mut client, mut kubelet, tunnel) = connect(NEVER, NEVER).await;
        kubelet.send(Message::binary(b"\x01connection refused".to_vec())).await.unwrap();
        assert_eq!(tunnel.await.unwrap().unwrap_err().message, "connection refused");
        assert_eq!(client.read(&mut [0]).await.unwrap(), 0);
    }
}
