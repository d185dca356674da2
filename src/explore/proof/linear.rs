//! Sums of variables and arguments. They carry what intervals lose: after `amount <= balance`, that
//! `balance - amount` is not negative.

use super::frame::{Atom, Frame};
use crate::script::{Arithmetic, Expr, Interval, Kind, Script};

/// Each atom times its factor, plus something in `rest`, in exact arithmetic.
#[derive(Clone, Debug)]
pub struct Linear {
    pub terms: Vec<(Atom, f64)>,
    rest: Interval,
}

impl Linear {
    /// The sum that `expr` equals. A part that is not linear, or that rounds, goes into `rest`.
    pub fn of(frame: &Frame, script: &Script, expr: &Expr) -> Option<Self> {
        let value = frame.number(script, expr)?;
        let is_exact = || expr.operands().iter().all(|part| frame.number(script, part).is_some_and(Interval::is_whole));
        let opaque = Self { terms: Vec::new(), rest: value };
        Some(match Atom::of(expr) {
            _ if value.is_point() => opaque,
            Some(atom) => Self { terms: vec![(atom, 1.0)], rest: Interval::ZERO },
            None if is_exact() => Self::before_rounding(frame, script, expr).unwrap_or(opaque),
            None => opaque,
        })
    }

    /// The sum that `expr` equals before its last operation is rounded. Rounding keeps a bound that it is given.
    pub fn before_rounding(frame: &Frame, script: &Script, expr: &Expr) -> Option<Self> {
        let Kind::Arithmetic(operator, pair) = &expr.kind else { return None };
        let (a, b) = (Self::of(frame, script, &pair[0])?, Self::of(frame, script, &pair[1])?);
        let factor = |side: &Self| (side.terms.is_empty() && side.rest.is_point()).then_some(side.rest.low);
        let nothing = Self { terms: Vec::new(), rest: Interval::ZERO };
        match operator {
            Arithmetic::Add => Some(a.plus(&b, 1.0)),
            Arithmetic::Subtract => Some(a.plus(&b, -1.0)),
            Arithmetic::Multiply => {
                factor(&a).map(|k| nothing.plus(&b, k)).or_else(|| Some(nothing.plus(&a, factor(&b)?)))
            }
            _ => None,
        }
    }

    /// `self + factor * other`
    pub fn plus(&self, other: &Self, factor: f64) -> Self {
        let mut terms = self.terms.clone();
        for &(atom, own) in &other.terms {
            match terms.iter_mut().find(|(known, _)| *known == atom) {
                Some((_, sum)) => *sum += own * factor,
                None => terms.push((atom, own * factor)),
            }
        }
        terms.retain(|(_, factor)| *factor != 0.0);
        Self { terms, rest: self.rest.plus(scaled(other.rest, factor)) }
    }

    pub fn minus_one(&self) -> Self {
        Self { terms: self.terms.clone(), rest: self.rest.plus(Interval::point(-1.0)) }
    }

    /// The values that it can take without the term of `except`.
    pub fn range(&self, frame: &Frame, except: Option<Atom>) -> Interval {
        let terms = self.terms.iter().filter(|(atom, _)| Some(*atom) != except);
        terms.fold(self.rest, |sum, &(atom, factor)| sum.plus(scaled(frame.range(atom), factor)))
    }
}

fn scaled(interval: Interval, factor: f64) -> Interval {
    match factor {
        1.0 => interval,
        -1.0 => interval.negated(),
        _ => interval.times(Interval::point(factor)),
    }
}
