//! Several graphs to one machine.
//!
//! Each vertex is a state. A jump between shared states is not a step, so it is folded into the step that follows:
//! a vertex gets a copy of each edge that leaves a vertex to which it can jump.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::start::{self, Candidate, Start};
use super::{Code, Element, Graph};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::default_name;
use crate::formats::inputs::{self, Inputs};
use crate::formats::names::Names;
use crate::model::{Edge, EdgeId, Parts, Rules, State, StateId, Transition, Vertex, VertexId};
use crate::script::{self, Env, Scope, Script};

/// The most transitions that jumps may add.
const MAX_COPIES: usize = 5_000_000;
const GLOBAL: &str = "global";

#[derive(Default)]
struct Machine<'a> {
    parts: Parts,
    inputs: Inputs,
    /// The scripts that run before the first step.
    setup: Vec<Script>,
    /// By vertex.
    stops: Vec<Stop>,
    /// By edge: the transition that it is from its own source.
    arrows: Vec<Transition>,
    /// The vertices of each shared state, graph by graph.
    shared: IndexMap<&'a str, Vec<VertexId>>,
    candidates: Vec<Candidate<'a>>,
}

struct Stop {
    graph: usize,
    actions: Vec<Script>,
    leaving: Vec<EdgeId>,
}

pub fn flatten(graphs: &[Graph], start: Option<&str>) -> Result<Parts> {
    let first = graphs.first().ok_or_else(|| Diagnostic::new("a model needs a file"))?;
    let mut machine = Machine::default();
    machine.parts.name = if graphs.len() == 1 { first.name.to_string() } else { default_name(&first.place.source) };
    // Models may share a name, and with it their test code, but never their variables.
    let mut namespaces = Names::default();
    namespaces.unique(GLOBAL);
    for (index, graph) in graphs.iter().enumerate() {
        machine.add(graph, index, &namespaces.unique(&graph.name))?;
    }
    machine.refuse_equal_ids()?;
    machine.add_jumps()?;
    machine.warn_of_near_misses();
    let start = start::choose(&machine.candidates, start, &first.place)?;
    machine.finish(start)
}

impl<'a> Machine<'a> {
    /// Parses a script in its model's scope or, if it mentions `global.` anywhere, wholly in the global one.
    fn script(&mut self, code: &Code, namespace: &str, is_guard: bool) -> Result<Script> {
        let text = code.text.replace("global.", "");
        let namespace = Some(if text.len() < code.text.len() { GLOBAL } else { namespace });
        let mut scope = Scope { namespace, ..Scope::new(&mut self.parts.variables) };
        if is_guard { scope.parse_expression(&text, &code.place) } else { scope.parse(&text, &code.place) }
    }

    fn actions(&mut self, codes: &[Code], namespace: &str) -> Result<Vec<Script>> {
        codes.iter().map(|code| self.script(code, namespace, false)).collect()
    }

    fn add(&mut self, graph: &'a Graph, index: usize, namespace: &str) -> Result<()> {
        let setup = self.actions(&graph.actions, namespace)?;
        self.setup.extend(setup);
        // None for a blocked vertex.
        let mut by_id = FxHashMap::default();
        for vertex in &graph.vertices {
            let id = (!vertex.is_blocked).then(|| self.add_vertex(graph, index, vertex, namespace)).transpose()?;
            if by_id.insert(vertex.id.as_str(), id).is_some() {
                return Err(Diagnostic::new(format!("two vertices have the id `{}`", vertex.id)).at(&vertex.place));
            }
        }
        let no_rules = Arc::<Rules>::default();
        for arrow in graph.edges.iter().filter(|arrow| !arrow.element.is_blocked) {
            let (element, target) = (&arrow.element, arrow.target.as_str());
            let to = by_id.get(target).ok_or_else(|| {
                Diagnostic::new(format!("this edge leads to `{target}`, which is not a vertex of `{}`", graph.name))
                    .at(&element.place)
                    .suggest(target, graph.vertices.iter().map(|vertex| vertex.id.as_str()))
            })?;
            let from = arrow.source.as_deref().and_then(|source| by_id.get(source).copied());
            let (Some(to), false) = (*to, from == Some(None)) else { continue };
            let (from, edge) = (from.flatten(), EdgeId::new(self.parts.edges.len()));

            let guard = element.guard.as_ref().map(|code| self.script(code, namespace, true)).transpose()?;
            let mut action = self.actions(&element.actions, namespace)?;
            action.extend_from_slice(&self.stops[to.index()].actions);
            let on_arrival = self.stops[to.index()].actions.len();
            let is_bare = guard.is_none() && action.is_empty();
            let id: Arc<str> = format!("{}/{}", graph.name, element.id).into();
            let name = Some(&element.name).filter(|name| !name.is_empty());
            let transition = Transition {
                id: id.clone(),
                from: StateId(from.unwrap_or_default().0),
                to: StateId(to.0),
                input: name.map(|name| inputs::named(&mut self.inputs, name, || element.place.clone())),
                edge,
                cost: 1.0,
                output: [].into(),
                rules: if is_bare {
                    no_rules.clone()
                } else {
                    Arc::new(Rules { guard, action, on_arrival, ..Rules::default() })
                },
            };
            if let Some(from) = from {
                self.stops[from.index()].leaving.push(edge);
                self.parts.transitions.push(transition.clone());
            }
            self.arrows.push(transition);
            let requirements = element.requirements.as_slice().into();
            self.parts.edges.push(Edge { id, from, to, requirements, place: element.place.clone() });
            self.candidates.push(Candidate { graph, element, start: Start::Edge(edge), is_entry: from.is_none() });
        }
        Ok(())
    }

    fn add_vertex(
        &mut self,
        graph: &'a Graph,
        index: usize,
        element: &'a Element,
        namespace: &str,
    ) -> Result<VertexId> {
        let (id, actions) = (VertexId::new(self.stops.len()), self.actions(&element.actions, namespace)?);
        self.stops.push(Stop { graph: index, actions, leaving: Vec::new() });
        let vertex = Vertex {
            id: format!("{}/{}", graph.name, element.id).into(),
            model: Some(graph.name.clone()),
            requirements: element.requirements.as_slice().into(),
            ..Vertex::new(element.name.as_str().into(), element.place.clone())
        };
        let name = if vertex.name.is_empty() { &vertex.id } else { &vertex.name };
        self.parts.states.push(State { name: name.clone(), is_final: true, vertices: vec![id] });
        self.parts.vertices.push(vertex);
        if let Some(shared) = &element.shared_state {
            self.shared.entry(shared).or_default().push(id);
        }
        self.candidates.push(Candidate { graph, element, start: Start::Vertex(id), is_entry: false });
        Ok(id)
    }

    fn refuse_equal_ids(&self) -> Result<()> {
        let vertices = self.parts.vertices.iter().map(|vertex| ("vertices", &vertex.id, &vertex.place));
        let edges = self.parts.edges.iter().map(|edge| ("edges", &edge.id, &edge.place));
        let mut seen = FxHashSet::default();
        vertices.chain(edges).find(|&(kind, id, _)| !seen.insert((kind, id))).map_or(Ok(()), |(kind, id, place)| {
            Err(Diagnostic::new(format!("two {kind} have the id `{id}`"))
                .at(place)
                .help("ids must differ within a model, and between models of the same name; is a file given twice?"))
        })
    }

    /// A vertex can jump to any of its shared state in another graph. It reaches one in its own graph by two jumps,
    /// if the vertex between them has no actions.
    fn add_jumps(&mut self) -> Result<()> {
        let mut copies = 0;
        for (name, members) in &self.shared {
            let stop = |vertex: VertexId| &self.stops[vertex.index()];
            let by_graph: Vec<&[VertexId]> = members.chunk_by(|&a, &b| stop(a).graph == stop(b).graph).collect();
            if by_graph.len() == 1 {
                continue;
            }
            copies += (members.len() - 1) * members.iter().map(|&vertex| stop(vertex).leaving.len()).sum::<usize>();
            if copies > MAX_COPIES {
                return Err(Diagnostic::new("shared states expand past the limit of 5,000,000 transitions")
                    .at(&self.parts.vertices[members[0].index()].place)
                    .help(format!("each of the {} vertices of `{name}` has the edges of all", members.len())));
            }
            let first_idle = |own: &&[VertexId]| own.iter().copied().find(|&vertex| stop(vertex).actions.is_empty());
            let idle: Vec<VertexId> = by_graph.iter().filter_map(first_idle).take(2).collect();
            let mut offset = 0;
            for own in by_graph {
                let others = members[..offset].iter().chain(&members[offset + own.len()..]);
                offset += own.len();
                let between = idle.iter().copied().find(|&vertex| stop(vertex).graph != stop(own[0]).graph);
                let exits = own.iter().flat_map(|&to| stop(to).leaving.iter().map(move |&edge| (to, edge)));
                for (target, edge) in exits {
                    let arrow = &self.arrows[edge.index()];
                    let mut copy = |passes, sources: &mut dyn Iterator<Item = &VertexId>| {
                        let prelude = stop(target).actions.clone();
                        let rules = Arc::new(Rules { prelude, passes, ..Rules::clone(&arrow.rules) });
                        self.parts.transitions.extend(sources.map(|from| Transition {
                            from: StateId(from.0),
                            rules: rules.clone(),
                            ..arrow.clone()
                        }));
                    };
                    copy(vec![target], &mut others.clone());
                    if let Some(between) = between.filter(|_| own.len() > 1) {
                        copy(vec![between, target], &mut own.iter().filter(|&&from| from != target));
                    }
                }
            }
        }
        Ok(())
    }

    /// A shared state that one vertex has alone links nothing, which is a slip if another has nearly its name.
    fn warn_of_near_misses(&mut self) {
        for (name, members) in self.shared.iter().filter(|(_, members)| members.len() == 1).take(100) {
            let graph = |vertex: &VertexId| self.stops[vertex.index()].graph;
            let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
            let mut others =
                self.shared.iter().filter(|(_, others)| others.iter().any(|it| graph(it) != graph(&members[0])));
            if let Some((other, _)) = others.find(|(other, _)| letters(other) == letters(name)) {
                let warning = Diagnostic::new(format!("no other vertex has the shared state `{name}`"));
                let place = &self.parts.vertices[members[0].index()].place;
                self.parts.warnings.push(warning.at(place).help(format!("did you mean `{other}`?")));
            }
        }
    }

    fn finish(mut self, start: Start) -> Result<Parts> {
        match start {
            Start::Vertex(vertex) => {
                self.parts.initial = StateId(vertex.0);
                self.setup.extend_from_slice(&self.stops[vertex.index()].actions);
            }
            Start::Edge(edge) => {
                self.parts.initial = StateId::new(self.parts.states.len());
                self.parts.states.push(State { name: "Start".into(), is_final: true, vertices: Vec::new() });
                self.parts
                    .transitions
                    .push(Transition { from: self.parts.initial, ..self.arrows[edge.index()].clone() });
            }
        }
        if !self.setup.is_empty() {
            script::refuse_aliases(self.setup.iter().chain(self.parts.scripts()))?;
        }
        let unset: Vec<_> = self.parts.variables.values().map(|variable| variable.initial.clone()).collect();
        let mut env = Env::new(unset, &[]);
        for script in &self.setup {
            env.value(script).map_err(|fault| fault.diagnostic.help("this action runs before the first step"))?;
        }
        for (variable, value) in self.parts.variables.values_mut().zip(env.variables.into_owned()) {
            variable.initial = value;
        }
        Ok(Parts { inputs: self.inputs.into_values().collect(), tester_picks: true, ..self.parts })
    }
}
