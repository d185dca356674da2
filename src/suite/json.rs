//! A suite as JSON, streamed with one step to a line.

use std::io::{self, BufWriter, Write};

use serde_json::json;

use super::lines::{BUFFER_BYTES, Lines};
use super::{FORMAT, Suite};
use crate::model::Model;

impl Suite {
    /// Writes the suite, which was made for `model`, as JSON.
    pub fn write_json(&self, model: &Model, out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        write!(out, "{{\"format\":{FORMAT},\"model\":{},\"seed\":{},\n\"summary\":", json!(model.name), self.seed)?;
        serde_json::to_writer(&mut out, &self.summary)?;
        out.write_all(b",\n\"tests\":[")?;
        let lines = Lines::new(model, self, |step, line| {
            line.extend(b",\n");
            serde_json::to_writer(line, step).expect("a step is JSON");
        });
        for (number, (name, test)) in self.named_tests().enumerate() {
            write!(out, "{}\n{{\"name\":{},\"steps\":[", if number == 0 { "" } else { "," }, json!(name))?;
            lines.each(test, |position, line| out.write_all(&line[usize::from(position == 0)..]))?;
            out.write_all(b"]}")?;
        }
        out.write_all(b"]}\n")?;
        out.flush()
    }
}
