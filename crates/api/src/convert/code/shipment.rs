//! Decides under which name, and by which way, each local file reaches the driver.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firesteel_objects::finding::quoted;
use firesteel_objects::json::{self, Object};
use firesteel_objects::{Finding, names};
use firesteel_spark::uri;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use super::Purpose;
use super::mount::{FOLDER, config_map_of, mount};

pub const UPLOAD_PATH_KEY: &str = "spark.kubernetes.file.upload.path";
/// Kubernetes' limit for the values of one ConfigMap.
pub const CONFIG_MAP_BYTES: u64 = 1 << 20;
/// Each file adds to the job's spec and to the driver's settings.
const MOST_FILES: usize = 1000;
/// This leaves room for a hash in a ConfigMap's key and in a file's name.
const LONGEST_NAME: usize = 200;
/// Spark takes these for a separator or a pattern, or cannot make a URI of them.
const UNFIT: &str = ",#*?[]{}\\/:%^`|";

pub enum Content {
    Held(Vec<u8>),
    /// A file that is too large for a ConfigMap, with its SHA-256 in hexadecimal.
    OnDisk {
        path: PathBuf,
        size: u64,
        digest: String,
    },
}

pub struct LocalFile {
    /// The file or folder, as the user named it.
    pub source: String,
    pub name: String,
    pub content: Content,
}

pub struct Upload {
    pub file: LocalFile,
    /// Its folder is named by the file's hash, so whatever is there already is the same file.
    pub destination: String,
}

/// The files of one job.
#[derive(Default)]
pub struct Shipment {
    upload_path: Option<String>,
    /// Spark puts all of a job's files into one folder, so no two may share a name.
    placed: BTreeMap<String, Placed>,
    held: BTreeMap<String, Vec<u8>>,
    uploads: Vec<Upload>,
}

#[derive(Clone)]
struct Placed {
    source: String,
    digest: String,
    location: String,
}

impl Content {
    pub fn size(&self) -> u64 {
        match self {
            Self::Held(bytes) => bytes.len() as u64,
            Self::OnDisk { size, .. } => *size,
        }
    }

    fn digest(&self) -> String {
        match self {
            Self::Held(bytes) => names::hex_digest(bytes),
            Self::OnDisk { digest, .. } => digest.clone(),
        }
    }
}

impl Shipment {
    pub fn new(upload_path: Option<&str>) -> Self {
        let upload_path = upload_path.map(str::trim).filter(|path| !path.is_empty());
        Self { upload_path: upload_path.map(|path| path.trim_end_matches('/').to_owned()), ..Self::default() }
    }

    /// Returns where the driver will find the file. `alias` is the name that the job knows it by, if that is another.
    pub fn add(&mut self, purpose: Purpose, mut file: LocalFile, alias: Option<&str>) -> Result<String, String> {
        let (known_as, digest) = (alias.unwrap_or(&file.name).to_owned(), file.content.digest());
        let is_bundle = [".zip", ".egg", ".jar"].iter().any(|ending| known_as.ends_with(ending));
        // The job opens a file, and imports a module, by its name. Nothing depends on the other names.
        let keeps_name = purpose == Purpose::File || (purpose == Purpose::Module && !is_bundle);
        if keeps_name || purpose == Purpose::Archive {
            check_name(&known_as, &file.source)?;
        }
        file.name = if keeps_name { known_as.clone() } else { plain_name(&file.name) };
        if !keeps_name && self.placed.get(&file.name).is_some_and(|other| other.digest != digest) {
            file.name = format!("{}-{}", &digest[..8], file.name);
        }
        let is_aliased = purpose == Purpose::Archive && known_as != file.name;
        let placed = match self.holder_of(&file.name, &file.source, &digest)? {
            Some(placed) => placed,
            None => self.place(file, digest)?,
        };
        if !is_aliased {
            return Ok(placed.location);
        }
        // An archive is unpacked beside the other files. No file has a digest of this form.
        let unpacked = Placed { digest: format!("{} unpacked", placed.digest), ..placed };
        self.holder_of(&known_as, &unpacked.source, &unpacked.digest)?;
        let location = format!("{}#{}", unpacked.location, escaped(&known_as));
        self.placed.insert(known_as, unpacked);
        Ok(location)
    }

    /// The same file under this name, if it was added before.
    fn holder_of(&self, name: &str, source: &str, digest: &str) -> Result<Option<Placed>, String> {
        match self.placed.get(name) {
            Some(other) if other.digest != digest => Err(format!(
                "{} and {} would both be {} in Spark's folder of files; rename one, or write FILE#NAME",
                quoted(&other.source),
                quoted(source),
                quoted(name)
            )),
            same => Ok(same.cloned()),
        }
    }

    fn place(&mut self, file: LocalFile, digest: String) -> Result<Placed, String> {
        if self.placed.len() >= MOST_FILES {
            return Err(format!("takes the job past the limit of {MOST_FILES} local files; name their folder instead"));
        }
        let (source, name, room) = (file.source.clone(), file.name.clone(), CONFIG_MAP_BYTES - self.held_bytes());
        let location = match file.content {
            Content::Held(bytes) if bytes.len() as u64 <= room => {
                self.held.insert(name.clone(), bytes);
                format!("file://{FOLDER}/{}", escaped(&name))
            }
            _ => {
                let base = self.upload_path.as_deref().unwrap_or_default();
                let destination = format!("{base}/spark-upload-{}/{}", &digest[..32], escaped(&name));
                self.uploads.push(Upload { file, destination: destination.clone() });
                destination
            }
        };
        let placed = Placed { source, digest, location };
        self.placed.insert(name, placed.clone());
        Ok(placed)
    }

    fn held_bytes(&self) -> u64 {
        self.held.values().map(|bytes| bytes.len() as u64).sum()
    }

    /// Fails if a file must be uploaded, and there is nowhere to put it.
    pub fn check(&self) -> Result<(), Finding> {
        let files = self.uploads.iter().map(|upload| &upload.file);
        let Some(largest) = files.clone().max_by_key(|file| file.content.size()) else { return Ok(()) };
        let total = self.held_bytes() + files.map(|file| file.content.size()).sum::<u64>();
        let problem = match &self.upload_path {
            None => format!(
                "is needed, since the code takes {} KiB, of which {} takes {} KiB, and a ConfigMap holds {} KiB; \
                 set it to a place that you can write and the driver can read, such as s3a://my-bucket/uploads",
                total.div_ceil(1024),
                quoted(&largest.source),
                largest.content.size().div_ceil(1024),
                CONFIG_MAP_BYTES >> 10
            ),
            Some(path) if path.contains("${") => {
                "has a ${…} reference that is unknown here; write the value out".into()
            }
            Some(_) => return Ok(()),
        };
        Err(Finding::error(UPLOAD_PATH_KEY, problem))
    }

    /// Mounts the files that need no upload in the job's driver. Returns their ConfigMap, and the other files.
    pub fn finish(self, job: &mut Value) -> Result<(Option<Value>, Vec<Upload>), Finding> {
        self.check()?;
        if self.held.is_empty() {
            return Ok((None, self.uploads));
        }
        let (mut content, mut items) = (Object::new(), Vec::new());
        let needs_items = !self.held.keys().all(|name| is_plain_name(name));
        for (name, bytes) in self.held {
            let key = match is_plain_name(&name) {
                true => name.clone(),
                false => format!("{}-{}", &names::hex_digest(name.as_bytes())[..8], plain_name(&name)),
            };
            items.push(json!({"key": key, "path": name}));
            match as_text(&bytes) {
                Some(text) => json::extend(&mut content, "data", [(key, text)]),
                None => json::extend(&mut content, "binaryData", [(key, json!(ByteString(bytes)))]),
            }
        }
        let config_map = config_map_of(job, &content.into());
        let source = json!({"name": config_map["metadata"]["name"], "items": needs_items.then_some(items)});
        mount(job, crate::convert::fields(source));
        Ok((Some(config_map), self.uploads))
    }
}

/// Text stays readable in the ConfigMap, unless YAML would change one of its characters or JSON would swell it.
fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_odd = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    str::from_utf8(bytes).ok().filter(|text| !text.contains(is_odd))
}

/// Whether the name can be a ConfigMap's key, and is the same in a URI and in every locale.
pub fn is_plain_name(name: &str) -> bool {
    plain_name(name) == name
}

/// Keeps the ending, by which Spark tells what a file is.
fn plain_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '-' | '_'), "_");
    let plain = &plain[plain.len().saturating_sub(LONGEST_NAME)..];
    if plain.starts_with("..") || matches!(plain, "" | ".") { format!("_{plain}") } else { plain.to_owned() }
}

fn check_name(name: &str, source: &str) -> Result<(), String> {
    let problem = match name.chars().find(|c| UNFIT.contains(*c) || c.is_control()) {
        Some(unfit) => format!("has {unfit:?} in it"),
        None if name.len() > LONGEST_NAME => format!("is longer than {LONGEST_NAME} bytes"),
        None if name.starts_with("..") || matches!(name, "" | ".") => "is empty or starts with dots".to_owned(),
        None => return Ok(()),
    };
    let (name, source) = (quoted(name), quoted(source));
    Err(format!("Spark cannot send {source} as {name}, which {problem}; rename it, or write FILE#NAME"))
}

fn escaped(name: &str) -> String {
    uri::file_uri(name).split_off("file:".len())
}
