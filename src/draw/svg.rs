//! A picture as SVG. `data-node` and `data-arrows` give positions in the picture, so that the report can colour it.

use std::io::{self, Write};

use quick_xml::escape::escape;

use super::caption::{Caption, Print};
use super::layout::{self, Block, Link, Point, Rect, Route, Size};
use super::{Picture, Shape, joined, one_line};

const STYLE: &str = include_str!("svg.css");
const FONT: &str = "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', monospace";
/// The most arrows that are spelled out on one line.
const MOST_LABELS: usize = 12;
/// Between the labels on one line.
const LEADING: f64 = 7.0;
/// The room before each label for the report's mark.
const MARK_WIDTH: f64 = 15.0;
const HEAD_LENGTH: f64 = 8.0;

/// The arrows between two nodes.
struct Line {
    arrows: Vec<usize>,
    /// Each with the positions in `arrows` that it stands for.
    captions: Vec<(std::ops::Range<usize>, Caption)>,
}

impl Picture {
    /// A file that stands alone, light or dark as its viewer prefers.
    pub fn write_svg(&self, out: &mut dyn Write) -> io::Result<()> {
        self.svg(false, out)
    }

    /// An element for a page that styles it, with room for a mark before each label.
    pub fn write_svg_element(&self, out: &mut dyn Write) -> io::Result<()> {
        self.svg(true, out)
    }

    fn svg(&self, is_marked: bool, out: &mut dyn Write) -> io::Result<()> {
        let (children, indent) = (self.children(), if is_marked { MARK_WIDTH } else { 0.0 });
        let captions: Vec<Caption> = self.nodes.iter().map(Caption::of_node).collect();
        let lines: Vec<Line> = self.lines().into_iter().map(|arrows| self.line(arrows, is_marked)).collect();
        let blocks = self.nodes.iter().zip(&captions).map(|(node, caption)| Block {
            size: match (node.shape, caption.size()) {
                (Shape::Start | Shape::End, _) => Size { width: 14.0, height: 14.0 },
                (Shape::Choice, _) => Size { width: 24.0, height: 24.0 },
                (_, text) => Size { width: (text.width + 32.0).max(72.0), height: text.height + 20.0 },
            },
            parent: node.parent,
            is_start: node.shape == Shape::Start,
        });
        let links = lines.iter().map(|line| {
            let arrow = &self.arrows[line.arrows[0]];
            Link { from: arrow.from, to: arrow.to, label: line.size(indent) }
        });
        let layout = layout::arrange(&blocks.collect::<Vec<_>>(), &links.collect::<Vec<_>>());

        let (width, height) = (layout.size.width.ceil(), layout.size.height.ceil());
        write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#)?;
        writeln!(out, r#"viewBox="0 0 {width} {height}" font-family="{FONT}">"#)?;
        if !is_marked {
            writeln!(out, "<title>{}</title>\n<style>\n{STYLE}</style>", text(&self.title))?;
            writeln!(out, r#"<rect class="paper" width="{width}" height="{height}" rx="8"/>"#)?;
        }
        let mut order: Vec<usize> = (0..self.nodes.len()).collect();
        order.sort_by_key(|&node| self.outward(node).count());
        for node in order {
            self.write_node(node, &captions[node], layout.blocks[node], !children[node].is_empty(), out)?;
        }
        let routed = || lines.iter().zip(&layout.routes);
        routed().try_for_each(|(line, route)| self.write_line(line, route, out))?;
        routed().try_for_each(|(line, route)| self.write_labels(line, route.label, indent, out))?;
        writeln!(out, "</svg>")
    }

    /// An arrow without words still needs a row if it is to carry a mark.
    fn line(&self, arrows: Vec<usize>, is_marked: bool) -> Line {
        let shown = if arrows.len() > MOST_LABELS { MOST_LABELS - 1 } else { arrows.len() };
        let labels = arrows[..shown].iter().map(|&arrow| &self.arrows[arrow].label).enumerate();
        let captions = labels.filter_map(|(position, label)| match Caption::of_label(label) {
            caption if !caption.0.is_empty() => Some((position..position + 1, caption)),
            _ if is_marked && !label.id.is_empty() => {
                Some((position..position + 1, Caption(vec![(Print::Plain, String::new())])))
            }
            _ => None,
        });
        let more = format!("and {} more", arrows.len() - shown);
        let more = (shown < arrows.len()).then(|| (shown..arrows.len(), Caption::of([(Print::Small, &*more)])));
        Line { captions: captions.chain(more).collect(), arrows }
    }

    fn write_node(
        &self,
        index: usize,
        caption: &Caption,
        at: Rect,
        is_frame: bool,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (node, Point { x, y }) = (&self.nodes[index], at.centre());
        write!(out, r#"<g class="{}" data-node="{index}">"#, if is_frame { "frame" } else { "node" })?;
        let mut circle =
            |class, radius| write!(out, r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}"/>"#);
        match node.shape {
            Shape::Start => circle("dot", 6)?,
            Shape::End => circle("ring", 7).and_then(|()| circle("dot", 4))?,
            Shape::Choice => write!(out, r#"<path class="ring" d="M{x:.1},{y:.1}m0,-12l12,12l-12,12l-12,-12z"/>"#)?,
            Shape::State | Shape::Final => {
                let id = if node.id == node.name { "" } else { &node.id };
                write!(out, "<title>{}</title>", joined([text(&node.name), text(id)], "\n"))?;
                write_rect(at, 10.0, out)?;
                if node.shape == Shape::Final && !is_frame {
                    write_rect(at.inset(3.0), 7.0, out)?;
                }
                let left = if is_frame { at.x + 14.0 } else { x - caption.size().width / 2.0 };
                write_rows(caption, Point { x: left, y: at.y + 10.0 }, !is_frame, out)?;
            }
        }
        writeln!(out, "</g>")
    }

    fn write_line(&self, line: &Line, route: &Route, out: &mut dyn Write) -> io::Result<()> {
        let timeout = if line.arrows.iter().all(|&arrow| self.arrows[arrow].is_timeout) { " timeout" } else { "" };
        write!(out, r#"<g class="line{timeout}" data-arrows="{}">"#, numbers(&line.arrows))?;
        let [.., before, tip] = route.curve[..] else { return writeln!(out, "</g>") };
        let length = (tip.x - before.x).hypot(tip.y - before.y).max(f64::EPSILON);
        let (dx, dy) = ((tip.x - before.x) / length, (tip.y - before.y) / length);
        let behind =
            |back: f64, aside: f64| Point { x: tip.x - dx * back - dy * aside, y: tip.y - dy * back + dx * aside };
        write!(out, r#"<path class="stroke" d="M{}C"#, route.curve[0])?;
        route.curve[1..route.curve.len() - 1].iter().try_for_each(|point| write!(out, "{point} "))?;
        let (neck, left, right) = (behind(2.0, 0.0), behind(HEAD_LENGTH, 4.0), behind(HEAD_LENGTH, -4.0));
        writeln!(out, r#"{neck}"/><path class="head" d="M{tip}L{left} {right}z"/></g>"#)
    }

    fn write_labels(&self, line: &Line, at: Rect, indent: f64, out: &mut dyn Write) -> io::Result<()> {
        let mut y = at.y;
        for (positions, caption) in &line.captions {
            let (arrows, height) = (&line.arrows[positions.clone()], caption.size().height + LEADING);
            let labels = arrows.iter().map(|&arrow| &self.arrows[arrow].label);
            let tips = labels.map(|label| text(&joined([&*label.id, &label.text()], ": ")));
            write!(out, r#"<g class="label" data-arrows="{}"><title>{}</title>"#, numbers(arrows), joined(tips, "\n"))?;
            write_rect(Rect { y, height, ..at }.inset(0.7), 4.0, out)?;
            write_rows(caption, Point { x: at.x + 4.0 + indent, y: y + LEADING / 2.0 }, false, out)?;
            writeln!(out, "</g>")?;
            y += height;
        }
        Ok(())
    }
}

impl Line {
    fn size(&self, indent: f64) -> Size {
        self.captions.iter().map(|(_, caption)| caption.size()).fold(Size::default(), |all, size| Size {
            width: all.width.max(size.width + indent + 8.0),
            height: all.height + size.height + LEADING,
        })
    }
}

fn write_rect(Rect { x, y, width, height }: Rect, radius: f64, out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" rx="{radius}"/>"#)
}

fn write_rows(caption: &Caption, corner: Point, is_centred: bool, out: &mut dyn Write) -> io::Result<()> {
    let (x, anchor) = match is_centred {
        true => (corner.x + caption.size().width / 2.0, r#" text-anchor="middle""#),
        false => (corner.x, ""),
    };
    let mut top = corner.y;
    for (print, row) in &caption.0 {
        let kind = match print {
            Print::Name => r#" font-weight="600""#,
            Print::Plain => "",
            Print::Small => r#" class="small""#,
        };
        let (size, y) = (print.font_size(), top + print.font_size() - 0.5);
        write!(out, r#"<text x="{x:.1}" y="{y:.1}" font-size="{size}"{kind}{anchor}>{}</text>"#, escape(row.as_str()))?;
        top += print.row_height();
    }
    Ok(())
}

fn text(text: &str) -> String {
    escape(one_line(text)).into_owned()
}

fn numbers(arrows: &[usize]) -> String {
    joined(arrows.iter().map(usize::to_string), " ")
}
