//! The places on a path where the tester has a choice, and which of them can matter to a step.

use super::Task;
use crate::model::{Data, Domain, Timeout};
use crate::script::{Expr, Kind, Script, Value};

/// The longest wait that is tried: about 30 years.
pub const LONGEST_WAIT: f64 = 1e12;
static WAITS: Domain = Domain::Real(0.0, LONGEST_WAIT);

/// A step's wait, or one of its arguments.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub position: usize,
    pub argument: Option<usize>,
    pub domain: &'a Domain,
}

impl Site<'_> {
    pub fn get(&self, data: &[Data]) -> Value {
        let data = &data[self.position];
        self.argument.map_or(Value::Number(data.wait), |index| data.args[index].clone())
    }

    #[inline]
    pub fn set(&self, data: &mut [Data], value: Value) {
        match self.argument {
            Some(index) => data[self.position].args[index] = value,
            None => data[self.position].wait = value.to_number(),
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.domain, Domain::Whole(..) | Domain::Real(..) | Domain::Bool)
    }

    /// The number that is preferred here, if nothing speaks for another.
    pub fn plain(&self) -> f64 {
        if self.argument.is_some() { self.domain.plainest().to_number() } else { 0.0 }
    }
}

impl<'a> Task<'a> {
    /// The choices at one step. Only clocks give a reason to wait.
    pub(super) fn sites(&self, position: usize) -> impl Iterator<Item = Site<'a>> + use<'a> {
        let (model, id) = (self.model, self.path[position]);
        let rules = &model[id].rules;
        let waits = rules.timeout.is_none() && !model.clocks().is_empty();
        let parameters = model.parameters(id).iter().enumerate();
        let free = parameters.filter(|(index, own)| rules.fixed(*index).is_none() && own.domain != Domain::Absent);
        let args = free.map(move |(index, own)| Site { position, argument: Some(index), domain: &own.domain });
        args.chain(waits.then_some(Site { position, argument: None, domain: &WAITS }))
    }

    /// The scripts that decide whether a step is valid.
    pub(super) fn conditions(&self, position: usize) -> impl Iterator<Item = &'a Script> + use<'a> {
        let (model, id, is_last) = (self.model, self.path[position], position + 1 == self.path.len());
        let competitors = model.rivals(id).chain(model.timeouts(model[id].from).iter().copied());
        let own = std::iter::once(id).chain(competitors).flat_map(move |id| model[id].rules.conditions());
        own.chain(self.clauses.iter().map(|clause| clause.script).chain(self.after).filter(move |_| is_last))
    }

    /// The constants in an expression, and what its variables hold at the start, as numbers.
    pub(super) fn numbers_in(&self, expr: &Expr) -> impl Iterator<Item = f64> {
        expr.walk().filter_map(|node| match &node.kind {
            Kind::Constant(value) => Some(value.to_number()),
            Kind::Variable(slot) => Some(self.start.values[*slot].to_number()),
            _ => None,
        })
    }

    /// The choices that can decide the step at `last`, the nearest first: a backward slice, which also follows the
    /// guards that constrain those choices. Searches use it to save effort; no proof rests on it.
    pub(super) fn slice(&self, last: usize) -> Vec<Site<'a>> {
        let (model, mut sites) = (self.model, Vec::new());
        let mut needed = vec![false; model.variables.len()];
        let need = |needed: &mut [bool], expr: &Expr| expr.reads().into_iter().for_each(|slot| needed[slot] = true);
        for position in (0..=last).rev() {
            let rules = &model[self.path[position]].rules;
            let mut uses_args = position == last;
            let statements = rules.effects().flat_map(|script| match &script.root.kind {
                Kind::Sequence(statements) => &statements[..],
                _ => std::slice::from_ref(&script.root),
            });
            for statement in statements.collect::<Vec<_>>().into_iter().rev() {
                if position == last {
                    need(&mut needed, statement);
                } else if statement.writes().any(|slot| needed[slot]) {
                    if let (Kind::Assign { .. }, Some(slot)) =
                        (&statement.kind, statement.target().and_then(Expr::slot))
                    {
                        needed[slot] = false;
                    }
                    need(&mut needed, statement);
                    uses_args |= statement.walk().any(|node| matches!(node.kind, Kind::Argument(_)));
                }
            }
            let is_timed = |needed: &[bool]| model.clocks().iter().any(|&clock| needed[clock]);
            // A guard on a needed variable may have to be met anew when that variable changes.
            let is_touched = |script: &Script| script.root.reads().into_iter().any(|slot| needed[slot]);
            uses_args |= self.conditions(position).any(is_touched);
            if uses_args || is_timed(&needed) {
                self.conditions(position).for_each(|script| need(&mut needed, &script.root));
                for &timeout in model.timeouts(model[self.path[position]].from) {
                    if let Some(Timeout::At(clock, _)) = model[timeout].rules.timeout {
                        needed[clock] = true;
                    }
                }
            }
            let waits = is_timed(&needed);
            sites.extend(self.sites(position).filter(|site| if site.argument.is_some() { uses_args } else { waits }));
            if position < last && !needed.contains(&true) {
                break;
            }
        }
        sites
    }
}
