//! A chart to a flat machine: one state for each situation that can be reached, and a transition for each branch.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::chart::{ArrowId, Chart, NOTHING, Trigger};
use super::data::Data;
use super::label;
use super::sketch::{Kind, NodeId, ROOT};
use super::step::{Item, Situation};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::inputs::{self, Inputs};
use crate::formats::names::Names;
use crate::model::{Edge, EdgeId, Parts, Rules, State, StateId, Timeout, Transition, Vertex, VertexId};
use crate::script::{Script, Value, Variable};
use crate::time;

/// The most transitions that nesting and regions may add to those drawn.
const MAX_COPIES: usize = 500_000;

type Situations = IndexSet<Situation, FxBuildHasher>;

/// A branch of a step, between two situations.
pub struct Move {
    pub from: usize,
    pub to: usize,
    pub items: Vec<Item>,
    trigger: Trigger,
    arrows: Vec<ArrowId>,
    entered: Vec<NodeId>,
}

struct Flattening<'a> {
    chart: &'a Chart,
    parts: Parts,
    /// By node and by arrow. Regions, and the arrows that only name a default, are not the author's elements.
    vertices: Vec<Option<VertexId>>,
    edges: Vec<Option<EdgeId>>,
    /// By trigger.
    timeouts: Vec<Option<f64>>,
    /// The name of the clock of each state that needs one.
    clocks: FxHashMap<NodeId, Arc<str>>,
}

pub fn flatten(chart: &Chart) -> Result<Parts> {
    let timeouts: Vec<_> = chart.triggers.iter().map(|trigger| label::timeout(trigger)).collect();
    let (start, waiting) = chart.start()?;
    let mut situations = Situations::from_iter([start.at]);
    let moves = explore(chart, &timeouts, &mut situations)?;
    let mut data = Data::new(chart, &start.items, &moves);
    let entered: FxHashSet<NodeId> =
        start.entered.iter().chain(moves.iter().flat_map(|it| &it.entered)).copied().collect();
    let guesses = chart.guesses.iter().filter(|(initial, _)| entered.contains(initial)).map(|&(_, state)| {
        Diagnostic::new(format!("no `[*]` says which state comes first, so `{}` is taken", chart.id(state)))
            .at(&chart.sketch.nodes[state].place)
            .help(format!("add `[*] --> {}`, or an arrow to the right state", chart.id(state)))
    });
    let warnings = guesses.chain(std::mem::take(&mut data.warnings)).collect();
    let parts = Parts { variables: data.variables(&start.items)?, warnings, ..Parts::default() };
    let (vertices, edges, clocks) = Default::default();
    let mut flat = Flattening { chart, parts, vertices, edges, timeouts, clocks };
    flat.add_elements(waiting);
    flat.add_states(&situations, &moves);
    flat.add_clocks();
    flat.add_transitions(&data, &situations, &moves)?;
    Ok(flat.parts)
}

fn explore(chart: &Chart, timeouts: &[Option<f64>], situations: &mut Situations) -> Result<Vec<Move>> {
    let mut moves = Vec::new();
    let mut from = 0;
    while let Some(at) = situations.get_index(from).cloned() {
        let mut inputs = FxHashSet::default();
        for &node in at.active.iter().rev() {
            for &trigger in chart.nodes[node].handlers.keys() {
                let branches = match trigger == NOTHING || timeouts[trigger].is_some() {
                    true => chart.on_own(&at, node, trigger)?,
                    false if inputs.insert(trigger) => chart.on_input(&at, trigger)?,
                    false => continue,
                };
                for branch in branches {
                    let (to, _) = situations.insert_full(branch.at);
                    moves.push(Move {
                        from,
                        to,
                        items: branch.items,
                        trigger,
                        arrows: branch.arrows,
                        entered: branch.entered,
                    });
                }
                if moves.len() > chart.arrows.len() + MAX_COPIES {
                    return Err(Diagnostic::new("the diagram flattens past the limit of 500,000 added transitions")
                        .at(&chart.sketch.nodes[at.active[0]].place)
                        .help("parallel regions multiply their states: test independent ones as separate diagrams"));
                }
            }
        }
        from += 1;
    }
    Ok(moves)
}

impl Flattening<'_> {
    /// `waiting` is the `[*]` at which tests begin, if they do not begin beyond it.
    fn add_elements(&mut self, waiting: Option<NodeId>) {
        let chart = self.chart;
        let is_step = |from: NodeId| chart.default_of(from).is_none() || Some(from) == waiting;
        let mut is_drawn: Vec<bool> = (0..chart.nodes.len()).map(|node| chart.kind(node) == Kind::State).collect();
        for arrow in &chart.arrows {
            let to = arrow.to.unwrap_or(arrow.from);
            is_drawn[arrow.from] |= is_step(arrow.from);
            is_drawn[to] |= is_step(arrow.from) || chart.default_of(to).is_none();
        }
        let mut count = 0..;
        self.vertices =
            is_drawn.iter().map(|&is_drawn| is_drawn.then(|| count.next().map(VertexId)).flatten()).collect();
        let mut names = Names::default();
        for (node, _) in chart.sketch.nodes.iter().zip(is_drawn).filter(|&(_, is_drawn)| is_drawn) {
            let name = node.title.as_deref().map_or_else(|| node.id.clone(), Arc::from);
            let parent = self.vertices[chart.parent(node.parent)];
            self.parts.vertices.push(Vertex {
                id: names.unique(&node.id),
                parent,
                is_choice: node.kind == Kind::Choice,
                ..Vertex::new(name, node.place.clone())
            });
        }
        let mut names = Names::default();
        for arrow in &chart.arrows {
            let to = arrow.to.unwrap_or(arrow.from);
            let ends = self.vertices[arrow.from].zip(self.vertices[to]).filter(|_| is_step(arrow.from));
            self.edges.push(ends.map(|_| EdgeId::new(self.parts.edges.len())));
            let id = match arrow.trigger {
                NOTHING => [chart.id(arrow.from), "->", chart.id(to)].concat(),
                trigger => [chart.id(arrow.from), "/", &chart.triggers[trigger]].concat(),
            };
            self.parts.captions.extend(ends.map(|_| chart.caption(arrow)));
            self.parts.edges.extend(ends.map(|(from, to)| Edge {
                id: names.unique(&id),
                from: Some(from),
                to,
                requirements: [].into(),
                place: arrow.place.clone(),
            }));
        }
    }

    /// A test ends where the diagram does, or anywhere from which that cannot be reached.
    fn add_states(&mut self, situations: &Situations, moves: &[Move]) {
        let chart = self.chart;
        let is_end = |at: &Situation| {
            let ends = |&node: &NodeId| chart.nodes[node].is_end && chart.has_finished(at, node);
            at.active.iter().any(|node| ends(node) || chart.kind(*node) == Kind::Final && chart.parent(*node) == ROOT)
        };
        let ends: Vec<bool> = situations.iter().map(is_end).collect();
        let (mut leads_to_end, mut sources) = (ends.clone(), vec![Vec::new(); situations.len()]);
        moves.iter().for_each(|step| sources[step.to].push(step.from));
        let mut pending: Vec<usize> = (0..ends.len()).filter(|&state| ends[state]).collect();
        while let Some(state) = pending.pop() {
            pending
                .extend(sources[state].iter().filter(|&&source| !std::mem::replace(&mut leads_to_end[source], true)));
        }
        for (state, at) in situations.iter().enumerate() {
            let leaves = at.active.iter().filter(|&&node| chart.nodes[node].children.is_empty());
            self.parts.states.push(State {
                name: leaves.map(|&node| &**chart.id(node)).collect::<Vec<_>>().join(" & ").into(),
                is_final: ends[state] || !leads_to_end[state],
                vertices: at.active.iter().filter_map(|&node| self.vertices[node]).collect(),
            });
        }
    }

    /// The timer of a flat state restarts with every step, so a state with a timeout needs a clock of its own
    /// wherever a step can happen that does not leave it.
    fn add_clocks(&mut self) {
        let chart = self.chart;
        let has_fork = chart.sketch.nodes.iter().any(|node| node.kind == Kind::Fork);
        let reacts: FxHashSet<NodeId> = chart.arrows.iter().filter(|it| it.to.is_none()).map(|it| it.from).collect();
        for arrow in chart.arrows.iter().filter(|arrow| self.timeouts[arrow.trigger].is_some()) {
            let is_busy = |node| {
                reacts.contains(&node) || chart.kind(node) == Kind::State && chart.nodes[node].children.len() > 1
            };
            let is_alone =
                chart.nodes[arrow.from].children.is_empty() && !chart.sketch.outward(arrow.from).any(is_busy);
            if (has_fork || !is_alone) && !self.clocks.contains_key(&arrow.from) {
                let mut name =
                    format!("in_{}", chart.id(arrow.from).replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
                while self.parts.variables.contains_key(&*name) {
                    name.push('_');
                }
                let clock = Variable { is_clock: true, ..Variable::new(Value::Number(0.0), &arrow.place) };
                self.parts.variables.insert(name.as_str().into(), clock);
                self.clocks.insert(arrow.from, name.into());
            }
        }
    }

    fn add_transitions(&mut self, data: &Data, situations: &Situations, moves: &[Move]) -> Result<()> {
        let chart = self.chart;
        let (mut inputs, no_rules) = (Inputs::default(), Arc::<Rules>::default());
        let mut made = FxHashMap::<_, (Arc<Rules>, Box<[Arc<str>]>)>::default();
        for leaving in moves.chunk_by(|a, b| a.from == b.from) {
            let mut names = Names::default();
            for step in leaving {
                let (first, at) = (&chart.arrows[step.arrows[0]], &situations[step.to]);
                let edges: IndexSet<EdgeId, FxBuildHasher> =
                    step.arrows.iter().filter_map(|&id| self.edges[id]).collect();
                let Some(&edge) = edges.first() else { continue };
                let passed = step.entered.iter().filter(|node| !at.active.contains(node));
                let passes: Vec<VertexId> = passed.filter_map(|&node| self.vertices[node]).collect();
                let resets: Vec<NodeId> =
                    step.entered.iter().copied().filter(|node| self.clocks.contains_key(node)).collect();
                let timeout = self.timeout(data, step, leaving)?;
                let input = (step.trigger != NOTHING && timeout.is_none())
                    .then(|| inputs::named(&mut inputs, &chart.triggers[step.trigger], || first.place.clone()));
                let is_bare = step.items.is_empty() && edges.len() == 1 && passes.is_empty() && resets.is_empty();
                let key = (&step.items, &step.arrows, passes, resets, timeout.is_some());
                let (rules, output) = match made.get(&key) {
                    _ if is_bare && timeout.is_none() => (no_rules.clone(), [].into()),
                    Some(known) => known.clone(),
                    None => {
                        let mut meaning = data.meaning(&step.items, &first.place)?;
                        meaning.action.extend(key.3.iter().map(|node| format!("{} = 0", self.clocks[node])));
                        let (passes, also) = (key.2.clone(), edges.iter().skip(1).copied().collect());
                        let rules =
                            Rules { timeout, passes, also, ..meaning.rules(&mut self.parts.variables, &first.place)? };
                        meaning.outputs.retain(|_| rules.outputs.is_none());
                        made.entry(key).or_insert((Arc::new(rules), meaning.outputs.into())).clone()
                    }
                };
                let id = edges.iter().map(|edge| &*self.parts.edges[edge.index()].id).collect::<Vec<_>>().join(" + ");
                let (from, to) = (StateId::new(step.from), StateId::new(step.to));
                self.parts.transitions.push(Transition {
                    id: names.unique(&id),
                    from,
                    to,
                    input,
                    edge,
                    cost: 1.0,
                    output,
                    rules,
                });
            }
        }
        self.parts.inputs = inputs.into_values().collect();
        Ok(())
    }

    /// The timeout of a step labelled `after ...`. One that hangs on what the tester arranges stays an input in
    /// prose, as does a guarded one on a clock, which would fire later once its guard came to hold.
    fn timeout(&self, data: &Data, step: &Move, leaving: &[Move]) -> Result<Option<Timeout>> {
        let Some(limit) = self.timeouts[step.trigger] else { return Ok(None) };
        let arrow = &self.chart.arrows[step.arrows[0]];
        let clock = self.clocks.get(&arrow.from).and_then(|name| self.parts.variables.get_index_of(name));
        for other in leaving.iter().filter(|other| other.trigger == step.trigger) {
            let is_guarded = self.chart.arrows[other.arrows[0]].guard.is_some();
            if clock.is_some() && is_guarded || !data.meaning(&other.items, &arrow.place)?.assume.is_empty() {
                return Ok(None);
            }
        }
        let limit = Script::constant(Value::Number(limit), &time::show(limit), &arrow.place);
        Ok(Some(match clock {
            Some(slot) => Timeout::At(slot, limit),
            None => Timeout::After(limit),
        }))
    }
}
