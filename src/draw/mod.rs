//! Pictures of models and of user models.
//!
//! A [`Picture`] is boxes and labelled arrows, in the author's terms. DOT and Mermaid spell it out for other tools to
//! arrange. For SVG, `layout` arranges it.

mod around;
mod caption;
mod dot;
mod layout;
mod mermaid;
mod model;
mod svg;
#[cfg(test)]
mod tests;
mod users;

use std::sync::Arc;

/// The most lines in an SVG. Arrows with the same ends share a line.
pub const MOST_LINES: usize = 2000;

/// In the picture of a whole model, the first nodes are its vertices and the first arrows its edges, in their order.
#[derive(Default)]
pub struct Picture {
    pub title: String,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

#[derive(Clone, Default)]
pub struct Node {
    pub id: Arc<str>,
    pub name: Arc<str>,
    /// A second line, in small print.
    pub note: String,
    pub shape: Shape,
    /// The node that it lies in.
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    #[default]
    State,
    /// A state in which a test may end.
    Final,
    /// The dot from which an arrow points at a first state.
    Start,
    /// The ringed dot at which a diagram ends.
    End,
    /// The diamond at which arrows branch.
    Choice,
}

#[derive(Clone, Default)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: Label,
    pub is_timeout: bool,
}

/// Any part may be empty.
#[derive(Clone, Default)]
pub struct Label {
    pub id: Arc<str>,
    pub trigger: String,
    pub guard: String,
    pub output: String,
    pub action: String,
}

impl Picture {
    fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds a start dot beside a node, and an arrow from the one to the other.
    fn point_at(&mut self, to: usize, label: Label) {
        let from = self.add(Node { shape: Shape::Start, parent: self.nodes[to].parent, ..Node::default() });
        self.arrows.push(Arrow { from, to, label, is_timeout: false });
    }

    /// The nodes inside each node and, last, those inside none.
    fn children(&self) -> Vec<Vec<usize>> {
        let mut children = vec![Vec::new(); self.nodes.len() + 1];
        for (index, node) in self.nodes.iter().enumerate() {
            children[node.parent.unwrap_or(self.nodes.len())].push(index);
        }
        children
    }

    /// A node, and then those around it, outwards.
    fn outward(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// The arrows, grouped by their ends.
    pub fn lines(&self) -> Vec<Vec<usize>> {
        let mut lines = indexmap::IndexMap::<_, Vec<usize>, rustc_hash::FxBuildHasher>::default();
        for (index, arrow) in self.arrows.iter().enumerate() {
            lines.entry((arrow.from, arrow.to)).or_default().push(index);
        }
        lines.into_values().collect()
    }
}

impl Label {
    /// `trigger [guard] / output; action`
    pub fn text(&self) -> String {
        let effect = joined([&self.output, &self.action], "; ");
        joined([&self.trigger, &enclosed("[", &self.guard, "]"), &enclosed("/ ", &effect, "")], " ")
    }
}

/// The parts that are not empty, with `between` between them.
fn joined(parts: impl IntoIterator<Item = impl AsRef<str>>, between: &str) -> String {
    parts.into_iter().fold(String::new(), |text, part| match part.as_ref() {
        "" => text,
        part if text.is_empty() => part.into(),
        part => text + between + part,
    })
}

fn enclosed(open: &str, text: &str, close: &str) -> String {
    if text.is_empty() { String::new() } else { [open, text, close].concat() }
}

/// The text on one line, without the characters that XML forbids or that turn the direction of writing.
fn one_line(text: &str) -> String {
    let is_unfit = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    joined(text.split_whitespace(), " ").replace(is_unfit, "\u{fffd}")
}
