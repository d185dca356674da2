//! Our own model format, in YAML or JSON. `schema/model.schema.json` describes it to editors.

mod covers;
mod declarations;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::document::{Document, Node, Shape};
use super::inputs::{self, Inputs};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Edge, EdgeId, InputId, Parts, Rules, State, StateId, Transition, TransitionId, Vertex, VertexId};
use crate::script::Scope;

const FORMAT: f64 = 1.0;
/// The most transitions that `from: "*"` and lists may expand to.
const MAX_TRANSITIONS: usize = 20_000_000;

const MODEL_KEYS: [&str; 13] = [
    "$schema",
    "format",
    "name",
    "description",
    "initial",
    "final",
    "variables",
    "clocks",
    "untyped",
    "external",
    "inputs",
    "always",
    "transitions",
];
/// The keys of a labelled arrow, and then those of [`Rules`].
const TRANSITION_KEYS: [&str; 21] = [
    "from",
    "to",
    "input",
    "id",
    "output",
    "cost",
    "requirements",
    "covers",
    "description",
    "guard",
    "action",
    "after",
    "at",
    "takes",
    "args",
    "capture",
    "outputs",
    "returns",
    "expect",
    "assume",
    "ranks",
];

struct Reader<'a> {
    parts: Parts,
    /// Each state, with its first mention.
    states: IndexMap<&'a str, Node<'a>, FxBuildHasher>,
    /// The states with short names again, found with one visit to memory in place of three.
    short_states: FxHashMap<ShortName, StateId>,
    /// Whether some id is more than a position, so that two might be equal.
    has_own_ids: bool,
    inputs: Inputs,
    no_rules: Arc<Rules>,
    covers: Vec<(TransitionId, Box<[Arc<str>]>)>,
}

pub fn read(document: &Document, start: Option<&str>) -> Result<Parts> {
    let root = document.root();
    if let Some(format) = root.get("format").filter(|format| format.number("").ok() != Some(FORMAT)) {
        return Err(format.error("this release reads models of format 1").help("a later one needs a newer traipse"));
    }
    let [_, _, name, _, initial, finals, variables, clocks, untyped, external, inputs, always, transitions] =
        root.fields("a model", &MODEL_KEYS)?;
    let missing = |key| root.error(format!("the model has no `{key}`"));
    let (initial, transitions) =
        (initial.ok_or_else(|| missing("initial"))?, transitions.ok_or_else(|| missing("transitions"))?);
    if transitions.shape() != Shape::List {
        return Err(transitions.error("`transitions` must be a list"));
    }

    let mut parts =
        Parts { variables: declarations::variables(variables, clocks, untyped, external)?, ..Parts::default() };
    parts.name = name
        .filter(|name| !name.is_null())
        .and_then(Node::scalar)
        .map_or_else(|| super::default_name(&document.source), str::to_owned);
    let inputs = declarations::inputs(inputs, &parts.variables)?;
    let mut reader = Reader {
        parts,
        states: IndexMap::default(),
        short_states: FxHashMap::default(),
        has_own_ids: false,
        inputs,
        no_rules: Arc::default(),
        covers: Vec::new(),
    };
    reader.state(initial)?;
    let written = transitions.items().map(|node| reader.declare(node)).collect::<Result<Vec<_>>>()?;
    let count = written.iter().map(|written| reader.copies(written)).sum();
    if count > MAX_TRANSITIONS {
        return Err(transitions.error("the model expands past the limit of 20,000,000 transitions"));
    }
    reader.parts.transitions.reserve(count);
    reader.parts.edges.reserve(count);
    for (position, written) in written.into_iter().enumerate() {
        reader.transition(position, written)?;
    }
    for condition in always.into_iter().flat_map(Node::items) {
        let script = rules::expression(&mut Scope::new(&mut reader.parts.variables), condition, "a condition")?;
        reader.parts.always.push(script);
    }
    reader.refuse_equal_ids()?;
    if !reader.covers.is_empty() {
        covers::merge(&mut reader.parts, &reader.covers);
    }
    reader.finish(initial, finals, start)
}

/// A name's bytes, and last its length.
type ShortName = [u8; 12];

fn short_name(name: &str) -> Option<ShortName> {
    let mut short = ShortName::default();
    let [bytes @ .., length] = &mut short;
    bytes.get_mut(..name.len())?.copy_from_slice(name.as_bytes());
    *length = name.len() as u8;
    Some(short)
}

/// A transition as written, with the states that it names.
struct Written<'a> {
    node: Node<'a>,
    /// None for `*` and for a list.
    from: Option<StateId>,
    to: Option<StateId>,
}

impl<'a> Reader<'a> {
    fn state(&mut self, node: Node<'a>) -> Result<StateId> {
        let name = node.text("the name of a state")?;
        let short = short_name(name);
        if let Some(&id) = short.and_then(|short| self.short_states.get(&short)) {
            return Ok(id);
        }
        if name.trim() != name {
            return Err(node.error(format!("the name of the state `{}` has spaces around it", name.trim())));
        }
        let entry = self.states.entry(name);
        if *entry.key() == "*" {
            return Err(node.error("`*` stands for every state, and only as the whole of `from`"));
        }
        let id = StateId::new(entry.index());
        entry.or_insert(node);
        self.short_states.extend(short.map(|short| (short, id)));
        Ok(id)
    }

    fn input(&mut self, name: &str, node: Node) -> InputId {
        inputs::named(&mut self.inputs, name, || node.place())
    }

    /// Notes the states, captured variables and fixed arguments of a transition, since any other may use them.
    fn declare(&mut self, node: Node<'a>) -> Result<Written<'a>> {
        let [from, to, input, id, .., args, capture, _, _, _, _, _] = node.fields("a transition", &TRANSITION_KEYS)?;
        let from = from
            .filter(|from| from.items().next().is_some())
            .ok_or_else(|| node.error("this transition has no `from`"))?;
        self.has_own_ids |= id.is_some() || from.scalar().is_none();
        let mut last = None;
        if from.scalar() != Some("*") {
            for state in from.items() {
                last = Some(self.state(state)?);
            }
        }
        let to = to.filter(|to| !to.is_null()).map(|to| self.state(to)).transpose()?;
        if let Some(capture) = capture {
            declarations::captured(capture, &mut self.parts.variables)?;
        }
        if let Some(args) = args {
            let named = input.or(id).ok_or_else(|| args.error("`args` needs an `input`"))?;
            let input = self.input(named.text("the input")?, named);
            declarations::fixed(args, &mut self.inputs[input.index()])?;
        }
        Ok(Written { node, from: last.filter(|_| from.shape() != Shape::List), to })
    }

    fn transition(&mut self, position: usize, written: Written<'a>) -> Result<()> {
        let node = written.node;
        let [from, _, input, id, output, cost, requirements, covers, _, rules @ ..] =
            node.fields("a transition", &TRANSITION_KEYS)?;
        let name: Arc<str> = match id {
            Some(id) => id.text("the id")?.into(),
            None => format!("t{position}").into(),
        };
        let [_, _, after, at, _, _, _, outputs, ..] = rules;
        let input = match (input.or(id), after.or(at)) {
            (Some(named), _) if input.is_some() && named.shape() == Shape::Bare && named.scalar() == Some("null") => {
                None
            }
            (_, Some(_)) => input.map_or(Ok(None), |input| Err(input.error("a timeout has no input")))?,
            (Some(named), None) => Some(self.input(named.text("the input")?, named)),
            (None, None) => Some(self.input(&name, node)),
        };
        if let (Some(output), Some(_)) = (output, outputs) {
            return Err(output.error("a transition has `output` or `outputs`, not both"));
        }
        let rules = match rules.iter().any(Option::is_some) {
            true => {
                let parameters = input.map_or(&[][..], |input| &self.inputs[input.index()].parameters);
                Arc::new(rules::read(rules, parameters, &mut self.parts.variables)?)
            }
            false => self.no_rules.clone(),
        };
        let cost = match cost.map(|cost| Ok((cost, cost.number("the cost")?))).transpose()? {
            Some((node, cost)) if !(0.0..=1e9).contains(&cost) => {
                return Err(node.error("a cost lies between 0 and 1e9"));
            }
            cost => cost.map_or(1.0, |(_, cost)| cost),
        };
        let (output, requirements) = (names(output, "an output")?, names(requirements, "a requirement")?);
        let covers = names(covers, "what it covers")?;

        let mut add = |id: Arc<str>, from: StateId| {
            let (to, edge) = (written.to.unwrap_or(from), EdgeId::new(self.parts.edges.len()));
            let (output, rules, requirements) = (output.clone(), rules.clone(), requirements.clone());
            if !covers.is_empty() {
                self.covers.push((TransitionId(edge.0), covers.clone()));
            }
            self.parts.transitions.push(Transition { id: id.clone(), from, to, input, edge, cost, output, rules });
            self.parts.edges.push(Edge {
                id,
                from: Some(VertexId(from.0)),
                to: VertexId(to.0),
                requirements,
                place: node.place(),
            });
        };
        match (written.from, from) {
            (Some(from), _) => add(name, from),
            (None, Some(from)) if from.shape() == Shape::List => {
                let listed = from.items().filter_map(|state| self.states.get_full(state.scalar()?));
                listed.for_each(|(index, state, _)| add(format!("{name}@{state}").into(), StateId::new(index)));
            }
            _ => self
                .states
                .keys()
                .enumerate()
                .for_each(|(index, state)| add(format!("{name}@{state}").into(), StateId::new(index))),
        }
        Ok(())
    }

    /// How many transitions one entry stands for.
    fn copies(&self, written: &Written) -> usize {
        match written.from.is_none().then(|| written.node.get("from")).flatten() {
            Some(from) if from.shape() == Shape::List => from.items().count(),
            Some(_) => self.states.len(),
            None => 1,
        }
    }

    fn refuse_equal_ids(&self) -> Result<()> {
        let mut seen = FxHashSet::default();
        match self.parts.edges.iter().find(|edge| self.has_own_ids && !seen.insert(&edge.id)) {
            Some(edge) => Err(Diagnostic::new(format!("two transitions have the id `{}`", edge.id))
                .at(&edge.place)
                .help("give each its own `id`, and both the same `input`")),
            None => Ok(()),
        }
    }

    /// The state that `initial` or `final` names. One that no transition mentions is a slip, unless it belongs to a
    /// numbered series such as s0, s1, s2.
    fn known(&mut self, node: Node<'a>, is_used: bool) -> Result<StateId> {
        let name = node.text("the name of a state")?;
        let others = self.states.keys().copied().filter(|other| *other != name);
        let stem = |name: &'a str| name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = || stem(name) != name && others.clone().any(|other| stem(other) == stem(name));
        if !is_used && !is_numbered() {
            return Err(node.error(format!("no transition mentions the state `{name}`")).suggest(name, others));
        }
        self.state(node)
    }

    fn finish(mut self, initial: Node<'a>, finals: Option<Node<'a>>, start: Option<&str>) -> Result<Parts> {
        let mut uses = self.parts.transitions.iter().map(|t| t.from.min(t.to));
        let is_used = self.parts.transitions.is_empty() || uses.any(|state| state.index() == 0);
        self.parts.initial = self.known(initial, is_used)?;
        if let Some(start) = start {
            let unknown = || super::unknown_start(start, self.states.keys().copied());
            self.parts.initial = StateId::new(self.states.get_index_of(start).ok_or_else(unknown)?);
        }
        let mut final_ids = FxHashSet::default();
        for node in finals.into_iter().flat_map(Node::items) {
            final_ids.insert(self.known(node, node.scalar().is_some_and(|name| self.states.contains_key(name)))?);
        }
        for (index, (&name, node)) in self.states.iter().enumerate() {
            let (name, is_final): (Arc<str>, _) =
                (name.into(), final_ids.is_empty() || final_ids.contains(&StateId::new(index)));
            self.parts.states.push(State { name: name.clone(), is_final, vertices: vec![VertexId::new(index)] });
            self.parts.vertices.push(Vertex::new(name, node.place()));
        }
        self.parts.inputs = self.inputs.into_values().collect();
        Ok(self.parts)
    }
}

fn names(node: Option<Node>, what: &str) -> Result<Box<[Arc<str>]>> {
    node.into_iter().flat_map(Node::items).map(|item| item.text(what).map(Arc::from)).collect()
}
