//! Solves linear equalities and inequalities over whole and real numbers, after Pugh's Omega test.
//!
//! Equalities are substituted away, by Euclid's algorithm where no coefficient is 1. Fourier-Motzkin elimination then
//! removes one unknown after another, and they get values in reverse. Where a whole number falls into a gap, the
//! problem is split there.

use std::cmp::Ordering;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Answer;
use super::linear::{Linear, Unknown};
use super::system::{Range, Sign};
use crate::script::gcd;

pub type Row = (Linear, Sign);

const MOST_ROWS: usize = 20_000;
const DEEPEST: usize = 200;

pub struct Eliminator<'a> {
    pub ranges: &'a [Range],
    /// About one for each row that is made.
    pub allowance: u64,
}

/// Why there are no values.
enum Failure {
    Impossible,
    /// The allowance is spent, or a number has overflowed.
    Undecided,
}

type Outcome<T> = Result<T, Failure>;

fn sure<T>(value: Option<T>) -> Outcome<T> {
    value.ok_or(Failure::Undecided)
}

impl Eliminator<'_> {
    pub fn solve(&mut self, rows: Vec<Row>) -> Answer {
        match self.values(rows) {
            Ok(values) => Answer::Values(values),
            Err(Failure::Impossible) => Answer::Impossible,
            Err(Failure::Undecided) => Answer::Undecided,
        }
    }

    fn spend(&mut self, work: usize) -> Outcome<()> {
        self.allowance = self.allowance.saturating_sub(work as u64);
        if self.allowance == 0 { Err(Failure::Undecided) } else { Ok(()) }
    }

    fn is_whole(&self, unknown: Unknown) -> bool {
        self.ranges[unknown].is_whole
    }

    fn values(&mut self, mut rows: Vec<Row>) -> Outcome<Vec<Linear>> {
        // Each says what an unknown is in terms of those after the substitution, itself perhaps among them.
        let (mut substitutions, mut is_skewed) = (Vec::new(), false);
        while let Some(index) = rows.iter().position(|row| row.1 == Sign::Zero) {
            let Some((equation, _)) = self.tidy(rows.swap_remove(index))? else { continue };
            let easiest = equation.terms.iter().min_by_key(|&&(x, k)| (self.is_whole(x), k.abs(), usize::MAX - x));
            let &(unknown, k) = sure(easiest)?;
            let term = if !self.is_whole(unknown) || k.abs() == 1 {
                sure(equation.solved_for(unknown))?
            } else {
                let quotient = |&(x, own): &(Unknown, i128)| (x, if x == unknown { 1 } else { -nearest(own, k) });
                let terms = equation.terms.iter().map(quotient).filter(|term| term.1 != 0).collect();
                let shifted = Linear { terms, constant: -nearest(equation.constant, k), divisor: 1 };
                rows.insert(0, (equation, Sign::Zero));
                is_skewed = true;
                shifted
            };
            self.substitute(&mut rows, unknown, &term)?;
            substitutions.push((unknown, term));
        }
        if is_skewed {
            self.straighten(&mut rows, &mut substitutions)?;
        }
        let mut values = self.inequalities(rows, 0)?;
        for (unknown, term) in substitutions.iter().rev() {
            values[*unknown] = sure(term.at(&values))?;
        }
        Ok(values)
    }

    fn substitute(&mut self, rows: &mut [Row], unknown: Unknown, term: &Linear) -> Outcome<()> {
        self.spend(1 + rows.len() / 16)?;
        for (row, _) in rows.iter_mut().filter(|row| row.0.coefficient(unknown) != 0) {
            self.spend(2 + term.terms.len() / 8)?;
            *row = sure(row.substituted(unknown, term))?;
        }
        Ok(())
    }

    /// Euclid's algorithm leaves the solutions on a skewed lattice, on which nearly every choice falls into a gap.
    /// This shortens its basis, one pair of vectors at a time.
    fn straighten(&mut self, rows: &mut [Row], substitutions: &mut Vec<(Unknown, Linear)>) -> Outcome<()> {
        let unknowns: Vec<Unknown> = counts(rows).into_keys().filter(|&unknown| self.is_whole(unknown)).collect();
        for _ in 0..DEEPEST {
            let before = substitutions.len();
            for (&x, &y) in unknowns.iter().flat_map(|x| unknowns.iter().map(move |y| (x, y))).filter(|(x, y)| x != y) {
                self.spend(1 + rows.len() / 16)?;
                let dot = |a, b| {
                    rows.iter().map(|(row, _)| row.coefficient(a) as f64 * row.coefficient(b) as f64).sum::<f64>()
                };
                let shadow = dot(x, y) / dot(x, x);
                if shadow.abs() > 0.501 {
                    let term = sure(Linear::unknown(x).mixed(1, &Linear::unknown(y), -shadow.round() as i128))?;
                    self.substitute(rows, x, &term)?;
                    substitutions.push((x, term));
                }
            }
            if substitutions.len() == before {
                break;
            }
        }
        Ok(())
    }

    /// The row in lowest terms, and as tight as whole numbers allow. Nothing if it always holds.
    fn tidy(&self, (mut term, mut sign): Row) -> Outcome<Option<Row>> {
        if term.is_constant() {
            return if sign.admits(&term) { Ok(None) } else { Err(Failure::Impossible) };
        }
        let mut common = term.common_factor();
        if !term.terms.iter().all(|term| self.is_whole(term.0)) {
            common = gcd(common, term.constant);
        } else if sign == Sign::Positive {
            (term.constant, sign) = (term.constant - 1, Sign::NotNegative);
        } else if sign == Sign::Zero && term.constant % common != 0 {
            return Err(Failure::Impossible);
        }
        if common > 1 {
            term.terms.iter_mut().for_each(|term| term.1 /= common);
            term.constant = term.constant.div_euclid(common);
        }
        Ok(Some((Linear { divisor: 1, ..term }, sign)))
    }

    /// The tidied rows, with only the tightest of those that differ in their constants alone.
    fn tightest(&self, rows: Vec<Row>) -> Outcome<Vec<Row>> {
        let mut kept = IndexMap::with_capacity_and_hasher(rows.len(), FxBuildHasher);
        for row in rows {
            let Some((term, sign)) = self.tidy(row)? else { continue };
            let slack = (term.constant, std::cmp::Reverse(sign));
            kept.entry(term.terms).and_modify(|old| *old = slack.min(*old)).or_insert(slack);
        }
        Ok(kept.into_iter().map(|(terms, (constant, sign))| (Linear { terms, constant, divisor: 1 }, sign.0)).collect())
    }

    fn inequalities(&mut self, given: Vec<Row>, depth: usize) -> Outcome<Vec<Linear>> {
        let given = self.tightest(given)?;
        let (mut rows, mut eliminated) = (given.clone(), Vec::new());
        loop {
            self.spend(1 + rows.len() / 2)?;
            // What goes last is chosen first: whole numbers before reals, and those with the fewest values before all.
            let order = |(&x, &([below, above], greatest)): (&Unknown, &([i64; 2], i128))| {
                (self.is_whole(x), greatest.ilog2(), below * above - below - above, usize::MAX - x)
            };
            let Some((.., key)) = counts(&rows).iter().map(order).min() else { break };
            let unknown = usize::MAX - key;
            let (bounds, mut rest): (Vec<Row>, Vec<Row>) =
                rows.into_iter().partition(|row| row.0.coefficient(unknown) != 0);
            for (low, own) in bounds.iter().filter(|row| row.0.coefficient(unknown) > 0) {
                for (high, other) in bounds.iter().filter(|row| row.0.coefficient(unknown) < 0) {
                    self.spend(1 + low.terms.len() / 8)?;
                    rest.push((
                        sure(low.mixed(-high.coefficient(unknown), high, low.coefficient(unknown)))?,
                        *own.max(other),
                    ));
                }
                sure((rest.len() < MOST_ROWS).then_some(()))?;
            }
            rows = self.tightest(rest)?;
            eliminated.push((unknown, bounds));
        }

        let mut values: Vec<Linear> = self.ranges.iter().map(|range| range.preferred.clone()).collect();
        self.spend(values.len() / 16)?;
        for (unknown, bounds) in eliminated.iter().rev() {
            match sure(self.choose(*unknown, bounds, &values))? {
                Ok(value) => values[*unknown] = value,
                Err(_) if depth == DEEPEST => return Err(Failure::Undecided),
                Err(below) => return self.split(given, *unknown, below, depth),
            }
        }
        Ok(values)
    }

    /// Tries `unknown <= below`, and then `unknown > below`.
    fn split(&mut self, rows: Vec<Row>, unknown: Unknown, below: i128, depth: usize) -> Outcome<Vec<Linear>> {
        let gap = sure(Linear::unknown(unknown).minus(&Linear::whole(below)))?;
        let mut failure = Failure::Impossible;
        for side in [(sure(gap.scaled(-1, 1))?, Sign::NotNegative), (gap, Sign::Positive)] {
            match self.inequalities([&rows[..], &[side]].concat(), depth + 1) {
                Err(Failure::Impossible) => {}
                Err(Failure::Undecided) => failure = Failure::Undecided,
                found => return found,
            }
        }
        Err(failure)
    }

    /// The value within `bounds` that has the fewest decimal places and is nearest to the preferred one, or else the
    /// whole number below the gap.
    fn choose(&self, unknown: Unknown, bounds: &[Row], values: &[Linear]) -> Option<Result<Linear, i128>> {
        let limit =
            |(row, sign): &Row| Some((row.solved_for(unknown)?.at(values)?, row.coefficient(unknown) > 0, *sign));
        let limits: Vec<(Linear, bool, Sign)> = bounds.iter().map(limit).collect::<Option<_>>()?;
        let mut below_gap = 0;
        for places in 0..if self.is_whole(unknown) { 1 } else { 12 } {
            let (scale, mut low, mut high) = (10i128.pow(places), i128::MIN, i128::MAX);
            for (limit, is_lower, sign) in &limits {
                let scaled = limit.scaled(scale, 1)?;
                let (is_on_grid, is_strict) = (scaled.divisor == 1, *sign == Sign::Positive);
                match is_lower {
                    true => low = low.max(scaled.floor() + i128::from(!is_on_grid || is_strict)),
                    false => high = high.min(scaled.floor() - i128::from(is_on_grid && is_strict)),
                }
            }
            if low <= high {
                return Linear::ratio(values[unknown].scaled(scale, 1)?.floor().clamp(low, high), scale).map(Ok);
            }
            below_gap = high;
        }
        if self.is_whole(unknown) {
            return Some(Err(below_gap));
        }
        let lower = limits.into_iter().filter(|limit| limit.1).map(|limit| limit.0);
        lower.max_by(|a, b| a.compare(b).unwrap_or(Ordering::Equal)).map(Ok)
    }
}

/// The whole number nearest to `a / b`.
fn nearest(a: i128, b: i128) -> i128 {
    (2 * a * b.signum() + b.abs()).div_euclid(2 * b.abs())
}

/// For each unknown, how many rows bound it from below and from above, and its greatest coefficient.
fn counts(rows: &[Row]) -> IndexMap<Unknown, ([i64; 2], i128), FxBuildHasher> {
    let mut counts = IndexMap::<_, ([i64; 2], i128), _>::default();
    for &(unknown, k) in rows.iter().flat_map(|row| &row.0.terms) {
        let (sides, greatest) = counts.entry(unknown).or_default();
        sides[usize::from(k < 0)] += 1;
        *greatest = k.abs().max(*greatest);
    }
    counts
}
