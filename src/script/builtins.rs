//! What scripts do with lists, maps and strings, and the functions of `Math`.

use std::sync::Arc;

use super::eval::{MAX_LENGTH, Outcome, fault};
use super::{Builtin, Comparison, Env, Expr, Hazard, Interval, Kind, Script, Truth, Value};

/// How deep the lists and maps that a script builds may nest.
const MAX_NESTING: usize = 32;

impl Env<'_> {
    /// `container[key]`
    pub(super) fn element(&mut self, script: &Script, expr: &Expr, container: &Value, key: &Value) -> Outcome<Value> {
        let found = match container {
            _ if container.is_nullish() => return Err(fault(script, expr, &format!("looks inside {container}"))),
            Value::Unknown | Value::Captured(_) => return Ok(Value::Unknown),
            _ if !key.is_certain() => return Ok(Value::Unknown),
            Value::Map(map) => return Ok(map.get(&key.to_text()).cloned().unwrap_or(Value::Undefined)),
            Value::List(_) | Value::Text(_) if matches!(key, Value::Text(key) if &**key == "length") => {
                Some(length(container))
            }
            Value::List(items) => position(key).and_then(|index| items.get(index)).cloned(),
            Value::Text(text) => {
                let unit = position(key).and_then(|index| text.encode_utf16().nth(index));
                unit.map(|unit| String::from_utf16_lossy(&[unit]).as_str().into())
            }
            _ => return Ok(Value::Undefined),
        };
        Ok(self.or_out_of_range(found, expr))
    }

    fn or_out_of_range(&mut self, found: Option<Value>, expr: &Expr) -> Value {
        found.unwrap_or_else(|| {
            self.hazard.get_or_insert((Hazard::IndexOutOfRange, expr.span));
            Value::Undefined
        })
    }

    /// `target = source`, where the target lies inside a list or map.
    pub(super) fn assign_within(&mut self, script: &Script, target: &Expr, source: &Expr) -> Outcome<Value> {
        let (container, key) = (&target.operands()[0], &target.operands()[1]);
        let path = self.path(script, container)?;
        let (key, value) = (self.value_of(script, key)?, self.value_of(script, source)?);
        refuse_growth(script, source, &value, path.len() + 1)?;
        match self.reach(script, container, &path)? {
            Value::Unknown => {}
            container if !key.is_certain() => *container = Value::Unknown,
            Value::Map(map) => drop(Arc::make_mut(map).insert(key.to_text(), value.clone())),
            Value::List(items) => {
                let resizes = matches!(&key, Value::Text(key) if &**key == "length");
                let index = position(if resizes { &value } else { &key }).filter(|&index| index < MAX_LENGTH);
                let index = index.ok_or_else(|| fault(script, target, "is no position in the list"))?;
                let items = Arc::make_mut(items);
                items.resize(if resizes { index } else { items.len().max(index + 1) }, Value::Undefined);
                if !resizes {
                    items[index] = value.clone();
                }
            }
            other => return Err(fault(script, container, &format!("is {other}, not a list or map"))),
        }
        Ok(value)
    }

    /// The keys that lead from a variable to `target`.
    fn path(&mut self, script: &Script, target: &Expr) -> Outcome<Vec<Value>> {
        let Kind::Index(pair) = &target.kind else { return Ok(Vec::new()) };
        let mut path = self.path(script, &pair[0])?;
        path.push(self.value_of(script, &pair[1])?);
        Ok(path)
    }

    /// The value at the end of `path`, to be changed. Where the way is uncertain, all that it may lead to is forgotten.
    fn reach(&mut self, script: &Script, target: &Expr, path: &[Value]) -> Outcome<&mut Value> {
        let (slot, _) = target.root().expect("the parser accepts only targets inside variables");
        let mut value = &mut self.variables.to_mut()[slot];
        for key in path {
            if !key.is_certain() || matches!(value, Value::Unknown) {
                *value = Value::Unknown;
                break;
            }
            let inner = match value {
                Value::Map(map) => Arc::make_mut(map).get_mut(&key.to_text()),
                Value::List(items) => position(key).and_then(|index| Arc::make_mut(items).get_mut(index)),
                _ => None,
            };
            value = inner.ok_or_else(|| fault(script, target, "does not exist"))?;
        }
        Ok(value)
    }

    pub(super) fn call(&mut self, script: &Script, expr: &Expr, builtin: Builtin, operands: &[Expr]) -> Outcome<Value> {
        if builtin.mutates() {
            return self.mutate(script, expr, builtin, operands);
        }
        if builtin.is_math() {
            return self.math(script, builtin, operands);
        }
        let first = self.value_of(script, &operands[0])?;
        let second = operands.get(1).map_or(Ok(Value::Undefined), |operand| self.value_of(script, operand))?;
        let index = |found: Option<usize>| Value::Number(found.map_or(-1.0, |index| index as f64));
        Ok(match (builtin, &first, &second) {
            (Builtin::Length, Value::List(_) | Value::Text(_), _) => length(&first),
            (Builtin::Length, Value::Unknown, _) => Value::Unknown,
            (Builtin::Length, ..) => self.element(script, expr, &first, &"length".into())?,
            (Builtin::Copy, Value::List(_) | Value::Map(_) | Value::Unknown, _) => first,
            (Builtin::Includes, Value::List(items), _) => {
                items.iter().map(|item| Comparison::Same.of(item, &second)).max().unwrap_or(Truth::No).into()
            }
            (Builtin::IndexOf, Value::List(items), _) => {
                let matches = items.iter().map(|item| Comparison::Same.of(item, &second));
                match matches.enumerate().find(|(_, same)| *same != Truth::No) {
                    Some((_, Truth::Maybe)) => Interval::whole(-1.0, items.len() as f64 - 1.0).into(),
                    found => index(found.map(|(index, _)| index)),
                }
            }
            (Builtin::In, key, Value::Map(map)) if key.is_certain() => Value::Bool(map.contains_key(&key.to_text())),
            (Builtin::In, key, Value::List(items)) if key.is_certain() => {
                Value::Bool(position(key).is_some_and(|index| index < items.len()))
            }
            _ if !first.is_certain() || !second.is_certain() || matches!(first, Value::Captured(_)) => Value::Unknown,
            (Builtin::Includes, Value::Text(text), _) => Value::Bool(text.contains(&*second.to_text())),
            (Builtin::IndexOf, Value::Text(text), _) => {
                index(text.find(&*second.to_text()).map(|at| text[..at].encode_utf16().count()))
            }
            (Builtin::In, ..) => return Err(fault(script, &operands[1], &format!("is {second}, not a map"))),
            _ => return Err(fault(script, &operands[0], &format!("is {first}, not a list"))),
        })
    }

    fn mutate(&mut self, script: &Script, expr: &Expr, builtin: Builtin, operands: &[Expr]) -> Outcome<Value> {
        let path = self.path(script, &operands[0])?;
        let values = self.values_of(script, &operands[1..])?;
        values.iter().try_for_each(|value| refuse_growth(script, expr, value, path.len() + 1))?;
        let removed = match (builtin, self.reach(script, &operands[0], &path)?) {
            (_, Value::Unknown) => return Ok(Value::Unknown),
            (Builtin::Push, Value::List(items)) if items.len() >= MAX_LENGTH => {
                return Err(fault(script, &operands[0], "grows too long"));
            }
            (Builtin::Push, Value::List(items)) => {
                Arc::make_mut(items).extend(values);
                return Ok(Value::Number(items.len() as f64));
            }
            (Builtin::Pop, Value::List(items)) => Arc::make_mut(items).pop(),
            (Builtin::Shift, Value::List(items)) => (!items.is_empty()).then(|| Arc::make_mut(items).remove(0)),
            (Builtin::Delete, container) => {
                match container {
                    _ if !values[0].is_certain() => *container = Value::Unknown,
                    Value::Map(map) => drop(Arc::make_mut(map).shift_remove(&values[0].to_text())),
                    other => return Err(fault(script, &operands[0], &format!("is {other}, not a map"))),
                }
                return Ok(Value::Bool(true));
            }
            (_, other) => return Err(fault(script, &operands[0], &format!("is {other}, not a list"))),
        };
        Ok(self.or_out_of_range(removed, expr))
    }

    fn math(&mut self, script: &Script, builtin: Builtin, operands: &[Expr]) -> Outcome<Value> {
        let (mut result, mut unknown, mut nan) = (None::<Interval>, false, false);
        for operand in operands {
            let value = self.value_of(script, operand)?;
            match value.to_interval() {
                Some(next) => {
                    let pick = if builtin == Builtin::Min { f64::min } else { f64::max };
                    result = Some(result.map_or(next, |so_far| so_far.extreme(next, pick)));
                }
                None if value.is_certain() => nan = true,
                None => unknown = true,
            }
        }
        let rounded = |x: Interval, round: fn(f64) -> f64| Interval::whole(round(x.low), round(x.high)).into();
        Ok(match (builtin, result) {
            _ if nan => Value::Number(f64::NAN),
            (_, None) => Value::Unknown,
            _ if unknown => Value::Unknown,
            (Builtin::Abs, Some(x)) => x.abs().into(),
            (Builtin::Floor, Some(x)) => rounded(x, f64::floor),
            (Builtin::Ceil, Some(x)) => rounded(x, f64::ceil),
            (Builtin::Round, Some(x)) => rounded(x, |x| x.floor() + f64::from(x - x.floor() >= 0.5)),
            (_, Some(x)) => x.into(),
        })
    }
}

fn length(value: &Value) -> Value {
    Value::Number(match value {
        Value::List(items) => items.len(),
        other => other.to_text().encode_utf16().count(),
    } as f64)
}

/// The list index that a key names, as `2` and `"2"` do.
fn position(key: &Value) -> Option<usize> {
    match key {
        Value::Number(number) => (*number >= 0.0 && number.fract() == 0.0).then_some(*number as usize),
        Value::Text(text) => text.parse().ok().filter(|index: &usize| index.to_string() == **text),
        _ => None,
    }
}

/// Stops a script such as `a = [a, a]` before its value outgrows memory or the stack.
pub(super) fn refuse_growth(script: &Script, expr: &Expr, value: &Value, depth: usize) -> Outcome<()> {
    fn fits(value: &Value, depth: usize, room: &mut usize) -> bool {
        *room = room.saturating_sub(1);
        depth <= MAX_NESTING
            && *room > 0
            && match value {
                Value::List(items) => items.iter().all(|item| fits(item, depth + 1, room)),
                Value::Map(map) => map.values().all(|item| fits(item, depth + 1, room)),
                _ => true,
            }
    }
    if fits(value, depth, &mut { MAX_LENGTH }) { Ok(()) } else { Err(fault(script, expr, "grows too large")) }
}
