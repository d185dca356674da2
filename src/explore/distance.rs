//! How far a configuration is from a goal in its data: branch distance, carried back through the assignments that
//! could mend a false clause, since a flag alone shows no way.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Explorer, Goal, Route};
use crate::model::{Configuration, TransitionId};
use crate::script::{Env, Expr, Interval, Kind, Script, Truth, Value};

/// How many guards on the way to a goal count, how many of its goals, and how many ways to mend a clause.
const MOST: usize = 8;
/// Through how many assignments a clause is carried back.
const DEPTH: usize = 2;

/// A clause that must hold.
struct Need {
    clause: Script,
    /// Stand for any arguments.
    args: Vec<Value>,
    /// For each assignment that could make it hold, all that this needs.
    remedies: Vec<Vec<Need>>,
}

pub struct Distance<'a> {
    explorer: &'a Explorer<'a>,
    route: Option<Route>,
    goals: Vec<Vec<Need>>,
    guards: RefCell<FxHashMap<TransitionId, Rc<[Need]>>>,
}

impl<'a> Distance<'a> {
    pub fn new(explorer: &'a Explorer<'a>, goals: &[Goal], route: Option<Route>) -> Self {
        let needs = goals.iter().take(MOST).map(|goal| explorer.needs(goal, DEPTH)).collect();
        Self { explorer, route, goals: needs, guards: RefCell::default() }
    }

    /// The distances of the nearest goal and of the first guards on the route to it, each by its logarithm.
    pub fn from(&self, at: &Configuration) -> f64 {
        let (explorer, model) = (self.explorer, self.explorer.model);
        let own = self.goals.iter().map(|needs| self.gap(at, needs).ln_1p()).fold(f64::INFINITY, f64::min);
        let Some(route) = &self.route else { return own };
        let (mut state, mut sum) = (at.state, 0.0);
        let guard = |id: TransitionId| {
            let needs =
                self.guards.borrow_mut().entry(id).or_insert_with(|| explorer.needs(&id.into(), DEPTH).into()).clone();
            (self.gap(at, &needs), id)
        };
        for _ in 0..MOST {
            let onward = model.leaving(state).iter().filter(|&&id| route.from(model[id].to) < route.from(state));
            let Some((gap, id)) = onward.map(|&id| guard(id)).min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            (state, sum) = (model[id].to, sum + gap.ln_1p());
        }
        sum + own
    }

    /// How far those needs are from holding that no arguments or wait could meet.
    fn gap(&self, at: &Configuration, needs: &[Need]) -> f64 {
        self.explorer.spend(1 + needs.len());
        let gaps = needs.iter().map(|need| {
            let mut env = Env { elapsed: Interval::real(0.0, f64::INFINITY), ..Env::new(&at.values, &need.args) };
            let own = match env.truth(&need.clause) {
                Ok(Truth::No) => env.distance(&need.clause, true).unwrap_or(1.0),
                Ok(_) => return 0.0,
                Err(_) => 1.0,
            };
            own + need.remedies.iter().map(|needs| self.gap(at, needs)).reduce(f64::min).unwrap_or(0.0)
        });
        gaps.sum()
    }
}

impl Explorer<'_> {
    fn needs(&self, goal: &Goal, depth: usize) -> Vec<Need> {
        let (model, id) = (self.model, goal.transition);
        let args: Vec<Value> = model.parameters(id).iter().map(|parameter| parameter.domain.any()).collect();
        let scripts = model[id].rules.guard.iter().chain(&goal.when).chain(&goal.then);
        let clauses = scripts
            .flat_map(|script| script.root.conjuncts().into_iter().map(|clause| script.with_root(clause.clone())));
        clauses.map(|clause| Need { remedies: self.remedies(&clause, depth), clause, args: args.clone() }).collect()
    }

    fn remedies(&self, clause: &Script, depth: usize) -> Vec<Vec<Need>> {
        if depth == 0 || clause.root.arguments().next().is_some() {
            return Vec::new();
        }
        let (model, reads) = (self.model, clause.root.reads());
        let mut remedies = Vec::new();
        let writers = reads.iter().flat_map(|&slot| self.liveness.writers(slot).iter().take(4 * MOST)).copied();
        for id in writers.filter(|id| !self.avoided.contains(id.index())).collect::<BTreeSet<_>>() {
            for (conditions, target, value) in model[id].rules.effects().flat_map(|script| assignments(&script.root)) {
                // A counter's own distance already shows the way.
                let Some(slot) = target.slot().filter(|slot| reads.contains(slot) && !value.reads().contains(slot))
                else {
                    continue;
                };
                if value.writes().next().is_some() {
                    continue;
                }
                let mended = clause.root.substituted(slot, value);
                let is_constant = mended.reads().is_empty() && mended.arguments().next().is_none();
                let is_useless =
                    is_constant && !matches!(Env::new(&[][..], &[]).truth_of(clause, &mended), Ok(Truth::Yes));
                if !is_useless && remedies.len() < MOST {
                    let when = conditions.into_iter().fold(mended, Expr::and);
                    remedies.push(self.needs(&Goal { when: Some(clause.with_root(when)), ..id.into() }, depth - 1));
                }
            }
        }
        remedies
    }
}

/// The conditions, target and value of each assignment that is a statement.
fn assignments(statement: &Expr) -> Vec<(Vec<Expr>, &Expr, &Expr)> {
    match &statement.kind {
        Kind::Assign { operands, .. } => {
            let mut all = assignments(&operands[1]);
            // In `a = b = 0`, both get the last value.
            let is_chain = matches!(operands[1].kind, Kind::Assign { postfix: false, .. });
            let value = all.last().filter(|_| is_chain).map_or(&operands[1], |(.., value)| *value);
            all.push((Vec::new(), &operands[0], value));
            all
        }
        Kind::Sequence(all) => all.iter().flat_map(assignments).collect(),
        Kind::If(parts) => {
            let branches = [(parts[0].clone(), &parts[1]), (parts[0].negated(), &parts[2])].into_iter();
            let nested = branches
                .flat_map(|(condition, branch)| assignments(branch).into_iter().map(move |it| (condition.clone(), it)));
            nested
                .map(|(condition, (inner, target, value))| ([inner, vec![condition]].concat(), target, value))
                .collect()
        }
        _ => Vec::new(),
    }
}
