//! A picture as a Mermaid state diagram.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::{Arrow, Picture, Shape, joined, one_line};

/// Words that Mermaid does not take for the name of a state, in any case.
const KEYWORDS: &str = "accdescr acctitle as class classdef click default direction end hide href note root scale state statediagram style";

struct Writer<'a> {
    picture: &'a Picture,
    children: Vec<Vec<usize>>,
    /// Mermaid's name for each node.
    names: Vec<String>,
    /// By node: the arrows that are written next to it. A `[*]` means the one of the state that it is written in.
    arrows: Vec<Vec<&'a Arrow>>,
    /// By node: its siblings that an arrow joins it to.
    siblings: Vec<Vec<usize>>,
}

impl Picture {
    pub fn write_mermaid(&self, out: &mut dyn Write) -> io::Result<()> {
        let count = self.nodes.len();
        let (mut arrows, mut siblings, mut outermost) = (vec![Vec::new(); count], vec![Vec::new(); count], Vec::new());
        for arrow in &self.arrows {
            let (from, to) = (&self.nodes[arrow.from], &self.nodes[arrow.to]);
            if from.parent == to.parent {
                siblings[arrow.from].push(arrow.to);
                siblings[arrow.to].push(arrow.from);
            }
            match to.shape {
                Shape::End => arrows[arrow.to].push(arrow),
                _ if from.parent == to.parent || from.shape == Shape::Start => arrows[arrow.from].push(arrow),
                _ => outermost.push(arrow),
            }
        }
        let writer = Writer { picture: self, children: self.children(), names: self.mermaid_names(), arrows, siblings };
        writeln!(out, "stateDiagram-v2")?;
        writer.region(&writer.children[count], 1, out)?;
        outermost.into_iter().try_for_each(|arrow| writer.arrow(arrow, "    ", out))
    }

    /// A node goes by its own name where Mermaid allows that.
    fn mermaid_names(&self) -> Vec<String> {
        let is_word = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(name))
        };
        let mut used = FxHashSet::default();
        let names = self.nodes.iter().enumerate().map(|(index, node)| match node.shape {
            Shape::Start | Shape::End => "[*]".into(),
            _ if is_word(&node.name) && used.insert(&node.name) => node.name.to_string(),
            _ => format!("_{index}"),
        });
        names.collect()
    }
}

impl Writer<'_> {
    fn region(&self, nodes: &[usize], depth: usize, out: &mut dyn Write) -> io::Result<()> {
        let indent = "    ".repeat(depth);
        let is_start = |node: &&usize| self.picture.nodes[**node].shape == Shape::Start;
        for &index in nodes.iter().filter(|&&node| self.names[node] != "[*]") {
            let (node, name) = (&self.picture.nodes[index], &self.names[index]);
            let title = joined([&*node.name, &node.note], ", ");
            if node.shape == Shape::Choice {
                writeln!(out, "{indent}state {name} <<choice>>")?;
            } else if title != *name {
                writeln!(out, "{indent}state \"{}\" as {name}", escaped(&title))?;
            } else if self.siblings[index].is_empty() && self.children[index].is_empty() {
                writeln!(out, "{indent}{name}")?;
            }
            if !self.children[index].is_empty() {
                writeln!(out, "{indent}state {name} {{")?;
                for (position, region) in self.regions(index).iter().enumerate() {
                    if position > 0 {
                        writeln!(out, "{indent}    --")?;
                    }
                    self.region(region, depth + 1, out)?;
                }
                writeln!(out, "{indent}}}")?;
            }
        }
        let starts_first = nodes.iter().filter(is_start).chain(nodes.iter().filter(|node| !is_start(node)));
        starts_first.flat_map(|&node| &self.arrows[node]).try_for_each(|arrow| self.arrow(arrow, &indent, out))?;
        let has_end = nodes.iter().any(|&node| self.picture.nodes[node].shape == Shape::End);
        let finals = nodes.iter().filter(|&&node| depth == 1 && self.picture.nodes[node].shape == Shape::Final);
        finals.filter(|_| !has_end).try_for_each(|&node| writeln!(out, "{indent}{} --> [*]", self.names[node]))
    }

    /// The nodes in a state, as parallel regions: one for each start dot that no arrows join to an earlier one.
    fn regions(&self, state: usize) -> Vec<Vec<usize>> {
        let (mut regions, mut met) = (Vec::new(), FxHashSet::default());
        for &start in self.children[state].iter().filter(|&&node| self.picture.nodes[node].shape == Shape::Start) {
            let mut region = Vec::from_iter(met.insert(start).then_some(start));
            let mut next = 0;
            while let Some(&node) = region.get(next) {
                region.extend(self.siblings[node].iter().filter(|&&sibling| met.insert(sibling)));
                next += 1;
            }
            regions.extend((!region.is_empty()).then_some(region));
        }
        regions.resize(regions.len().max(1), Vec::new());
        regions[0].extend(self.children[state].iter().filter(|node| !met.contains(node)));
        regions
    }

    fn arrow(&self, arrow: &Arrow, indent: &str, out: &mut dyn Write) -> io::Result<()> {
        let ends = format!("{indent}{} --> {}", self.names[arrow.from], self.names[arrow.to]);
        writeln!(out, "{}", joined([ends, escaped(&arrow.label.text())], " : "))
    }
}

/// Mermaid's entity codes stand in for what it would read as syntax, HTML or Markdown.
fn escaped(text: &str) -> String {
    let text: Vec<char> = one_line(text).chars().collect();
    let spelled = text.iter().enumerate().map(|(position, &c)| match (c, text.get(position + 1)) {
        ('<' | '&' | '*' | '%', Some(' ' | '=')) | ('&', Some('&')) => c.to_string(),
        ('"' | '#' | ';' | ':' | '<' | '&' | '*' | '%' | '`' | '{' | '}' | '\\' | '$', _) => format!("#{};", c as u32),
        _ => c.to_string(),
    });
    spelled.collect()
}
