//! A suite as JSON, streamed with one step to a line.

use std::io::{self, Write};

use serde_json::json;

use super::{FORMAT, Replay, Suite};
use crate::model::Model;

impl Suite {
    /// Writes the suite, which was made for `model`, as JSON.
    pub fn write_json(&self, model: &Model, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{{\"format\":{FORMAT},\"model\":{},\"seed\":{},\n\"summary\":", json!(model.name), self.seed)?;
        serde_json::to_writer(&mut *out, &self.summary)?;
        out.write_all(b",\n\"tests\":[")?;
        // A plain transition is spelled the same wherever it stands, except first in a test.
        let mut spelled: Vec<Option<Box<[u8]>>> = vec![None; model.transitions.len()];
        for (number, (name, test)) in self.named_tests().enumerate() {
            write!(out, "{}\n{{\"name\":{},\"steps\":[", if number == 0 { "" } else { "," }, json!(name))?;
            let mut replay = Replay::new(model);
            for (position, (id, data)) in test.steps().enumerate() {
                let is_same = position > 0 && model.is_plain(id) && data.wait == 0.0;
                if let Some(line) = spelled[id.index()].as_ref().filter(|_| is_same) {
                    replay.skip(id);
                    out.write_all(line)?;
                    continue;
                }
                let step = replay.step(id, data).map_err(|refusal| io::Error::other(model.explain(id, &refusal)))?;
                let mut line = if position == 0 { b"\n".to_vec() } else { b",\n".to_vec() };
                serde_json::to_writer(&mut line, &step)?;
                out.write_all(&line)?;
                if is_same {
                    spelled[id.index()] = Some(line.into());
                }
            }
            out.write_all(b"]}")?;
        }
        out.write_all(b"]}\n")
    }
}
