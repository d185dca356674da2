//! For one mutant: steps that kill it, or a proof that none do.
//!
//! A mutant must first be infected: the step at which its fault acts is a goal for the explorer, and the prover may
//! show that no run gets there. Then the model and the mutant are searched side by side, breadth first, for a step that
//! fails. If that search tries every step and comes to an end, the mutant is equivalent.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::suite::{Passage, Verdict};
use crate::conform::Judge;
use crate::explore::{Effort, Ending, Explorer, Goal, Move, Prover};
use crate::model::{Configuration, Data, Model, Refusal, StateId, TransitionId};
use crate::mutants::{Fault, Mutant, Mutants};
use crate::script::{Kind, Script};

/// How many pairs of configurations are searched for one mutant of a model with data: while the search can still end in
/// a proof, and after that.
const MOST_PAIRS: [usize; 2] = [3000, 400];
/// How many configurations the explorer may see without getting nearer to an infection.
const PATIENCE: usize = 1000;
/// The work, in plain steps, after which mutants of a model with data get only a glance.
const BUDGET: u64 = 12_000_000;
const GLANCE: usize = 50;
/// How often the prover may make its full effort in vain.
const MOST_FAILURES: usize = 3;
/// The most configurations whose steps are remembered.
const MOST_REMEMBERED: usize = 100_000;

pub struct Hunter<'a> {
    mutants: &'a Mutants<'a>,
    explorer: &'a Explorer<'a>,
    prover: Prover<'a>,
    judge: Judge<'a>,
    /// The variables that a reply can depend on.
    observable: FixedBitSet,
    options: FxHashMap<Configuration, Rc<Options>>,
    /// For each transition, moves that end in it.
    approaches: FxHashMap<TransitionId, Option<Vec<Move>>>,
    failures: usize,
}

/// The steps worth trying from a configuration.
struct Options {
    steps: Vec<(Data, Passage)>,
    /// Whether a tester has no others.
    are_all: bool,
}

enum Found {
    Kill(Vec<Move>),
    NoDifference,
    Nothing,
}

impl<'a> Hunter<'a> {
    pub fn new(mutants: &'a Mutants<'a>, explorer: &'a Explorer<'a>) -> Self {
        let (prover, judge) = (Prover::new(explorer, Ending::default()), Judge::new(mutants.model));
        let (options, approaches) = Default::default();
        Self {
            mutants,
            explorer,
            prover,
            judge,
            observable: observable(mutants.model),
            options,
            approaches,
            failures: 0,
        }
    }

    /// Why no test can kill the mutant, if that can be proved.
    pub fn equivalence(&mut self, mutant: &Mutant) -> Option<String> {
        let model = self.mutants.model;
        // Without data, an infection is the same wherever it comes from, so the search need not walk there.
        let origin = model.variables.is_empty().then(|| model[mutant.transition].from);
        self.never_shows(mutant, Effort::Quick).or_else(|| match self.search(mutant, &[], origin, 0) {
            Found::Kill(_) => None,
            Found::NoDifference => Some("no sequence of inputs shows a difference".into()),
            Found::Nothing if origin.is_some() || self.failures == MOST_FAILURES || self.approach(mutant).is_some() => {
                None
            }
            Found::Nothing => {
                let reason = self.never_shows(mutant, Effort::Full);
                self.failures += usize::from(reason.is_none());
                reason
            }
        })
    }

    /// Moves from the start whose last one kills the mutant.
    pub fn kill(&mut self, mutant: &Mutant) -> Option<Vec<Move>> {
        if self.never_shows(mutant, Effort::Quick).is_some() {
            return None;
        }
        let (approach, has_data) = (self.approach(mutant), !self.mutants.model.variables.is_empty());
        let hope = if has_data { MOST_PAIRS[1] } else { usize::MAX };
        approach.into_iter().chain(has_data.then(Vec::new)).find_map(|prefix| {
            match self.search(mutant, &prefix, None, hope) {
                Found::Kill(moves) => Some(moves),
                _ => None,
            }
        })
    }

    fn never_shows(&mut self, mutant: &Mutant, effort: Effort) -> Option<String> {
        let (original, faulty) = (&self.mutants.model[mutant.transition].rules, &self.mutants.faulty(mutant).rules);
        if mutant.fault == Fault::Action {
            let changed = original.action.iter().zip(&faulty.action).flat_map(|(old, new)| {
                let pairs = old.root.statements().into_iter().zip(new.root.statements());
                pairs.filter(|(old, new)| old.walk().count() != new.walk().count()).flat_map(|(old, _)| old.writes())
            });
            if !{ changed }.any(|slot| self.observable.contains(slot)) {
                return Some("no guard or reply depends on what it changes".into());
            }
        }
        // A timeout can show while nothing else happens, and a guard that fails or assigns can show in other ways.
        let is_tame = |guard: &Script| {
            let is_wild = |kind: &Kind| matches!(kind, Kind::Index(_) | Kind::Call(..) | Kind::Assign { .. });
            !guard.root.walk().any(|node| is_wild(&node.kind))
        };
        if mutant.shifts_trigger && (original.timeout.is_some() || !original.guard.iter().all(is_tame)) {
            return None;
        }
        let reason = self.prover.refute(&[&self.infections(mutant)], effort).pop()??;
        let proviso = if reason.ends_with(Prover::UNLESS_SET) { ", unless the test code sets a variable" } else { "" };
        Some(match mutant.shifts_trigger {
            true => format!("the guards agree on every step that the model allows{proviso}"),
            false => format!("the transition never fires: {reason}"),
        })
    }

    /// The steps in which the mutant does something else than the model.
    fn infections(&self, mutant: &Mutant) -> Vec<Goal> {
        let (model, id) = (self.mutants.model, mutant.transition);
        let is_guard = mutant.shifts_trigger && model[id].rules.timeout.is_none();
        let Some(guard) = self.mutants.faulty(mutant).rules.guard.as_ref().filter(|_| is_guard) else {
            return vec![id.into()];
        };
        let goal = |transition, when| Goal { transition, when: Some(when), then: None };
        let usurped = model.rivals(id).map(|rival| goal(rival, guard.clone()));
        usurped.chain([goal(id, guard.with_root(guard.root.negated()))]).collect()
    }

    fn approach(&mut self, mutant: &Mutant) -> Option<Vec<Move>> {
        let (explorer, goals) = (self.explorer, self.infections(mutant));
        let patience = if explorer.model.variables.is_empty() {
            PATIENCE + explorer.model.states.len()
        } else {
            self.affordable(PATIENCE)
        };
        let find = || explorer.shortest(&goals, patience, |_| true).map(|found| found.moves);
        if mutant.shifts_trigger {
            find()
        } else {
            self.approaches.entry(mutant.transition).or_insert_with(find).clone()
        }
    }

    fn affordable(&self, wanted: usize) -> usize {
        if self.explorer.work() < BUDGET { wanted } else { GLANCE }
    }

    /// Searches on from where `prefix` leads, which begins at the start or else in `origin`. Once it cannot end in a
    /// proof, it stops at `hope` pairs.
    fn search(&mut self, mutant: &Mutant, prefix: &[Move], origin: Option<StateId>, hope: usize) -> Found {
        let (mutants, model) = (self.mutants, self.mutants.model);
        let start = Configuration { state: origin.unwrap_or(model.initial), ..model.start() };
        let mut pairs = IndexMap::<_, _, FxBuildHasher>::default();
        let mut pair = (start.clone(), start);
        // The last step of an approach is searched for like any other, since other data or waits may serve better.
        for (position, (id, data)) in prefix.iter().enumerate() {
            if position + 1 == prefix.len() {
                pairs.insert(pair.clone(), (None, prefix[..position].to_vec()));
            }
            let Ok(passage) = Passage::new(model, &pair.0, *id, data) else { return Found::Nothing };
            match passage.run(mutants, &mut self.judge, mutant, &mut pair.1) {
                Verdict::Fails => return Found::Kill(prefix[..=position].to_vec()),
                Verdict::Passes | Verdict::MayPass => pair.0 = passage.after,
                Verdict::Undecided => return Found::Nothing,
            }
        }
        pairs.entry(pair).or_insert((None::<usize>, prefix.to_vec()));

        let has_data = !model.variables.is_empty();
        let most = if has_data { self.affordable(MOST_PAIRS[0]) } else { usize::MAX };
        let (mut node, mut is_complete) = (0, true);
        while let Some((own, other)) = pairs.get_index(node).map(|(pair, _)| pair.clone()) {
            if pairs.len() > most || !is_complete && pairs.len() > hope || self.explorer.watch.interrupted() {
                return Found::Nothing;
            }
            let options = self.options(&own);
            is_complete &= options.are_all && model.timeouts(other.state).is_empty();
            for (data, passage) in &options.steps {
                let mut at = other.clone();
                self.explorer.spend(if has_data { 4 } else { 0 });
                let verdict = passage.run(mutants, &mut self.judge, mutant, &mut at);
                is_complete &= verdict == Verdict::Passes;
                match verdict {
                    Verdict::Fails => {
                        let nodes: Vec<usize> = std::iter::successors(Some(node), |&node| pairs[node].0).collect();
                        let moves = nodes.iter().rev().flat_map(|&node| pairs[node].1.iter().cloned());
                        return Found::Kill(moves.chain([(passage.id, data.clone())]).collect());
                    }
                    Verdict::Passes | Verdict::MayPass if has_data || at != passage.after => {
                        pairs
                            .entry((passage.after.clone(), at))
                            .or_insert_with(|| (Some(node), vec![(passage.id, data.clone())]));
                    }
                    _ => {}
                }
            }
            node += 1;
        }
        if is_complete { Found::NoDifference } else { Found::Nothing }
    }

    fn options(&mut self, at: &Configuration) -> Rc<Options> {
        if let Some(known) = self.options.get(at) {
            return known.clone();
        }
        let (explorer, model) = (self.explorer, self.mutants.model);
        let dues = model.timeouts(at.state).iter().filter_map(|&id| model[id].rules.timeout.as_ref()?.due(at).ok());
        // Late enough to meet a timeout that comes too soon.
        let late = dues.map(|due| (0.75 * due.low).floor()).reduce(f64::min);
        let mut options = Options { steps: Vec::new(), are_all: model.clocks().is_empty() && late.is_none() };
        for &id in model.leaving(at.state) {
            let mut all =
                explorer.all_arguments(id, |_| true).filter(|_| model.clocks().is_empty()).unwrap_or_else(|| {
                    options.are_all = false;
                    explorer.choices(at, id).0
                });
            let waiting = all.first().zip(late).filter(|_| model[id].rules.timeout.is_none());
            all.extend(waiting.map(|(data, wait)| Data { wait, ..data.clone() }));
            for data in all {
                match Passage::new(model, at, id, &data) {
                    Ok(passage) => options.steps.push((data, passage)),
                    Err(refusal) => options.are_all &= !matches!(refusal, Refusal::Rival(_)),
                }
            }
        }
        if self.options.len() > MOST_REMEMBERED {
            self.options.clear();
        }
        self.options.entry(at.clone()).or_insert(Rc::new(options)).clone()
    }
}

/// The variables that guards, times and replies read, and all that flows into those.
fn observable(model: &Model) -> FixedBitSet {
    let mut observable = FixedBitSet::with_capacity(model.variables.len());
    let all = || model.transitions.iter().map(|transition| &transition.rules);
    observable
        .extend(all().flat_map(|rules| rules.conditions().chain(rules.expectations())).flat_map(|it| it.root.reads()));
    observable.extend(model.clocks().iter().copied());
    let statements: Vec<_> =
        all().flat_map(|rules| rules.effects()).flat_map(|script| script.root.statements()).collect();
    loop {
        let count = observable.count_ones(..);
        for statement in &statements {
            if statement.writes().any(|slot| observable.contains(slot)) {
                observable.extend(statement.reads());
            }
        }
        if observable.count_ones(..) == count {
            return observable;
        }
    }
}
