//! All the values that variables and arguments may have at a guard, narrowed by what is assumed to hold there.

use super::linear::Linear;
use crate::script::{Comparison, Env, Expr, Interval, Kind, Logic, Script, Slot, Truth, Type, Value};

#[derive(Clone)]
pub struct Frame {
    pub values: Vec<Value>,
    pub args: Vec<Value>,
    /// Sums that are not negative.
    facts: Vec<Linear>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atom {
    Variable(Slot),
    Argument(usize),
}

impl Atom {
    pub fn of(expr: &Expr) -> Option<Self> {
        if let Kind::Argument(position) = expr.kind {
            Some(Self::Argument(position))
        } else {
            expr.slot().map(Self::Variable)
        }
    }
}

const ANY_NUMBER: Interval = Interval::real(f64::NEG_INFINITY, f64::INFINITY);

impl Frame {
    pub fn new(values: Vec<Value>, args: Vec<Value>) -> Self {
        Self { values, args, facts: Vec::new() }
    }

    fn get(&self, atom: Atom) -> &Value {
        match atom {
            Atom::Variable(slot) => &self.values[slot],
            Atom::Argument(position) => &self.args[position],
        }
    }

    fn set(&mut self, atom: Atom, value: Value) {
        match atom {
            Atom::Variable(slot) => self.values[slot] = value,
            Atom::Argument(position) => self.args[position] = value,
        }
    }

    pub fn range(&self, atom: Atom) -> Interval {
        self.get(atom).to_interval().unwrap_or(ANY_NUMBER)
    }

    /// The values of `expr`, if it is surely a number.
    pub fn number(&self, script: &Script, expr: &Expr) -> Option<Interval> {
        let value = Env::new(&self.values, &self.args).value_of(script, expr).ok()?;
        value.to_interval().filter(|_| Type::of(&value) == Type::Number)
    }

    /// None if it surely fails.
    fn truth(&self, script: &Script, expr: &Expr) -> Option<Truth> {
        let truth = Env::new(&self.values, &self.args).truth_of(script, expr);
        truth.map_or_else(|fault| (!fault.certain).then_some(Truth::Maybe), Some)
    }

    /// Keeps only values for which the script may be true. False if there are none.
    pub fn assume(&mut self, script: &Script) -> bool {
        match self.truth(script, &script.root) {
            Some(Truth::Maybe) if script.root.writes().next().is_none() => self.narrow(script, &script.root, true),
            truth => truth.is_some_and(|truth| truth != Truth::No),
        }
    }

    /// Whether all the scripts may be true at once, looking closer by halving intervals while `splits` last.
    pub fn may_satisfy(&self, scripts: &[&Script], splits: &mut u32) -> bool {
        let mut pending = vec![self.clone()];
        while let Some(mut frame) = pending.pop() {
            frame.facts.clear();
            if !scripts.iter().all(|script| frame.assume(script)) {
                continue;
            }
            let undecided = scripts.iter().filter(|script| frame.truth(script, &script.root) == Some(Truth::Maybe));
            let atoms = undecided.flat_map(|script| script.root.walk()).filter_map(Atom::of);
            let ranges =
                atoms.filter_map(
                    |atom| if let Value::Between(range) = frame.get(atom) { Some((atom, *range)) } else { None },
                );
            let width = |range: &Interval| range.high - range.low;
            let divisible = ranges.filter(|(_, range)| width(range).is_finite() && width(range) > 1e-6);
            let widest = divisible.max_by(|a, b| width(&a.1).total_cmp(&width(&b.1)));
            let Some((atom, range)) = widest.filter(|_| *splits > 0) else {
                // The last narrowing may have decided an earlier script.
                if scripts.iter().all(|script| frame.assume(script)) {
                    return true;
                }
                continue;
            };
            *splits -= 1;
            let middle = range.low + width(&range) / 2.0;
            for half in
                [range.within(middle.next_up(), range.high), range.within(range.low, middle)].into_iter().flatten()
            {
                let mut part = frame.clone();
                part.set(atom, half.into());
                pending.push(part);
            }
        }
        false
    }

    fn narrow(&mut self, script: &Script, expr: &Expr, wanted: bool) -> bool {
        match (self.truth(script, expr), &expr.kind) {
            (Some(Truth::Maybe), Kind::Not(operand)) => self.narrow(script, operand, !wanted),
            (Some(Truth::Maybe), Kind::Logic(logic @ (Logic::And | Logic::Or), pair))
                if wanted == (*logic == Logic::And) =>
            {
                pair.iter().all(|part| self.narrow(script, part, wanted))
            }
            (Some(Truth::Maybe), Kind::Logic(Logic::And | Logic::Or, pair)) => {
                let mut other = self.clone();
                let second = other.narrow(script, &pair[0], !wanted) && other.narrow(script, &pair[1], wanted);
                let known = self.facts.len();
                match (self.narrow(script, &pair[0], wanted), second) {
                    (true, true) => self.include(&other, known),
                    (false, true) => *self = other,
                    (first, false) => return first,
                }
                true
            }
            (Some(Truth::Maybe), Kind::Compare(comparison, pair)) => {
                self.compare(script, if wanted { *comparison } else { comparison.negated() }, pair).is_some()
            }
            (truth, _) => truth.is_some_and(|truth| truth != Truth::from(!wanted)),
        }
    }

    fn include(&mut self, other: &Self, shared_facts: usize) {
        let own = self.values.iter_mut().chain(&mut self.args);
        own.zip(other.values.iter().chain(&other.args)).for_each(|(own, other)| *own = own.join(other));
        self.facts.truncate(shared_facts);
    }

    /// None if the comparison cannot hold.
    fn compare(&mut self, script: &Script, comparison: Comparison, pair: &[Expr; 2]) -> Option<()> {
        let [left, right] = pair;
        match comparison {
            Comparison::Less => self.order(script, left, right, true),
            Comparison::AtMost => self.order(script, left, right, false),
            Comparison::Greater => self.order(script, right, left, true),
            Comparison::AtLeast => self.order(script, right, left, false),
            Comparison::Equal | Comparison::Same => {
                self.order(script, left, right, false)?;
                self.order(script, right, left, false)
            }
            // Unequal is less or greater, which helps where one of those is impossible.
            Comparison::NotEqual | Comparison::NotSame => {
                let (mut less, mut greater) = (self.clone(), self.clone());
                match (less.order(script, left, right, true), greater.order(script, right, left, true)) {
                    (Some(()), Some(())) => {}
                    (Some(()), None) => *self = less,
                    (None, other) => *self = other.map(|()| greater)?,
                }
                Some(())
            }
        }
    }

    /// Assumes `small < large` or `small <= large`. None if that cannot hold.
    fn order(&mut self, script: &Script, small: &Expr, large: &Expr, strictly: bool) -> Option<()> {
        let (Some(low), Some(high)) = (self.number(script, small), self.number(script, large)) else { return Some(()) };
        let most = if strictly && high.high.is_finite() { high.high.next_down() } else { high.high };
        let least = if strictly && low.low.is_finite() { low.low.next_up() } else { low.low };
        let narrowed = [(small, low.within(f64::NEG_INFINITY, most)?), (large, high.within(least, f64::INFINITY)?)];
        for (side, range) in narrowed {
            if let Some(atom) = Atom::of(side) {
                self.set(atom, range.into());
            }
        }
        let (Some(small), Some(large)) = (Linear::of(self, script, small), Linear::of(self, script, large)) else {
            return Some(());
        };
        let mut gap = large.plus(&small, -1.0);
        if low.is_whole() && high.is_whole() && gap.range(self, None).is_whole() {
            gap = if strictly { gap.minus_one() } else { gap };
            let mut sums = std::iter::once(gap.clone()).chain(self.facts.iter().map(|fact| fact.plus(&gap, 1.0)));
            if sums.any(|sum| sum.range(self, None).is_whole() && sum.range(self, None).high < 0.0) {
                return None;
            }
            for &(atom, factor) in &gap.terms {
                let limit = -gap.range(self, Some(atom)).high / factor;
                let (least, most) = if factor > 0.0 { (limit, f64::INFINITY) } else { (f64::NEG_INFINITY, limit) };
                self.set(atom, self.range(atom).within(least, most)?.into());
            }
        }
        self.facts.push(gap);
        Some(())
    }

    /// Narrows `after`, the variables after `action` ran on this frame, by the facts that were assumed before it.
    pub fn tighten(&self, action: &[Script], after: &mut [Value]) {
        let mut written = Vec::new();
        let all_written: Vec<Slot> = action.iter().flat_map(|script| script.root.writes()).collect();
        for script in action.iter().filter(|_| !self.facts.is_empty()) {
            for statement in script.root.statements() {
                if let (Kind::Assign { operands, .. }, Some(slot)) = (&statement.kind, statement.target().and_then(Expr::slot))
                    && all_written.iter().filter(|&&other| other == slot).count() == 1
                    // Clocks move on between the guard and the action.
                    && !operands[1].walk().any(|node| node.target().is_some() || matches!(node.kind, Kind::Clock(_)))
                    && !operands[1].reads().iter().any(|read| written.contains(read))
                    && let Value::Between(range) = after[slot]
                    && let Some(sum) = Linear::before_rounding(self, script, &operands[1])
                {
                    // The rounding of real bounds could cut off a true value.
                    let exact = |sum: Linear| {
                        Some(sum.range(self, None)).filter(|r| r.is_whole() || sum.terms.is_empty() && r.is_point())
                    };
                    let lows = self.facts.iter().filter_map(|fact| Some(exact(sum.plus(fact, -1.0))?.low));
                    let highs = self.facts.iter().filter_map(|fact| Some(exact(sum.plus(fact, 1.0))?.high));
                    let tightened = range.within(lows.fold(range.low, f64::max), highs.fold(range.high, f64::min));
                    after[slot] = tightened.unwrap_or(range).into();
                }
                written.extend(statement.writes());
            }
        }
    }
}
