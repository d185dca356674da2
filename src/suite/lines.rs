//! Steps as lines of output. A plain transition reads the same wherever it stands, so it is spelled only once.

use std::io;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Replay, Step, Suite, Test};
use crate::cache::{self, warm};
use crate::model::{Data, Model, TransitionId};

/// Lines are gathered in a buffer of this size.
pub const BUFFER_BYTES: usize = 1 << 19;
/// How many transitions one thread spells at a time.
const BATCH: usize = 1 << 12;

pub struct Lines<'a, F> {
    model: &'a Model,
    spell: F,
    /// The lines of each batch of transitions, and where each begins. Those that depend on data are empty.
    batches: Vec<(Vec<u8>, Vec<u32>)>,
}

impl<'a, F: Fn(&Step, &mut Vec<u8>) + Sync> Lines<'a, F> {
    /// `spell` appends the line of a step.
    pub fn new(model: &'a Model, suite: &Suite, spell: F) -> Self {
        let mut used = vec![false; model.transitions.len()];
        suite.tests.iter().flat_map(Test::transitions).for_each(|id| used[id.index()] = true);
        let batch = |(batch, used): (usize, &[bool])| {
            let (mut text, mut starts, mut replay) = (Vec::new(), vec![0], Replay::new(model));
            let transitions = &model.transitions[batch * BATCH..][..used.len()];
            for (position, &used) in used.iter().enumerate() {
                if position.is_multiple_of(cache::BATCH) {
                    let ends = transitions[position..].iter().take(cache::BATCH).map(|next| &model[next.to]);
                    let vertices = ends.clone().flat_map(|end| end.vertices.first());
                    warm(ends.map(|end| Arc::strong_count(&end.name)));
                    warm(vertices.map(|&vertex| model[vertex].model.is_some()));
                }
                let id = TransitionId::new(batch * BATCH + position);
                if used && model.is_plain(id) {
                    replay.skip_to(model[id].from);
                    replay.step(id, Data::NONE).iter().for_each(|step| spell(step, &mut text));
                }
                starts.push(text.len() as u32);
            }
            (text, starts)
        };
        let batches = match used.len() <= BATCH {
            true => vec![batch((0, &used))],
            false => used.par_chunks(BATCH).enumerate().map(batch).collect(),
        };
        Self { model, spell, batches }
    }

    #[inline]
    fn spelled(&self, id: TransitionId) -> &[u8] {
        let ((text, starts), at) = (&self.batches[id.index() / BATCH], id.index() % BATCH);
        &text[starts[at] as usize..starts[at + 1] as usize]
    }

    /// Gives each step's position and line.
    pub fn each(&self, test: &Test, mut write: impl FnMut(usize, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let (model, mut replay, mut fresh) = (self.model, Replay::new(self.model), Vec::new());
        let mut skipped: Option<TransitionId> = None;
        let mut steps = test.steps().enumerate();
        for ahead in test.transitions().chunks(cache::BATCH) {
            if self.batches.len() > 1 {
                warm(ahead.iter().filter_map(|&id| self.spelled(id).last()).copied());
            }
            for (position, (id, data)) in steps.by_ref().take(cache::BATCH) {
                let line = self.spelled(id);
                // The first step of a test also visits the start.
                if !line.is_empty() && position > 0 && data.wait == 0.0 {
                    skipped = Some(id);
                    write(position, line)?;
                    continue;
                }
                if let Some(last) = skipped.take() {
                    replay.skip_to(model[last].to);
                }
                let step = replay.step(id, data).map_err(|refusal| io::Error::other(model.explain(id, &refusal)))?;
                fresh.clear();
                (self.spell)(&step, &mut fresh);
                write(position, &fresh)?;
            }
        }
        Ok(())
    }
}
