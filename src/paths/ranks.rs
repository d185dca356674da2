//! The two penalties of Derderian and others (2011), which they assigned by hand: how hard a transition is to take,
//! and how little timing it exercises.

use crate::model::{Model, Transition, TransitionId};
use crate::script::{Comparison, Expr, Kind, Logic};

/// The points for timing. A timeout, or a limit on a clock, outweighs the clause that it usually comes with.
const TIMEOUT: f64 = 4.0;
const CLOCK_LIMIT: f64 = 4.0;
const RESPONSE_WINDOW: f64 = 1.0;
const COMPUTED_TIME: f64 = 1.0;
const RACE_WITH_TIMEOUT: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rank {
    pub feasibility: f64,
    pub temporal: f64,
}

impl Rank {
    /// The fitness of a path is the sum of these. Lower is fitter.
    pub fn penalty(self) -> f64 {
        self.feasibility + self.temporal
    }
}

/// By transition. The model's own `ranks` take precedence.
pub fn ranks(model: &Model) -> Vec<Rank> {
    let timings: Vec<f64> = model.transition_ids().map(|id| timing(model, id)).collect();
    let most = timings.iter().copied().fold(0.0, f64::max);
    let rank = |(transition, timing): (&Transition, f64)| {
        let rules = &transition.rules;
        let computed = || rules.guard.as_ref().map_or(0.0, |guard| difficulty(&guard.root, true));
        Rank {
            feasibility: rules.ranks.feasibility.unwrap_or_else(computed),
            temporal: rules.ranks.temporal.unwrap_or(most - timing),
        }
    };
    model.transitions.iter().zip(timings).map(rank).collect()
}

/// `!=` is 1, `<` is 2 and `==` is 3, with 1 more where the tester has no direct say. `&&` adds; `||` takes the least.
fn difficulty(expr: &Expr, wanted: bool) -> f64 {
    let base = match &expr.kind {
        Kind::Not(operand) => return difficulty(operand, !wanted),
        Kind::Logic(logic @ (Logic::And | Logic::Or), pair) => {
            let [a, b] = pair.each_ref().map(|operand| difficulty(operand, wanted));
            return if (*logic == Logic::And) == wanted { a + b } else { a.min(b) };
        }
        Kind::Constant(_) => return 0.0,
        Kind::Compare(comparison, _) => match if wanted { *comparison } else { comparison.negated() } {
            Comparison::NotEqual | Comparison::NotSame => 1.0,
            Comparison::Equal | Comparison::Same => 3.0,
            _ => 2.0,
        },
        Kind::Call(..) if wanted => 3.0,
        _ => 1.0,
    };
    base + f64::from(!expr.walk().any(|node| matches!(node.kind, Kind::Argument(_) | Kind::Clock(_))))
}

fn timing(model: &Model, id: TransitionId) -> f64 {
    let rules = &model[id].rules;
    let reads_clock = |expr: &Expr| expr.walk().any(|node| matches!(node.kind, Kind::Clock(_)));
    let clauses = rules.guard.iter().chain(&rules.expect).flat_map(|script| script.root.walk());
    let limits = clauses.filter(|node| matches!(node.kind, Kind::Compare(..)) && reads_clock(node)).count();
    let mut times = rules.timeout.iter().map(|timeout| timeout.limit()).chain(rules.takes.iter().flatten());
    let features = [
        (TIMEOUT, rules.timeout.is_some()),
        (RESPONSE_WINDOW, rules.takes.is_some()),
        (COMPUTED_TIME, times.any(|time| !time.root.reads().is_empty() || time.root.arguments().next().is_some())),
        (RACE_WITH_TIMEOUT, model.timeouts(model[id].from).iter().any(|&other| other != id)),
    ];
    features.iter().filter(|feature| feature.1).fold(CLOCK_LIMIT * limits as f64, |sum, feature| sum + feature.0)
}
