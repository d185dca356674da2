//! yEd's GraphML. One file is one model, named after the file, and the labels say all but the shape of the graph.

use std::sync::Arc;

use roxmltree::{Document, Error, Node};
use rustc_hash::FxHashMap;

use super::label::{self, Of};
use super::{Arrow, Element, Graph};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::default_name;
use crate::source::Source;

const MAX_DEPTH: usize = 200;
/// The kinds of node that are vertices. Others, such as notes, are decoration.
const SHAPES: [&str; 6] = ["ShapeNode", "GenericNode", "ImageNode", "TableNode", "GroupNode", "GenericGroupNode"];

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Vertex,
    Start,
    Group,
    Decoration,
}

pub fn read(source: &Arc<Source>) -> Result<Graph> {
    let document = parse(source)?;
    let place = |node: Node| source.place(node.range());
    let error = |node, message: &str| Diagnostic::new(message).at(&place(node));
    let root = document.root_element();
    if !root.has_tag_name("graphml") {
        return Err(error(root, "this XML is not GraphML").help("save the graph from yEd as `.graphml`"));
    }
    if let Some(node) =
        members(root, "node").chain(members(root, "edge")).find(|it| it.ancestors().nth(MAX_DEPTH).is_some())
    {
        return Err(error(node, &format!("this nests deeper than the limit of {MAX_DEPTH}")));
    }
    let (actions, vertices, edges) = Default::default();
    let mut graph =
        Graph { name: default_name(source).into(), start: None, actions, vertices, edges, place: place(root) };

    let mut roles = FxHashMap::default();
    for node in members(root, "node") {
        let id = node.attribute("id").ok_or_else(|| error(node, "this node has no id"))?;
        let role = if node.children().any(|child| child.has_tag_name("graph")) {
            Role::Group
        } else if !data(node).any(|part| SHAPES.contains(&part.tag_name().name())) {
            Role::Decoration
        } else {
            let mut vertex = labelled(source, node, id.into(), Of::Vertex)?;
            // `INIT` runs once, and not on each visit.
            graph.actions.append(&mut vertex.actions);
            if vertex.name.eq_ignore_ascii_case("start") && vertex.shared_state.is_none() {
                Role::Start
            } else {
                graph.vertices.push(vertex);
                Role::Vertex
            }
        };
        if roles.insert(id, role).is_some() {
            return Err(error(node, &format!("two nodes have the id `{id}`")));
        }
    }
    if graph.vertices.is_empty() {
        return Err(error(root, "this graph has no vertices in yEd's format")
            .help("GraphWalker models are drawn in yEd's desktop editor; other GraphML keeps its labels elsewhere"));
    }

    for (position, node) in members(root, "edge").enumerate() {
        let end = |key| {
            let found = node.attribute(key).and_then(|id| Some((id, *roles.get(id)?)));
            found.ok_or_else(|| error(node, &format!("the {key} of this edge is not a node of the graph")))
        };
        let ((from, from_role), (to, to_role)) = (end("source")?, end("target")?);
        let id = node.attribute("id").map_or_else(|| format!("edge{position}"), str::to_owned);
        let element = labelled(source, node, id, Of::Edge)?;
        let refuse = |message| Err(Diagnostic::new(message).at(&element.place));
        match (from_role, to_role) {
            (Role::Vertex, Role::Vertex) => {}
            (Role::Start, Role::Vertex) if element.is_blocked => {}
            (Role::Start, Role::Vertex) => graph.start = Some(element.id.clone()),
            (Role::Decoration, _) | (_, Role::Decoration) if element.name.is_empty() => continue,
            _ if element.is_blocked => continue,
            (_, Role::Start) => return refuse("this edge leads to `Start`, which is not a vertex of the model"),
            _ => return refuse("this edge is attached to a group or a note, and not to a vertex"),
        }
        graph.edges.push(Arrow {
            element,
            source: (from_role == Role::Vertex).then(|| from.into()),
            target: to.into(),
        });
    }
    Ok(graph)
}

fn parse(source: &Arc<Source>) -> Result<Document<'_>> {
    Document::parse(&source.text).map_err(|error| {
        let line = source.text.split_inclusive('\n').take(error.pos().row as usize - 1).map(str::len).sum::<usize>();
        let column = source.text[line..].chars().take(error.pos().col as usize - 1).map(char::len_utf8).sum::<usize>();
        let (at, message) = match error {
            Error::DtdDetected => (
                source.text.find("<!DOCTYPE").unwrap_or(0),
                "a model may not have a DOCTYPE, since entities can expand without limit".into(),
            ),
            Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
                (source.text.trim_end().len().saturating_sub(1), "invalid XML: the file ends too early".into())
            }
            _ => (line + column, format!("invalid XML: {error}").replace(&format!(" at {}", error.pos()), "")),
        };
        Diagnostic::new(message).at(&source.place(at..at + 1))
    })
}

/// The nodes or the edges of the graph and of its groups.
fn members<'a>(root: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    let is_member = |node: &Node| node.parent().is_some_and(|parent| parent.has_tag_name("graph"));
    root.descendants().filter(move |node| node.has_tag_name(tag)).filter(is_member)
}

/// All that yEd has stored on a node or an edge.
fn data<'a>(node: Node<'a, 'a>) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(|child| child.has_tag_name("data")).flat_map(|data| data.descendants())
}

fn labelled(source: &Arc<Source>, node: Node, id: String, of: Of) -> Result<Element> {
    let labels = data(node).filter(|part| part.has_tag_name("NodeLabel") || part.has_tag_name("EdgeLabel"));
    let texts = labels.flat_map(|label| label.children()).filter(Node::is_text);
    let texts: Vec<Node> = texts.filter(|text| text.text().is_some_and(|text| !text.trim().is_empty())).collect();
    let bytes = texts.first().zip(texts.last()).map_or(node.range(), |(a, b)| a.range().start..b.range().end);
    let mut element = Element::new(id, source.place(bytes));
    label::read(&texts.iter().filter_map(Node::text).collect::<Vec<_>>().join("\n"), of, &mut element)?;
    Ok(element)
}
