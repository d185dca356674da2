//! Local search over a window: values that the model itself suggests, and the alternating variable method.

use std::sync::Arc;

use indexmap::IndexSet;
use rand::RngExt;
use rustc_hash::FxBuildHasher;

use super::genome::Genome;
use super::repair::{Repair, Verdict, Window};
use super::sites::Site;
use crate::model::{Data, Domain};
use crate::script::{Kind, Value};
use crate::search::{Rng, Trial, descend};

/// The most values that are taken from a model's conditions and variables.
const MOST_SUGGESTIONS: usize = 256;

type Pool = IndexSet<Value, FxBuildHasher>;

impl Repair<'_> {
    /// Descends from the present data, or with `rng` from one shaken copy of it after another. Where that fails, the
    /// data is left as it was, and `nearest` gets the last step's data at the end of the descent.
    pub(super) fn climb(
        &mut self,
        window: &Window,
        allowance: u64,
        mut rng: Option<&mut Rng>,
        nearest: &mut Data,
    ) -> Verdict {
        let (limit, steps) = (self.work + allowance, window.steps.clone());
        let before = self.data[steps.clone()].to_vec();
        loop {
            if let Some(rng) = &mut rng {
                self.shake(window, rng);
            }
            if self.settle(window, limit) == 0.0 {
                self.simplify(window, &before);
                return Verdict::Solved;
            }
            nearest.clone_from(&self.data[steps.end - 1]);
            self.data[steps.clone()].clone_from_slice(&before);
            if rng.is_none() || self.work >= limit {
                return Verdict::Open;
            }
        }
    }

    fn shake(&mut self, window: &Window, rng: &mut Rng) {
        let mut genome = Genome::new(&self.task, &window.sites, window.steps.clone(), &self.data);
        let mut values = genome.values.clone();
        let chance = rng.random::<f64>().max(1.0 / values.len() as f64).min(1.0);
        for (value, gene) in values.iter_mut().zip(&genome.genes) {
            if rng.random_bool(chance) {
                let is_bounded = gene.high != super::sites::LONGEST_WAIT;
                *value = if is_bounded && rng.random() { gene.sample(rng) } else { gene.near(*value, rng) };
            }
        }
        genome.write(&values, &mut self.data);
    }

    /// Alternates suggestions and descents while either helps, and gives the distance that is left.
    pub(super) fn settle(&mut self, window: &Window, limit: u64) -> f64 {
        let mut distance = self.distance(window.steps.clone());

        if !window.sites.iter().all(Site::is_numeric) {
            distance = self.suggest(window, distance, limit);
        }
        while distance > 0.0 && self.work < limit {
            let descended = self.descend(window, distance, limit);
            distance = self.suggest(window, descended, limit);
            if distance == descended {
                break;
            }
        }
        distance
    }

    fn descend(&mut self, window: &Window, distance: f64, limit: u64) -> f64 {
        let mut genome = Genome::new(&self.task, &window.sites, window.steps.clone(), &self.data);
        let (genes, origin) = (genome.genes.clone(), genome.values.clone());
        let (budget, before) =
            ((limit - self.work) / window.steps.len() as u64, self.data[window.steps.clone()].to_vec());
        let mut fitness = |values: &[f64]| {
            genome.write(values, &mut self.data);
            self.distance(window.steps.clone())
        };
        let mut trial = Trial::new(&genes, budget, &mut fitness);
        // However the descent ends, the trial has kept its best point.
        let _ = descend(&mut trial, &mut origin.clone(), distance);
        let best = trial.best;
        self.data[window.steps.clone()].clone_from_slice(&before);
        if best.fitness >= distance {
            return distance;
        }
        genome.values = origin;
        genome.write(&best.genome, &mut self.data);
        self.distance(window.steps.clone())
    }

    /// Tries at each site the constants of the conditions and the contents of the variables, which finds a password
    /// or a key in one evaluation.
    fn suggest(&mut self, window: &Window, mut distance: f64, limit: u64) -> f64 {
        if distance == 0.0 {
            return distance;
        }
        let pool = self.pool(window);
        loop {
            let before = distance;
            for site in window.sites.iter().filter(|site| site.argument.is_some()) {
                let mut best = site.get(&self.data);
                for candidate in candidates(site.domain, &best.clone(), &pool) {
                    if distance == 0.0 || self.work >= limit {
                        break;
                    }
                    site.set(&mut self.data, candidate.clone());
                    let next = self.distance(window.steps.clone());
                    if next < distance {
                        (distance, best) = (next, candidate);
                    }
                }
                site.set(&mut self.data, best);
            }
            if distance == before || distance == 0.0 {
                return distance;
            }
        }
    }

    fn pool(&self, window: &Window) -> Pool {
        let (mut pool, last) = (Pool::default(), window.steps.end - 1);
        let scripts =
            window.steps.clone().rev().take(MOST_SUGGESTIONS).flat_map(|position| self.task.conditions(position));
        for node in scripts.flat_map(|script| script.root.walk()) {
            match &node.kind {
                Kind::Constant(value) => gather(value, &mut pool),
                Kind::Variable(slot) => gather(&self.trail[last].values[*slot], &mut pool),
                _ => {}
            }
        }
        self.data[last].args.iter().for_each(|value| gather(value, &mut pool));
        let letters = ('a'..='z').map(String::from).chain((1..).map(|number| format!("a{number}")));
        let unused = letters.map(|name| Value::from(name.as_str())).find(|name| !pool.contains(name));
        unused.into_iter().chain(pool).chain(["".into()]).collect()
    }
}

fn gather(value: &Value, pool: &mut Pool) {
    match value {
        _ if pool.len() >= MOST_SUGGESTIONS => {}
        Value::Number(_) | Value::Text(_) => drop(pool.insert(value.clone())),
        Value::List(items) => items.iter().take(MOST_SUGGESTIONS).for_each(|item| gather(item, pool)),
        Value::Map(map) => {
            for (key, value) in map.iter().take(MOST_SUGGESTIONS).filter(|(key, _)| !key.starts_with('\0')) {
                pool.extend(key.parse().ok().map(Value::Number));
                pool.insert(Value::Text(key.clone()));
                gather(value, pool);
            }
        }
        _ => {}
    }
}

/// The members of `domain` that can be made from the pool and the present value.
fn candidates(domain: &Domain, present: &Value, pool: &Pool) -> Vec<Value> {
    let mut all: Vec<Value> = match domain {
        Domain::Choice(choices) => return choices.clone(),
        _ => pool.iter().cloned().collect(),
    };
    match present {
        Value::Text(own) => {
            for part in pool.iter().filter_map(|value| if let Value::Text(text) = value { Some(&**text) } else { None })
            {
                all.extend([[own, part].concat(), [part, own].concat()].map(|text| Value::from(text.as_str())));
            }
        }
        Value::List(items) => {
            for (index, item) in (0..=items.len().min(16)).flat_map(|index| pool.iter().map(move |item| (index, item)))
            {
                let mut changed = items.to_vec();
                changed.splice(index..items.len().min(index + 1), [item.clone()]);
                all.push(Value::List(Arc::new(changed)));
            }
        }
        _ => {}
    }
    all.retain(|value| domain.contains(value) && value != present);
    all
}
