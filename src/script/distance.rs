//! Branch distance: how far a condition is from a wanted truth.
//!
//! This is Table 1 of Lefticaru and Ipate (2008), after Tracey. The table stops at numbers, `&&` and `||`. Here `!` is
//! pushed inward, strings are apart by their edit distance, and an interval is as far off as its worst member.

use super::eval::Outcome;
use super::{Builtin, Comparison, Env, Expr, Interval, Kind, Logic, Script, Truth, Value};

/// The paper's K: what any unmet clause costs at least.
pub const MISS: f64 = 1.0;
/// No clause is farther than this, so that sums stay finite.
const FARTHEST: f64 = 1e100;
/// Only so many characters of a string guide a search, since edit distance is quadratic.
const COMPARED_CHARACTERS: usize = 256;

impl Env<'_> {
    /// How far a guard is from being `wanted`: 0 if it certainly is, and otherwise finite and at least [`MISS`].
    #[inline]
    pub fn distance(&mut self, script: &Script, wanted: bool) -> Outcome<f64> {
        let is_unmet = script.strictly_boolean && self.clone().truth(script)? != wanted.into();
        let distance = self.distance_of(script, &script.root, wanted)?;
        Ok(if is_unmet { distance.max(MISS) } else { distance })
    }

    /// The distance of a part of `script`. It faults, and changes variables, just as [`Env::truth_of`] does.
    #[inline]
    pub fn distance_of(&mut self, script: &Script, expr: &Expr, wanted: bool) -> Outcome<f64> {
        Ok(self.measure(script, expr, wanted)?.1)
    }

    fn measure(&mut self, script: &Script, expr: &Expr, wanted: bool) -> Outcome<(Truth, f64)> {
        match &expr.kind {
            Kind::Compare(comparison, pair) => {
                let aim = if wanted { *comparison } else { comparison.negated() };
                if let (Some(a), Some(b)) = (self.plain_number(&pair[0]), self.plain_number(&pair[1])) {
                    let gap = || gap(aim, Interval::point(a), Interval::point(b));
                    return Ok(judged(comparison.holds(a, b).into(), wanted, gap));
                }
                let (a, b) = (self.value_of(script, &pair[0])?, self.value_of(script, &pair[1])?);
                Ok(judged(comparison.of(&a, &b), wanted, || gap_between(aim, &a, &b)))
            }
            Kind::Not(operand) => self.measure(script, operand, !wanted).map(|(truth, distance)| (!truth, distance)),
            Kind::Logic(logic @ (Logic::And | Logic::Or), pair) => {
                let decisive = Truth::from(*logic == Logic::Or);
                let one_suffices = decisive == wanted.into();
                let (first, near) = self.measure(script, &pair[0], wanted)?;
                let (truth, far) = match first {
                    _ if first == !decisive => self.measure(script, &pair[1], wanted)?,
                    Truth::Maybe => {
                        let (_, (second, far)) =
                            self.either(|_| Ok((decisive, 0.0)), |env| env.measure(script, &pair[1], wanted))?;
                        (if second == decisive { decisive } else { Truth::Maybe }, far)
                    }
                    _ if one_suffices => return Ok((first, 0.0)),
                    // JavaScript stops here, so what follows is only looked at.
                    _ => (first, self.clone().distance_of(script, &pair[1], wanted).unwrap_or(MISS)),
                };
                Ok((truth, if one_suffices { near.min(far) } else { near + far }))
            }
            Kind::If(parts) if self.clone().truth_of(script, &parts[0])? != Truth::Maybe => {
                let mut aside = self.clone();
                let holds = self.truth_of(script, &parts[0])? == Truth::Yes;
                let (taken, other) = if holds { (&parts[1], &parts[2]) } else { (&parts[2], &parts[1]) };
                let (truth, distance) = self.measure(script, taken, wanted)?;
                let turn = aside.distance_of(script, &parts[0], !holds).unwrap_or(FARTHEST);
                Ok((truth, distance.min(turn + aside.distance_of(script, other, wanted).unwrap_or(MISS))))
            }
            Kind::If(_) => Ok(judged(self.truth_of(script, expr)?, wanted, || 0.0)),
            Kind::Call(Builtin::Includes | Builtin::In, _) if wanted => {
                let mut aside = self.clone();
                Ok(judged(self.truth_of(script, expr)?, wanted, || aside.gap_to_member(script, expr).unwrap_or(0.0)))
            }
            _ => {
                let value = self.value_of(script, expr)?;
                let size = || if let Value::Number(number) = value { number.abs() } else { 0.0 };
                Ok(judged(value.truth(), wanted, size))
            }
        }
    }

    /// How far the operand of `includes` or `in` is from the nearest member.
    fn gap_to_member(&mut self, script: &Script, call: &Expr) -> Option<f64> {
        let nearest = |sought: &Value, members: &mut dyn Iterator<Item = Value>| {
            members.map(|member| gap_between(Comparison::Equal, sought, &member)).reduce(f64::min)
        };
        match &self.values_of(script, call.operands()).ok()?[..] {
            [Value::Text(text), part] => Some(edits(&part.to_text(), text, true)),
            [Value::List(items), sought] => nearest(sought, &mut items.iter().cloned()),
            [sought, Value::Map(map)] => nearest(sought, &mut map.keys().cloned().map(Value::Text)),
            _ => None,
        }
    }
}

#[inline]
fn judged(truth: Truth, wanted: bool, gap: impl FnOnce() -> f64) -> (Truth, f64) {
    let bounded = |gap: f64| if gap > 0.0 { gap.min(FARTHEST) } else { 0.0 };
    (truth, if truth == wanted.into() { 0.0 } else { MISS + bounded(gap()) })
}

/// How far the worst pair of members is from meeting `aim`.
#[inline]
fn gap(aim: Comparison, a: Interval, b: Interval) -> f64 {
    let (above, below) = (a.high - b.low, b.high - a.low);
    match aim {
        Comparison::Less | Comparison::AtMost => above,
        Comparison::Greater | Comparison::AtLeast => below,
        Comparison::Equal | Comparison::Same => above.max(below),
        Comparison::NotEqual | Comparison::NotSame => above.min(below),
    }
}

fn gap_between(aim: Comparison, a: &Value, b: &Value) -> f64 {
    match (aim, a, b) {
        (Comparison::Equal | Comparison::Same, Value::Text(a), Value::Text(b)) => edits(a, b, false),
        (_, Value::Text(a), Value::Text(b)) => {
            let differing = a.chars().zip(b.chars()).find(|(a, b)| a != b);
            differing.map_or(0.0, |(a, b)| u32::from(a).abs_diff(b.into()).into())
        }
        (_, Value::Bool(_), Value::Bool(_)) => 0.0,
        _ => a.to_interval().zip(b.to_interval()).map_or(0.0, |(a, b)| gap(aim, a, b)),
    }
}

/// The edit distance from `sought` to `text`, or with `anywhere` to the nearest part of it. Replacing a character costs
/// less the nearer the two are, which gives a search a slope to follow.
fn edits(sought: &str, text: &str, anywhere: bool) -> f64 {
    let text: Vec<char> = text.chars().take(COMPARED_CHARACTERS).collect();
    let mut row: Vec<f64> = (0..=text.len()).map(|skipped| if anywhere { 0.0 } else { skipped as f64 }).collect();
    for a in sought.chars().take(COMPARED_CHARACTERS) {
        let mut diagonal = row[0];
        row[0] += 1.0;
        for (column, &b) in text.iter().enumerate() {
            let apart = f64::from(u32::from(a).abs_diff(b.into()));
            let replaced = diagonal + apart / (apart + 1.0);
            diagonal = row[column + 1];
            row[column + 1] = replaced.min(diagonal + 1.0).min(row[column] + 1.0);
        }
    }
    if anywhere { row.into_iter().fold(f64::INFINITY, f64::min) } else { row[text.len()] }
}
