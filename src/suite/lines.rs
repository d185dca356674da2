//! Steps as lines of output. A plain transition reads the same wherever it stands, so it is spelled only once.

use std::io;

use rayon::prelude::*;

use super::{Replay, Step, Suite, Test};
use crate::model::{Data, Model, TransitionId};

/// Lines are gathered in a buffer of this size.
pub const BUFFER_BYTES: usize = 1 << 19;
/// How many transitions one thread spells at a time.
const BATCH: usize = 1 << 12;
/// How many steps are looked up before any is written, so that their waits for memory overlap.
const LOOKAHEAD: usize = 64;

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
            for (id, &used) in (batch * BATCH..).map(TransitionId::new).zip(used) {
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

    fn spelled(&self, id: TransitionId) -> &[u8] {
        let ((text, starts), at) = (&self.batches[id.index() / BATCH], id.index() % BATCH);
        &text[starts[at] as usize..starts[at + 1] as usize]
    }

    /// Gives each step's position and line.
    pub fn each(&self, test: &Test, mut write: impl FnMut(usize, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let (model, mut replay, mut fresh) = (self.model, Replay::new(self.model), Vec::new());
        let mut skipped: Option<TransitionId> = None;
        let mut steps = test.steps().enumerate();
        for ahead in test.transitions().chunks(LOOKAHEAD) {
            if self.batches.len() > 1 {
                std::hint::black_box(ahead.iter().filter_map(|&id| self.spelled(id).last()).fold(0, |a, b| a ^ b));
            }
            for (position, (id, data)) in steps.by_ref().take(LOOKAHEAD) {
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
