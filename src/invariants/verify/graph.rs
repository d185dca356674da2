//! Runs of a model as a finite graph whose arcs say what a log would show.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::explore::{Explorer, Move, Sketch};
use crate::invariants::Window;
use crate::logs::Time;
use crate::model::{Attempt, Configuration, Data, Model, Refusal, TransitionId};
use crate::script::{Interval, Truth, Value};
use crate::users::logged_input;

/// The most steps of a model with data that are tried to list all its runs, and to list some.
const MOST_STEPS: [usize; 2] = [200_000, 20_000];

#[derive(Clone)]
pub struct Link {
    pub id: TransitionId,
    /// In a graph of real steps, what the tester chooses.
    pub data: Data,
    pub to: usize,
    /// None if no log shows the step.
    pub input: Option<Arc<str>>,
    /// None allows any output. The empty name is no output.
    pub outputs: Option<Box<[Arc<str>]>>,
    pub wait: Window,
    pub takes: Window,
}

#[derive(Clone, Default)]
pub struct Node {
    pub links: Vec<Link>,
    /// Whether no timeout is sure to come, so that nothing need happen ever again.
    pub may_idle: bool,
}

/// Runs begin at the first node.
#[derive(Clone)]
pub struct Graph(pub Vec<Node>);

fn window(interval: Interval) -> Window {
    Window { low: Time::from_millis(interval.low), high: Time::from_millis(interval.high) }
}

/// When the first timeout that is sure to come falls due at the latest.
fn deadline(model: &Model, at: &Configuration) -> Time {
    let timeouts =
        model.timeouts(at.state).iter().filter_map(|&id| Attempt::new(model, at, id, Interval::ZERO, &[]).ok());
    let certain = timeouts.filter(|timeout| matches!(timeout.enabled(at), Ok(Truth::Yes)));
    certain.map(|timeout| Time::from_millis(timeout.wait.high)).min().unwrap_or(Time::FOREVER)
}

impl Link {
    /// With any wait and response time that the model allows these arguments, which may be uncertain.
    fn new(model: &Model, at: &Configuration, id: TransitionId, args: &[Value], to: usize) -> Self {
        let (transition, deadline) = (&model[id], deadline(model, at));
        let attempt = Attempt::new(model, at, id, Interval::real(0.0, f64::INFINITY), args).ok();
        let wait = match &attempt {
            Some(attempt) if transition.rules.timeout.is_some() => window(attempt.wait),
            _ if deadline == Time::FOREVER => Window::ANY,
            _ => Window::up_to((deadline - Time::NANOSECOND).max(Time::ZERO)),
        };
        let mut after = at.clone();
        let fired = attempt.and_then(|attempt| Some((attempt.fire(&mut after, None).ok()?, attempt)));
        let takes = fired.as_ref().and_then(|(takes, _)| *takes).map_or(Window::ANY, window);
        let outputs = match &transition.rules.outputs {
            Some(conditional) if transition.output.is_empty() => {
                let truths = fired.and_then(|(_, attempt)| attempt.expected(&after).ok()?.outputs);
                let truths = truths
                    .unwrap_or_else(|| conditional.iter().map(|(name, _)| (name.clone(), Truth::Maybe)).collect());
                let silence = truths.iter().all(|(_, truth)| *truth != Truth::Yes).then(Arc::default);
                Some(
                    truths
                        .into_iter()
                        .filter(|(_, truth)| *truth != Truth::No)
                        .map(|(name, _)| name)
                        .chain(silence)
                        .collect(),
                )
            }
            _ => Some(transition.output.clone()).filter(|outputs| !outputs.is_empty()),
        };
        Self { id, data: Data::default(), to, input: logged_input(model, transition), outputs, wait, takes }
    }

    /// For a valid step. Where guards read clocks, another wait might not be valid.
    fn real(model: &Model, at: &Configuration, id: TransitionId, data: Data, to: usize) -> Self {
        let mut link = Self::new(model, at, id, &data.args, to);
        if !model.clocks().is_empty() && model[id].rules.timeout.is_none() {
            link.wait = window(Interval::point(data.wait));
        }
        Self { data, ..link }
    }
}

impl Node {
    fn new(model: &Model, at: &Configuration, links: Vec<Link>) -> Self {
        Self { links, may_idle: deadline(model, at) == Time::FOREVER }
    }
}

impl Graph {
    /// Every run is a walk of it, but not every walk need be a run.
    pub fn of_sketch(explorer: &Explorer, sketch: &Sketch) -> Self {
        let model = explorer.model;
        let node = |(at, arcs): (&Configuration, &Vec<(TransitionId, usize)>)| {
            let link = |&(id, to): &(TransitionId, usize)| {
                let link = Link::new(model, at, id, &explorer.any_arguments(id), to);
                Link { takes: explorer.response_window(at, id).map_or(link.takes, window), ..link }
            };
            Node::new(model, at, arcs.iter().map(link).collect())
        };
        Self(sketch.nodes.iter().zip(&sketch.arcs).map(node).collect())
    }

    /// Every walk of it is a run. With `must_be_all`, there is none unless every run is a walk of it too.
    pub fn of_steps(explorer: &Explorer, must_be_all: bool) -> Option<Self> {
        let model = explorer.model;
        let mut left = if model.variables.is_empty() { usize::MAX } else { MOST_STEPS[usize::from(!must_be_all)] };
        let (mut known, mut nodes) = (IndexSet::<_, FxBuildHasher>::from_iter([model.start()]), Vec::new());
        let mut is_all = model.clocks().is_empty();
        while let Some(at) = known.get_index(nodes.len()).cloned() {
            let mut links = Vec::new();
            for &id in model.leaving(at.state) {
                let few = explorer.all_arguments(id, |_| true).filter(|_| model.clocks().is_empty());
                is_all &= few.is_some() && left > 0 && !explorer.watch.interrupted();
                if must_be_all && !is_all {
                    return None;
                }
                let some = || if left > 0 { explorer.choices(&at, id).0 } else { Vec::new() };
                for data in few.filter(|_| left > 0).unwrap_or_else(some) {
                    let mut after = at.clone();
                    left = left.saturating_sub(1);
                    match model.step(&mut after, id, &data).map(drop) {
                        Ok(()) => {
                            explorer.forget(&mut after);
                            links.push(Link::real(model, &at, id, data, known.insert_full(after).0));
                        }
                        Err(Refusal::Guard(Truth::No)) => {}
                        Err(Refusal::Script(fault)) if fault.certain => {}
                        Err(_) => is_all = false,
                    }
                }
            }
            links.dedup_by(|a, b| (a.id, a.to, a.takes, &a.outputs) == (b.id, b.to, b.takes, &b.outputs));
            nodes.push(Node::new(model, &at, links));
        }
        (is_all || !must_be_all).then_some(Self(nodes))
    }

    /// The one walk that valid moves make.
    pub fn of_moves(model: &Model, moves: &[Move]) -> Option<Self> {
        let (mut at, mut nodes) = (model.start(), Vec::new());
        for ((id, data), to) in moves.iter().zip(1..) {
            nodes.push(Node::new(model, &at, vec![Link::real(model, &at, *id, data.clone(), to)]));
            model.step(&mut at, *id, data).ok()?;
        }
        nodes.push(Node::new(model, &at, Vec::new()));
        Some(Self(nodes))
    }
}
