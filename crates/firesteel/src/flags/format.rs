//! The values of `--output`.

/// The formats of the commands that show jobs. Without one, they print text.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Wide,
    Json,
    Yaml,
}

/// The formats of the commands that print manifests.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ManifestFormat {
    Yaml,
    Json,
}
