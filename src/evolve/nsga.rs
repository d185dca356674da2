//! The order of NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), on bare lists of objectives to be raised.

/// Whether `a` is nowhere worse than `b`, and somewhere better.
pub fn dominates(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a >= b) && a != b
}

/// Positions, best first: by the front that each lies on, and within one by the room around it.
pub fn order(points: &[&[f64]]) -> Vec<usize> {
    let (mut left, mut order): (Vec<usize>, _) = ((0..points.len()).collect(), Vec::new());
    while !left.is_empty() {
        let is_dominated = |&own: &usize| left.iter().any(|&other| dominates(points[other], points[own]));
        let (behind, mut front): (Vec<usize>, Vec<usize>) = left.iter().copied().partition(is_dominated);
        let mut room = vec![0.0; points.len()];
        for (objective, _) in points[0].iter().enumerate() {
            let value = |point: usize| points[point][objective];
            front.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
            let (first, last) = (front[0], front[front.len() - 1]);
            let span = value(last) - value(first);
            if span > 0.0 {
                (room[first], room[last]) = (f64::INFINITY, f64::INFINITY);
                front.windows(3).for_each(|three| room[three[1]] += (value(three[2]) - value(three[0])) / span);
            }
        }
        front.sort_by(|&a, &b| room[b].total_cmp(&room[a]));
        order.append(&mut front);
        left = behind;
    }
    order
}
