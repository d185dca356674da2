//! Unknowns, and the formulas that they must meet.

use std::cmp::Ordering;

use super::linear::{Linear, Unknown};
use crate::script::Interval;

#[derive(Default)]
pub struct System {
    pub unknowns: Vec<Range>,
    pub facts: Vec<Formula>,
}

/// The values of an unknown. Its bounds are also among the facts, unless they follow from those.
#[derive(Clone)]
pub struct Range {
    pub bounds: Interval,
    pub is_whole: bool,
    /// A moment on the test's own clock. Sums of times are taken to be free of rounding.
    pub is_time: bool,
    /// A solution stays as near to this as it can.
    pub preferred: Linear,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Atom(Atom),
    /// With no parts, true.
    All(Vec<Formula>),
    /// With no parts, false.
    Any(Vec<Formula>),
    /// The first term is the product of the others.
    Product(Box<[Linear; 3]>),
    /// Beyond what can be expressed, so that both it and its negation are allowed.
    Open,
}

/// `term` is zero, at least zero, or above it.
#[derive(Clone, Debug, PartialEq)]
pub struct Atom {
    pub term: Linear,
    pub sign: Sign,
    /// Whether floating point gives the same answer as exact arithmetic. Only such atoms are used in proofs.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Zero,
    NotNegative,
    Positive,
}

impl Sign {
    pub fn admits(self, constant: &Linear) -> bool {
        match constant.constant.cmp(&0) {
            Ordering::Less => false,
            Ordering::Equal => self != Self::Positive,
            Ordering::Greater => self != Self::Zero,
        }
    }
}

impl Formula {
    pub fn constant(truth: bool) -> Self {
        if truth { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    pub fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(parts) | Self::Any(parts) if parts.is_empty() => Some(matches!(self, Self::All(_))),
            _ => None,
        }
    }

    /// A term that overflowed says nothing.
    pub fn atom(term: Option<Linear>, sign: Sign, is_exact: bool) -> Self {
        match term {
            Some(term) if term.is_constant() && is_exact => Self::constant(sign.admits(&term)),
            Some(term) if !term.is_constant() => Self::Atom(Atom { term, sign, is_exact }),
            _ => Self::Open,
        }
    }

    pub fn and(self, other: Self) -> Self {
        match (self.as_constant(), other.as_constant()) {
            (Some(false), _) | (_, Some(true)) => self,
            (Some(true), _) | (_, Some(false)) => other,
            _ => Self::All(vec![self, other]),
        }
    }

    pub fn or(self, other: Self) -> Self {
        match (self.as_constant(), other.as_constant(), self) {
            (Some(true), _, own) | (_, Some(false), own) => own,
            (Some(false), ..) | (_, Some(true), _) => other,
            (.., Self::Any(mut parts)) => {
                parts.push(other);
                Self::Any(parts)
            }
            (.., own) => Self::Any(vec![own, other]),
        }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Atom(Atom { term, sign, is_exact }) => {
                let below = |sign| Self::atom(term.scaled(-1, 1), sign, *is_exact);
                match sign {
                    Sign::Zero => Self::atom(Some(term.clone()), Sign::Positive, *is_exact).or(below(Sign::Positive)),
                    Sign::NotNegative => below(Sign::Positive),
                    Sign::Positive => below(Sign::NotNegative),
                }
            }
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::negated).collect()),
            Self::Product(_) | Self::Open => Self::Open,
        }
    }

    /// The formula itself if it is `wanted`, and otherwise its negation.
    pub fn being(self, wanted: bool) -> Self {
        if wanted { self } else { self.negated() }
    }

    /// What is left when the atoms that rounding may falsify are dropped.
    pub fn exact_part(&self) -> Self {
        match self {
            Self::Atom(atom) if !atom.is_exact => Self::Open,
            Self::All(parts) => Self::All(parts.iter().map(Self::exact_part).collect()),
            Self::Any(parts) => Self::Any(parts.iter().map(Self::exact_part).collect()),
            _ => self.clone(),
        }
    }

    pub fn holds(&self, values: &[Linear]) -> bool {
        match self {
            Self::Atom(atom) => atom.term.at(values).is_some_and(|value| atom.sign.admits(&value)),
            Self::All(parts) => parts.iter().all(|part| part.holds(values)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(values)),
            Self::Product(terms) => match terms.each_ref().map(|term| term.at(values)) {
                [Some(product), Some(a), Some(b)] => a.scaled(b.constant, b.divisor) == Some(product),
                _ => false,
            },
            Self::Open => true,
        }
    }

    /// With repeats.
    pub fn unknowns(&self) -> Vec<Unknown> {
        let of = |term: &Linear| term.terms.iter().map(|term| term.0).collect::<Vec<_>>();
        match self {
            Self::Atom(atom) => of(&atom.term),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::unknowns).collect(),
            Self::Product(terms) => terms.iter().flat_map(of).collect(),
            Self::Open => Vec::new(),
        }
    }
}

impl System {
    pub fn declare(&mut self, bounds: Interval, is_whole: bool, preferred: f64) -> Linear {
        let preferred = Linear::decimal(preferred).unwrap_or(Linear::ZERO);
        self.unknowns.push(Range { bounds, is_whole, is_time: false, preferred });
        Linear::unknown(self.unknowns.len() - 1)
    }

    pub fn require(&mut self, fact: Formula) {
        match fact {
            Formula::All(parts) => parts.into_iter().for_each(|part| self.require(part)),
            Formula::Open => {}
            _ => self.facts.push(fact),
        }
    }

    /// Requires a term to lie within finite bounds.
    pub fn confine(&mut self, term: &Linear, bounds: Interval) {
        let [low, high] = [bounds.low, bounds.high].map(Linear::decimal);
        self.require(Formula::atom(low.and_then(|low| term.minus(&low)), Sign::NotNegative, true));
        self.require(Formula::atom(high.and_then(|high| high.minus(term)), Sign::NotNegative, true));
    }

    /// Bounds on a term, up to rounding.
    pub fn bounds(&self, term: &Linear) -> Interval {
        let part = |number: i128| Interval::point(number as f64 / term.divisor as f64);
        term.terms.iter().fold(part(term.constant), |sum, &(x, k)| sum.later(self.unknowns[x].bounds.times(part(k))))
    }

    pub fn is_whole(&self, term: &Linear) -> bool {
        term.divisor == 1 && term.terms.iter().all(|term| self.unknowns[term.0].is_whole)
    }

    /// The facts from `first` on, and those that share unknowns with them, directly or not. The present data
    /// already meets the others.
    pub fn connected(&self, first: usize) -> Vec<&Formula> {
        let mentions: Vec<Vec<Unknown>> = self.facts.iter().map(Formula::unknowns).collect();
        let mut users = vec![Vec::new(); self.unknowns.len()];
        mentions.iter().enumerate().for_each(|(fact, own)| own.iter().for_each(|&unknown| users[unknown].push(fact)));
        let mut is_in = vec![false; self.facts.len()];
        let mut pending: Vec<usize> = (first..self.facts.len()).collect();
        while let Some(fact) = pending.pop() {
            if !std::mem::replace(&mut is_in[fact], true) {
                mentions[fact].iter().for_each(|&unknown| pending.append(&mut users[unknown]));
            }
        }
        self.facts.iter().zip(is_in).filter_map(|(fact, is_in)| is_in.then_some(fact)).collect()
    }
}
