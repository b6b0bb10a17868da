//! Lists, read page by page and object by object, so that many or large objects take little memory.

use firesteel_objects::{AnyObject, Metadata};
use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::client::{Call, Client, JSON};
use crate::error::ApiError;
use crate::path::Path;

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
pub(crate) const PAGE_LENGTH: usize = 500;
/// A page that is larger than this is requested again, with fewer objects.
const PAGE_BYTES: usize = 16 << 20;
pub(crate) const SHRINK: usize = 8;
/// Parsing an object above this size takes so long that other tasks get a turn afterwards.
const LARGE_OBJECT: usize = 64 << 10;

#[derive(Deserialize)]
struct Page<'a> {
    metadata: PageMetadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMetadata {
    resource_version: String,
    r#continue: String,
}

impl<'a> Page<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, ApiError> {
        serde_json::from_slice(bytes).map_err(|error| ApiError::unreadable(&error))
    }

    fn version(&self) -> u64 {
        self.metadata.resource_version.parse().unwrap_or_default()
    }
}

pub(crate) fn parse<R: DeserializeOwned>(object: &str) -> Result<R, ApiError> {
    serde_json::from_str(object).map_err(|error| ApiError::unreadable(&error))
}

pub(crate) async fn give_way_after(object: &str) {
    if object.len() > LARGE_OBJECT {
        tokio::task::yield_now().await;
    }
}

impl Client {
    /// Returns the list's resource version, and each object after `reduce`.
    pub async fn list_all<R: DeserializeOwned, T>(
        &self,
        path: &Path,
        reduce: impl Fn(R) -> T,
    ) -> Result<(u64, Vec<T>), ApiError> {
        self.list_pages(path, JSON, PAGE_LENGTH, |object| Ok(Some(reduce(parse(object)?)))).await
    }

    /// Like [`Self::list_all`], but reads only metadata, and keeps only what `pick` returns.
    pub async fn search<T>(
        &self,
        path: &Path,
        pick: impl Fn(Metadata) -> Option<T>,
    ) -> Result<(u64, Vec<T>), ApiError> {
        self.list_pages(path, METADATA_ONLY, PAGE_LENGTH, |object| Ok(pick(parse::<AnyObject>(object)?.metadata))).await
    }

    /// The collection's current resource version.
    pub async fn current_version(&self, path: &Path) -> Result<u64, ApiError> {
        let path = path.clone().with("limit", "1");
        let bytes = self.read(Call { method: Method::GET, path: &path, accept: METADATA_ONLY, body: None }).await?;
        Ok(Page::read(&bytes)?.version())
    }

    pub(crate) async fn list_pages<T>(
        &self,
        path: &Path,
        accept: &str,
        longest: usize,
        pick: impl Fn(&str) -> Result<Option<T>, ApiError>,
    ) -> Result<(u64, Vec<T>), ApiError> {
        let (mut rest, mut length, mut objects) = (path.clone(), longest, Vec::new());
        loop {
            let page = rest.clone().with("limit", &length.to_string());
            let call = Call { method: Method::GET, path: &page, accept, body: None };
            let Some(bytes) = self.read_at_most(call, if length > 1 { PAGE_BYTES } else { usize::MAX }).await? else {
                length = length.div_ceil(SHRINK);
                continue;
            };
            let page = Page::read(&bytes)?;
            for object in page.items.iter().flatten().map(|object| object.get()) {
                objects.extend(pick(object)?);
                give_way_after(object).await;
            }
            if page.metadata.r#continue.is_empty() {
                return Ok((page.version(), objects));
            }
            rest = path.clone().with("continue", &page.metadata.r#continue);
            if bytes.len() < PAGE_BYTES / 4 {
                length = longest.min(2 * length);
            }
        }
    }
}
