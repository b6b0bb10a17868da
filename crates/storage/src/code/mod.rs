//! Finds and reads the files of this machine that a job names.

mod package;

use std::io::Read;
use std::path::{Path, PathBuf};

use firesteel_api::convert::code::{CONFIG_MAP_BYTES, Content, LocalFile, Purpose, Shipment, is_plain_name};
use firesteel_objects::finding::quoted;
use firesteel_spark::conf::list_items;
use firesteel_spark::uri;
use sha2::{Digest, Sha256};

use crate::files::CHUNK_BYTES;
use package::Package;

/// Adds a job's local files to its shipment.
pub struct Collector {
    /// What relative paths start from.
    base: PathBuf,
    pub shipment: Shipment,
    /// The files and folders that were added, as the user named them.
    pub sources: Vec<String>,
    pub warnings: Vec<String>,
}

/// Where the driver finds what it is to run.
pub struct Program {
    pub main: String,
    /// The packed folder that `main` starts, if the program is a folder.
    pub module: Option<String>,
}

impl Collector {
    pub fn new(base: PathBuf, shipment: Shipment) -> Self {
        Self { base, shipment, sources: Vec::new(), warnings: Vec::new() }
    }

    /// The path on this machine that a location names. A name that exists is taken as it is, whatever is in it.
    pub fn path_of(&self, location: &str) -> Option<PathBuf> {
        let literal = Some(self.base.join(location)).filter(|path| !location.is_empty() && path.exists());
        literal.or_else(|| Some(self.base.join(uri::submitter_path(location)?)))
    }

    /// Adds a script, a jar, or a folder with a `__main__.py`.
    pub fn add_program(&mut self, location: &str) -> Result<Program, String> {
        let Some(folder) = self.path_of(location).filter(|path| path.is_dir()) else {
            return Ok(Program { main: self.add(Purpose::Main, location)?.concat(), module: None });
        };
        let entry = folder.join("__main__.py");
        if !entry.is_file() {
            return Err(format!("{} is a folder with no __main__.py; name the script to run", quoted(location)));
        }
        let (name, content) = match package::package_name(&folder) {
            // As with `python -m`, the package's relative imports must work. No module can have this file's name.
            Some(name) => {
                let start =
                    format!("import runpy\n\nrunpy.run_module({name:?}, run_name=\"__main__\", alter_sys=True)\n");
                ("run-package.py", Content::Held(start.into()))
            }
            None => ("__main__.py", read(&entry)?),
        };
        let file = LocalFile { source: location.to_owned(), name: name.to_owned(), content };
        let main = self.shipment.add(Purpose::Main, file, None)?;
        Ok(Program { main, module: self.add_path(Purpose::Module, &folder, None).map(Some)? })
    }

    /// Adds the local files of a main location or a list, and returns the driver's locations for all that it names.
    pub fn add(&mut self, purpose: Purpose, list: &str) -> Result<Vec<String>, String> {
        let is_one = purpose == Purpose::Main || (list.contains(',') && self.base.join(list).exists());
        let mut locations = Vec::new();
        for location in if is_one { vec![list] } else { list_items(list).collect() } {
            let Some(path) = self.path_of(location) else {
                locations.push(location.to_owned());
                continue;
            };
            let alias = uri::split_fragment(location).1.strip_prefix('#').filter(|_| path != self.base.join(location));
            for path in self.matches(purpose, location, path)? {
                locations.push(self.add_path(purpose, &path, alias)?);
            }
        }
        Ok(locations)
    }

    /// The files that a pattern matches, or else the one path.
    fn matches(&self, purpose: Purpose, location: &str, path: PathBuf) -> Result<Vec<PathBuf>, String> {
        let pattern = uri::submitter_path(location).filter(|pattern| pattern.contains(['*', '?', '[']));
        let Some(pattern) = pattern.filter(|_| purpose != Purpose::Main && !path.exists()) else {
            return Ok(vec![path]);
        };
        let whole = Path::new(&glob::Pattern::escape(&self.base.to_string_lossy())).join(pattern);
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let found = glob::glob_with(&whole.to_string_lossy(), options)
            .map_err(|error| format!("{} is no pattern: {}", quoted(location), error.msg))?;
        let files = Vec::from_iter(found.flatten().filter(|path| path.is_file()));
        if files.is_empty() { Err(format!("{} matches no file; check the path", quoted(location))) } else { Ok(files) }
    }

    fn add_path(&mut self, purpose: Purpose, path: &Path, alias: Option<&str>) -> Result<String, String> {
        let source = path.display().to_string();
        let own = package::name_of(path);
        let known_as = alias.unwrap_or(&own);
        let (name, content, alias) = match purpose {
            Purpose::Module if path.is_dir() => (format!("{own}.zip"), self.pack(path, &package::roots(path))?, None),
            Purpose::Archive if path.is_dir() => (format!("{own}.zip"), self.pack(path, &[""])?, Some(known_as)),
            _ if path.is_dir() => {
                let way_out = match purpose {
                    Purpose::Main => "name the script in it",
                    Purpose::Jar => "write FOLDER/*.jar",
                    _ => "write FOLDER/* for its files, or list it among the archives",
                };
                return Err(format!("{} is a folder; {way_out}", quoted(&source)));
            }
            // A JVM cannot open such a name in every locale, but Python finds it in a zip.
            Purpose::Module if known_as.ends_with(".py") && !is_plain_name(known_as) => {
                ensure_is_file(path)?;
                let mut package = Package::new(&mut self.warnings);
                package.add_file(path, known_as)?;
                (format!("{known_as}.zip"), Content::Held(package.finish()?), None)
            }
            _ => (own.clone(), read(path)?, alias),
        };
        if !self.sources.contains(&source) {
            self.sources.push(source.clone());
        }
        self.shipment.add(purpose, LocalFile { source, name, content }, alias)
    }

    fn pack(&mut self, folder: &Path, roots: &[impl AsRef<str>]) -> Result<Content, String> {
        let mut package = Package::new(&mut self.warnings);
        roots.iter().try_for_each(|root| package.add_folder(folder, root.as_ref()))?;
        package.finish().map(Content::Held)
    }
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> String {
    format!("cannot read {}: {error}", quoted(&path.to_string_lossy()))
}

/// Opening a pipe or a device could wait for ever.
fn ensure_is_file(path: &Path) -> Result<(), String> {
    match path.metadata() {
        Ok(found) if found.is_file() => Ok(()),
        Ok(_) => Err(unreadable(path, "it is not a regular file")),
        Err(error) => Err(unreadable(path, error) + "; check the path, or write local:// for a file inside the image"),
    }
}

fn read(path: &Path) -> Result<Content, String> {
    ensure_is_file(path)?;
    let read = || {
        let (mut file, mut start) = (std::fs::File::open(path)?, Vec::new());
        let mut size = file.by_ref().take(CONFIG_MAP_BYTES + 1).read_to_end(&mut start)? as u64;
        if size <= CONFIG_MAP_BYTES {
            return std::io::Result::Ok(Content::Held(start));
        }
        let (mut hash, mut chunk) = (Sha256::new_with_prefix(start), vec![0; CHUNK_BYTES]);
        loop {
            match file.read(&mut chunk)? {
                0 => return Ok(Content::OnDisk { path: path.to_owned(), size, digest: hexadecimal(hash) }),
                length => {
                    hash.update(&chunk[..length]);
                    size += length as u64;
                }
            }
        }
    };
    read().map_err(|error| unreadable(path, error))
}

pub(crate) fn hexadecimal(hash: Sha256) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
