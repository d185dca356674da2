//! The planner's stages, on targets that are nothing but goals.

use super::anneal::anneal;
use super::build::Builder;
use super::task::{Guide, Task};
use super::walker::Walker;
use crate::explore::{Effort, Ending, Goal, Move, Prover, Sketch};

/// How many configurations a search for one target may see without getting nearer: at first, and as a last resort.
pub const PATIENCE: [usize; 2] = [3000, 150_000];
/// The budget for a graph that follows every counter and flag.
const UNFOLDING_BUDGET: usize = 500_000;

pub struct Planned<'a> {
    pub walker: Walker<'a>,
    /// No tests that cover as much cost less.
    pub bound: f64,
    /// For each target, why no test covers it, where that is proved.
    pub proofs: Vec<Option<String>>,
}

/// `relaxation` gives the tour with guards ignored for the chosen targets.
pub fn plan<'a>(task: &'a Task<'a>, relaxation: impl Fn(&[bool]) -> Guide) -> Planned<'a> {
    let mut prover = Prover::new(task.explorer, Ending { in_final_state: true, max_steps: task.max_steps });
    let mut proofs = vec![None; task.targets.len()];
    let mut prove = |targets: Vec<usize>, effort| {
        let sets: Vec<&[Goal]> = targets.iter().map(|&target| &task.targets[target][..]).collect();
        targets.iter().zip(prover.refute(&sets, effort)).for_each(|(&target, proof)| proofs[target] = proof);
        proofs.iter().map(Option::is_some).collect::<Vec<bool>>()
    };
    let refuted = prove((0..task.targets.len()).collect(), Effort::Quick);
    let hoped: Vec<bool> = refuted.iter().map(|refuted| !refuted).collect();
    let (guide, mut bound) = relaxation(&hoped);
    let mut builder = Builder::new(task, refuted, &guide);
    builder.extend(PATIENCE[0]);
    let built = builder.walker.tests().count();

    let mut refuted: Vec<bool> = hoped.iter().map(|hoped| !hoped).collect();
    for patience in PATIENCE {
        let left = |builder: &Builder, refuted: &[bool], target: usize| {
            !refuted[target] && !builder.walker.has_covered(target)
        };
        if patience > PATIENCE[0] {
            refuted =
                prove((0..hoped.len()).filter(|&target| left(&builder, &refuted, target)).collect(), Effort::Full);
            builder.shunned.iter_mut().zip(&refuted).for_each(|(shunned, refuted)| *shunned |= refuted);
            task.renew_budget();
        }
        for target in 0..hoped.len() {
            task.explorer.watch.progress("searching", target as u64, hoped.len() as u64);
            if left(&builder, &refuted, target) {
                builder.hunt(target, patience);
            }
        }
    }

    let mut walker = builder.walker;
    let covered: Vec<bool> = (0..hoped.len()).map(|target| walker.has_covered(target)).collect();
    // A test that was hunted for one target may pass much of what the earlier ones cover.
    if let Some(longest) = walker.tests().skip(built).max_by_key(|test| test.len()).map(<[Move]>::to_vec) {
        walker = rebuilt(task, walker, &longest);
    }
    if covered != hoped {
        bound = relaxation(&covered).1;
    }
    if walker.cost > bound
        && let Some(sketch) = prover.unfolding(UNFOLDING_BUDGET)
        && let Some((guide, closer)) = unfolded_tour(task, &sketch, &covered)
    {
        bound = bound.max(closer);
        let mut builder = Builder::new(task, covered.iter().map(|covered| !covered).collect(), &guide);
        builder.extend(PATIENCE[0]);
        if builder.walker.score() < walker.score() && builder.walker.covers_all_of(&walker) {
            walker = builder.walker;
        }
    }
    if let Some(target) = farthest(&walker).filter(|_| walker.cost > 1.5 * bound) {
        // A test has at least the steps that lead there, and the shortest way may be a better beginning.
        let (way, steps) = task.explorer.outline(&task.targets[target], PATIENCE[1] * 2 / 3);
        let costs = task.explorer.model.transitions.iter().map(|transition| transition.cost);
        bound = bound.max(task.reset_cost + costs.fold(f64::INFINITY, f64::min) * steps as f64);
        walker = way.iter().fold(walker, |walker, way| rebuilt(task, walker, way));
    }
    let walker = anneal(task, walker, bound);
    Planned { walker, bound, proofs }
}

/// The better of a suite and one that is built again from these first moves.
fn rebuilt<'a>(task: &'a Task<'a>, walker: Walker<'a>, beginning: &[Move]) -> Walker<'a> {
    if task.is_one_test || !matters(beginning.len(), &walker) {
        return walker;
    }
    let mut builder = Builder::new(task, (0..task.targets.len()).map(|it| !walker.has_covered(it)).collect(), &[]);
    builder.walker.take_all(beginning);
    builder.extend(PATIENCE[0]);
    let mut other = builder.walker;
    for test in walker.tests() {
        other.adopt(test);
        other.reset();
    }
    if other.covers_all_of(&walker) && other.score() < walker.score() { other } else { walker }
}

/// The target that took longest to get to, if that matters.
fn farthest(walker: &Walker) -> Option<usize> {
    let firsts = walker.first_hits();
    let gaps = firsts.windows(2).map(|pair| (pair[1].0 - pair[0].0, pair[1].1));
    gaps.max_by_key(|(gap, _)| *gap).filter(|&(gap, _)| matters(gap, walker)).map(|(_, target)| target)
}

/// Whether so many steps are a good part of a suite.
fn matters(steps: usize, walker: &Walker) -> bool {
    20 * steps >= walker.moves.len()
}

/// The cheapest tour of a sketch. Every suite of the model is a tour of it, so its bound holds for the model too.
fn unfolded_tour(task: &Task, sketch: &Sketch, chosen: &[bool]) -> Option<Guide> {
    let finals = sketch.nodes.iter().map(|at| task.explorer.model[at.state].is_final).collect();
    let arcs = sketch.arcs.iter().enumerate().flat_map(|(from, arcs)| arcs.iter().map(move |&(id, to)| (from, id, to)));
    task.tour(finals, 0, arcs, |node, target, goal| chosen[target] && sketch.may_meet(task.explorer, node, goal))
}
