//! A flat state machine with guards, data and time, and the one function that takes a step in it.
//!
//! Readers flatten into [`State`]s and [`Transition`]s. What the author drew stays beside them as [`Vertex`] and
//! [`Edge`], which targets, messages and pictures use. In our own format the two correspond one to one.

mod clocks;
mod configuration;
mod domain;
mod index;
mod step;
#[cfg(test)]
pub mod tests;
mod transition;

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

pub use configuration::Configuration;
pub use domain::{Domain, Input, Parameter};
pub use step::{Attempt, Data, Demand, Refusal, Taken};
pub use transition::{Ranks, Rules, Timeout, Transition};

use crate::diagnostic::{Diagnostic, Result};
use crate::script::{self, Script, Variables};
use crate::source::Place;

macro_rules! ids {
    ($($id:ident indexes $field:ident: $item:ty;)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Model {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.parts.$field[id.index()]
            }
        }
    )*};
}

ids! {
    StateId indexes states: State;
    TransitionId indexes transitions: Transition;
    InputId indexes inputs: Input;
    VertexId indexes vertices: Vertex;
    EdgeId indexes edges: Edge;
}

#[derive(Clone, Debug)]
pub struct State {
    pub name: Arc<str>,
    /// A test may end here. In a model that names no final states, that is everywhere.
    pub is_final: bool,
    /// The author's states that the system is in: several where they nest or run in parallel.
    pub vertices: Vec<VertexId>,
}

/// A state as the author wrote it.
#[derive(Clone, Debug)]
pub struct Vertex {
    /// Unique in the model.
    pub id: Arc<str>,
    /// Empty for a GraphWalker vertex without a name, which has no test method.
    pub name: Arc<str>,
    /// The GraphWalker model that it belongs to.
    pub model: Option<Arc<str>>,
    /// The state that it is nested in.
    pub parent: Option<VertexId>,
    /// A diagram's branching point, which a step only passes through.
    pub is_choice: bool,
    pub requirements: Box<[Arc<str>]>,
    pub place: Place,
}

impl Vertex {
    /// A state that is nothing but its name.
    pub fn new(name: Arc<str>, place: Place) -> Self {
        Self { id: name.clone(), name, model: None, parent: None, is_choice: false, requirements: [].into(), place }
    }
}

/// A transition as the author wrote it. Flattening may make several copies of it, or none.
#[derive(Clone, Debug)]
pub struct Edge {
    /// Unique in the model.
    pub id: Arc<str>,
    /// An entry edge comes from nowhere.
    pub from: Option<VertexId>,
    pub to: VertexId,
    pub requirements: Box<[Arc<str>]>,
    pub place: Place,
}

/// All that a reader fills in.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    pub name: String,
    pub initial: StateId,
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
    pub inputs: Vec<Input>,
    pub variables: Variables,
    /// Conditions that every configuration should meet.
    pub always: Vec<Script>,
    pub vertices: Vec<Vertex>,
    pub edges: Vec<Edge>,
    /// By edge, for a diagram: the trigger, guard and effects as they were drawn. Its transitions blend several arrows.
    pub captions: Vec<[String; 3]>,
    /// The tester picks a transition and not just an input, as in GraphWalker, so equal inputs are no ambiguity.
    pub tester_picks: bool,
    /// Where the reader had to choose, or found what is valid but hardly meant.
    pub warnings: Vec<Diagnostic>,
}

/// A state machine that describes a system.
#[derive(Clone, Debug)]
pub struct Model {
    parts: Parts,
    index: index::Index,
}

impl Deref for Model {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
    }
}

impl Parts {
    /// Adds a twin of a transition that has no guard and no effect, and leads nowhere. To reach the twin is to get to
    /// where the transition's guard is tested.
    pub fn add_twin(&mut self, id: TransitionId) -> TransitionId {
        let original = self.transitions[id.index()].clone();
        let Rules { prelude, args, .. } = Rules::clone(&original.rules);
        let (rules, to) = (Arc::new(Rules { prelude, args, ..Rules::default() }), StateId::new(self.states.len()));
        self.states.push(State { name: "".into(), is_final: false, vertices: Vec::new() });
        self.transitions.push(Transition { to, rules, ..original });
        TransitionId::new(self.transitions.len() - 1)
    }

    /// Every script in the model.
    pub fn scripts(&self) -> impl Iterator<Item = &Script> + Clone {
        self.transitions.iter().flat_map(|transition| transition.rules.scripts()).chain(&self.always)
    }
}

impl Model {
    pub(crate) fn new(parts: Parts) -> Result<Self> {
        if !parts.variables.is_empty() {
            script::refuse_aliases(parts.scripts())?;
        }
        Ok(Self { index: index::Index::new(&parts), parts })
    }

    /// The model in which the tester also makes the system's choices.
    pub(crate) fn hopeful(&self) -> Cow<'_, Self> {
        if self.transition_ids().all(|id| self.rivals(id).next().is_none()) {
            return Cow::Borrowed(self);
        }
        let parts = Parts { tester_picks: true, ..self.parts.clone() };
        Cow::Owned(Self { index: index::Index::new(&parts), parts })
    }

    pub(crate) fn transition_ids(&self) -> impl ExactSizeIterator<Item = TransitionId> + Clone + use<> {
        (0..self.transitions.len()).map(TransitionId::new)
    }

    pub(crate) fn state_ids(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.states.len()).map(StateId::new)
    }

    /// The parameters of a transition's input. [`Data::args`] has a value for each, in this order.
    pub(crate) fn parameters(&self, id: TransitionId) -> &[Parameter] {
        self[id].input.map_or(&[], |input| &self[input].parameters)
    }

    /// The author's states that a transition passes through or arrives in.
    pub(crate) fn visits(&self, id: TransitionId) -> impl Iterator<Item = VertexId> {
        self[id].rules.passes.iter().chain(&self[self[id].to].vertices).copied()
    }
}
