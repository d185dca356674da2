use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::layout::{Block, Link, Point, Rect, Size, arrange};

fn random_graph(random: &mut ChaCha8Rng) -> (Vec<Block>, Vec<Link>) {
    let (count, nesting) = (random.random_range(1..14), if random.random() { 0.4 } else { 0.0 });
    let blocks = (0..count).map(|index| Block {
        size: Size { width: random.random_range(14.0..200.0), height: random.random_range(14.0..60.0) },
        parent: (index > 0 && random.random_bool(nesting)).then(|| random.random_range(0..index)),
        is_start: index == 0,
    });
    let blocks = blocks.collect();
    let ends = (0..random.random_range(0..30)).map(|_| (random.random_range(0..count), random.random_range(0..count)));
    let links = ends.collect::<std::collections::BTreeSet<_>>().into_iter().map(|(from, to)| {
        let label = Size { width: random.random_range(10.0..150.0), height: random.random_range(10.0..90.0) };
        Link { from, to, label: if random.random_bool(0.8) { label } else { Size::default() } }
    });
    (blocks, links.collect())
}

fn holds(rect: Rect, Point { x, y }: Point) -> bool {
    rect.x < x && x < rect.x + rect.width && rect.y < y && y < rect.y + rect.height
}

fn overlap(a: Rect, b: Rect) -> bool {
    let shared = |a: f64, da: f64, b: f64, db: f64| (a + da).min(b + db) - a.max(b) > 0.01;
    shared(a.x, a.width, b.x, b.width) && shared(a.y, a.height, b.y, b.height)
}

fn encloses(outer: Rect, inner: Rect) -> bool {
    let far = Point { x: inner.x + inner.width, y: inner.y + inner.height };
    holds(outer, Point { x: inner.x, y: inner.y }) && holds(outer, far)
}

fn samples(curve: &[Point]) -> impl Iterator<Item = Point> {
    curve.windows(4).step_by(3).flat_map(|p| {
        (0..=8).map(move |step| {
            let (t, u) = (f64::from(step) / 8.0, 1.0 - f64::from(step) / 8.0);
            let weights = [u * u * u, 3.0 * u * u * t, 3.0 * u * t * t, t * t * t];
            let mix = |of: fn(&Point) -> f64| p.iter().zip(weights).map(|(point, weight)| of(point) * weight).sum();
            Point { x: mix(|point| point.x), y: mix(|point| point.y) }
        })
    })
}

#[test]
fn nothing_overlaps_and_links_join_their_blocks() {
    for seed in 0..300 {
        let (blocks, links) = random_graph(&mut ChaCha8Rng::seed_from_u64(seed));
        let layout = arrange(&blocks, &links);
        let within =
            |inner, outer| std::iter::successors(Some(inner), |&it: &usize| blocks[it].parent).any(|it| it == outer);
        let whole = Rect { x: 0.0, y: 0.0, width: layout.size.width, height: layout.size.height };
        for (a, &rect) in layout.blocks.iter().enumerate() {
            assert!(encloses(blocks[a].parent.map_or(whole, |parent| layout.blocks[parent]), rect), "seed {seed}");
            assert!((0..a).all(|b| within(a, b) || !overlap(rect, layout.blocks[b])), "seed {seed}");
        }
        for (index, (link, route)) in links.iter().zip(&layout.routes).enumerate() {
            for (block, point) in [(link.from, route.curve[0]), (link.to, route.curve[route.curve.len() - 1])] {
                let rect = layout.blocks[block];
                assert!(holds(rect.inset(-0.1), point) && !holds(rect.inset(0.1), point), "seed {seed}");
            }
            assert!(encloses(whole, route.label), "seed {seed}");
            for (block, &rect) in layout.blocks.iter().enumerate() {
                let may_enter = [link.from, link.to].iter().any(|&end| end != block && within(end, block));
                let enters = overlap(route.label, rect) || samples(&route.curve).any(|it| holds(rect.inset(0.1), it));
                assert!(may_enter || !enters, "seed {seed}");
            }
            for (_, other) in layout.routes.iter().enumerate().filter(|&(other, _)| other != index) {
                assert!(!overlap(route.label, other.label), "seed {seed}");
                assert!(!samples(&route.curve).any(|point| holds(other.label.inset(0.1), point)), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_chain_is_straight() {
    let block =
        |index: usize| Block { size: Size { width: 80.0 + index as f64, height: 30.0 }, parent: None, is_start: false };
    let links: Vec<Link> = (0..9).map(|from| Link { from, to: from + 1, label: Size::default() }).collect();
    let layout = arrange(&(0..10).map(block).collect::<Vec<_>>(), &links);
    for pair in layout.blocks.windows(2) {
        assert!((pair[0].centre().x - pair[1].centre().x).abs() < 0.5 && pair[0].y < pair[1].y);
    }
}
