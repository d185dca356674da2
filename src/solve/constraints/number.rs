//! JavaScript's arithmetic on terms. What is not linear gets a new unknown, and facts that define it.

use super::linear::Linear;
use super::system::{Formula, Sign, System};
use crate::script::{Arithmetic, Builtin, Comparison, Interval};

/// Whole numbers below this are exact in floating point, with room for the rounding of the bounds themselves.
const EXACT: f64 = 4e15;

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub term: Linear,
    /// Whether floating point computes just this value.
    pub is_exact: bool,
}

impl From<Linear> for Number {
    fn from(term: Linear) -> Self {
        Self { term, is_exact: true }
    }
}

impl Number {
    pub const ZERO: Self = Self { term: Linear::ZERO, is_exact: true };

    pub fn of(number: f64) -> Option<Self> {
        Linear::decimal(number).map(Self::from)
    }

    /// The sum of two times, or with a `sign` of -1 their difference.
    pub fn later(&self, sign: i128, time: &Self) -> Option<Self> {
        Some(Self { term: self.term.mixed(1, &time.term, sign)?, is_exact: self.is_exact && time.is_exact })
    }

    pub fn compare(&self, comparison: Comparison, other: &Self) -> Formula {
        let atom = |a: &Self, b: &Self, sign| Formula::atom(a.term.minus(&b.term), sign, a.is_exact && b.is_exact);
        match comparison {
            Comparison::Equal | Comparison::Same => atom(self, other, Sign::Zero),
            Comparison::NotEqual | Comparison::NotSame => atom(self, other, Sign::Zero).negated(),
            Comparison::Greater => atom(self, other, Sign::Positive),
            Comparison::AtLeast => atom(self, other, Sign::NotNegative),
            Comparison::Less => atom(other, self, Sign::Positive),
            Comparison::AtMost => atom(other, self, Sign::NotNegative),
        }
    }
}

impl System {
    fn is_small_whole(&self, number: &Number) -> bool {
        let bounds = self.bounds(&number.term);
        number.is_exact && self.is_whole(&number.term) && -EXACT < bounds.low && bounds.high < EXACT
    }

    /// `term` as the result of an operation on `a` and `b`.
    fn result(&self, term: Linear, a: &Number, b: &Number) -> Number {
        let mut result = Number::from(term);
        result.is_exact = self.is_small_whole(a) && self.is_small_whole(b) && self.is_small_whole(&result);
        result
    }

    pub fn apply(&mut self, operator: Arithmetic, a: &Number, b: &Number) -> Option<Number> {
        match operator {
            Arithmetic::Add | Arithmetic::Subtract => {
                let sum = a.later(if operator == Arithmetic::Add { 1 } else { -1 }, b)?;
                let ranges = || a.term.terms.iter().chain(&b.term.terms).map(|term| &self.unknowns[term.0]);
                let is_time =
                    ranges().any(|range| range.is_time) && ranges().all(|range| range.is_time || range.is_whole);
                Some(if is_time { sum } else { self.result(sum.term, a, b) })
            }
            Arithmetic::Multiply => self.product(a, b),
            Arithmetic::Divide if b.term.is_constant() => {
                Some(Number { term: a.term.scaled(b.term.divisor, b.term.constant)?, is_exact: false })
            }
            Arithmetic::Remainder if b.term.is_constant() => {
                let size = Number { term: b.term.scaled(b.term.constant.signum(), 1)?, ..b.clone() };
                let rest = |own: &mut Self, a: &Number| {
                    let quotient = own.floor_of_quotient(a, &size)?;
                    let term = a.term.minus(&quotient.term.scaled(size.term.constant, size.term.divisor)?)?;
                    let rest = own.declare(Interval::real(0.0, size.term.to_number()), own.is_whole(&term), 0.0);
                    own.require(Formula::atom(rest.minus(&term), Sign::Zero, true));
                    Some(Number { term: rest, ..quotient })
                };
                let upward = rest(self, a)?;
                if self.bounds(&a.term).low >= 0.0 {
                    return Some(upward);
                }
                // The result has the sign of the dividend.
                let downward = Number::ZERO.later(-1, &rest(self, &Number::ZERO.later(-1, a)?)?)?;
                Some(self.either(&a.compare(Comparison::AtLeast, &Number::ZERO), &upward, &downward))
            }
            Arithmetic::Power if b.term == Linear::whole(2) => self.product(a, a),
            Arithmetic::Power if b.term == Linear::whole(3) => {
                let square = self.product(a, a)?;
                self.product(a, &square).map(|cube| Number { is_exact: false, ..cube })
            }
            _ => None,
        }
    }

    fn product(&mut self, a: &Number, b: &Number) -> Option<Number> {
        let (own, other) = (self.bounds(&a.term), self.bounds(&b.term));
        if b.term.is_constant() && !a.term.is_constant()
            || !a.term.is_constant() && other.high - other.low < own.high - own.low
        {
            return self.product(b, a);
        }
        if a.term.is_constant() {
            return Some(self.result(b.term.scaled(a.term.constant, a.term.divisor)?, a, b));
        }
        let bounds = if a == b { own.abs().times(own.abs()) } else { own.times(other) };
        let product = self.declare(bounds, self.is_whole(&a.term) && self.is_whole(&b.term), 0.0);
        self.require(Formula::Product(Box::new([product.clone(), a.term.clone(), b.term.clone()])));
        let product = self.result(product, a, b);
        if product.is_exact {
            self.confine(&product.term, bounds);
        }
        Some(product)
    }

    /// `Math.floor(a / b)`, for a constant `b`.
    pub fn floor_of_quotient(&mut self, a: &Number, b: &Number) -> Option<Number> {
        let quotient = a.term.scaled(b.term.divisor, b.term.constant).filter(|_| b.term.is_constant())?;
        let bounds = self.bounds(&quotient);
        let floor = self.declare(Interval::real(bounds.low - 1.0, bounds.high), true, 0.0);
        let fraction = quotient.minus(&floor)?;
        self.require(Formula::atom(Linear::whole(1).minus(&fraction), Sign::Positive, true));
        self.require(Formula::atom(Some(fraction), Sign::NotNegative, true));
        Some(self.result(floor, a, b))
    }

    pub fn call(&mut self, builtin: Builtin, numbers: Vec<Number>) -> Option<Number> {
        let (first, one) = (numbers.first()?.clone(), Number::of(1.0)?);
        let negated = |number: &Number| Number::ZERO.later(-1, number);
        match builtin {
            Builtin::Abs => Some(self.extreme(Comparison::AtLeast, &first, &negated(&first)?)),
            Builtin::Max => numbers.into_iter().reduce(|a, b| self.extreme(Comparison::AtLeast, &a, &b)),
            Builtin::Min => numbers.into_iter().reduce(|a, b| self.extreme(Comparison::AtMost, &a, &b)),
            Builtin::Floor => self.floor_of_quotient(&first, &one),
            Builtin::Ceil => negated(&self.floor_of_quotient(&negated(&first)?, &one)?),
            Builtin::Round => self.floor_of_quotient(&first.later(1, &Number::of(0.5)?)?, &one),
            _ => None,
        }
    }

    /// `a` if it compares so to `b`, and otherwise `b`.
    pub fn extreme(&mut self, comparison: Comparison, a: &Number, b: &Number) -> Number {
        self.either(&a.compare(comparison, b), a, b)
    }

    /// `condition ? yes : no`
    pub fn either(&mut self, condition: &Formula, yes: &Number, no: &Number) -> Number {
        if let Some(holds) = condition.as_constant().or((yes == no).then_some(true)) {
            return if holds { yes } else { no }.clone();
        }
        let bounds = self.bounds(&yes.term).join(self.bounds(&no.term));
        let is_whole = self.is_whole(&yes.term) && self.is_whole(&no.term);
        let chosen = Number::from(self.declare(bounds, is_whole, 0.0));
        if self.is_small_whole(yes) && self.is_small_whole(no) {
            self.confine(&chosen.term, bounds);
        }
        let case = |condition: Formula, number| condition.and(chosen.compare(Comparison::Equal, number));
        self.require(case(condition.clone(), yes).or(case(condition.negated(), no)));
        Number { is_exact: yes.is_exact && no.is_exact, ..chosen }
    }
}
