//! The things to cover, each with the arcs of the relaxed graph that cover it.

use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::relaxed::Relaxed;
use super::{Criterion, Options};
use crate::model::{EdgeId, Model, VertexId};
use crate::tour::{Access, Buckets, Needs};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Edge(EdgeId),
    /// The walk that this arc of the relaxed graph completes.
    Walk(u32),
    Vertex(VertexId),
    /// By its position among the model's requirements.
    Requirement(u32),
}

pub struct Targets {
    list: Vec<Target>,
    requirements: IndexSet<Arc<str>>,
    arcs: Buckets<u32>,
    /// Those that every test covers by starting, in order.
    at_start: Vec<TargetId>,
    /// Names say their kind, since several kinds are mixed.
    is_mixed: bool,
}

impl TargetId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<TargetId> for Targets {
    type Output = Target;

    fn index(&self, id: TargetId) -> &Target {
        &self.list[id.index()]
    }
}

impl Targets {
    pub fn new(model: &Model, options: &Options, relaxed: &Relaxed) -> Self {
        let (mut list, mut pairs) = (Vec::new(), Vec::new());
        let arcs = || (0..relaxed.graph.arcs.len() as u32).map(|arc| (arc, relaxed.transition(arc)));
        if options.covers(Criterion::Transitions) && options.k == 1 {
            list.extend((0..model.edges.len()).map(|edge| Target::Edge(EdgeId::new(edge))));
            arcs().for_each(|(arc, id)| pairs.extend(model[id].edges().map(|edge| (edge.0, arc))));
        }
        let mut by_kind = FxHashMap::default();
        for &arc in relaxed.walk_arcs() {
            let next = list.len() as u32;
            let kind = relaxed.merged.as_ref().map(|merged| merged.kinds[arc as usize]);
            let target = kind.map_or(next, |kind| *by_kind.entry(kind).or_insert(next));
            list.extend((target == next).then_some(Target::Walk(arc)));
            pairs.push((target, arc));
        }

        let first_vertex = options.covers(Criterion::States).then_some(list.len() as u32);
        if first_vertex.is_some() {
            list.extend((0..model.vertices.len()).map(|vertex| Target::Vertex(VertexId::new(vertex))));
        }
        let mut requirements = IndexSet::new();
        if options.covers(Criterion::Requirements) {
            requirements.extend(model.edges.iter().flat_map(|edge| &edge.requirements).cloned());
            requirements.extend(model.vertices.iter().flat_map(|vertex| &vertex.requirements).cloned());
        }
        let first_requirement = list.len() as u32;
        list.extend((0..requirements.len() as u32).map(Target::Requirement));
        let requirement = |name| Some(first_requirement + requirements.get_index_of::<Arc<str>>(name)? as u32);
        let of_vertex = |vertex: VertexId| {
            let own = first_vertex.map(|first| first + vertex.0);
            own.into_iter().chain(model[vertex].requirements.iter().filter_map(requirement))
        };
        let mut at_start: Vec<_> =
            model[model.initial].vertices.iter().flat_map(|&v| of_vertex(v)).map(TargetId).collect();
        at_start.sort_unstable();
        at_start.dedup();
        if first_vertex.is_some() || !requirements.is_empty() {
            for (arc, id) in arcs() {
                // Staying in a state is never the first visit to it.
                let entered = model.visits(id).filter(|vertex| !model[model[id].from].vertices.contains(vertex));
                let named = model[id].edges().flat_map(|edge| &model[edge].requirements).filter_map(requirement);
                let met = entered.flat_map(of_vertex).chain(named);
                pairs.extend(met.filter(|&met| at_start.binary_search(&TargetId(met)).is_err()).map(|met| (met, arc)));
            }
        }
        let first_steps = || arcs().filter(|&(arc, _)| relaxed.graph.arcs[arc as usize].from == relaxed.graph.start);
        at_start.iter().for_each(|target| pairs.extend(first_steps().map(|(arc, _)| (target.0, arc))));

        let arcs = Buckets::new(list.len(), pairs.iter().copied());
        let is_mixed = options.cover.iter().any(|&criterion| criterion != options.cover[0]);
        Self { list, requirements, arcs, at_start, is_mixed }
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = TargetId> + Clone + use<> {
        (0..self.list.len() as u32).map(TargetId)
    }

    /// The arcs of the relaxed graph of which any one covers a target.
    pub fn arcs(&self, id: TargetId) -> &[u32] {
        &self.arcs[id.0]
    }

    /// Whether even a test without steps covers it.
    pub fn is_at_start(&self, id: TargetId) -> bool {
        self.at_start.binary_search(&id).is_ok()
    }

    /// Whether a test of the relaxed graph covers it.
    pub fn is_open(&self, id: TargetId, relaxed: &Relaxed) -> bool {
        self.arcs(id).iter().any(|&arc| relaxed.access[arc as usize] == Access::Open) || self.is_free(id, relaxed)
    }

    fn is_free(&self, id: TargetId, relaxed: &Relaxed) -> bool {
        self.is_at_start(id) && relaxed.graph.finals[relaxed.graph.start as usize]
    }

    /// The steps that a tour of the relaxed graph needs for these targets.
    pub fn needs(&self, targets: &[TargetId], relaxed: &Relaxed) -> Needs {
        let mut needs = Needs { max_steps: relaxed.max_steps, ..Needs::default() };
        for &id in targets.iter().filter(|&&id| !self.is_free(id, relaxed)) {
            match self.arcs(id) {
                &[arc] => needs.arcs.push(arc),
                arcs => needs.groups.push(arcs.to_vec()),
            }
        }
        needs
    }

    pub fn name(&self, id: TargetId, model: &Model, relaxed: &Relaxed) -> String {
        let labelled = |kind, name: &str| if self.is_mixed { format!("{kind} {name}") } else { name.to_owned() };
        match self[id] {
            Target::Edge(edge) => model[edge].id.to_string(),
            Target::Walk(arc) => relaxed.walk(arc).iter().map(|&id| &*model[id].id).collect::<Vec<_>>().join(", "),
            Target::Vertex(vertex) => labelled("state", &model[vertex].id),
            Target::Requirement(position) => labelled("requirement", &self.requirements[position as usize]),
        }
    }
}
