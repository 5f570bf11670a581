//! A folder or an S3 bucket, and the time that it may still take.

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;

const MAX_BYTES: u64 = 2 << 30;

pub struct Remote {
    /// As the user wrote it.
    pub name: String,
    /// `None` for a bucket.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) store: Box<dyn ObjectStore>,
    root: Path,
    runtime: Option<Runtime>,
    timeout: Duration,
    waited: Cell<Duration>,
}

impl Remote {
    /// `location` is a folder or `s3://BUCKET/PREFIX`. All requests together take at most `timeout`.
    pub fn open(location: &str, timeout: Duration) -> Result<Self> {
        let (store, root, folder): (Box<dyn ObjectStore>, _, _) = match location.split_once("://") {
            Some(("s3", rest)) => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let is_name =
                    !bucket.is_empty() && bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
                ensure!(is_name, "a store on S3 is s3://BUCKET/PREFIX, with its credentials in AWS_* variables");
                // Plain HTTP is used only where the user names such an endpoint.
                let builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_allow_http(true);
                // The client's own limit for a request must not come before ours.
                let limit = format!("{}s", timeout.as_secs().min(u32::MAX.into()) + 2);
                let builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), limit);
                let builder = builder.with_retry(RetryConfig { max_retries: 3, ..RetryConfig::default() });
                (Box::new(builder.build()?), Path::parse(prefix)?, None)
            }
            Some((scheme, _)) => bail!("a store is a folder or s3://BUCKET/PREFIX, and not {scheme}://"),
            None => {
                let folder = real(&std::path::absolute(location)?);
                ensure!(!folder.is_file(), "the store {location} is a file, and not a folder");
                let store = LocalFileSystem::new().with_fsync(true);
                (Box::new(store), Path::from_absolute_path(&folder)?, Some(folder))
            }
        };
        let runtime = Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        Ok(Self { name: location.into(), folder, store, root, runtime, timeout, waited: Cell::default() })
    }

    pub(crate) fn path(&self, parts: &[&str]) -> Path {
        parts.iter().fold(self.root.clone(), |path, &part| path.join(part))
    }

    pub(crate) fn wait<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
        let (runtime, started) = (self.runtime.as_ref().context("the store is closed")?, Instant::now());
        let left = self.timeout.saturating_sub(self.waited.get());
        let answer = runtime.block_on(async { tokio::time::timeout(left, request).await });
        self.waited.set(self.waited.get() + started.elapsed());
        let late = |_| anyhow!("it did not answer within {}", humantime::format_duration(self.timeout));
        // Each of these errors repeats its causes, and may quote a whole page.
        answer
            .map_err(late)?
            .map_err(|error| anyhow!(error.to_string().replace('\n', " ").chars().take(400).collect::<String>()))
    }

    pub(crate) fn list(&self, folders: &[Path]) -> Result<Vec<ObjectMeta>> {
        let listings = folders.iter().map(|folder| self.store.list(Some(folder)).try_collect::<Vec<_>>());
        Ok(self.wait(futures_util::future::try_join_all(listings))?.concat())
    }

    /// `None` if it is not there, or is larger than any push can be.
    pub(crate) fn get(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        self.wait(self.download(path))
    }

    pub(crate) async fn download(&self, path: &Path) -> object_store::Result<Option<Vec<u8>>> {
        match self.store.get(path).await {
            Ok(found) if found.meta.size <= MAX_BYTES => Ok(Some(found.bytes().await?.into())),
            Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// All of it appears at once, or nothing.
    pub(crate) fn put(&self, path: &Path, bytes: Vec<u8>) -> Result<()> {
        self.wait(self.store.put(path, bytes.into())).map(drop)
    }

    pub(crate) fn delete(&self, paths: Vec<Path>) -> Result<()> {
        use futures_util::StreamExt;
        let deleted = self.store.delete_stream(futures_util::stream::iter(paths).map(Ok).boxed());
        let is_failure = |result: &_| std::future::ready(!matches!(result, Err(object_store::Error::NotFound { .. })));
        self.wait(deleted.filter(is_failure).try_collect::<Vec<_>>()).map(drop)
    }
}

/// An object's path can hold no `..`, and the folder need not exist yet.
fn real(folder: &std::path::Path) -> PathBuf {
    let from = |above: &std::path::Path| Some(above.canonicalize().ok()?.join(folder.strip_prefix(above).ok()?));
    folder.ancestors().find_map(from).unwrap_or_else(|| folder.into()).components().collect()
}

impl Drop for Remote {
    /// A thread that hangs on a network folder must not hold up the build.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
