//! The one file: the page's sources, the picture, and the data as JSON.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;

use super::coverage::Standing;
use super::trace::{Move, spelled};
use super::{Findings, Report};
use crate::draw::Picture;
use crate::model::Model;

const PAGE: &str = include_str!("page/page.html");
const STYLES: [&str; 3] =
    [include_str!("page/page.css"), include_str!("page/tables.css"), include_str!("page/charts.css")];

macro_rules! modules {
    ($($name:literal),*) => { &[$(include_str!(concat!("page/", $name, ".js"))),*] };
}

/// Each comes after those that it imports. They are joined into one module, so their top-level names must differ.
const MODULES: &[&str] = modules![
    "dom",
    "words",
    "data",
    "parts",
    "picture",
    "neighbourhood",
    "diagram",
    "steps",
    "overview",
    "failures",
    "tests",
    "transitions",
    "requirements",
    "times",
    "logs",
    "mutants",
    "searches",
    "main"
];

/// A model with more lines than this is shown only by neighbourhoods.
const MOST_LINES: usize = 400;

#[derive(Serialize)]
struct Data<'a> {
    title: &'a str,
    version: &'a str,
    notes: Vec<String>,
    #[serde(flatten)]
    machine: Machine<'a>,
    moves: Vec<&'a Move>,
    #[serde(flatten)]
    found: &'a Findings,
}

#[derive(Default, Serialize)]
struct Machine<'a> {
    states: Vec<State<'a>>,
    start: Vec<u32>,
    transitions: Vec<Transition<'a>>,
    variables: Vec<Variable<'a>>,
}

#[derive(Serialize)]
struct State<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    graph: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<u32>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    requirements: &'a [Arc<str>],
}

#[derive(Serialize)]
struct Transition<'a> {
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<u32>,
    to: u32,
    label: String,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    requirements: &'a [Arc<str>],
    #[serde(flatten)]
    standing: Standing,
}

#[derive(Serialize)]
struct Variable<'a> {
    name: &'a str,
    initial: String,
}

impl Report<'_> {
    pub fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let picture = self.model.map(Picture::of_model);
        let data = Data {
            title: &self.title,
            version: env!("CARGO_PKG_VERSION"),
            notes: self.notes(),
            machine: self.model.zip(picture.as_ref()).map(|(model, it)| self.machine(model, it)).unwrap_or_default(),
            moves: self.tracer.as_ref().map(|tracer| tracer.moves()).unwrap_or_default(),
            found: &self.found,
        };
        let mut pieces = PAGE.split("{{").map(|piece| piece.split_once("}}").unwrap_or(("", piece)));
        pieces.try_for_each(|(slot, rest)| {
            match slot {
                "title" => out.write_all(quick_xml::escape::escape(self.title.as_str()).as_bytes()),
                "style" => out.write_all(STYLES.join("\n").as_bytes()),
                "picture" => picture
                    .iter()
                    .filter(|it| it.lines().len() <= MOST_LINES)
                    .try_for_each(|it| it.write_svg_element(out)),
                // Without a `<`, nothing in the data can end its element.
                "data" => out.write_all(serde_json::to_string(&data)?.replace('<', "\\u003c").as_bytes()),
                "script" => {
                    let mut lines = MODULES.iter().flat_map(|module| module.lines());
                    lines
                        .by_ref()
                        .filter(|line| !line.starts_with("import "))
                        .try_for_each(|line| writeln!(out, "{line}"))
                }
                _ => Ok(()),
            }?;
            out.write_all(rest.as_bytes())
        })
    }

    fn machine<'m>(&self, model: &'m Model, picture: &'m Picture) -> Machine<'m> {
        let states = model.vertices.iter().zip(&picture.nodes).map(|(vertex, node)| State {
            name: &node.name,
            graph: vertex.model.as_deref(),
            parent: vertex.parent.map(|parent| parent.0),
            requirements: &vertex.requirements,
        });
        let edges = model.edges.iter().zip(&picture.arrows).zip(self.coverage.standings());
        let transitions = edges.map(|((edge, arrow), standing)| Transition {
            id: &edge.id,
            from: edge.from.map(|from| from.0),
            to: edge.to.0,
            label: arrow.label.text(),
            requirements: &edge.requirements,
            standing,
        });
        let variables = model.variables.iter().enumerate();
        Machine {
            states: states.collect(),
            start: model[model.initial].vertices.iter().map(|vertex| vertex.0).collect(),
            transitions: transitions.collect(),
            variables: variables
                .map(|(slot, (name, it))| Variable { name, initial: spelled(model, slot, &it.initial) })
                .collect(),
        }
    }
}
