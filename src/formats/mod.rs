//! Files to a [`Model`]. Each folder reads one format, or a family of them, into [`Parts`].

mod brackets;
mod diagram;
mod document;
mod dot;
mod graphwalker;
mod inputs;
pub mod names;
mod native;
#[cfg(test)]
pub mod tests;

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Model, Parts};
use crate::source::Source;
use document::Document;

impl Model {
    /// Reads a model from a file in any format that traipse knows. `FILE#2` or `FILE#TITLE` picks one of several
    /// diagrams.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_all(&[path], None)
    }

    pub(crate) fn load_all(paths: &[impl AsRef<Path>], start: Option<&str>) -> Result<Self> {
        let (mut sources, mut pick) = (Vec::new(), None);
        for path in paths.iter().map(AsRef::as_ref) {
            let marked = path.to_str().filter(|_| !path.exists()).and_then(|path| path.rsplit_once('#'));
            let marked = marked.filter(|(file, _)| *file == "-" || Path::new(file).is_file());
            pick = marked.map(|(_, pick)| pick).or(pick);
            sources.push(Source::read(marked.map_or(path, |(file, _)| Path::new(file)))?);
        }
        Self::new(parts(&sources, pick, start)?)
    }

    /// Reads a model from texts. Only GraphWalker models come in several. `start` names where tests begin, in place
    /// of what the files say.
    pub fn read(sources: &[Arc<Source>], start: Option<&str>) -> Result<Self> {
        Self::new(parts(sources, None, start)?)
    }
}

#[derive(Clone, Copy)]
enum Syntax {
    /// YAML or JSON: our own format, or GraphWalker's.
    Document,
    GraphMl,
    Dot,
    /// Mermaid or PlantUML, perhaps in Markdown.
    Diagram,
}

impl Syntax {
    /// What the file's extension says, or else its first words.
    fn of(source: &Source) -> Self {
        let extension = Path::new(&source.name).extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str().unwrap_or_default() {
            "yaml" | "yml" | "json" => Self::Document,
            "graphml" => Self::GraphMl,
            "dot" | "gv" => Self::Dot,
            "mmd" | "mermaid" | "puml" | "plantuml" | "pu" | "iuml" | "wsd" | "md" | "mdx" | "markdown" => {
                Self::Diagram
            }
            _ if diagram::occurs_in(&source.text) => Self::Diagram,
            _ if source.text.trim_start().starts_with('<') => Self::GraphMl,
            _ if dot::begins(&source.text) => Self::Dot,
            _ => Self::Document,
        }
    }
}

fn parts(sources: &[Arc<Source>], pick: Option<&str>, start: Option<&str>) -> Result<Parts> {
    let mut graphs = Vec::new();
    for source in sources {
        if source.text.trim().is_empty() {
            return Err(Diagnostic::new(format!("{} is empty", source.name)));
        }
        let alone = || match sources.len() {
            1 => Ok(()),
            _ => Err(Diagnostic::new(format!("{} is a whole model, and cannot be joined to others", source.name))
                .help("only GraphWalker models come in several files")),
        };
        match Syntax::of(source) {
            Syntax::Diagram => return alone().and_then(|()| diagram::read(source, pick, start)),
            _ if pick.is_some() => {
                return Err(Diagnostic::new(format!("{} has no diagrams to pick from", source.name)));
            }
            Syntax::GraphMl => graphs.push(graphwalker::yed::read(source)?),
            Syntax::Dot => return alone().and_then(|()| dot::read(source, start)),
            Syntax::Document => {
                let document = Document::parse(source)?;
                match document.root().get("models") {
                    Some(models) => graphs.extend(graphwalker::json::read(models)?),
                    None => return alone().and_then(|()| native::read(&document, start)),
                }
            }
        }
    }
    graphwalker::flatten(&graphs, start)
}

/// The name of a model that does not give one: its file's.
fn default_name(source: &Source) -> String {
    Path::new(&source.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn unknown_start<'a>(start: &str, states: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    Diagnostic::new(format!("the model has no state `{start}`")).suggest(start, states)
}

/// The first few of many names, for a message.
fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
