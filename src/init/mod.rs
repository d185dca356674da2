//! A first project: the files of `templates/`, or stubs for a model that exists.
//!
//! A project holds its own copy of the adapter library, so that it runs with nothing else installed.

mod stubs;

use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;
use crate::shell::quoted;

/// The JSON Schema of a model.
pub const SCHEMA: &str = include_str!("../../schema/model.schema.json");

/// Files of this repository, each with the name that it has in a project.
macro_rules! files {
    ($from:literal to $to:literal: $($name:literal),*) => {
        vec![$((concat!($to, $name), include_str!(concat!("../../", $from, $name)).to_owned())),*]
    };
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    #[value(alias = "py")]
    Python,
    #[value(aliases = ["javascript", "js"])]
    Node,
    #[value(alias = "rs")]
    Rust,
}

/// A model of the user's, and the arguments that name it.
pub struct Existing<'a> {
    pub model: &'a Model,
    pub files: &'a [PathBuf],
    pub start: Option<&'a str>,
}

pub struct Project {
    pub files: Vec<(&'static str, String)>,
    /// The command line that tests it, in its folder.
    pub command: String,
}

impl Project {
    pub fn new(folder: &Path, language: Language, existing: Option<Existing>) -> Result<Self> {
        let (mut files, arguments) = match existing {
            None => ([files!("templates/" to "": "model.yaml"), language.example()].concat(), "model.yaml".into()),
            Some(Existing { model, files, start }) => {
                let paths = files.iter().map(|file| Ok(quoted(&relative(file, folder)?.to_string_lossy())));
                let words = paths.chain(start.map(|start| Ok(format!("--start {}", quoted(start)))));
                (vec![stubs::adapter(model, language)], words.collect::<Result<Vec<_>>>()?.join(" "))
            }
        };
        let (build, adapter) = match language {
            Language::Python => ("", if cfg!(windows) { "python adapter.py" } else { "python3 adapter.py" }),
            Language::Node => ("", "node adapter.mjs"),
            Language::Rust => ("cargo build && ", "cargo run --quiet"),
        };
        let command = format!("{build}traipse run {arguments} --command \"{adapter}\" --report report.html");
        let step = format!("|\n          {}", command.replace('\n', "\n          "));
        let workflow = include_str!("../../templates/workflow.yml").replace("COMMAND", &step);
        files.extend([("model.schema.json", SCHEMA.into()), (".github/workflows/traipse.yml", workflow)]);
        files.extend(language.library());
        for (_, text) in files.iter_mut().filter(|(name, _)| *name == "adapter.mjs") {
            *text = text.replacen("from \"traipse\";", "from \"./traipse/index.js\";", 1);
        }
        Ok(Self { files, command })
    }

    /// Nothing of the user's is overwritten. A file that is already as it should be is no obstacle.
    pub fn check_room(&self, folder: &Path) -> Result<()> {
        let differs = |path: &Path, text: &str| {
            path.symlink_metadata().is_ok() && std::fs::read(path).ok().as_deref() != Some(text.as_bytes())
        };
        match self.files.iter().map(|(name, text)| (folder.join(name), text)).find(|(path, text)| differs(path, text)) {
            Some((path, _)) => Err(Diagnostic::new(format!("{} exists, so nothing was written", path.display()))
                .help("name a new folder, as in `traipse init model-tests`")),
            None => Ok(()),
        }
    }
}

impl Language {
    fn example(self) -> Vec<(&'static str, String)> {
        match self {
            Self::Python => files!("templates/python/" to "": "adapter.py", "cart.py"),
            Self::Node => files!("templates/node/" to "": "adapter.mjs", "cart.mjs"),
            Self::Rust => files!("templates/rust/" to "src/": "main.rs", "cart.rs"),
        }
    }

    fn library(self) -> Vec<(&'static str, String)> {
        let (mut files, manifest) = match self {
            Self::Python => (
                files!("adapters/python/traipse/" to "traipse/":
                    "__init__.py", "adapter.py", "altwalker.py", "clock.py", "condition.py", "protocol.py", "session.py"),
                ("traipse/py.typed", ""),
            ),
            Self::Node => (
                files!("adapters/node/src/" to "traipse/":
                    "index.js", "adapter.js", "clock.js", "condition.js", "protocol.js", "session.js"),
                ("traipse/package.json", "{ \"type\": \"module\" }\n"),
            ),
            Self::Rust => (
                files!("templates/rust/" to "src/": "protocol.rs"),
                ("Cargo.toml", include_str!("../../templates/rust/manifest.toml")),
            ),
        };
        files.push((manifest.0, manifest.1.into()));
        files
    }
}

/// The way to `file` from `folder`, which need not exist yet.
fn relative(file: &Path, folder: &Path) -> Result<PathBuf> {
    let [file, folder] = [file, folder].map(|path| {
        let path =
            std::path::absolute(path).map_err(|error| Diagnostic::new(format!("{}: {error}", path.display())))?;
        let real = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
        Ok(path.ancestors().find_map(real).unwrap_or(path.clone()))
    });
    let (file, folder): (PathBuf, PathBuf) = (file?, folder?);
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    Ok(folder.components().skip(shared).map(|_| Component::ParentDir).chain(file.components().skip(shared)).collect())
}
