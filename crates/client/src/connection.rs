//! A pool of connections to the API server. kube's own pool cannot present an X.509 version 1 certificate, which
//! MicroK8s issues, and it would run a credential plugin by itself.

use std::error::Error;
use std::sync::Arc;

use base64::prelude::*;
use http::Uri;
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::middleware::AuthLayer;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use percent_encoding::percent_decode_str;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys};
use tower::{BoxError, Service, ServiceBuilder};

use crate::credentials::Certificate;
use crate::trust::Authorities;

/// The kubeconfig, without the credentials that we present ourselves.
pub struct Server {
    pub config: Config,
    /// Logs in with a password or an OIDC provider. All pools share it, since a refresh token may work only once.
    login: Option<AuthLayer>,
}

impl Server {
    pub fn new(mut config: Config) -> Result<Self, kube::Error> {
        let user = &mut config.auth_info;
        (user.token, user.token_file, user.exec) = Default::default();
        (user.client_certificate, user.client_certificate_data) = Default::default();
        (user.client_key, user.client_key_data) = Default::default();
        Ok(Self { login: config.auth_layer()?, config })
    }
}

/// Makes a new pool. Call this on the runtime that is to drive its connections.
pub fn open(server: &Server, certificate: Option<&Certificate>) -> Result<Client, BoxError> {
    let config = &server.config;
    let mut tls = config.rustls_client_config()?;
    // In a pod, kube's own verifier is kept, since it reloads the CA file when that is rotated.
    if let (Some(authorities), None, false) = (&config.root_cert, &config.root_cert_file, config.accept_invalid_certs) {
        let verifier = Authorities::new(authorities, tls.crypto_provider().clone())?;
        tls.dangerous().set_certificate_verifier(Arc::new(verifier));
    }
    if let Some(certificate) = certificate {
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certified_key(certificate, &tls)?));
    }
    let mut direct = HttpConnector::new();
    direct.enforce_http(false);
    let Some(proxy) = config.proxy_url.clone() else { return over(direct, tls, server) };
    let account = proxy.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
    let account = account.map(|(account, _)| percent_decode_str(account).decode_utf8_lossy().into_owned());
    match proxy.scheme_str() {
        Some("socks5" | "socks5h") => {
            let socks = SocksV5::new(proxy, direct);
            match account.as_deref().and_then(|account| account.split_once(':')) {
                Some((name, password)) => over(socks.with_auth(name.into(), password.into()), tls, server),
                None => over(socks, tls, server),
            }
        }
        Some("http" | "https") => {
            let to_proxy = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_or_http().enable_http1();
            let mut tunnel = Tunnel::new(proxy, to_proxy.wrap_connector(direct));
            if let Some(account) = account {
                tunnel = tunnel.with_auth(format!("Basic {}", BASE64_STANDARD.encode(account)).try_into()?);
            }
            over(tunnel, tls, server)
        }
        _ => Err("the proxy's address must start with http://, https:// or socks5://".into()),
    }
}

fn certified_key(Certificate { chain, key }: &Certificate, tls: &ClientConfig) -> Result<CertifiedKey, BoxError> {
    let chain = Vec::from_iter(CertificateDer::pem_slice_iter(chain).flatten());
    if chain.is_empty() {
        return Err("the client certificate is not in PEM".into());
    }
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "the client key is not in PEM, or is encrypted")?;
    let key = tls.crypto_provider().key_provider.load_private_key(key);
    let key =
        key.map_err(|_| "the client key must be RSA of 2048 to 8192 bits, ECDSA on P-256, P-384 or P-521, or Ed25519")?;
    let certified = CertifiedKey::new(chain, key);
    // Only a mismatched key is refused here. The server decides whether the certificate is otherwise valid.
    match certified.keys_match() {
        Err(rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => {
            Err("the client key does not belong to the client certificate".into())
        }
        _ => Ok(certified),
    }
}

fn over<C>(connector: C, tls: ClientConfig, Server { config, login }: &Server) -> Result<Client, BoxError>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: Error + Send + Sync + 'static,
{
    let mut secure = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = &config.tls_server_name {
        secure = secure.with_server_name_resolver(FixedServerNameResolver::new(name.clone().try_into()?));
    }
    let mut connector = TimeoutConnector::new(secure.enable_http1().wrap_connector(connector));
    connector.set_connect_timeout(config.connect_timeout);
    let mut pool = hyper_util::client::legacy::Builder::new(TokioExecutor::new());
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(login.as_ref())
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(pool.pool_timer(TokioTimer::new()).build::<_, Body>(connector));
    Ok(Client::new(service, &config.default_namespace))
}
