//! A Mealy machine as tables: where inputs lead, how far states are from each other, and how soon they are told apart.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::generate::job::Job;
use crate::model::{Model, TransitionId};
use crate::mutants::{Fault, Mutant, Mutants};

/// The most pairs of states, times inputs, that are looked at to tell states apart.
const MOST_WORK: usize = 300_000_000;
const FAR: u32 = u32::MAX / 4;

#[derive(Clone, Copy)]
pub struct Cell {
    pub id: TransitionId,
    output: Option<usize>,
    pub to: usize,
}

pub struct Table<'a> {
    pub job: &'a Job<'a>,
    /// By state and input.
    pub cells: Vec<Vec<Option<Cell>>>,
    /// The fewest steps from one state to another.
    pub distance: Vec<Vec<u32>>,
    /// The nearest final state from each state.
    pub home: Vec<Option<usize>>,
    /// For the model in one state and a mutant in another, the fewest steps that show it.
    pub apart: Vec<Vec<u32>>,
    pub quarries: Vec<Quarry>,
}

/// A mutant, or all the output mutants of a transition, which die together.
pub struct Quarry {
    pub state: usize,
    pub input: usize,
    /// Where a next-state mutant goes.
    pub astray: Option<usize>,
}

fn cells(model: &Model) -> Option<Vec<Vec<Option<Cell>>>> {
    let (mut cells, mut outputs) = (vec![vec![None; model.inputs.len()]; model.states.len()], FxHashMap::default());
    for (id, transition) in model.transition_ids().zip(&model.transitions) {
        let input = transition.input.filter(|_| model.is_plain(id) && transition.output.len() <= 1)?;
        let fresh = outputs.len();
        let output = transition.output.first().map(|name| *outputs.entry(name).or_insert(fresh));
        cells[transition.from.index()][input.index()] = Some(Cell { id, output, to: transition.to.index() });
    }
    Some(cells)
}

impl Cell {
    /// Where a mutant that has `other` for the same input goes, unless its reply gives it away.
    #[inline]
    pub fn hides(&self, other: Option<Cell>) -> Option<usize> {
        other.filter(|other| self.output.is_none() || self.output == other.output).map(|other| other.to)
    }
}

impl<'a> Table<'a> {
    /// None unless the model is a Mealy machine of moderate size.
    pub fn new(job: &'a Job<'a>) -> Option<Self> {
        let (model, states) = (job.model, job.model.states.len());
        let sweeps = MOST_WORK / states.saturating_pow(2).saturating_mul(model.inputs.len().max(8));
        let mut cells = (sweeps >= 8 && !model.tester_picks).then(|| cells(model))??;
        let distance: Vec<Vec<u32>> = (0..states).map(|from| distances(&cells, from)).collect();
        let nearest = |row: &Vec<u32>| {
            (0..states).filter(|&to| model.states[to].is_final && row[to] < FAR).min_by_key(|&to| row[to])
        };
        let home: Vec<Option<usize>> = distance.iter().map(nearest).collect();
        // A mutant may take a transition after which no test could end, but a test may not.
        let all = cells.clone();
        cells.iter_mut().flatten().for_each(|cell| *cell = cell.filter(|cell| home[cell.to].is_some()));
        let mut apart = vec![vec![FAR; states]; states];
        for _ in 0..sweeps {
            let mut has_changed = false;
            for (own, other) in (0..states).flat_map(|own| (0..states).map(move |other| (own, other))) {
                let steps = cells[own].iter().zip(&all[other]).filter_map(|(cell, other)| {
                    cell.map(|cell| cell.hides(*other).map_or(1, |to| apart[cell.to][to] + 1))
                });
                let least = steps.fold(apart[own][other], u32::min);
                has_changed |= least < std::mem::replace(&mut apart[own][other], least);
            }
            if !has_changed {
                break;
            }
        }
        Some(Self { job, cells: all, distance, home, apart, quarries: Vec::new() })
    }

    pub fn add_quarries(&mut self, mutants: &Mutants, alive: &[&Mutant]) {
        let model = self.job.model;
        for group in
            alive.chunk_by(|a, b| a.transition == b.transition && a.fault == Fault::Output && b.fault == Fault::Output)
        {
            let transition = &model[group[0].transition];
            let (state, to) = (transition.from.index(), transition.to.index());
            let astray = (group[0].fault == Fault::NextState).then(|| mutants.faulty(group[0]).to.index());
            let steps = astray.map_or(1, |astray| self.apart[to][astray]);
            if let Some(input) = transition.input
                && steps < FAR
                && self.home[to].is_some()
                && self.distance[model.initial.index()][state] < FAR
            {
                self.quarries.push(Quarry { state, input: input.index(), astray });
            }
        }
    }

    /// The steps that inputs make from the start.
    pub fn follow<'b>(&'b self, inputs: &'b [usize]) -> impl Iterator<Item = Cell> {
        let start = self.job.model.initial.index();
        inputs.iter().scan(start, |state, &input| self.cells[*state][input].inspect(|cell| *state = cell.to))
    }

    pub fn to_home(&self, state: usize) -> u32 {
        self.home[state].map_or(FAR, |home| self.distance[state][home])
    }

    /// The inputs that a test may give in a state.
    pub fn onward(&self, state: usize) -> impl Iterator<Item = (usize, Cell)> {
        self.cells[state]
            .iter()
            .enumerate()
            .filter_map(|(input, cell)| Some((input, cell.filter(|cell| self.home[cell.to].is_some())?)))
    }
}

fn distances(cells: &[Vec<Option<Cell>>], from: usize) -> Vec<u32> {
    let (mut distances, mut pending) = (vec![FAR; cells.len()], VecDeque::from([from]));
    distances[from] = 0;
    while let Some(state) = pending.pop_front() {
        for cell in cells[state].iter().flatten() {
            if distances[cell.to] == FAR {
                distances[cell.to] = distances[state] + 1;
                pending.push_back(cell.to);
            }
        }
    }
    distances
}
