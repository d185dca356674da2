//! Linear terms with exact rational coefficients. An operation that would overflow gives `None`.

use std::cmp::Ordering;

use crate::script::gcd;

/// An unknown, by its position in a system.
pub type Unknown = usize;

/// `(constant + Σ coefficient × unknown) / divisor`, in lowest terms.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Linear {
    /// By rising unknown, and without zeros.
    pub terms: Vec<(Unknown, i128)>,
    pub constant: i128,
    /// Positive.
    pub divisor: i128,
}

impl Linear {
    pub const ZERO: Self = Self::whole(0);

    pub const fn whole(constant: i128) -> Self {
        Self { terms: Vec::new(), constant, divisor: 1 }
    }

    pub fn ratio(above: i128, below: i128) -> Option<Self> {
        Self::whole(1).scaled(above, below)
    }

    pub fn unknown(unknown: Unknown) -> Self {
        Self { terms: vec![(unknown, 1)], ..Self::ZERO }
    }

    /// The decimal that a number is written as. That keeps the order of any two numbers.
    pub fn decimal(number: f64) -> Option<Self> {
        if number.fract() == 0.0 && number.abs() < 1e30 {
            return Some(Self::whole(number as i128));
        }
        let text = number.to_string();
        let (whole, fraction) = text.split_once('.')?;
        Self::ratio([whole, fraction].concat().parse().ok()?, 10i128.checked_pow(fraction.len() as u32)?)
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty()
    }

    /// The value of a constant, rounded.
    pub fn to_number(&self) -> f64 {
        self.constant as f64 / self.divisor as f64
    }

    /// The greatest whole number that is not above a constant.
    pub fn floor(&self) -> i128 {
        self.constant.div_euclid(self.divisor)
    }

    /// The order of two constants.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(self.constant.checked_mul(other.divisor)?.cmp(&other.constant.checked_mul(self.divisor)?))
    }

    pub fn coefficient(&self, unknown: Unknown) -> i128 {
        self.terms.binary_search_by_key(&unknown, |term| term.0).map_or(0, |index| self.terms[index].1)
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.mixed(1, other, 1)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.mixed(1, other, -1)
    }

    /// This times `above / below`.
    pub fn scaled(&self, above: i128, below: i128) -> Option<Self> {
        let mut scaled = self.mixed(above.checked_mul(below.signum())?, &Self::ZERO, 0)?;
        scaled.divisor = scaled.divisor.checked_mul(below.checked_abs()?).filter(|&divisor| divisor > 0)?;
        Some(scaled.reduced())
    }

    /// `own × self + theirs × other`
    pub fn mixed(&self, own: i128, other: &Self, theirs: i128) -> Option<Self> {
        let (own, theirs) = (own.checked_mul(other.divisor)?, theirs.checked_mul(self.divisor)?);
        // Well inside the type's range, so that negating and rounding are always safe.
        let mix = |a: i128, b: i128| {
            a.checked_mul(own)?.checked_add(b.checked_mul(theirs)?).filter(|sum| sum.unsigned_abs() < 1 << 120)
        };
        let (mut left, mut right) = (self.terms.iter().peekable(), other.terms.iter().peekable());
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        while let Some(unknown) = left.peek().into_iter().chain(right.peek()).map(|term| term.0).min() {
            let [a, b] =
                [&mut left, &mut right].map(|side| side.next_if(|term| term.0 == unknown).map_or(0, |term| term.1));
            terms.extend(Some((unknown, mix(a, b)?)).filter(|term| term.1 != 0));
        }
        let (constant, divisor) = (mix(self.constant, other.constant)?, self.divisor.checked_mul(other.divisor)?);
        Some(Self { terms, constant, divisor }.reduced())
    }

    fn reduced(mut self) -> Self {
        let common = if self.divisor == 1 { 1 } else { gcd(gcd(self.divisor, self.constant), self.common_factor()) };
        if common > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= common);
            (self.constant, self.divisor) = (self.constant / common, self.divisor / common);
        }
        self
    }

    /// The greatest common divisor of the coefficients.
    pub fn common_factor(&self) -> i128 {
        self.terms.iter().fold(0, |common, term| if common == 1 { 1 } else { gcd(common, term.1) })
    }

    /// With `term` in place of `unknown`.
    pub fn substituted(&self, unknown: Unknown, term: &Self) -> Option<Self> {
        self.plus(&term.minus(&Self::unknown(unknown))?.scaled(self.coefficient(unknown), self.divisor)?)
    }

    /// What `unknown` must be for this to be 0.
    pub fn solved_for(&self, unknown: Unknown) -> Option<Self> {
        Self::unknown(unknown).minus(&self.scaled(self.divisor, self.coefficient(unknown))?)
    }

    /// Its value, given a constant for each unknown.
    pub fn at(&self, values: &[Self]) -> Option<Self> {
        let sum = self.terms.iter().try_fold(Self::whole(self.constant), |sum, &(x, k)| sum.mixed(1, &values[x], k))?;
        sum.scaled(1, self.divisor)
    }
}
