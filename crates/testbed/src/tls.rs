//! Serves TLS on loopback, with a certificate that the control plane trusts.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::ControlPlane;

pub type Stream = rustls::StreamOwned<rustls::ServerConnection, TcpStream>;

/// Gives each connection to `serve` on a thread of its own, and returns the port.
pub fn listen(plane: &ControlPlane, serve: impl Fn(Stream) -> std::io::Result<()> + Clone + Send + 'static) -> u16 {
    listen_as(&plane.file("server.crt"), &plane.file("server.key"), serve)
}

/// Like [`listen`], with a certificate of the caller's choice.
pub fn listen_as(
    certificate: &Path,
    key: &Path,
    serve: impl Fn(Stream) -> std::io::Result<()> + Clone + Send + 'static,
) -> u16 {
    let tls = config(certificate, key);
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

pub(crate) fn config(certificate: &Path, key: &Path) -> Arc<rustls::ServerConfig> {
    let chain = vec![CertificateDer::from_pem_file(certificate).unwrap()];
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let tls = tls.with_no_client_auth();
    Arc::new(tls.with_single_cert(chain, PrivateKeyDer::from_pem_file(key).unwrap()).unwrap())
}
