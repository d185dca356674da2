//! A picture in Graphviz's DOT.

use std::io::{self, Write};

use super::{Picture, Shape, joined, one_line};

impl Picture {
    pub fn write_dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "digraph \"{}\" {{\n  compound=true;", escaped(&self.title))?;
        writeln!(out, "  node [shape=box, style=rounded];")?;
        let children = self.children();
        self.write_dot_nodes(&children, self.nodes.len(), 1, out)?;
        for arrow in &self.arrows {
            let mut attributes = vec![format!("label=\"{}\"", escaped(&arrow.label.text()))];
            attributes.extend(arrow.is_timeout.then(|| "style=dashed".into()));
            // An edge cannot end at a cluster, so it goes to a hidden point inside, and is cut off at the border.
            for (key, end, other) in [("ltail", arrow.from, arrow.to), ("lhead", arrow.to, arrow.from)] {
                if !children[end].is_empty() && !self.outward(other).any(|outer| outer == end) {
                    attributes.push(format!("{key}=cluster_{end}"));
                }
            }
            writeln!(out, "  n{} -> n{} [{}];", arrow.from, arrow.to, attributes.join(", "))?;
        }
        writeln!(out, "}}")
    }

    fn write_dot_nodes(&self, children: &[Vec<usize>], of: usize, depth: usize, out: &mut dyn Write) -> io::Result<()> {
        let indent = "  ".repeat(depth);
        for &index in &children[of] {
            let node = &self.nodes[index];
            let label = format!("label=\"{}\"", joined([escaped(&node.name), escaped(&node.note)], "\\n"));
            if !children[index].is_empty() {
                writeln!(out, "{indent}subgraph cluster_{index} {{\n{indent}  {label}; style=rounded;")?;
                writeln!(out, "{indent}  n{index} [shape=point, style=invis];")?;
                self.write_dot_nodes(children, index, depth + 1, out)?;
                writeln!(out, "{indent}}}")?;
                continue;
            }
            match node.shape {
                Shape::State => writeln!(out, "{indent}n{index} [{label}];"),
                Shape::Final => writeln!(out, "{indent}n{index} [{label}, peripheries=2];"),
                Shape::Choice => writeln!(out, "{indent}n{index} [shape=diamond, label=\"\", width=0.3, height=0.3];"),
                Shape::Start => writeln!(out, "{indent}n{index} [shape=point, width=0.15];"),
                Shape::End => writeln!(out, "{indent}n{index} [shape=point, width=0.15, peripheries=2];"),
            }?;
        }
        Ok(())
    }
}

/// Graphviz reads entities in labels, so an `&` that might begin one is written as one.
fn escaped(text: &str) -> String {
    let text = one_line(text).replace('\\', "\\\\").replace('"', "\\\"");
    text.replace('&', "&amp;").replace("&amp;&amp; ", "&& ")
}
