//! `covers`: several transitions that count as one, as the copies of an arrow do once a diagram is flattened.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::model::{Edge, EdgeId, Parts, TransitionId};

/// Replaces the edges, of which each transition has its own so far, by one for each name that is covered.
pub fn merge(parts: &mut Parts, covers: &[(TransitionId, Box<[Arc<str>]>)]) {
    let (mut edges, mut covers) = (IndexMap::<Arc<str>, Edge>::new(), covers.iter().peekable());
    for (index, (transition, own)) in parts.transitions.iter_mut().zip(&parts.edges).enumerate() {
        let listed = covers.next_if(|(id, _)| id.index() == index);
        let mut ids = listed.map_or(std::slice::from_ref(&own.id), |(_, names)| names).iter().map(|name| {
            let entry = edges.entry(name.clone());
            let id = EdgeId::new(entry.index());
            entry.or_insert_with(|| Edge { id: name.clone(), requirements: [].into(), ..own.clone() });
            id
        });
        transition.edge = ids.next().unwrap_or_default();
        let also: Vec<EdgeId> = ids.collect();
        if !also.is_empty() {
            Arc::make_mut(&mut transition.rules).also = also;
        }
        let requirements = &mut edges[transition.edge.index()].requirements;
        let added = own.requirements.iter().filter(|name| !requirements.contains(name));
        *requirements = requirements.iter().chain(added).cloned().collect();
    }
    parts.edges = edges.into_values().collect();
}
