//! A transition of the flat machine.

use std::sync::Arc;

use super::{EdgeId, InputId, StateId, VertexId};
use crate::script::{Script, Slot};

#[derive(Clone, Debug)]
pub struct Transition {
    /// What suites call it. Unique among the transitions that leave its state; copies of an edge may share it.
    pub id: Arc<str>,
    pub from: StateId,
    pub to: StateId,
    /// None for a timeout, and for an edge without a name, which the tester simply takes.
    pub input: Option<InputId>,
    /// The author's edge that it is a copy of.
    pub edge: EdgeId,
    pub cost: f64,
    /// Any one of these is right. If there is none, the output is not checked.
    pub output: Box<[Arc<str>]>,
    /// Shared, since most transitions of a large model have none.
    pub rules: Arc<Rules>,
}

/// Everything about a transition that goes beyond a labelled arrow.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub timeout: Option<Timeout>,
    /// Runs before the guard is tested, and counts only if the transition is taken: the actions of a jump's target.
    pub prelude: Vec<Script>,
    pub guard: Option<Script>,
    /// Arguments that the model fixes, by position among the input's parameters.
    pub args: Vec<(usize, Script)>,
    /// The least and the most response time.
    pub takes: Option<[Script; 2]>,
    /// Variables that keep a field of the reply, before the action runs.
    pub capture: Vec<(Slot, Arc<str>)>,
    pub action: Vec<Script>,
    /// How many of the last actions are those of the vertex that it arrives in.
    pub on_arrival: usize,
    /// Exactly those outputs are expected whose condition holds after the action.
    pub outputs: Option<Vec<(Arc<str>, Script)>>,
    pub returns: Vec<(Arc<str>, Script)>,
    pub expect: Option<Script>,
    /// Conditions in prose that the tester arranges. Transitions that assume different things are no rivals.
    pub assume: Vec<Arc<str>>,
    /// The author's states that it passes through before its input, such as a jump's target.
    pub passes: Vec<VertexId>,
    /// The author's further edges that it exercises, as in parallel regions or behind a choice.
    pub also: Vec<EdgeId>,
    pub ranks: Ranks,
}

#[derive(Clone, Debug)]
pub enum Timeout {
    /// When the state has been occupied this long.
    After(Script),
    /// When the clock reaches this value.
    At(Slot, Script),
}

/// The author's own penalties for `paths`, in place of the computed ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranks {
    pub feasibility: Option<f64>,
    pub temporal: Option<f64>,
}

impl Transition {
    /// The author's edges that it exercises.
    pub fn edges(&self) -> impl Iterator<Item = EdgeId> {
        std::iter::once(self.edge).chain(self.rules.also.iter().copied())
    }
}

impl Timeout {
    pub fn limit(&self) -> &Script {
        let (Self::After(limit) | Self::At(_, limit)) = self;
        limit
    }
}

impl Rules {
    /// The scripts that decide whether and when the transition can be taken.
    pub fn conditions(&self) -> impl Iterator<Item = &Script> + Clone {
        let args = self.args.iter().map(|(_, script)| script);
        self.guard.iter().chain(self.timeout.iter().map(Timeout::limit)).chain(args).chain(self.takes.iter().flatten())
    }

    /// The scripts that change variables.
    pub fn effects(&self) -> impl Iterator<Item = &Script> + Clone {
        self.prelude.iter().chain(&self.action)
    }

    /// The scripts that say what the system should reply.
    pub fn expectations(&self) -> impl Iterator<Item = &Script> + Clone {
        self.outputs.iter().flatten().chain(&self.returns).map(|(_, script)| script).chain(&self.expect)
    }

    pub fn scripts(&self) -> impl Iterator<Item = &Script> + Clone {
        self.conditions().chain(self.effects()).chain(self.expectations())
    }

    /// The script that fixes an argument, if one does.
    pub fn fixed(&self, position: usize) -> Option<&Script> {
        self.args.iter().find(|(fixed, _)| *fixed == position).map(|(_, script)| script)
    }
}
