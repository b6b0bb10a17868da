//! A port on loopback, whose connections go to whichever pod the job has at the time.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use firesteel_insight::endpoints::{Endpoint, Protocol};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

use super::route::Route;
use super::tunnel::Tunnel;
use super::{News, Session, ui_proxy};
use crate::error::ApiError;

/// Accepting fails while there are no file descriptors left, and would otherwise be tried in a tight loop.
const PAUSE: Duration = Duration::from_millis(100);
const NO_POD: &str = "Spark is not running now. This address will lead to the job's next pod.\n";
const NO_TUNNEL: &str = "The job's pod cannot be reached. The command that serves this address says why.\n";

pub(super) async fn bind(port: u16) -> std::io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
}

/// Dropping it closes the port and its connections.
pub(super) struct Listener {
    pub protocol: Protocol,
    address: SocketAddr,
    _task: AbortOnDropHandle<()>,
}

impl Listener {
    /// With no `socket`, it listens on the endpoint's own port if that is free, and otherwise on any.
    pub async fn start(
        session: Arc<Session>,
        endpoint: Endpoint,
        socket: Option<TcpListener>,
    ) -> std::io::Result<Self> {
        let socket = match socket {
            Some(socket) => socket,
            None => match bind(endpoint.port).await {
                Ok(socket) => socket,
                Err(_) => bind(0).await?,
            },
        };
        let (protocol, address) = (endpoint.protocol, socket.local_addr()?);
        Ok(Self { protocol, address, _task: AbortOnDropHandle::new(tokio::spawn(accept(session, socket, protocol))) })
    }

    pub fn url(&self) -> String {
        let scheme = match self.protocol {
            Protocol::Http => "http",
            Protocol::Https => "https",
            Protocol::Connect => "sc",
        };
        format!("{scheme}://{}", self.address)
    }
}

async fn accept(session: Arc<Session>, socket: TcpListener, protocol: Protocol) {
    let mut connections = JoinSet::new();
    loop {
        match socket.accept().await {
            Ok((stream, _)) => _ = connections.spawn(serve(session.clone(), stream, protocol)),
            Err(error) => {
                session.tell(News::Trouble(ApiError::broken_stream(&error)));
                tokio::time::sleep(PAUSE).await;
            }
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(session: Arc<Session>, stream: TcpStream, protocol: Protocol) {
    let _ = stream.set_nodelay(true);
    let mut routes = session.route.subscribe();
    let route = routes.borrow_and_update().clone();
    let port = |route: &Route| {
        let mut all = [route.endpoints.main].into_iter().chain(route.endpoints.side);
        all.find(|one| one.protocol == protocol).map(|one| one.port)
    };
    let Some((port, route)) = route.and_then(|route| Some((port(&route)?, route))) else {
        return turn_away(stream, protocol, NO_POD).await;
    };
    let tunnel = match Tunnel::open(&session.jobs.client, &route.pod, port).await {
        Ok(tunnel) => tunnel,
        Err(error) => {
            session.tell(News::Trouble(error));
            return turn_away(stream, protocol, NO_TUNNEL).await;
        }
    };
    let carry = async {
        match protocol {
            Protocol::Http => ui_proxy::serve(stream, tunnel, &route.endpoints.prefix).await,
            Protocol::Https | Protocol::Connect => tunnel.carry(stream).await,
        }
    };
    // A pod that is stopping may finish its answers. One on a lost node never closes them, so its successor does.
    let is_replaced = async {
        let is_another = |now: &Option<Arc<Route>>| now.as_ref().is_some_and(|now| !Arc::ptr_eq(now, &route));
        routes.wait_for(is_another).await.is_ok()
    };
    let carried = tokio::select! { carried = carry => carried, _ = is_replaced => Ok(()) };
    if let Some(error) = carried.err().filter(|_| session.route.borrow().is_some()) {
        session.tell(News::Trouble(error));
    }
}

async fn turn_away(stream: TcpStream, protocol: Protocol, why: &'static str) {
    if protocol == Protocol::Http {
        ui_proxy::apologize(stream, why).await;
    }
}
