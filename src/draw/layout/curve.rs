//! Links as Bézier curves.

use super::{LOOP_WIDTH, Point, Rect};

/// A smooth curve down through the points, upright at both ends, that never swings wider than they do. Its slopes are
/// Fritsch and Butland's.
pub fn through(points: &[Point]) -> Vec<Point> {
    let is_needless = |at: usize| {
        at > 0 && points.get(at - 1..at + 2).is_some_and(|near| near.iter().all(|it| (it.x - near[0].x).abs() < 0.05))
    };
    let points: Vec<Point> = (0..points.len()).filter(|&at| !is_needless(at)).map(|at| points[at]).collect();
    let secant = |at: usize| (points[at + 1].x - points[at].x) / (points[at + 1].y - points[at].y);
    let slope = |at: usize| match (at > 0 && at + 1 < points.len()).then(|| (secant(at - 1), secant(at))) {
        Some((above, below)) if above * below > 0.0 => 2.0 * above * below / (above + below),
        _ => 0.0,
    };
    let mut curve = Vec::from_iter(points.first().copied());
    for (at, pair) in points.windows(2).enumerate() {
        let reach = (pair[1].y - pair[0].y) / 2.0;
        let handle =
            |end: usize, reach: f64| Point { x: pair[end].x + slope(at + end) * reach, y: pair[end].y + reach };
        curve.extend([handle(0, reach), handle(1, -reach), pair[1]]);
    }
    curve
}

/// A loop on the right side of a block.
pub fn beside(block: Rect) -> Vec<Point> {
    let (x, y, reach) = (block.x + block.width, block.centre().y, LOOP_WIDTH - 4.0);
    let offsets = [(0.0, -8.0), (0.6, -8.0), (1.0, -9.0), (1.0, 0.0), (1.0, 9.0), (0.6, 8.0), (0.0, 8.0)];
    let squeeze = (block.height / 20.0).min(1.0);
    offsets.map(|(out, down)| Point { x: x + out * reach, y: y + down * squeeze }).into()
}
