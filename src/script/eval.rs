//! The value of a script.

use std::borrow::Cow;
use std::ops::Not;
use std::sync::Arc;

use super::{Arithmetic, Expr, Interval, Kind, Logic, Map, Script, Span, Value};
use crate::diagnostic::Diagnostic;

/// The most characters in a string that a script builds, or values in a list.
pub const MAX_LENGTH: usize = 1 << 20;

/// The outcome of a condition on values that may be uncertain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl From<bool> for Truth {
    #[inline]
    fn from(value: bool) -> Self {
        if value { Self::Yes } else { Self::No }
    }
}

impl Not for Truth {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Maybe => Self::Maybe,
            Self::Yes => Self::No,
        }
    }
}

/// Where JavaScript would throw.
#[derive(Clone, Debug)]
pub struct Fault {
    pub diagnostic: Diagnostic,
    /// False if it lies on only one side of an undecided condition.
    pub certain: bool,
}

impl Fault {
    pub fn new(script: &Script, span: Span, message: String) -> Box<Self> {
        Box::new(Self { diagnostic: Diagnostic::new(message).at(&script.locate(span)), certain: true })
    }
}

/// Where JavaScript would carry on with a value that nobody meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hazard {
    DivisionByZero,
    IndexOutOfRange,
}

/// What a script can see.
#[derive(Clone)]
pub struct Env<'a> {
    /// Borrowed for a guard, so that an assignment in it changes only a copy.
    pub variables: Cow<'a, [Value]>,
    pub args: &'a [Value],
    pub reply: &'a Value,
    /// Time that has passed since the clocks in `variables` were read.
    pub elapsed: Interval,
    /// The first hazard that evaluation met, with its place in the script.
    pub hazard: Option<(Hazard, Span)>,
}

pub(super) type Outcome<T> = Result<T, Box<Fault>>;

impl<'a> Env<'a> {
    #[inline]
    pub fn new(variables: impl Into<Cow<'a, [Value]>>, args: &'a [Value]) -> Self {
        Self { variables: variables.into(), args, reply: &Value::Unknown, elapsed: Interval::ZERO, hazard: None }
    }

    /// Runs a script, and gives the value of its last expression.
    #[inline]
    pub fn value(&mut self, script: &Script) -> Outcome<Value> {
        // Most actions only give a variable a number.
        if let Kind::Assign { postfix: false, operands } = &script.root.kind
            && let Kind::Variable(slot) = operands[0].kind
            && let Some(number) = self.plain_number(&operands[1])
            && let Cow::Owned(variables) = &mut self.variables
            && let Value::Number(old) = &mut variables[slot]
        {
            *old = number;
            return Ok(Value::Number(number));
        }
        self.value_of(script, &script.root)
    }

    /// Tests a guard or another condition.
    #[inline]
    pub fn truth(&mut self, script: &Script) -> Outcome<Truth> {
        if !script.strictly_boolean {
            return self.truth_of(script, &script.root);
        }
        match self.value(script)? {
            value @ (Value::Bool(_) | Value::Unknown) => Ok(value.truth()),
            other => Err(Fault::new(script, script.root.span, format!("the guard gives {other}, not true or false"))),
        }
    }

    /// The value of `expr` if it is plain arithmetic on exact numbers, which is the common case and the quick one.
    #[inline(always)]
    pub fn plain_number(&self, expr: &Expr) -> Option<f64> {
        let value = match &expr.kind {
            Kind::Constant(value) => value,
            Kind::Variable(slot) => &self.variables[*slot],
            Kind::Argument(index) => &self.args[*index],
            Kind::Arithmetic(operator, pair) => return self.plain_arithmetic(*operator, pair),
            _ => return None,
        };
        if let Value::Number(number) = value { Some(*number) } else { None }
    }

    fn plain_arithmetic(&self, operator: Arithmetic, pair: &[Expr; 2]) -> Option<f64> {
        let result = operator.of_numbers(self.plain_number(&pair[0])?, self.plain_number(&pair[1])?);
        result.is_finite().then_some(result)
    }

    /// The truth of a part of `script`.
    pub fn truth_of(&mut self, script: &Script, expr: &Expr) -> Outcome<Truth> {
        match &expr.kind {
            Kind::Compare(comparison, pair) => {
                if let (Some(a), Some(b)) = (self.plain_number(&pair[0]), self.plain_number(&pair[1])) {
                    return Ok(comparison.holds(a, b).into());
                }
                Ok(comparison.of(&self.value_of(script, &pair[0])?, &self.value_of(script, &pair[1])?))
            }
            Kind::Not(operand) => Ok(!self.truth_of(script, operand)?),
            Kind::Logic(logic @ (Logic::And | Logic::Or), pair) => {
                let decisive = Truth::from(*logic == Logic::Or);
                match self.truth_of(script, &pair[0])? {
                    first if first == decisive => Ok(first),
                    Truth::Maybe => {
                        let (_, second) = self.either(|_| Ok(decisive), |env| env.truth_of(script, &pair[1]))?;
                        Ok(if second == decisive { decisive } else { Truth::Maybe })
                    }
                    _ => self.truth_of(script, &pair[1]),
                }
            }
            Kind::If(parts) => match self.truth_of(script, &parts[0])? {
                Truth::Yes => self.truth_of(script, &parts[1]),
                Truth::No => self.truth_of(script, &parts[2]),
                Truth::Maybe => {
                    let (a, b) =
                        self.either(|env| env.truth_of(script, &parts[1]), |env| env.truth_of(script, &parts[2]))?;
                    Ok(if a == b { a } else { Truth::Maybe })
                }
            },
            _ => Ok(self.value_of(script, expr)?.truth()),
        }
    }

    /// The value of a part of `script`.
    #[inline]
    pub fn value_of(&mut self, script: &Script, expr: &Expr) -> Outcome<Value> {
        match self.plain_number(expr) {
            Some(number) => Ok(Value::Number(number)),
            None => self.any_value(script, expr),
        }
    }

    fn any_value(&mut self, script: &Script, expr: &Expr) -> Outcome<Value> {
        Ok(match &expr.kind {
            Kind::Constant(value) => value.clone(),
            Kind::Variable(slot) => match &self.variables[*slot] {
                Value::Unset => return Err(fault(script, expr, "is not set")),
                value => value.clone(),
            },
            Kind::Clock(slot) => self.variables[*slot].to_interval().map_or(Value::Unknown, |clock| {
                // A margin looks back in time, but not to before the clock started.
                let now = clock.later(self.elapsed);
                Interval::real(now.low.max(clock.low.min(0.0)), now.high).into()
            }),
            Kind::Argument(index) => self.args[*index].clone(),
            Kind::Reply => self.reply.clone(),
            Kind::Not(_) | Kind::Compare(..) => self.truth_of(script, expr)?.into(),
            Kind::Arithmetic(operator, pair) => {
                let (a, b) = (self.value_of(script, &pair[0])?, self.value_of(script, &pair[1])?);
                if matches!(operator, Arithmetic::Divide | Arithmetic::Remainder) && b == Value::Number(0.0) {
                    self.hazard.get_or_insert((Hazard::DivisionByZero, expr.span));
                }
                match operator.of(&a, &b) {
                    Value::Text(text) if text.len() > MAX_LENGTH => return Err(fault(script, expr, "grows too long")),
                    value => value,
                }
            }
            Kind::Logic(logic, pair) => {
                let first = self.value_of(script, &pair[0])?;
                let decides = match logic {
                    Logic::And => !first.truth(),
                    Logic::Or => first.truth(),
                    Logic::Otherwise if first == Value::Unknown => Truth::Maybe,
                    Logic::Otherwise => (!first.is_nullish()).into(),
                };
                self.choose(decides, |_| Ok(first), |env| env.value_of(script, &pair[1]))?
            }
            Kind::If(parts) => {
                let condition = self.truth_of(script, &parts[0])?;
                self.choose(condition, |env| env.value_of(script, &parts[1]), |env| env.value_of(script, &parts[2]))?
            }
            Kind::Sequence(all) => all.iter().try_fold(Value::Undefined, |_, next| self.value_of(script, next))?,
            Kind::Assign { postfix, operands } => {
                let [target, source] = &**operands;
                let old = if *postfix { Some(self.value_of(script, target)?) } else { None };
                let value = match target.slot() {
                    Some(slot) => {
                        let value = self.value_of(script, source)?;
                        self.variables.to_mut()[slot] = value.clone();
                        value
                    }
                    None => self.assign_within(script, target, source)?,
                };
                old.unwrap_or(value)
            }
            Kind::Index(pair) => {
                let (container, key) = (self.value_of(script, &pair[0])?, self.value_of(script, &pair[1])?);
                self.element(script, expr, &container, &key)?
            }
            Kind::List(items) => self.bounded(script, expr, items, |items| Value::List(Arc::new(items)))?,
            Kind::Map(entries) => self.bounded(script, expr, entries, |entries| {
                let pairs = entries.chunks(2);
                if pairs.clone().any(|pair| !pair[0].is_certain()) {
                    return Value::Unknown;
                }
                Value::Map(Arc::new(pairs.map(|pair| (pair[0].to_text(), pair[1].clone())).collect::<Map>()))
            })?,
            Kind::Call(builtin, operands) => self.call(script, expr, *builtin, operands)?,
        })
    }

    /// Builds a list or map from the values of `parts`.
    fn bounded(
        &mut self,
        script: &Script,
        expr: &Expr,
        parts: &[Expr],
        build: fn(Vec<Value>) -> Value,
    ) -> Outcome<Value> {
        let value = build(self.values_of(script, parts)?);
        super::builtins::refuse_growth(script, expr, &value, 0)?;
        Ok(value)
    }

    pub(super) fn values_of(&mut self, script: &Script, all: &[Expr]) -> Outcome<Vec<Value>> {
        all.iter().map(|expr| self.value_of(script, expr)).collect()
    }

    fn choose(
        &mut self,
        condition: Truth,
        yes: impl FnOnce(&mut Self) -> Outcome<Value>,
        no: impl FnOnce(&mut Self) -> Outcome<Value>,
    ) -> Outcome<Value> {
        match condition {
            Truth::Yes => yes(self),
            Truth::No => no(self),
            Truth::Maybe => self.either(yes, no).map(|(a, b)| a.join(&b)),
        }
    }

    /// Runs both sides of an undecided condition, and leaves variables that stand for either outcome.
    #[cold]
    pub(super) fn either<T>(
        &mut self,
        first: impl FnOnce(&mut Self) -> Outcome<T>,
        second: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<(T, T)> {
        let (mut other, hazard) = (self.clone(), self.hazard);
        let results = first(self).and_then(|a| Ok((a, second(&mut other)?)));
        if !std::ptr::eq(&*self.variables, &*other.variables) {
            self.variables.to_mut().iter_mut().zip(&*other.variables).for_each(|(own, other)| *own = own.join(other));
        }
        self.hazard = hazard;
        results.map_err(|fault| Box::new(Fault { certain: false, ..*fault }))
    }
}

/// A fault whose message quotes `expr`.
#[cold]
pub(super) fn fault(script: &Script, expr: &Expr, predicate: &str) -> Box<Fault> {
    Fault::new(script, expr.span, format!("`{}` {predicate}", script.quote(expr.span).trim()))
}
