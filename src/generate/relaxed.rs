//! A model with its guards ignored, as a bare graph. Every test of the model is a test of that graph, so what the
//! graph cannot do, the model cannot, and what the graph costs, the model costs at least.

use indicatif::HumanFloatCount;
use rustc_hash::FxHashMap;

use super::Options;
use super::merged::Merged;
use super::obstacles::{Blame, Obstacle, obstacles};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::{EdgeId, Model, TransitionId};
use crate::tour::{self, Access, Arc, Graph, LineGraph, Needs, Size, TooLarge};

pub struct Relaxed {
    /// For k = 1, its nodes are the states and its arcs the transitions. For longer walks, a node also remembers the
    /// last k - 1 transitions. Arcs that no test may take leave from one more node, which nothing reaches.
    pub graph: Graph,
    /// Whether a test within `--max-steps` can take each arc.
    pub access: Vec<Access>,
    /// The graph with all copies of an element made one arc, if there are copies.
    pub merged: Option<Merged>,
    pub max_steps: Option<usize>,
    line: Option<LineGraph>,
    obstacles: FxHashMap<TransitionId, Obstacle>,
    /// The arcs that were moved because the system chooses them, each with the node that it really leaves.
    choices: Vec<(u32, u32)>,
}

/// The states and transitions of a model.
pub fn bare(model: &Model, options: &Options) -> Graph {
    let arcs = model.transitions.iter().map(|t| Arc { from: t.from.0, to: t.to.0, cost: t.cost }).collect();
    let finals = model.states.iter().map(|state| state.is_final).collect();
    Graph { start: model.initial.0, finals, arcs, reset_cost: options.reset_cost }
}

/// For each transition, a number that it shares with those that are copies of the same edges.
pub fn kinds(model: &Model) -> Vec<u32> {
    let mut combined: FxHashMap<(EdgeId, &[EdgeId]), u32> = FxHashMap::default();
    let kinds = model.transitions.iter().map(|transition| {
        let next = (model.edges.len() + combined.len()) as u32;
        let also = &transition.rules.also[..];
        if also.is_empty() { transition.edge.0 } else { *combined.entry((transition.edge, also)).or_insert(next) }
    });
    kinds.collect()
}

pub fn too_large(options: &Options, size: TooLarge) -> Diagnostic {
    let show = |count: f64| if count < 1e15 { HumanFloatCount(count).to_string() } else { format!("{count:.1e}") };
    let (k, count, limit) = (options.k, show(size.count), show(size.limit as f64));
    let error = Diagnostic::new(match size.of {
        Size::Steps => format!("the suite would have at least {count} steps"),
        Size::Walks => format!("-k {k} asks for {count} walks, and each takes a step of the suite"),
        Size::ShorterWalks => format!("-k {k} leads through at least {count} shorter walks"),
    });
    let help = if k > 1 { "choose a smaller -k" } else { "cover less, or split the model" };
    error.help(format!("the limit for this job is {limit}; {help}"))
}

impl Relaxed {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        let (mut graph, mut kinds, obstacles) = (bare(model, options), kinds(model), obstacles(model));
        let set_aside = |graph: &mut Graph, arcs: &mut dyn Iterator<Item = u32>| {
            let nowhere = graph.finals.len() as u32;
            graph.finals.push(false);
            arcs.map(|arc| (arc, std::mem::replace(&mut graph.arcs[arc as usize].from, nowhere))).collect::<Vec<_>>()
        };
        set_aside(&mut graph, &mut obstacles.iter().filter(|(_, why)| why.is_proof()).map(|(id, _)| id.0));
        let mut line = None;
        if options.k > 1 {
            let (unfolded, walks) = LineGraph::new(&graph, options.k).map_err(|size| too_large(options, size))?;
            kinds = walk_kinds(&walks, &kinds);
            (graph, line) = (unfolded, Some(walks));
        }
        let arcs = 0..if obstacles.is_empty() { 0 } else { graph.arcs.len() as u32 };
        let transition = |arc: u32| TransitionId(line.as_ref().map_or(arc, |line| line.originals[arc as usize]));
        let is_choice = |&arc: &u32| obstacles.get(&transition(arc)).is_some_and(|why| !why.is_proof());
        let choices = set_aside(&mut graph, &mut arcs.filter(is_choice));
        let (access, max_steps) = (graph.access(options.max_steps), options.max_steps);
        Ok(Self { merged: Merged::new(&graph, &access, kinds), graph, access, max_steps, line, obstacles, choices })
    }

    pub fn transition(&self, arc: u32) -> TransitionId {
        TransitionId(self.line.as_ref().map_or(arc, |line| line.originals[arc as usize]))
    }

    /// The arc by which a transition leaves a node. None if no test could end after it.
    pub fn arc(&self, node: u32, id: TransitionId) -> Option<u32> {
        self.line.as_ref().map_or(Some(id.0), |line| line.arc(node, id.0))
    }

    /// The arcs of a test.
    pub fn follow(&self, test: &[TransitionId]) -> impl Iterator<Item = u32> {
        let mut node = self.graph.start;
        test.iter().map_while(move |&id| {
            let arc = self.arc(node, id)?;
            if self.line.is_some() {
                node = self.graph.arcs[arc as usize].to;
            }
            Some(arc)
        })
    }

    /// For k > 1, the arcs that complete a walk that is a target.
    pub fn walk_arcs(&self) -> &[u32] {
        self.line.as_ref().map_or(&[], |line| &line.targets)
    }

    /// The last k transitions that an arc completes, or fewer at the start of a test.
    pub fn walk(&self, arc: u32) -> Vec<TransitionId> {
        self.line.as_ref().map_or_else(|| vec![arc], |line| line.walk(arc)).into_iter().map(TransitionId).collect()
    }

    /// No tests that meet these needs cost less.
    pub fn bound(&self, needs: &Needs) -> f64 {
        let merged = self.merged.as_ref().map_or(0.0, |merged| tour::bound(&merged.graph, &merged.needs(needs)));
        tour::bound(&self.graph, needs).max(merged)
    }

    /// What is needed to say why a target is out of reach.
    pub fn blame<'a>(&'a self, model: &'a Model) -> Blame<'a> {
        Blame::new(model, &self.obstacles, self.with_choices().access(None))
    }

    /// The graph with the arcs that the system chooses back in their places.
    pub fn with_choices(&self) -> Graph {
        let mut graph = self.graph.clone();
        self.choices.iter().for_each(|&(arc, from)| graph.arcs[arc as usize].from = from);
        graph
    }
}

/// For each arc of a line graph, a number that it shares with those that complete walks of the same kinds.
fn walk_kinds(line: &LineGraph, kinds: &[u32]) -> Vec<u32> {
    let arcs = 0..line.originals.len() as u32;
    if !Merged::has_copies(kinds.iter().copied()) {
        return arcs.collect();
    }
    let mut numbers: FxHashMap<Vec<u32>, u32> = FxHashMap::default();
    let number = |arc| {
        let next = numbers.len() as u32;
        *numbers.entry(line.walk(arc).into_iter().map(|id| kinds[id as usize]).collect()).or_insert(next)
    };
    arcs.map(number).collect()
}
