//! Sets of numbers: two bounds and, for whole numbers, a congruence. Every operation gives a superset of the truth.

use super::{Comparison, Truth};

/// Beyond this, floating point skips whole numbers, and rounding breaks a congruence.
const EXACT: f64 = 9_007_199_254_740_992.0;
/// Adding no more than this at each step, a counter stays below [`EXACT`] for billions of steps.
const SMALL: f64 = 1_048_576.0;

/// The numbers from `low` to `high`. An infinite bound means that there is none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    whole: bool,
    /// Whole numbers here leave `residue` when divided by `stride`, which is at least 1.
    stride: u16,
    residue: u16,
}

impl Interval {
    pub const ZERO: Self = Self::real(0.0, 0.0);

    pub const fn real(low: f64, high: f64) -> Self {
        Self { low, high, whole: false, stride: 1, residue: 0 }
    }

    pub const fn whole(low: f64, high: f64) -> Self {
        Self { whole: true, ..Self::real(low, high) }
    }

    pub const fn point(number: f64) -> Self {
        Self::real(number, number)
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    pub fn is_whole(self) -> bool {
        self.whole || self.is_point() && self.low.fract() == 0.0
    }

    /// The modulus and residue of its members, if they are whole. The modulus of a single number is 0.
    pub fn congruence(self) -> Option<(i128, i128)> {
        match self.is_whole() {
            true if self.is_point() && self.low.abs() <= EXACT => Some((0, (self.low as i64).into())),
            true => Some((self.stride.into(), self.residue.into())),
            false => None,
        }
    }

    fn congruent(low: f64, high: f64, congruence: Option<(i128, i128)>) -> Self {
        let Some((modulus, residue)) = congruence else { return Self::real(low, high) };
        let stride = u16::try_from(modulus.abs()).unwrap_or(1).max(1);
        let residue = if stride == 1 { 0 } else { residue.rem_euclid(stride.into()) as u16 };
        Self { stride, residue, ..Self::whole(low, high) }
    }

    pub fn contains(self, number: f64) -> bool {
        let on_stride = || number.is_infinite() || number.rem_euclid(self.stride.into()) == f64::from(self.residue);
        self.low <= number && number <= self.high && (!self.whole || on_stride())
    }

    /// The members from `low` to `high`, if there are any.
    pub fn within(self, low: f64, high: f64) -> Option<Self> {
        let (mut low, mut high) = (self.low.max(low), self.high.min(high));
        if self.whole {
            let (stride, residue) = (f64::from(self.stride), f64::from(self.residue));
            if low.abs() < EXACT / 2.0 {
                low = low.ceil() + (residue - low.ceil()).rem_euclid(stride);
            }
            if high.abs() < EXACT / 2.0 {
                high = high.floor() - (high.floor() - residue).rem_euclid(stride);
            }
        }
        (low <= high).then_some(Self { low, high, ..self })
    }

    pub fn join(self, other: Self) -> Self {
        let congruence = self.congruence().zip(other.congruence()).map(|((m, a), (n, b))| (gcd(gcd(m, n), a - b), a));
        Self::congruent(self.low.min(other.low), self.high.max(other.high), congruence)
    }

    fn size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// The sum with an amount of time, whose wholeness is of no interest.
    #[inline]
    pub fn later(self, time: Self) -> Self {
        Self::real(self.low + time.low, self.high + time.high)
    }

    pub fn plus(self, other: Self) -> Self {
        let exact = self.size() + other.size() <= EXACT || self.size().min(other.size()) <= SMALL;
        let both = self.congruence().zip(other.congruence());
        let congruence = both.map(|((m, a), (n, b))| if exact { (gcd(m, n), a + b) } else { (1, 0) });
        Self::congruent(self.low + other.low, self.high + other.high, congruence)
    }

    pub fn negated(self) -> Self {
        Self::congruent(-self.high, -self.low, self.congruence().map(|(modulus, residue)| (modulus, -residue)))
    }

    pub fn times(self, other: Self) -> Self {
        let (low, high) = self.extremes(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b });
        let congruence = self.congruence().zip(other.congruence()).map(|((m, a), (n, b))| {
            let modulus = gcd(gcd(m * n, m * b), n * a);
            // Rounding a large product keeps only the powers of two that divide it.
            if low.abs().max(high.abs()) <= EXACT { (modulus, a * b) } else { (gcd(gcd(modulus, a * b), 1 << 15), 0) }
        });
        Self::congruent(low, high, congruence)
    }

    /// Nothing, if the divisor may be 0.
    pub fn over(self, divisor: Self) -> Option<Self> {
        let (low, high) = self.extremes(divisor, |a, b| if b.is_infinite() { 0.0 } else { a / b });
        (divisor.low > 0.0 || divisor.high < 0.0).then_some(Self::real(low, high))
    }

    /// JavaScript's `%`, whose result has the sign of the dividend. Nothing, if the divisor may be 0.
    pub fn remainder(self, divisor: Self) -> Option<Self> {
        if divisor.contains(0.0) {
            return None;
        }
        let most = divisor.size() - f64::from(self.is_whole() && divisor.is_whole());
        let (mut low, mut high) = (self.low.max(-most).min(0.0), self.high.min(most).max(0.0));
        let one_period = || (self.low / divisor.low).trunc() == (self.high / divisor.low).trunc();
        if divisor.is_point() && divisor.is_whole() && self.size() < EXACT / 4.0 && one_period() {
            (low, high) = (self.low % divisor.low, self.high % divisor.low);
        }
        let congruence = self.congruence().zip(divisor.congruence()).map(|((m, a), (n, b))| (gcd(m, gcd(n, b)), a));
        Self::congruent(low, high, congruence).within(low, high)
    }

    pub fn abs(self) -> Self {
        let low = self.low.max(-self.high).max(0.0);
        self.join(self.negated()).within(low, f64::INFINITY).unwrap_or(self)
    }

    /// `Math.min` or `Math.max` of the two.
    pub fn extreme(self, other: Self, pick: fn(f64, f64) -> f64) -> Self {
        Self { low: pick(self.low, other.low), high: pick(self.high, other.high), ..self.join(other) }
    }

    fn extremes(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> (f64, f64) {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let values = corners.map(|(a, b)| operation(a, b));
        (values.into_iter().fold(f64::INFINITY, f64::min), values.into_iter().fold(f64::NEG_INFINITY, f64::max))
    }

    /// Whether the comparison holds of every pair of members, of none, or perhaps of some.
    pub fn compare(self, comparison: Comparison, other: Self) -> Truth {
        let verdict = |always, never| match (always, never) {
            (true, _) => Truth::Yes,
            (_, true) => Truth::No,
            _ => Truth::Maybe,
        };
        match comparison {
            Comparison::Less => verdict(self.high < other.low, self.low >= other.high),
            Comparison::AtMost => verdict(self.high <= other.low, self.low > other.high),
            Comparison::Equal | Comparison::Same => {
                verdict(self.is_point() && other.is_point() && self.low == other.low, !self.meets(other))
            }
            _ => !self.compare(comparison.negated(), other),
        }
    }

    fn meets(self, other: Self) -> bool {
        match (self.congruence(), other.congruence()) {
            _ if other.is_point() => self.contains(other.low),
            _ if self.is_point() => other.contains(self.low),
            (Some((m, a)), Some((n, b))) if (a - b) % gcd(m, n) != 0 => false,
            _ => self.low <= other.high && other.low <= self.high,
        }
    }
}

pub fn gcd(a: i128, b: i128) -> i128 {
    match (a.unsigned_abs(), b.unsigned_abs()) {
        (1, _) | (_, 1) => 1,
        (0, other) | (other, 0) => other as i128,
        // Dividing 128 bits is many times slower.
        (a, b) if (a | b) >> 64 == 0 => gcd(b as i128, (a as u64 % b as u64).into()),
        (a, b) => gcd(b as i128, (a % b) as i128),
    }
}
