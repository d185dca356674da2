//! Data that breaks a postcondition, found by following the system's replies.
//!
//! The fitness is that of "precondition and not postcondition" in Lefticaru and Ipate (2008). The precondition is the
//! model's own, so its part costs no run. Each clause of `expect`, and the response window, is a search of its own.

use fixedbitset::FixedBitSet;

use super::driver::{Driver, Trial};
use super::probes;
use crate::explore::Move;
use crate::model::{Domain, Model};
use crate::script::{Env, Expr, Script, Value};
use crate::search::{self, Gene, Rng};

/// The arguments of so many last steps are varied.
const REACH: usize = 4;
/// A search gets at least so many runs, and is given up if so many in a row show no slope.
const FEWEST_RUNS: usize = 120;
const FLAT_RUNS: usize = 30;
/// The fitness of data that the model refuses begins here, above that of any reply.
const REFUSED: f64 = 1e4;

/// One thing that a reply could get wrong, and the numbers that may lead it there.
pub struct Slope<'a> {
    pub way: &'a [Move],
    /// A clause of `expect`, or else the response window.
    clause: Option<(&'a Script, &'a Expr)>,
    /// Each with the position of its step and of its argument.
    genes: Vec<(usize, usize, Gene)>,
}

pub fn slopes<'a>(model: &'a Model, way: &'a [Move]) -> Vec<Slope<'a>> {
    let sites = way.iter().enumerate().rev().take(REACH).flat_map(|(step, (id, _))| {
        probes::sites(model, *id).flatten().filter_map(move |position| match model.parameters(*id)[position].domain {
            Domain::Whole(low, high) if low < high => Some((step, position, Gene::whole(low, high))),
            Domain::Real(low, high) if low < high => Some((step, position, Gene { low, high, decimals: 6 })),
            _ => None,
        })
    });
    let genes: Vec<_> = sites.collect();
    let Some(rules) = way.last().map(|(id, _)| &model[*id].rules).filter(|_| !genes.is_empty()) else {
        return Vec::new();
    };
    let clauses = rules
        .expect
        .iter()
        .flat_map(|script| script.root.conjuncts().into_iter().map(move |clause| Some((script, clause))));
    clauses
        .chain(rules.takes.as_ref().map(|_| None))
        .map(|clause| Slope { way, clause, genes: genes.clone() })
        .collect()
}

impl Slope<'_> {
    /// The trials of a search of about `steps` steps. If it succeeds, the last one fails.
    pub fn descend(
        &self,
        driver: &mut Driver,
        excused: &FixedBitSet,
        steps: f64,
        mut rng: Rng,
        number: usize,
    ) -> Vec<Trial> {
        let (model, runs) = (driver.stage.hopeful, (steps as usize / self.way.len()).max(FEWEST_RUNS));
        let (mut trials, mut seen, mut levels) = (Vec::<Trial>::new(), rustc_hash::FxHashMap::default(), Vec::new());
        let mut waited = 0.0;
        let mut fitness = |genome: &[f64]| {
            let mut moves = self.way.to_vec();
            self.genes
                .iter()
                .zip(genome)
                .for_each(|(&(step, position, _), &number)| moves[step].1.args[position] = number.into());
            if let Some(distance) = refusal(model, &moves) {
                return REFUSED + distance;
            }
            *seen.entry(Vec::from_iter(genome.iter().map(|number| number.to_bits()))).or_insert_with(|| {
                let mut trial = driver.replay(&format!("slope {number}.{}", trials.len() + 1), excused, &moves);
                let level = self.slack(model, &moves, &mut trial).map_or(REFUSED, |slack| 1.0 + slack.max(0.0).ln_1p());
                levels.push(level);
                waited += trial.waited / super::hunt::WAIT_IN_A_STEP;
                let is_flat = levels.len() == FLAT_RUNS && levels.iter().all(|&other| other == level);
                let is_over = trial.miss().is_some()
                    || is_flat
                    || levels.len() >= runs
                    || waited > steps
                    || driver.stopped.is_some();
                trials.push(trial);
                if is_over { 0.0 } else { level }
            })
        };
        let genes: Vec<Gene> = self.genes.iter().map(|&(.., gene)| gene).collect();
        let mut search = search::Trial::new(&genes, 50 * runs as u64, &mut fitness);
        let mut genome: Vec<f64> =
            self.genes.iter().map(|&(step, position, _)| self.way[step].1.args[position].to_number()).collect();
        while search.evaluate(&genome).and_then(|level| search::descend(&mut search, &mut genome, level)).is_ok() {
            genome = genes.iter().map(|gene| gene.sample(&mut rng)).collect();
        }
        trials
    }

    /// How far the last reply was from being wrong.
    fn slack(&self, model: &Model, moves: &[Move], trial: &mut Trial) -> Option<f64> {
        let ((reply, after), (id, data)) =
            trial.last.take().filter(|_| trial.path.transitions().len() == moves.len()).zip(moves.last())?;
        let Some((script, clause)) = self.clause else {
            let &(_, took, window) = trial.times.last().filter(|(edge, ..)| *edge == model[*id].edge)?;
            return Some((window.high - took).min(if window.low > 0.0 { took - window.low } else { f64::INFINITY }));
        };
        let values: Vec<Value> = after.at.values.iter().map(|value| after.captures.resolve(value)).collect();
        let reply = &Value::from_json(&reply.returns);
        Env { reply, ..Env::new(values, &data.args) }.distance_of(script, clause, false).ok()
    }
}

/// The approach level and branch distance of moves that the model refuses.
fn refusal(model: &Model, moves: &[Move]) -> Option<f64> {
    let mut at = model.start();
    moves.iter().enumerate().find_map(|(position, (id, data))| {
        let before = at.clone();
        model.step(&mut at, *id, data).err()?;
        let distance = || {
            let (attempt, guard) = (model.attempt(&before, *id, data).ok()?, model[*id].rules.guard.as_ref()?);
            attempt.guard_env(&before).ok()?.distance(guard, true).ok()
        };
        Some(REFUSED * (moves.len() - position) as f64 + distance().unwrap_or(0.0).ln_1p())
    })
}
