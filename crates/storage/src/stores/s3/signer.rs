//! Signs each request for the bucket's region, which it learns from the store if the first guess was wrong.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use object_store::ClientOptions;
use object_store::aws::{AwsAuthorizer, AwsCredentialProvider};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse, HttpService,
};
use sha2::{Digest, Sha256};

use super::address::{Address, is_region};
use super::protection::Headers;
use crate::stores::transport::xml_field;

/// A store may hang up on a larger body for the wrong region, before its answer can be read.
const SMALL_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Signer(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    client: HttpClient,
    address: Address,
    /// Without them, requests are anonymous.
    credentials: Option<AwsCredentialProvider>,
    headers: Headers,
    /// The region that the store has taken or named.
    region: OnceLock<String>,
}

impl Signer {
    pub fn new(
        client: HttpClient,
        address: Address,
        credentials: Option<AwsCredentialProvider>,
        headers: Headers,
    ) -> Self {
        Self(Arc::new(Inner { client, address, credentials, headers, region: OnceLock::new() }))
    }
}

impl HttpConnector for Signer {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait::async_trait]
impl HttpService for Signer {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let signer = &self.0;
        if signer.region.get().is_none() && request.body().content_length() > SMALL_BYTES {
            let mut probe = HttpRequest::new(HttpRequestBody::empty());
            (*probe.method_mut(), *probe.uri_mut()) = (Method::HEAD, request.uri().clone());
            signer.exchange(probe).await?;
        }
        signer.exchange(request).await
    }
}

impl Inner {
    async fn exchange(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut region = self.region.get().unwrap_or(&self.address.region).clone();
        let mut may_move = self.address.may_move;
        loop {
            let (head, body) = self.send(request.clone(), &region).await?.into_parts();
            let status = head.status;
            if ![StatusCode::MOVED_PERMANENTLY, StatusCode::TEMPORARY_REDIRECT, StatusCode::BAD_REQUEST]
                .contains(&status)
            {
                if status.is_success() {
                    self.region.get_or_init(|| region);
                }
                return Ok(HttpResponse::from_parts(head, body));
            }
            let body = body.bytes().await?;
            let in_header = head.headers.get("x-amz-bucket-region").and_then(|name| name.to_str().ok());
            let named = in_header.map(str::to_owned).or_else(|| xml_field(&body, "Region"));
            match named.filter(|named| is_region(named) && (*named != region || status.is_redirection())) {
                None => return Ok(HttpResponse::from_parts(head, body.into())),
                Some(named) if std::mem::take(&mut may_move) => region = self.region.get_or_init(|| named).clone(),
                Some(named) => {
                    let way_out = "name it in fs.s3a.endpoint.region, and check fs.s3a.endpoint";
                    return Err(refusal(format!("the bucket is in the region {named}; {way_out}")));
                }
            }
        }
    }

    async fn send(&self, mut request: HttpRequest, region: &str) -> Result<HttpResponse, HttpError> {
        self.prepare(&mut request, region).await.map_err(|error| refusal(error.to_string()))?;
        self.client.execute(request).await.map_err(|error| match error.kind() {
            HttpErrorKind::Connect if self.address.makes_up_a_host() => {
                let cause = std::error::Error::source(&error).map(ToString::to_string).unwrap_or_default();
                let way_out = "if the store has no host for each bucket, set fs.s3a.path.style.access=true";
                HttpError::new_boxed(HttpErrorKind::Connect, format!("{cause}; {way_out}").into())
            }
            _ => error,
        })
    }

    async fn prepare(&self, request: &mut HttpRequest, region: &str) -> Result<()> {
        let (first, now) = (self.address.url(&self.address.region)?, self.address.url(region)?);
        *request.uri_mut() = request.uri().to_string().replacen(&first, &now, 1).parse()?;
        let creates = match *request.method() {
            Method::PUT => request.uri().query().is_none(),
            Method::POST => matches!(request.uri().query(), Some("uploads" | "uploads=")),
            _ => false,
        };
        request.headers_mut().extend(self.headers.always.clone());
        if creates {
            request.headers_mut().extend(self.headers.on_create.clone());
        }
        let Some(credentials) = &self.credentials else { return Ok(()) };
        let (mut digest, mut body) = (Sha256::new(), request.body().clone());
        while let Some(frame) = body.frame().await {
            digest.update(frame?.into_data().unwrap_or_default());
        }
        let credential = credentials.get_credential().await?;
        Ok(AwsAuthorizer::new(&credential, "s3", region).try_authorize(request, Some(&digest.finalize()))?)
    }
}

/// An error that is not tried again.
fn refusal(problem: String) -> HttpError {
    HttpError::new_boxed(HttpErrorKind::Unknown, problem.into())
}

#[cfg(test)]
mod tests {
    use super::super::Bucket;
    use super::*;
    use crate::stores::settings::for_test;

    /// Plays AWS in memory, with the bucket in Paris.
    #[derive(Debug)]
    struct Paris;

    #[async_trait::async_trait]
    impl HttpService for Paris {
        async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
            let status = if request.uri() == "https://jobs.s3.eu-west-3.amazonaws.com/a%20b" { 200 } else { 301 };
            let response = http::Response::builder().status(status).header("x-amz-bucket-region", "eu-west-3");
            Ok(response.body(Vec::new().into()).unwrap())
        }
    }

    #[tokio::test]
    async fn on_aws_the_host_follows_the_region() {
        let address = Address::of(&Bucket::new("jobs", &for_test("", ""))).unwrap();
        let request =
            http::Request::put(address.url(&address.region).unwrap() + "/a%20b").body(HttpRequestBody::empty());
        let signer = Signer::new(HttpClient::new(Paris), address, None, Headers::default());
        assert_eq!(signer.call(request.unwrap()).await.unwrap().status(), 200);
    }
}
