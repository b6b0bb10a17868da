//! Serves TLS on loopback, with a certificate that the control plane trusts.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::ControlPlane;

pub type Stream = rustls::StreamOwned<rustls::ServerConnection, TcpStream>;

/// Gives each connection to `serve` on a thread of its own, and returns the port.
pub fn listen(plane: &ControlPlane, serve: impl Fn(Stream) -> std::io::Result<()> + Clone + Send + 'static) -> u16 {
    let chain = CertificateDer::from_pem_file(plane.file("server.crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(plane.file("server.key")).unwrap();
    #[allow(deprecated, reason = "the binary uses ring as well")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let tls = Arc::new(tls.with_no_client_auth().with_single_cert(vec![chain], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let (session, serve) = (rustls::ServerConnection::new(tls.clone()).unwrap(), serve.clone());
            std::thread::spawn(move || serve(Stream::new(session, connection)));
        }
    });
    port
}
