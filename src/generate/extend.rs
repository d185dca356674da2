//! `--extend`: the tests of an earlier suite that still fit the model.

use super::Options;
use crate::diagnostic::{Result, plural};
use crate::model::Model;
use crate::suite::{Dropped, Extension, Saved, SavedTest, Test, total_cost};

#[derive(Default)]
pub struct Reused {
    pub tests: Vec<Test>,
    dropped: Vec<Dropped>,
}

impl Reused {
    pub fn read(model: &Model, options: &Options) -> Result<Self> {
        let mut reused = Self::default();
        let Some(source) = &options.extend else { return Ok(reused) };
        for (saved, number) in Saved::read(source)?.tests.iter().zip(1..) {
            let name = saved.name.clone().unwrap_or_else(|| format!("test {number}"));
            match fit(saved, model, options) {
                Ok(mut test) => {
                    test.name = Some(name);
                    reused.tests.push(test);
                }
                Err(reason) => reused.dropped.push(Dropped { test: name, reason }),
            }
        }
        Ok(reused)
    }

    /// The kept tests and then the new ones, whose numbers follow on from all that the earlier suite used.
    pub fn join(
        self,
        mut added: Vec<Test>,
        bound: f64,
        model: &Model,
        options: &Options,
    ) -> (Vec<Test>, Option<Extension>) {
        let Self { mut tests, dropped } = self;
        if options.extend.is_none() {
            return (added, None);
        }
        let names = tests.iter().filter_map(|test| test.name.as_ref()).chain(dropped.iter().map(|old| &old.test));
        let last = names.filter_map(|name| name.strip_prefix("test ")?.parse::<u32>().ok()).max().unwrap_or(0);
        for (test, number) in added.iter_mut().zip(u64::from(last) + 1..) {
            test.name = Some(format!("test {number}"));
        }
        let added_cost = total_cost(model, &added, options.reset_cost);
        let extension = Extension { kept: tests.len(), dropped, added_cost, added_lower_bound: bound.min(added_cost) };
        tests.append(&mut added);
        (tests, Some(extension))
    }
}

fn fit(saved: &SavedTest, model: &Model, options: &Options) -> Result<Test, String> {
    let test = saved.fit(model).map_err(|misfit| format!("step {}: {}", misfit.position + 1, misfit.reason))?;
    let end = &model[test.transitions().last().map_or(model.initial, |&last| model[last].to)];
    if !end.is_final {
        Err(format!("it ends in `{}`, which is not final", end.name))
    } else if options.max_steps.is_some_and(|cap| saved.steps.len() > cap) {
        Err(format!("it has {}, which is over --max-steps", plural(saved.steps.len(), "step")))
    } else {
        Ok(test)
    }
}
