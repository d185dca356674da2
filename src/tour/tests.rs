use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashSet};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// Dead ends, loops, parallel arcs, and costs in quarters, which floats hold exactly.
fn random_graph(random: &mut ChaCha8Rng, nodes: u32, arcs: usize) -> Graph {
    let nodes = random.random_range(1..=nodes);
    let costs: &[f64] = [&[1.0][..], &[0.0, 1.0], &[0.0, 0.25, 1.0, 2.5, 7.0]].choose(random).unwrap();
    let finality = *[1.0, 0.5, 0.2].choose(random).unwrap();
    let mut finals: Vec<bool> = (0..nodes).map(|_| random.random_bool(finality)).collect();
    finals[random.random_range(0..nodes) as usize] = true;
    let arcs = (0..random.random_range(1..=arcs as u32))
        .map(|arc| Arc {
            from: random.random_range(0..nodes.min(arc + 1)),
            to: random.random_range(0..nodes),
            cost: *costs.choose(random).unwrap(),
        })
        .collect();
    Graph { start: 0, finals, arcs, reset_cost: *[0.0, 1.0, 1.0, 3.5, 50.0].choose(random).unwrap() }
}

fn random_needs(random: &mut ChaCha8Rng, graph: &Graph) -> Needs {
    let all = 0..graph.arcs.len() as u32;
    let share = *[0.0, 0.3, 1.0].choose(random).unwrap();
    let arcs = all.clone().filter(|_| random.random_bool(share)).collect();
    let groups = (0..random.random_range(0..5)).map(|_| (0..3).map(|_| random.random_range(all.clone())).collect());
    let mut groups: Vec<Vec<u32>> = groups.collect();
    let entering = |node| all.clone().filter(|&arc| graph.arcs[arc as usize].to == node).collect();
    groups.extend((0..graph.finals.len() as u32).filter(|_| random.random_bool(0.4)).map(entering));
    Needs { arcs, groups, max_steps: random.random_bool(0.5).then(|| random.random_range(1..8u32) as usize) }
}

fn plain(nodes: usize, arcs: impl IntoIterator<Item = (u32, u32)>) -> Graph {
    let arcs = arcs.into_iter().map(|(from, to)| Arc { from, to, cost: 1.0 }).collect();
    Graph { start: 0, finals: vec![true; nodes], arcs, reset_cost: 1.0 }
}

fn everything(graph: &Graph) -> Needs {
    Needs { arcs: (0..graph.arcs.len() as u32).collect(), ..Needs::default() }
}

/// The cost of a tour, which must consist of tests.
fn cost(graph: &Graph, tour: &Tour) -> f64 {
    for test in tour.tests() {
        let end = test.iter().map(|&arc| graph.arcs[arc as usize]).fold(graph.start, |node, arc| {
            assert_eq!(node, arc.from);
            arc.to
        });
        assert!(graph.finals[end as usize] && !test.is_empty(), "{graph:?} {tour:?}");
    }
    tour.steps.iter().map(|&arc| graph.arcs[arc as usize].cost).sum::<f64>() + graph.reset_cost * tour.ends.len() as f64
}

/// Tries every suite. A need is met by ending a walk with any of its sequences. Gives the most needs that can be met,
/// as a mask, and the least cost of that.
fn brute_force(graph: &Graph, needs: &[Vec<Vec<u32>>], cap: Option<usize>) -> (u32, f64) {
    let memory = needs.iter().flatten().map(Vec::len).max().unwrap_or(1) - 1;
    let quarters = |cost: f64| (cost * 4.0) as u64;
    let mut best = (0u32, 0.0);
    let mut seen = HashSet::new();
    let mut queue = BinaryHeap::from([(Reverse(quarters(graph.reset_cost)), graph.start, Vec::new(), 0u32, 0)]);
    while let Some((Reverse(paid), node, recent, met, steps)) = queue.pop() {
        if !seen.insert((node, recent.clone(), met, steps)) {
            continue;
        }
        if graph.finals[node as usize] {
            if met.count_ones() > best.0.count_ones() {
                best = (met, paid as f64 / 4.0);
            }
            queue.push((Reverse(paid + quarters(graph.reset_cost)), graph.start, Vec::new(), met, 0));
        }
        for (arc, id) in graph.arcs.iter().zip(0..).filter(|(arc, _)| arc.from == node && Some(steps) != cap) {
            let walk = [&recent[..], &[id]].concat();
            let hit = (0..needs.len()).filter(|&need| needs[need].iter().any(|arcs| walk.ends_with(arcs)));
            let met = hit.fold(met, |met, need| met | 1 << need);
            let recent = walk[walk.len().saturating_sub(memory)..].to_vec();
            queue.push((Reverse(paid + quarters(arc.cost)), arc.to, recent, met, steps + usize::from(cap.is_some())));
        }
    }
    best
}

/// The targets of `walks`, from their definition.
fn all_walks(graph: &Graph, k: usize) -> BTreeSet<Vec<u32>> {
    let access = graph.access(None);
    let open: Vec<u32> = (0..graph.arcs.len() as u32).filter(|&arc| access[arc as usize] == Access::Open).collect();
    let arc = |id: u32| graph.arcs[id as usize];
    let mut walks: Vec<Vec<u32>> = open.iter().map(|&arc| vec![arc]).collect();
    let mut targets = BTreeSet::new();
    for _ in 1..k {
        let mut longer = Vec::new();
        for walk in walks {
            let before = longer.len();
            let onward = open.iter().filter(|&&next| arc(next).from == arc(walk[walk.len() - 1]).to);
            longer.extend(onward.map(|&next| [&walk[..], &[next]].concat()));
            if longer.len() == before && open.iter().all(|&earlier| arc(earlier).to != arc(walk[0]).from) {
                targets.insert(walk);
            }
        }
        walks = longer;
    }
    targets.extend(walks);
    targets
}

#[test]
fn small_covers_are_optimal_and_every_stage_is_sound() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for seed in 0..1500 {
        let graph = random_graph(&mut random, 6, 9);
        let needs = random_needs(&mut random, &graph);
        let choices: Vec<Vec<u32>> = needs.arcs.iter().map(|&arc| vec![arc]).chain(needs.groups.clone()).collect();
        let sequences: Vec<Vec<Vec<u32>>> =
            choices.iter().map(|arcs| arcs.iter().map(|&a| vec![a]).collect()).collect();
        let (possible, optimum) = brute_force(&graph, &sequences, needs.max_steps);
        let judge = |tour: &Tour| {
            let met = (0..choices.len()).filter(|&need| choices[need].iter().any(|arc| tour.steps.contains(arc)));
            assert_eq!(met.fold(0, |met, need| met | 1 << need), possible, "{graph:?} {needs:?}");
            assert!(tour.tests().all(|test| test.len() <= needs.max_steps.unwrap_or(usize::MAX)));
            cost(&graph, tour)
        };
        assert!(bound(&graph, &needs) <= optimum, "{graph:?} {needs:?}");
        if seed % 5 == 0 {
            let tour = cover(&graph, &needs, seed, &()).unwrap();
            assert_eq!((judge(&tour), tour.lower_bound), (optimum, optimum), "{graph:?} {needs:?}");
        }
        let region = Region::new(&graph, needs.max_steps, seed);
        let demand = Demand::new(&region, &needs);
        if !demand.is_empty() {
            let mut tour = split::within_cap(&region, &demand, &rural::tour(&region, &demand).unwrap().0).unwrap();
            judge(&tour);
            assert_eq!(region.cost(exact::improve(&region, &demand, &mut tour)), optimum);
            assert_eq!(judge(&tour), optimum);
        }
    }
}

#[test]
fn the_flow_alone_is_optimal_for_all_arcs() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..1000 {
        let graph = random_graph(&mut random, 6, 9);
        let needs: Vec<_> = (0..graph.arcs.len() as u32).map(|arc| vec![vec![arc]]).collect();
        let region = Region::new(&graph, None, 0);
        let demand = Demand::new(&region, &everything(&graph));
        if !demand.is_empty() {
            let (tour, bound) = rural::tour(&region, &demand).unwrap();
            let optimum = brute_force(&graph, &needs, None).1;
            assert_eq!((cost(&graph, &tour), region.cost(bound)), (optimum, optimum), "{graph:?}");
        }
    }
}

#[test]
fn folded_walks_equal_brute_force_and_the_line_graph() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for seed in 0..3000 {
        let graph = if seed % 2 == 0 { random_graph(&mut random, 5, 6) } else { random_graph(&mut random, 7, 13) };
        let k = random.random_range(2..=if graph.finals.len() > 2 { 4u32 } else { 2 }) as usize;
        let targets = all_walks(&graph, k);
        let (tour, count) = walks(&graph, k, seed % 3, &()).unwrap();
        let held: HashSet<&[u32]> = tour.tests().flat_map(|test| test.windows(k).chain([test])).collect();
        assert!(targets.iter().all(|walk| held.contains(&walk[..])), "{graph:?} {k}");
        assert_eq!((count, tour.lower_bound), (targets.len() as u64, cost(&graph, &tour)));

        let (unfolded, line) = LineGraph::new(&graph, k).unwrap();
        assert_eq!(line.targets.iter().map(|&arc| line.walk(arc)).collect::<BTreeSet<_>>(), targets);
        let follow = |node, &arc| Some(unfolded.arcs[line.arc(node, arc)? as usize].to);
        assert!(tour.tests().all(|test| test.iter().try_fold(unfolded.start, follow).is_some()));
        if targets.len() <= 9 {
            let needs: Vec<_> = targets.into_iter().map(|walk| vec![walk]).collect();
            assert_eq!(tour.lower_bound, brute_force(&graph, &needs, None).1, "{graph:?} {k}");
        } else {
            assert_eq!(tour.lower_bound, line_graph_optimum(unfolded, &line), "{graph:?} {k}");
        }
    }
}

/// The textbook flow, in which a test cannot end before it has taken a target.
fn line_graph_optimum(mut graph: Graph, line: &LineGraph) -> f64 {
    let mut late = vec![false; graph.finals.len()];
    for arc in line.targets.iter().map(|&arc| graph.arcs[arc as usize]) {
        late[arc.to as usize] = true;
    }
    graph.finals.iter_mut().zip(late).for_each(|(may_end, late)| *may_end &= late);
    let region = Region::new(&graph, None, 0);
    region.cost(relax::Relaxation::new(&region, &line.targets, &[], 1, |price| price).counts.price(&region))
}

#[test]
fn larger_covers_come_close_to_their_bounds() {
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let graph = plain(
        60,
        (0..240).map(|arc| (arc / 4, if arc % 4 == 0 { (arc / 4 + 1) % 60 } else { random.random_range(0..60) })),
    );
    let entering = |node| (0..240).filter(|&arc| graph.arcs[arc as usize].to == node && arc / 4 != node).collect();
    let nodes = Needs { groups: (1..60).map(entering).collect(), ..Needs::default() };
    let some = Needs { arcs: (0..240).step_by(5).collect(), ..Needs::default() };
    let capped = Needs { max_steps: Some(25), ..everything(&graph) };
    for needs in [nodes, some, capped] {
        let tour = cover(&graph, &needs, 0, &()).unwrap();
        assert!(cost(&graph, &tour) <= 1.1 * tour.lower_bound, "{} {}", cost(&graph, &tour), tour.lower_bound);
    }
}

#[test]
fn long_chains_and_wide_nodes_are_solved() {
    let chain = plain(100_001, (0..100_000).flat_map(|node| [(node, node + 1), (node + 1, node)]));
    assert_eq!(cover(&chain, &everything(&chain), 0, &()).unwrap().lower_bound, 200_001.0);
    let groups =
        (1..=100_000).map(|node| [2 * node - 2, 2 * node + 1].into_iter().filter(|&arc| arc < 200_000).collect());
    let nodes = Needs { groups: groups.collect(), ..Needs::default() };
    assert_eq!(cover(&chain, &nodes, 0, &()).unwrap().steps.len(), 100_000);
    let star = plain(10_001, (1..=10_000).map(|leaf| (0, leaf)));
    assert_eq!(cover(&star, &everything(&star), 0, &()).unwrap().ends.len(), 10_000);
    assert_eq!(walks(&star, 3, 0, &()).unwrap().1, 10_000);
}

#[test]
fn an_arc_returns_if_its_tail_cannot_be_reached_without_its_head() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    for _ in 0..2000 {
        let graph = random_graph(&mut random, 14, 24);
        let region = Region::new(&graph, None, 0);
        let returning = dominators::returning_arcs(&region);
        for &id in &region.out.items {
            let (arc, mut without) = (graph.arcs[id as usize], graph.clone());
            without.arcs.iter_mut().filter(|other| other.to == arc.to).for_each(|other| other.to = graph.start);
            let is_cut_off = arc.to == graph.start || without.access(None)[id as usize] == Access::Unreachable;
            assert_eq!(returning[id as usize], is_cut_off, "{graph:?} {id}");
        }
    }
}

#[test]
fn short_tests_carry_no_spare_steps() {
    let star = plain(5001, (1..=5000).flat_map(|leaf| [(0, leaf), (leaf, 0)]));
    let tour = cover(&star, &Needs { max_steps: Some(5), ..everything(&star) }, 0, &()).unwrap();
    assert_eq!((tour.ends.len(), tour.steps.len()), (2500, 10_000));
}

#[test]
fn absurd_sizes_are_refused_before_they_are_built() {
    let loops = plain(1, [(0, 0); 10]);
    assert_eq!(walks(&loops, 15, 0, &()).unwrap_err().count, 1e15);
    let comb = plain(200_001, (0..100_000).flat_map(|node| [(node, node + 1), (node, node + 100_001)]));
    assert!(cover(&comb, &everything(&comb), 0, &()).unwrap_err().count > 5e9);
}

#[test]
fn a_huge_reset_cost_does_not_drown_the_steps() {
    let ring = Graph { reset_cost: 1e9, ..plain(50_000, (0..50_000).map(|node| (node, (node + 1) % 50_000))) };
    assert_eq!(bound(&ring, &everything(&ring)), 1e9 + 50_000.0);
}

#[test]
fn decimal_costs_are_exact() {
    let mut graph = plain(2, [(0, 1), (0, 1), (1, 0)]);
    graph.arcs.iter_mut().zip([0.1, 0.07, 0.29]).for_each(|(arc, cost)| arc.cost = cost);
    assert_eq!(cover(&graph, &everything(&graph), 0, &()).unwrap().lower_bound, 1.46);
}
