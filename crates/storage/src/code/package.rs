//! Packs a folder as a zip whose bytes depend only on the names, contents and execute bits of its files.

use std::io::{Cursor, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use firesteel_objects::finding::quoted;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::unreadable;

/// Older Pythons cannot import from a zip with over 65,535 entries. This also bounds a walk through many links.
const MOST_ENTRIES: usize = 50_000;
/// The zip is held in memory.
const MOST_BYTES: u64 = 256 << 20;
const DEEPEST: usize = 64;
const PACK_IT_YOURSELF: &str = "name a smaller folder, or make a zip of it yourself";

pub struct Package<'a> {
    /// Each entry's name in the zip, and its file unless it is a folder.
    entries: std::collections::BTreeMap<String, Option<PathBuf>>,
    bytes: u64,
    warnings: &'a mut Vec<String>,
}

/// The last part of a path, also for one such as `.`.
pub fn name_of(path: &Path) -> String {
    let real = path.canonicalize().unwrap_or_default();
    path.file_name().or(real.file_name()).unwrap_or_default().to_string_lossy().into_owned()
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// The name that Python imports the folder by, if it is a regular package.
pub fn package_name(folder: &Path) -> Option<String> {
    Some(name_of(folder)).filter(|name| is_identifier(name) && folder.join("__init__.py").is_file())
}

/// Where in a zip for Python's path the folder's files go. A folder with no `__init__.py` may be a root such as `src`
/// or a namespace package, and nothing tells which, so it is packed as both.
pub fn roots(folder: &Path) -> Vec<String> {
    if let Some(name) = package_name(folder) {
        return vec![format!("{name}/")];
    }
    let name = folder.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| is_identifier(name) && !folder.join(name).exists());
    std::iter::once(String::new()).chain(name.map(|name| format!("{name}/"))).collect()
}

/// Hidden files may hold secrets, and caches and virtual environments suit only this machine.
fn is_left_out(path: &Path, name: &str) -> bool {
    let is_environment = || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| path.join(mark).exists());
    name.starts_with('.') || name == "__pycache__" || name.ends_with(".pyc") || is_environment()
}

impl<'a> Package<'a> {
    pub fn new(warnings: &'a mut Vec<String>) -> Self {
        Self { entries: Default::default(), bytes: 0, warnings }
    }

    /// `root` is empty or ends in a slash.
    pub fn add_folder(&mut self, folder: &Path, root: &str) -> Result<(), String> {
        let shown = quoted(&folder.to_string_lossy());
        self.walk(folder, root, &mut Vec::new()).map_err(|problem| format!("cannot pack {shown}: {problem}"))?;
        match self.entries.values().any(Option::is_some) {
            true => Ok(()),
            false => Err(format!("{shown} has no files to send, apart from hidden ones and caches; check the path")),
        }
    }

    /// `above` has the real paths of the folders that led here.
    fn walk(&mut self, folder: &Path, prefix: &str, above: &mut Vec<PathBuf>) -> Result<(), String> {
        let real = folder.canonicalize().map_err(|error| unreadable(folder, error))?;
        if above.iter().any(|outer| outer.starts_with(&real)) {
            self.leave_out(folder, "it links to a folder above it");
            return Ok(());
        }
        if above.len() == DEEPEST {
            return Err(format!("it is nested deeper than the limit of {DEEPEST} folders; {PACK_IT_YOURSELF}"));
        }
        // Python finds a namespace package only by its folder's own entry.
        if !prefix.is_empty() {
            self.insert(prefix, None)?;
        }
        above.push(real);
        for entry in folder.read_dir().map_err(|error| unreadable(folder, error))? {
            let entry = entry.map_err(|error| unreadable(folder, error))?;
            let (path, name) = (entry.path(), entry.file_name());
            match name.to_str() {
                _ if is_left_out(&path, &name.to_string_lossy()) => {}
                None => self.leave_out(&path, "its name is not UTF-8"),
                Some(name) if path.is_dir() => self.walk(&path, &format!("{prefix}{name}/"), above)?,
                Some(name) if path.is_file() => self.add_file(&path, &format!("{prefix}{name}"))?,
                Some(_) => self.leave_out(&path, "it is a broken link or no regular file"),
            }
        }
        above.pop();
        Ok(())
    }

    fn leave_out(&mut self, path: &Path, reason: &str) {
        self.warnings.push(format!("{} is left out, since {reason}", quoted(&path.to_string_lossy())));
    }

    pub fn add_file(&mut self, path: &Path, name: &str) -> Result<(), String> {
        self.bytes += path.metadata().map_err(|error| unreadable(path, error))?.len();
        if self.bytes > MOST_BYTES {
            return Err(format!("it is larger than the limit of {} MiB; {PACK_IT_YOURSELF}", MOST_BYTES >> 20));
        }
        self.insert(name, Some(path.to_owned()))
    }

    fn insert(&mut self, name: &str, file: Option<PathBuf>) -> Result<(), String> {
        self.entries.insert(name.to_owned(), file);
        match self.entries.len() > MOST_ENTRIES {
            true => Err(format!("it has more than the limit of {MOST_ENTRIES} files and folders; {PACK_IT_YOURSELF}")),
            false => Ok(()),
        }
    }

    pub fn finish(self) -> Result<Vec<u8>, String> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().last_modified_time(DateTime::default());
        for (name, file) in self.entries {
            let Some(path) = file else {
                zip.add_directory(name, options).map_err(|error| error.to_string())?;
                continue;
            };
            // A job may start a program from an unpacked archive.
            let is_program = path.metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
            let options = options.unix_permissions(if is_program { 0o755 } else { 0o644 });
            zip.start_file(name, options.compression_method(CompressionMethod::Deflated))
                .map_err(|error| error.to_string())?;
            let copied =
                std::fs::File::open(&path).and_then(|file| std::io::copy(&mut file.take(MOST_BYTES), &mut zip));
            copied.map_err(|error| unreadable(&path, error))?;
        }
        zip.finish().map(Cursor::into_inner).map_err(|error| error.to_string())
    }
}
