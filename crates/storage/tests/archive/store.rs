//! A store that stops, as if its client had crashed, after so many changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::memory::InMemory;
use object_store::path::Path;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta, ObjectStore,
    PutMultipartOptions, PutOptions, PutPayload, PutResult, Result,
};

#[derive(Debug)]
pub struct Crashing {
    pub files: Arc<InMemory>,
    pub changes_left: Arc<AtomicIsize>,
}

fn spend(changes_left: &AtomicIsize) -> Result<()> {
    let is_alive = changes_left.fetch_sub(1, Ordering::Relaxed) > 0;
    is_alive.then_some(()).ok_or(Error::Generic { store: "test", source: "crashed".into() })
}

impl std::fmt::Display for Crashing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("crashing")
    }
}

#[async_trait::async_trait]
impl ObjectStore for Crashing {
    async fn put_opts(&self, file: &Path, payload: PutPayload, options: PutOptions) -> Result<PutResult> {
        spend(&self.changes_left)?;
        self.files.put_opts(file, payload, options).await
    }

    async fn put_multipart_opts(&self, _: &Path, _: PutMultipartOptions) -> Result<Box<dyn MultipartUpload>> {
        panic!("parts of an upload would be left behind by a crash")
    }

    async fn get_opts(&self, file: &Path, options: GetOptions) -> Result<GetResult> {
        self.files.get_opts(file, options).await
    }

    fn delete_stream(&self, files: BoxStream<'static, Result<Path>>) -> BoxStream<'static, Result<Path>> {
        let changes_left = self.changes_left.clone();
        self.files
            .delete_stream(files.and_then(move |file| std::future::ready(spend(&changes_left).map(|()| file))).boxed())
    }

    fn list(&self, folder: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.files.list(folder)
    }

    async fn list_with_delimiter(&self, folder: Option<&Path>) -> Result<ListResult> {
        self.files.list_with_delimiter(folder).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, options: CopyOptions) -> Result<()> {
        self.files.copy_opts(from, to, options).await
    }
}
