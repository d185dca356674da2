//! GraphWalker's JSON. Unknown keys are ignored, since its editors add their own.

use super::{Arrow, Code, Element, Graph};
use crate::diagnostic::Result;
use crate::formats::default_name;
use crate::formats::document::{Node, Shape};

/// Reads the value of a file's `models`.
pub fn read(models: Node) -> Result<Vec<Graph>> {
    let graphs: Vec<Graph> = models.items().map(graph).collect::<Result<_>>()?;
    if graphs.is_empty() { Err(models.error("`models` is empty")) } else { Ok(graphs) }
}

fn graph(node: Node) -> Result<Graph> {
    node.entries("a model")?;
    let place = node.place();
    let name = text(node, "name")?.or(text(node, "id")?).unwrap_or_else(|| default_name(&place.source));
    let vertices = list(node, "vertices").enumerate().map(|(position, vertex)| {
        Ok(Element { shared_state: text(vertex, "sharedState")?, ..element(vertex, "vertex", position)? })
    });
    let edges = list(node, "edges").enumerate().map(|(position, edge)| {
        let element = element(edge, "edge", position)?;
        Ok(Arrow {
            element: Element { guard: edge.get("guard").map(code).transpose()?.flatten(), ..element },
            source: text(edge, "sourceVertexId")?,
            target: text(edge, "targetVertexId")?.ok_or_else(|| edge.error("this edge has no `targetVertexId`"))?,
        })
    });
    Ok(Graph {
        name: name.into(),
        start: text(node, "startElementId")?,
        actions: actions(node)?,
        vertices: vertices.collect::<Result<_>>()?,
        edges: edges.collect::<Result<_>>()?,
        place,
    })
}

fn element(node: Node, kind: &str, position: usize) -> Result<Element> {
    if node.shape() != Shape::Map {
        return Err(node.error(format!("each {kind} must be a map of keys and values")));
    }
    let id = text(node, "id")?.unwrap_or_else(|| format!("{kind}{position}"));
    let blocked = node.get("properties").and_then(|properties| properties.get("blocked")?.scalar());
    let requirements = list(node, "requirements").map(filled).filter_map(Result::transpose);
    Ok(Element {
        name: text(node, "name")?.unwrap_or_default(),
        actions: actions(node)?,
        requirements: requirements.map(|name| Ok(name?.trim().into())).collect::<Result<_>>()?,
        is_blocked: blocked.is_some_and(|value| value.eq_ignore_ascii_case("true")),
        ..Element::new(id, node.place())
    })
}

fn list<'a>(node: Node<'a>, key: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    node.get(key).into_iter().flat_map(Node::items)
}

/// A scalar's text, unless it is blank: Studio saves a field that was cleared as `""`.
fn filled(node: Node<'_>) -> Result<Option<&str>> {
    let text = node.scalar().ok_or_else(|| node.error("this must be a single text"))?;
    Ok(Some(text).filter(|text| !node.is_null() && !text.trim().is_empty()))
}

fn text(node: Node, key: &str) -> Result<Option<String>> {
    Ok(node.get(key).map(filled).transpose()?.flatten().map(str::to_owned))
}

fn code(node: Node) -> Result<Option<Code>> {
    Ok(filled(node)?.map(|text| Code { text: text.into(), place: node.place() }))
}

fn actions(node: Node) -> Result<Vec<Code>> {
    list(node, "actions").map(code).filter_map(Result::transpose).collect()
}
