//! `traipse draw`

use std::path::Path;

use clap::{Args, ValueEnum};

use super::model::{ModelFiles, warned};
use super::output::{self, Output};
use super::{Status, terminal};
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::draw::{MOST_LINES, Picture};
use crate::model::Model;
use crate::source::Source;
use crate::users::Users;

const EXAMPLES: &str = "\
Examples:
  traipse draw shop.yaml -o shop.svg
  traipse draw shop.yaml --format mermaid              for a README
  traipse draw large.json --around v_Cart --depth 2 -o cart.svg
  traipse draw users.json -o users.dot                 a user model, for Graphviz";

/// How many lines show the beginning of a model that is too large for one SVG.
const LINES_OF_BEGINNING: usize = 100;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// A picture, which needs no other tool
    #[default]
    Svg,
    /// For Graphviz
    #[value(alias = "gv")]
    Dot,
    /// For Mermaid, which GitHub and GitLab show
    #[value(alias = "mmd")]
    Mermaid,
    /// Mermaid, in a fenced block
    #[value(alias = "md")]
    Markdown,
}

impl output::Format for Format {}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Draw {
    #[command(flatten)]
    model: ModelFiles,
    /// Draw only what lies near this state
    #[arg(long, value_name = "STATE")]
    around: Option<String>,
    /// How many transitions away is near [default: 1]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    #[command(flatten)]
    output: Output<Format>,
}

impl Draw {
    pub fn run(self) -> Result<Status> {
        self.refuse_bitmaps()?;
        let format = self.output.format();
        let mut picture = self.picture()?;
        let centre = |picture: &Picture| self.around.as_ref().map_or(Ok(picture.beginning()), |it| picture.find(it));
        if self.around.is_some() || self.depth.is_some() {
            picture = picture.around(&centre(&picture)?, self.depth.unwrap_or(1), usize::MAX);
        }
        if format == Format::Svg && picture.lines().len() > MOST_LINES {
            let warning = Diagnostic::new(format!("a picture holds {MOST_LINES} lines, so only a part was drawn"));
            let help = "--around and --depth choose the part; DOT and Mermaid have no limit";
            terminal::show(&warning.severity(Severity::Warning).help(help));
            picture = picture.around(&centre(&picture)?, usize::MAX, LINES_OF_BEGINNING);
        }
        self.output.write(|out| match format {
            Format::Svg => picture.write_svg(out),
            Format::Dot => picture.write_dot(out),
            Format::Mermaid => picture.write_mermaid(out),
            Format::Markdown => {
                writeln!(out, "```mermaid")?;
                picture.write_mermaid(out)?;
                writeln!(out, "```")
            }
        })?;
        Ok(Status::Clean)
    }

    fn picture(&self) -> Result<Picture> {
        let only = match &self.model.files[..] {
            // `FILE#2` names a diagram, and no file.
            [file] if file.exists() || file == Path::new("-") => Some(Source::read(file)?),
            _ => None,
        };
        match only {
            Some(source) if Users::is_in(&source) => Ok(Picture::of_users(&Users::read(&source)?)),
            Some(source) => Ok(Picture::of_model(&warned(Model::read(&[source], self.model.start.as_deref())?))),
            None => Ok(Picture::of_model(&self.model.load()?)),
        }
    }

    /// SVG in a file that is named otherwise would open nowhere.
    fn refuse_bitmaps(&self) -> Result<()> {
        let extension = self.output.file.as_ref().and_then(|file| file.extension()).unwrap_or_default();
        match ["png", "jpg", "jpeg", "gif", "webp", "pdf"].iter().find(|kind| extension.eq_ignore_ascii_case(kind)) {
            Some(kind) => Err(Diagnostic::new(format!("traipse does not draw {}", kind.to_uppercase()))
                .help("write an .svg file, which a browser opens, or a .dot file for Graphviz")),
            None => Ok(()),
        }
    }
}
