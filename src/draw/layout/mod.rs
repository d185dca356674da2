//! Arranges nested blocks and labelled links in layers, from top to bottom.
//!
//! The method is that of Sugiyama, Tagawa and Toda (1981): `rank` gives each block a layer, `grid` orders the layers
//! and places their slots, and `curve` draws the links through theirs. A label is a slot of its own, between two ranks,
//! so nothing overlaps. A block that holds others is arranged first, with ports in its top and bottom for the links
//! that cross its border, and is then one slot in the level around it.

mod curve;
mod grid;
mod level;
mod rank;

use std::fmt;

/// How far a loop reaches out from the right side of its block.
const LOOP_WIDTH: f64 = 30.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub width: f64,
    pub height: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub struct Block {
    /// For a block that holds others, the size of its heading.
    pub size: Size,
    pub parent: Option<usize>,
    /// Reading begins here.
    pub is_start: bool,
}

/// A block has at most one link to itself.
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub label: Size,
}

#[derive(Default)]
pub struct Layout {
    pub size: Size,
    pub blocks: Vec<Rect>,
    pub routes: Vec<Route>,
}

#[derive(Clone, Default)]
pub struct Route {
    /// A point, and then three for each cubic Bézier curve.
    pub curve: Vec<Point>,
    pub label: Rect,
}

pub fn arrange(blocks: &[Block], links: &[Link]) -> Layout {
    let drawing = level::Nest::new(blocks, links).arrange();
    let mut layout = Layout { size: drawing.size, ..Layout::default() };
    layout.blocks.resize(blocks.len(), Rect::default());
    layout.routes.resize(links.len(), Route::default());
    drawing.blocks.into_iter().for_each(|(block, rect)| layout.blocks[block] = rect);
    drawing.labels.into_iter().for_each(|(link, rect)| layout.routes[link].label = rect);
    let mut points = vec![Vec::new(); links.len()];
    drawing.points.into_iter().for_each(|(link, point)| points[link].push(point));
    for ((link, route), mut points) in links.iter().zip(&mut layout.routes).zip(points) {
        let (from, to) = (layout.blocks[link.from], layout.blocks[link.to]);
        if link.from == link.to {
            let Size { width, height } = link.label;
            route.curve = curve::beside(from);
            route.label =
                Rect { x: from.x + from.width + LOOP_WIDTH, y: from.centre().y - height / 2.0, width, height };
        } else {
            points.sort_by(|a, b| a.y.total_cmp(&b.y));
            points.dedup_by(|a, b| (a.y - b.y).abs() < 0.01);
            route.curve = curve::through(&points);
            if to.y + to.height < from.y {
                route.curve.reverse();
            }
        }
    }
    layout
}

impl Rect {
    pub fn centre(self) -> Point {
        Point { x: self.x + self.width / 2.0, y: self.y + self.height / 2.0 }
    }

    pub fn inset(self, by: f64) -> Self {
        Self { x: self.x + by, y: self.y + by, width: self.width - 2.0 * by, height: self.height - 2.0 * by }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tenths = |value: f64| (value * 10.0).round() / 10.0;
        write!(f, "{},{}", tenths(self.x), tenths(self.y))
    }
}
