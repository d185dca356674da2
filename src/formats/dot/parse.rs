//! DOT's grammar (graphviz.org/doc/info/lang.html), keeping only the attributes that mean something to a model.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::lexer::{self, Kind, Token};
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Source;

const MAX_DEPTH: usize = 100;
/// `{a b c} -> {d e f}` makes many edges of few words.
const MAX_EDGES: usize = 10_000_000;

#[derive(Default)]
pub struct Graph<'a> {
    pub nodes: IndexMap<Cow<'a, str>, Node<'a>, FxBuildHasher>,
    pub edges: Vec<Edge<'a>>,
}

pub struct Node<'a> {
    pub attributes: Attributes<'a>,
    /// Its first mention.
    pub bytes: Range<usize>,
}

pub struct Edge<'a> {
    pub from: usize,
    pub to: usize,
    pub attributes: Attributes<'a>,
    pub bytes: Range<usize>,
}

#[derive(Clone, Default)]
pub struct Attributes<'a> {
    pub label: Option<Cow<'a, str>>,
    pub is_html: bool,
    pub shape: Shape,
    pub is_invisible: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shape {
    /// A point, or no outline at all: how the origin of a start arrow is drawn.
    Faint,
    Record,
    #[default]
    Other,
}

/// What `node [...]` and `edge [...]` have set so far in a graph or subgraph.
#[derive(Clone, Default)]
struct Defaults<'a> {
    node: Attributes<'a>,
    edge: Attributes<'a>,
}

struct Parser<'a> {
    source: &'a Arc<Source>,
    next: Token<'a>,
    /// Where the last token that was taken ends.
    end: usize,
    graph: Graph<'a>,
    /// Every mention of a node in the open statement, so that a subgraph is a range of these.
    mentions: Vec<usize>,
    /// In a strict graph, the pairs of nodes that an edge joins.
    joined: Option<FxHashSet<(usize, usize)>>,
}

pub fn parse(source: &Arc<Source>) -> Result<Graph<'_>> {
    let next = lexer::token(&source.text, 0);
    let mut parser = Parser { source, next, end: 0, graph: Graph::default(), mentions: Vec::new(), joined: None };
    parser.joined = parser.keyword("strict").then(FxHashSet::default);
    if parser.next.is_keyword("graph") {
        return Err(parser.error("this graph is undirected").help("a state machine is a `digraph`, with `->`"));
    }
    if !parser.keyword("digraph") {
        return Err(parser.expected("`digraph`"));
    }
    if parser.next.kind != Kind::Sign(b'{') {
        parser.id("`{`")?;
    }
    parser.body(Defaults::default(), 0)?;
    parser.sign(b';');
    match parser.next.kind {
        Kind::End => Ok(parser.graph),
        _ => Err(parser.error("the graph has ended before this").help("a file holds one graph")),
    }
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Token<'a> {
        self.end = self.next.bytes.end;
        std::mem::replace(&mut self.next, lexer::token(&self.source.text, self.end))
    }

    fn skip_if(&mut self, is_next: bool) -> bool {
        is_next.then(|| self.take()).is_some()
    }

    fn sign(&mut self, sign: u8) -> bool {
        self.skip_if(self.next.kind == Kind::Sign(sign))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_if(self.next.is_keyword(keyword))
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&self.source.place(self.next.bytes.clone()))
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        let error = self.error(format!("invalid DOT: expected {wanted}"));
        match self.next.kind {
            Kind::Unclosed => self.error(format!("invalid DOT: this `{}` is never closed", self.next.text)),
            Kind::End => error.at(&self.source.place(self.end.saturating_sub(1)..self.end)).help("the file ends here"),
            Kind::Sign(b'-') => error.help("an edge is written `->`, and a name with `-` goes in quotes"),
            Kind::Sign(b'/') => error.help("a label with `/` goes in quotes"),
            _ => error,
        }
    }

    fn id(&mut self, wanted: &str) -> Result<Token<'a>> {
        if !matches!(self.next.kind, Kind::Word | Kind::Quoted | Kind::Html) {
            return Err(self.expected(wanted));
        }
        let mut id = self.take();
        while id.kind == Kind::Quoted && self.sign(b'+') {
            if self.next.kind != Kind::Quoted {
                return Err(self.expected("a string"));
            }
            id.text.to_mut().push_str(&self.take().text);
        }
        Ok(id)
    }

    fn body(&mut self, mut defaults: Defaults<'a>, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("this nests deeper than the limit of {MAX_DEPTH}")));
        }
        if !self.sign(b'{') {
            return Err(self.expected("`{`"));
        }
        while !self.sign(b'}') {
            if self.keyword("node") {
                self.attributes(&mut defaults.node)?;
            } else if self.keyword("edge") {
                self.attributes(&mut defaults.edge)?;
            } else if self.keyword("graph") {
                self.attributes(&mut Attributes::default())?;
            } else if !self.sign(b';') {
                self.statement(&defaults, depth)?;
            }
            if depth == 0 {
                self.mentions.clear();
            }
        }
        Ok(())
    }

    /// A node, a subgraph, a chain of edges between those, or an attribute of the graph.
    fn statement(&mut self, defaults: &Defaults<'a>, depth: usize) -> Result<()> {
        let start = self.next.bytes.start;
        let mut ends = vec![self.operand(defaults, depth)?];
        while self.skip_if(self.next.kind == Kind::Arrow) {
            ends.push(self.operand(defaults, depth)?);
        }
        if let [only] = &ends[..] {
            let list = (self.next.clone(), self.end);
            // The same list is read once for each node, since it changes only the attributes that it names.
            for mention in only.clone().filter(|_| list.0.kind == Kind::Sign(b'[')) {
                (self.next, self.end) = list.clone();
                let mut attributes = std::mem::take(&mut self.graph.nodes[self.mentions[mention]].attributes);
                self.attributes(&mut attributes)?;
                self.graph.nodes[self.mentions[mention]].attributes = attributes;
            }
            return Ok(());
        }
        let mut attributes = defaults.edge.clone();
        self.attributes(&mut attributes)?;
        let error = |message: &str| Diagnostic::new(message).at(&self.source.place(start..self.end));
        for pair in ends.windows(2) {
            if self.graph.edges.len() + pair[0].len() * pair[1].len() > MAX_EDGES {
                return Err(error("the graph expands past the limit of 10,000,000 edges"));
            }
            for &from in &self.mentions[pair[0].clone()] {
                for &to in &self.mentions[pair[1].clone()] {
                    if self.joined.as_mut().is_some_and(|joined| !joined.insert((from, to))) {
                        return Err(error("a strict graph merges this edge with an earlier one").help("drop `strict`"));
                    }
                    self.graph.edges.push(Edge { from, to, attributes: attributes.clone(), bytes: start..self.end });
                }
            }
        }
        Ok(())
    }

    /// Reads nodes or a subgraph, and gives their place in `mentions`.
    fn operand(&mut self, defaults: &Defaults<'a>, depth: usize) -> Result<Range<usize>> {
        let first = self.mentions.len();
        if self.keyword("subgraph") || self.next.kind == Kind::Sign(b'{') {
            if self.next.kind != Kind::Sign(b'{') {
                self.id("`{`")?;
            }
            self.body(defaults.clone(), depth + 1)?;
            return Ok(first..self.mentions.len());
        }
        loop {
            let id = self.id("a node or `}`")?;
            if self.sign(b'=') {
                return self.id("a value").map(|_| first..first);
            }
            while self.sign(b':') {
                self.id("a port")?;
            }
            let entry = self.graph.nodes.entry(id.text);
            self.mentions.push(entry.index());
            entry.or_insert_with(|| Node { attributes: defaults.node.clone(), bytes: id.bytes });
            if !self.sign(b',') {
                return Ok(first..self.mentions.len());
            }
        }
    }

    fn attributes(&mut self, attributes: &mut Attributes<'a>) -> Result<()> {
        while self.sign(b'[') {
            while !self.sign(b']') {
                let key = self.id("an attribute or `]`")?;
                if !self.sign(b'=') {
                    return Err(self.expected("`=`"));
                }
                attributes.set(&key.text, self.id("a value")?);
                let _ = self.sign(b',') || self.sign(b';');
            }
        }
        Ok(())
    }
}

impl<'a> Attributes<'a> {
    fn set(&mut self, key: &str, value: Token<'a>) {
        let is = |known: &str| key.eq_ignore_ascii_case(known);
        let is_unlabelled = self.label.as_ref().is_none_or(|label| label.is_empty());
        if is("label") || (is("xlabel") && is_unlabelled) {
            (self.is_html, self.label) = (value.kind == Kind::Html, Some(value.text));
        } else if is("style") {
            self.is_invisible = value.text.contains("invis");
        } else if is("shape") {
            self.shape = match &*value.text.to_lowercase() {
                "point" | "none" | "plain" | "plaintext" => Shape::Faint,
                "record" | "mrecord" => Shape::Record,
                _ => Shape::Other,
            };
        }
    }
}
