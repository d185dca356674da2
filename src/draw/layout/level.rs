//! One level of nesting at a time: the blocks directly inside one block, and the stretches of links among them.

use rustc_hash::FxHashMap;

use super::grid::{Grid, Slot, Wish, spread};
use super::{Block, LOOP_WIDTH, Link, Point, Rect, Size, rank};

const MARGIN: f64 = 14.0;
/// The room on either side of a block, and of a link or its label.
const BLOCK_ROOM: f64 = 16.0;
const LINK_ROOM: f64 = 7.0;
/// Links stay upright for so long above and below a block, for their arrowheads.
const NECK: f64 = 8.0;
/// The height in which links move sideways between two layers grows with the way that they go, within these limits.
const GAP: (f64, f64) = (14.0, 160.0);
const TOP: usize = 0;
const BOTTOM: usize = 1;

pub struct Nest<'a> {
    blocks: &'a [Block],
    links: &'a [Link],
    /// By block, and last for the whole: the blocks directly in it, and the links that it is the first to hold.
    children: Vec<Vec<usize>>,
    stretches: Vec<Vec<Stretch>>,
    /// By block: the size of its loop, with the label.
    loops: Vec<Size>,
}

/// The part of a link that lies in one level.
#[derive(Clone, Copy)]
struct Stretch {
    link: usize,
    /// Once ranked, the upper and the lower block, at any depth. None is a port in the level's border.
    ends: [Option<usize>; 2],
    has_label: bool,
}

/// All that lies in a block, measured from its corner.
#[derive(Default)]
pub struct Drawing {
    pub size: Size,
    pub blocks: Vec<(usize, Rect)>,
    pub labels: Vec<(usize, Rect)>,
    pub points: Vec<(usize, Point)>,
    /// By link, where it crosses the border.
    ports: FxHashMap<usize, f64>,
}

/// A level on its way to a drawing. The first slots of the grid are its blocks.
struct Level {
    grid: Grid,
    insides: Vec<Drawing>,
    stretches: Vec<Stretch>,
    /// By stretch: its slots from top to bottom.
    chains: Vec<Vec<usize>>,
    /// The slot of each label, with its link.
    labels: Vec<(usize, usize)>,
}

impl<'a> Nest<'a> {
    pub fn new(blocks: &'a [Block], links: &'a [Link]) -> Self {
        let (whole, loops) = (blocks.len(), vec![Size::default(); blocks.len()]);
        let (children, stretches) = (vec![Vec::new(); whole + 1], vec![Vec::new(); whole + 1]);
        let mut nest = Self { blocks, links, children, stretches, loops };
        for (index, block) in blocks.iter().enumerate() {
            nest.children[block.parent.unwrap_or(whole)].push(index);
        }
        for (link, &Link { from, to, label }) in links.iter().enumerate() {
            if from == to {
                nest.loops[from] = Size { width: LOOP_WIDTH + label.width, ..label };
                continue;
            }
            let level = nest.outward(from).find(|&outer| nest.outward(to).any(|it| it == outer)).unwrap_or(whole);
            let ends = [from, to].map(|end| Some(end).filter(|&end| end != level));
            nest.stretches[level].push(Stretch { link, ends, has_label: true });
        }
        nest
    }

    pub fn arrange(&self) -> Drawing {
        self.inside(self.blocks.len(), Vec::new())
    }

    fn outward(&self, block: usize) -> impl Iterator<Item = usize> + use<'a> {
        let blocks = self.blocks;
        std::iter::successors(Some(block), move |&block| blocks[block].parent)
    }

    /// `crossing` are the stretches of the links that cross the border of `block`.
    fn inside(&self, block: usize, crossing: Vec<Stretch>) -> Drawing {
        let heading = self.blocks.get(block).map_or(Size::default(), |block| block.size);
        if self.children[block].is_empty() {
            return Drawing { size: heading, ..Drawing::default() };
        }
        let mut level = self.level(&self.children[block], [&self.stretches[block][..], &crossing].concat());
        level.grid.order();
        level.grid.place();
        level.grid.straighten(&level.chains);
        level.draw(self, &self.children[block], heading)
    }

    /// Rank r is layer 2r + 2. The odd layers hold labels, and the first and the last hold ports.
    fn level(&self, members: &[usize], mut stretches: Vec<Stretch>) -> Level {
        let positions: FxHashMap<usize, usize> = members.iter().copied().zip(0..).collect();
        let member = |end: Option<usize>| self.outward(end?).find_map(|outer| positions.get(&outer).copied());
        let arc = |stretch: &Stretch| member(stretch.ends[0]).zip(member(stretch.ends[1]));
        let starts: Vec<usize> = (0..members.len()).filter(|&at| self.blocks[members[at]].is_start).collect();
        let ranks = rank::ranks(members.len(), &stretches.iter().filter_map(arc).collect::<Vec<_>>(), &starts);
        let mut crossing = vec![Vec::new(); members.len()];
        for stretch in &mut stretches {
            if arc(stretch).is_some_and(|(from, to)| ranks[from] > ranks[to]) {
                stretch.ends.reverse();
            }
            for (side, end) in stretch.ends.into_iter().enumerate() {
                if let Some(outer) = member(end).filter(|&outer| Some(members[outer]) != end) {
                    let ends = if side == TOP { [end, None] } else { [None, end] };
                    crossing[outer].push(Stretch { link: stretch.link, ends, has_label: false });
                }
            }
        }
        let insides: Vec<Drawing> = members.iter().zip(crossing).map(|(&it, links)| self.inside(it, links)).collect();
        let mut grid = Grid::default();
        for ((&block, inside), rank) in members.iter().zip(&insides).zip(&ranks) {
            let (left, beside) = (inside.size.width / 2.0 + BLOCK_ROOM, self.loops[block]);
            let height = (inside.size.height + 2.0 * NECK).max(beside.height);
            grid.add(Slot { layer: 2 * rank + 2, left, right: left + beside.width, height, ..Slot::default() });
        }
        let (last, mut labels) = (grid.layers.len() + 1, Vec::new());
        let chain = |stretch: &Stretch| {
            let [upper, lower] = stretch.ends.map(member);
            let layer = |end: Option<usize>, port| end.map_or(port, |end| 2 * ranks[end] + 2);
            let (top, bottom) = (layer(upper, 0), layer(lower, last));
            // A label lies next to where its link begins.
            let labelled =
                if stretch.ends[BOTTOM] == Some(self.links[stretch.link].from) { bottom - 1 } else { top + 1 };
            let slots = (top..=bottom).map(|layer| {
                let own = [(top, upper), (bottom, lower)].into_iter().find_map(|(at, end)| end.filter(|_| at == layer));
                own.unwrap_or_else(|| {
                    let has_label = stretch.has_label && layer == labelled;
                    let Size { width, height } =
                        if has_label { self.links[stretch.link].label } else { Size::default() };
                    let room = width / 2.0 + LINK_ROOM;
                    let slot = grid.add(Slot { layer, left: room, right: room, height, is_passage: true, x: 0.0 });
                    labels.extend(has_label.then_some((slot, stretch.link)));
                    slot
                })
            });
            let slots: Vec<usize> = slots.collect();
            slots.windows(2).for_each(|pair| grid.join(pair[0], pair[1]));
            slots
        };
        let chains = stretches.iter().map(chain).collect();
        Level { grid, insides, stretches, chains, labels }
    }
}

impl Level {
    fn draw(mut self, nest: &Nest, members: &[usize], heading: Size) -> Drawing {
        let width = self.fit_width(heading);
        let tracks = self.tracks();
        let bands = self.bands(&tracks, heading.height.max(MARGIN));
        let size = Size { width, height: bands.last().map_or(0.0, |band| band[BOTTOM]) + MARGIN };
        let rect = |slot: usize, Size { width, height }| {
            let Slot { x, layer, .. } = self.grid.slots[slot];
            Rect { x: x - width / 2.0, y: (bands[layer][TOP] + bands[layer][BOTTOM] - height) / 2.0, width, height }
        };
        let mut drawing = Drawing { size, ..Drawing::default() };
        drawing.labels.extend(self.labels.iter().map(|&(slot, link)| (link, rect(slot, nest.links[link].label))));
        for ((&Stretch { link, ends, .. }, chain), track) in self.stretches.iter().zip(&self.chains).zip(&tracks) {
            for (position, (&slot, &x)) in chain.iter().zip(track).enumerate() {
                let mut span = bands[self.grid.slots[slot].layer];
                for (side, _) in [0, chain.len() - 1].into_iter().enumerate().filter(|&(_, end)| end == position) {
                    span[side] = match ends[side].map(|_| rect(slot, self.insides[slot].size)) {
                        Some(block) => [block.y + block.height, block.y][side],
                        None => [0.0, size.height][side],
                    };
                    drawing.ports.extend(ends[side].is_none().then_some((link, x)));
                }
                drawing.points.extend(span.map(|y| (link, Point { x, y })));
            }
        }
        for (slot, inside) in self.insides.iter().enumerate() {
            let at = rect(slot, inside.size);
            let moved = |&(index, it): &(usize, Rect)| (index, Rect { x: it.x + at.x, y: it.y + at.y, ..it });
            drawing.blocks.extend(inside.blocks.iter().map(moved).chain([(members[slot], at)]));
            drawing.labels.extend(inside.labels.iter().map(moved));
            drawing
                .points
                .extend(inside.points.iter().map(|&(link, it)| (link, Point { x: it.x + at.x, y: it.y + at.y })));
        }
        drawing
    }

    /// Centres the slots in a width that holds them and the heading.
    fn fit_width(&mut self, heading: Size) -> f64 {
        let slots = &mut self.grid.slots;
        let left = slots.iter().map(|slot| slot.x - slot.left).fold(f64::INFINITY, f64::min);
        let used = slots.iter().map(|slot| slot.x + slot.right - left).fold(0.0, f64::max);
        let width = (used + MARGIN).max(heading.width);
        slots.iter_mut().for_each(|slot| slot.x += (width - used) / 2.0 - left);
        width
    }

    /// By stretch, its x in each of its slots. The links at one side of a block meet it side by side, each as near as
    /// it can to where it is going.
    fn tracks(&self) -> Vec<Vec<f64>> {
        let slots = &self.grid.slots;
        let mut tracks: Vec<Vec<f64>> =
            self.chains.iter().map(|it| it.iter().map(|&at| slots[at].x).collect()).collect();
        let mut sides = vec![[Vec::new(), Vec::new()]; self.insides.len()];
        for (index, chain) in self.chains.iter().enumerate() {
            for (side, end, next) in [(TOP, 0, 1), (BOTTOM, chain.len() - 1, chain.len() - 2)] {
                let Some(inside) = self.insides.get(chain[end]) else { continue };
                match inside.ports.get(&self.stretches[index].link) {
                    Some(port) => tracks[index][end] += port - inside.size.width / 2.0,
                    None => sides[chain[end]][side].push((tracks[index][next], index, end)),
                }
            }
        }
        for (slot, sides) in sides.into_iter().enumerate() {
            let (centre, reach) = (slots[slot].x, (self.insides[slot].size.width / 2.0 - 14.0).max(0.0));
            for mut ends in sides {
                ends.sort_by(|a, b| a.0.total_cmp(&b.0));
                let room = (reach / (ends.len().max(2) - 1) as f64).min(LINK_ROOM + 1.0);
                let wishes = ends.iter().map(|end| Wish { x: end.0, weight: 1.0, left: room, right: room });
                for (position, (x, &(_, index, end))) in spread(wishes).into_iter().zip(&ends).enumerate() {
                    let (before, after) = (position as f64, (ends.len() - 1 - position) as f64);
                    tracks[index][end] =
                        x.max(centre - reach + 2.0 * room * before).min(centre + reach - 2.0 * room * after);
                }
            }
        }
        tracks
    }

    /// The top and the bottom of each layer.
    fn bands(&self, tracks: &[Vec<f64>], top: f64) -> Vec<[f64; 2]> {
        let Grid { slots, layers, .. } = &self.grid;
        let mut widest: Vec<Option<f64>> = vec![None; layers.len()];
        for (chain, track) in self.chains.iter().zip(tracks) {
            for (&slot, pair) in chain.iter().zip(track.windows(2)) {
                let widest = widest[slots[slot].layer].get_or_insert(0.0);
                *widest = widest.max((pair[1] - pair[0]).abs());
            }
        }
        let mut y = top;
        let bands = layers.iter().zip(widest).map(|(layer, widest)| {
            let band = [y, y + layer.iter().map(|&slot| slots[slot].height).fold(0.0, f64::max)];
            y = band[BOTTOM] + widest.map_or(0.0, |widest| (8.0 + 2.4 * widest.sqrt()).clamp(GAP.0, GAP.1));
            band
        });
        bands.collect()
    }
}
