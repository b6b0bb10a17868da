//! Verifies the server's certificate as kubectl does. That includes accepting a self-signed one, such as
//! `openssl req -x509` makes, if the kubeconfig names it as the CA. WebPKI alone refuses it, because it is marked as a
//! CA.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme};
use tower::BoxError;

#[derive(Debug)]
pub struct Authorities {
    certificates: Vec<Vec<u8>>,
    verifier: Arc<WebPkiServerVerifier>,
}

impl Authorities {
    /// The certificates are in DER.
    pub fn new(certificates: &[Vec<u8>], provider: Arc<CryptoProvider>) -> Result<Self, BoxError> {
        let mut roots = RootCertStore::empty();
        certificates.iter().try_for_each(|certificate| roots.add(certificate.as_slice().into()))?;
        let verifier = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider).build()?;
        Ok(Self { certificates: certificates.to_vec(), verifier })
    }
}

impl ServerCertVerifier for Authorities {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.verifier.verify_server_cert(certificate, intermediates, name, ocsp_response, now) {
            // WebPKI has checked the dates before it gives this error, and has not yet checked the name.
            Err(Error::InvalidCertificate(CertificateError::Other(OtherError(cause))))
                if cause.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
                    && self.certificates.iter().any(|trusted| trusted == certificate.as_ref()) =>
            {
                verify_server_name(&certificate.try_into()?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.verifier.supported_verify_schemes()
    }
}
