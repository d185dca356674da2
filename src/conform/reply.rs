//! Whether a reply is one that a transition allows.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Candidate, Observation, Wrong};
use crate::model::{Attempt, Transition};
use crate::script::{Env, Interval, Kind, Script, Truth, Value};

/// Two fractions this close, relatively, differ only by the order in which they were worked out.
const ROUNDING: f64 = 1e-9;

impl Observation<'_> {
    /// Whether the output is one of the transition's, which needs no data.
    #[inline]
    pub(super) fn check_output(&self, transition: &Transition) -> Result<(), Wrong> {
        let allowed = |got: &str| transition.output.iter().any(|name| **name == *got);
        match (self.output, self.outputs) {
            _ if transition.output.is_empty() => Ok(()),
            (Some(got), _) if allowed(got) => Ok(()),
            (None, Some([got])) if allowed(got) => Ok(()),
            (None, None) if !self.is_complete => Ok(()),
            (got, all) => {
                let several = || all.filter(|all| !all.is_empty()).map(|all| all.join(", ").into());
                Err(Wrong::Output { got: got.map(Arc::from).or_else(several) })
            }
        }
    }

    /// A field of the reply: undefined if it has none such, unknown if that cannot be told.
    pub(super) fn field(&self, name: &str) -> &Value {
        match self.returns {
            Value::Map(fields) if let Some(value) = fields.get(name) => value,
            _ if self.is_complete => &Value::Undefined,
            _ => &Value::Unknown,
        }
    }

    /// Checks all that depends on data, in the configuration after the step. An uncertain variable that the reply
    /// shows becomes certain.
    pub(super) fn check_data(&self, attempt: &Attempt, after: &mut Candidate, has_captures: bool) -> Result<(), Wrong> {
        let rules = &attempt.transition.rules;
        if let Some(outputs) = &rules.outputs {
            let truth = |condition| match Env::new(&after.at.values, &attempt.args).truth(condition) {
                Err(fault) if fault.certain => Err(Wrong::Script(fault)),
                truth => Ok(truth.unwrap_or(Truth::Maybe)),
            };
            let due = outputs.iter().map(|(name, condition)| Ok((name, truth(condition)?)));
            self.check_outputs(&due.collect::<Result<Vec<_>, Wrong>>()?)?;
        }
        for (field, script) in &rules.returns {
            let expected = match Env::new(&after.at.values, &attempt.args).value(script) {
                Err(fault) if fault.certain => return Err(Wrong::Script(fault)),
                Ok(value) if has_captures => after.captures.resolve(&value),
                value => value.unwrap_or(Value::Unknown),
            };
            let got = self.field(field);
            if expected != Value::Undefined && !may_equal(&expected, got) {
                return Err(Wrong::Returns { field: field.clone(), expected, got: got.clone() });
            }
            if let Kind::Variable(slot) = script.root.kind
                && !after.at.values[slot].is_certain()
                && got.is_certain()
                && *got != Value::Undefined
            {
                after.at.values[slot] = got.clone();
            }
        }
        let Some(expect) = &rules.expect else { return Ok(()) };
        let resolved = |values: &[Value]| values.iter().map(|value| after.captures.resolve(value)).collect::<Vec<_>>();
        let (values, args) = match has_captures {
            true => (Cow::Owned(resolved(&after.at.values)), Cow::Owned(resolved(&attempt.args))),
            false => (Cow::Borrowed(&after.at.values[..]), Cow::Borrowed(&attempt.args[..])),
        };
        let reply = &self.reply_for(expect);
        let mut env = Env { reply, elapsed: Interval::real(-self.blur, 0.0), ..Env::new(values, &args) };
        match env.truth(expect).map_or_else(|fault| fault.certain, |truth| truth == Truth::No) {
            true => Err(Wrong::Expect { got: self.returns.clone() }),
            false => Ok(()),
        }
    }

    fn check_outputs(&self, due: &[(&Arc<str>, Truth)]) -> Result<(), Wrong> {
        let single: Vec<Arc<str>> = self.output.iter().map(|&name| name.into()).collect();
        let got = self.outputs.unwrap_or(&single);
        let is_all = self.is_complete || self.outputs.is_some();
        let count = |name: &Arc<str>| got.iter().filter(|got| *got == name).count();
        let allowed = |got| count(got) == 1 && due.iter().any(|&(name, truth)| name == got && truth != Truth::No);
        let required = due.iter().filter(|(_, truth)| *truth == Truth::Yes).map(|&(name, _)| name);
        if got.iter().all(allowed) && (!is_all || required.clone().all(|name| count(name) == 1)) {
            return Ok(());
        }
        Err(Wrong::Outputs { expected: required.cloned().collect(), got: got.to_vec() })
    }

    /// `got`, for a condition. What it asks of an incomplete reply and does not find is unknown.
    fn reply_for(&self, expect: &Script) -> Value {
        let fields = match self.returns {
            Value::Map(fields) if !self.is_complete => fields,
            _ => return self.returns.clone(),
        };
        let (mut fields, mut uses, mut named) = (fields.clone(), 0, 0);
        for node in expect.root.walk() {
            match &node.kind {
                Kind::Reply => uses += 1,
                Kind::Index(pair) if let (Kind::Reply, Kind::Constant(key)) = (&pair[0].kind, &pair[1].kind) => {
                    named += 1;
                    if !fields.contains_key(&key.to_text()) {
                        Arc::make_mut(&mut fields).insert(key.to_text(), Value::Unknown);
                    }
                }
                _ => {}
            }
        }
        if uses == named { Value::Map(fields) } else { Value::Unknown }
    }
}

/// Whether what the model holds could be written as the JSON that was seen.
pub(super) fn may_equal(expected: &Value, got: &Value) -> bool {
    match (expected, got) {
        (Value::Number(a), Value::Number(b)) => {
            a == b || (a.fract() != 0.0 || b.fract() != 0.0) && (a - b).abs() <= ROUNDING * a.abs().max(1.0)
        }
        (Value::Unknown, _) | (_, Value::Unknown) => true,
        (Value::Between(range), Value::Number(x)) | (Value::Number(x), Value::Between(range)) => range.contains(*x),
        (Value::Between(a), Value::Between(b)) => a.low <= b.high && b.low <= a.high,
        (Value::Number(number), Value::Null) => !number.is_finite(),
        (Value::Undefined, Value::Null) => true,
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| may_equal(a, b)),
        (Value::Map(a), Value::Map(b)) => {
            b.keys().all(|key| a.contains_key(key))
                && a.iter().all(|(key, a)| may_equal(a, b.get(key).unwrap_or(&Value::Undefined)))
        }
        _ => expected == got,
    }
}
