//! The solver's reading of a script: terms over unknowns, in place of values.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;

use super::number::Number;
use super::system::{Formula, System};
use crate::script::{Arithmetic, Builtin, Comparison, Env, Expr, Kind, Logic, Script, Truth, Type, Value};

/// Lists and maps that are larger than this are not taken apart.
const MOST_ITEMS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// A certain value.
    Known(Value),
    /// A number as itself, a boolean as 0 or 1, or a string as its position in [`Theory::texts`].
    Scalar(Type, Number),
    List(Vec<Term>),
    Map(IndexMap<Arc<str>, Term, FxBuildHasher>),
    /// Anything.
    Opaque,
}

/// A system, with the strings that its numbers stand for.
#[derive(Default)]
pub struct Theory {
    pub system: System,
    pub texts: IndexSet<Arc<str>, FxBuildHasher>,
}

/// What [`Env`] is for values.
pub struct Reader<'a> {
    pub theory: &'a mut Theory,
    pub variables: Vec<Term>,
    pub args: &'a [Term],
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        if value.is_certain() { Self::Known(value) } else { Self::Opaque }
    }
}

impl Term {
    fn to_value(&self) -> Value {
        if let Self::Known(value) = self { value.clone() } else { Value::Unknown }
    }

    /// Lists and maps of terms do not nest, which keeps them small.
    fn is_flat(&self) -> bool {
        !matches!(self, Self::List(_) | Self::Map(_))
    }

    /// A known list or map as one of terms.
    fn opened(self) -> Self {
        match &self {
            Self::Known(Value::List(items)) if items.len() <= MOST_ITEMS => {
                Self::List(items.iter().cloned().map(Self::Known).collect())
            }
            Self::Known(Value::Map(map)) if map.len() <= MOST_ITEMS => {
                Self::Map(map.iter().map(|(key, value)| (key.clone(), Self::Known(value.clone()))).collect())
            }
            _ => self,
        }
    }
}

impl Theory {
    pub fn scalar(&mut self, term: &Term) -> Option<(Type, Number)> {
        match term {
            Term::Scalar(of_type, number) => Some((*of_type, number.clone())),
            Term::Known(Value::Text(text)) => {
                Some((Type::Text, Number::of(self.texts.insert_full(text.clone()).0 as f64)?))
            }
            Term::Known(value @ (Value::Number(_) | Value::Bool(_))) => {
                Some((Type::of(value), Number::of(value.to_number())?))
            }
            _ => None,
        }
    }

    pub fn number(&mut self, term: &Term) -> Option<Number> {
        self.scalar(term).filter(|(of_type, _)| *of_type != Type::Text).map(|(_, number)| number)
    }

    pub fn compare(&mut self, comparison: Comparison, a: &Term, b: &Term) -> Formula {
        if let (Term::Known(a), Term::Known(b)) = (a, b) {
            return of_truth(comparison.of(a, b));
        }
        let is_order =
            !matches!(comparison, Comparison::Equal | Comparison::Same | Comparison::NotEqual | Comparison::NotSame);
        match (self.scalar(a), self.scalar(b)) {
            (Some((own, a)), Some((other, b))) if own == other && !(own == Type::Text && is_order) => {
                a.compare(comparison, &b)
            }
            _ => Formula::Open,
        }
    }

    fn truth(&mut self, term: &Term) -> Formula {
        match term {
            Term::Known(value) => of_truth(value.truth()),
            Term::Scalar(Type::Text, _) => self.compare(Comparison::NotEqual, term, &Term::Known("".into())),
            Term::Scalar(Type::Bool, flag) => flag.compare(Comparison::Greater, &Number::ZERO),
            Term::Scalar(_, number) => number.compare(Comparison::NotEqual, &Number::ZERO),
            Term::List(_) | Term::Map(_) => Formula::constant(true),
            Term::Opaque => Formula::Open,
        }
    }

    /// `condition ? yes : no`
    fn either(&mut self, condition: &Formula, yes: Term, no: Term) -> Term {
        match condition.as_constant() {
            Some(holds) => return if holds { yes } else { no },
            None if yes == no => return yes,
            None => {}
        }
        match (self.scalar(&yes), self.scalar(&no), yes.opened(), no.opened()) {
            (Some((own, a)), Some((other, b)), ..) if own == other => {
                Term::Scalar(own, self.system.either(condition, &a, &b))
            }
            (.., Term::Map(a), Term::Map(b)) if a.keys().eq(b.keys()) => {
                Term::Map(a.into_iter().zip(b).map(|((key, a), (_, b))| (key, self.either(condition, a, b))).collect())
            }
            _ => Term::Opaque,
        }
    }

    fn flag(&mut self, condition: &Formula) -> Term {
        self.either(condition, Term::Known(Value::Bool(true)), Term::Known(Value::Bool(false)))
    }

    /// `container[key]`
    fn element(&mut self, container: Term, key: &Term) -> Option<Term> {
        let entries: Vec<(Value, Term)> = match container.opened() {
            Term::List(items) => (0..).map(|index| Value::Number(index.into())).zip(items).collect(),
            Term::Map(map) => map.into_iter().map(|(key, item)| (Value::Text(key), item)).collect(),
            _ => return None,
        };
        if let Term::Known(key) = key {
            return entries.into_iter().find(|entry| entry.0.to_text() == key.to_text()).map(|entry| entry.1);
        }
        // This takes for granted that the key is there, so it is no ground for a proof.
        let pick = |theory: &mut Self, (_, rest): (Value, Term), (own, item): (Value, Term)| {
            let is_it = theory.compare(Comparison::Same, key, &Term::Known(own.clone()));
            (own, theory.either(&is_it, item, rest))
        };
        match entries.into_iter().reduce(|rest, entry| pick(self, rest, entry))?.1 {
            Term::Scalar(of_type, number) => Some(Term::Scalar(of_type, Number { is_exact: false, ..number })),
            _ => None,
        }
    }
}

fn of_truth(truth: Truth) -> Formula {
    if truth == Truth::Maybe { Formula::Open } else { Formula::constant(truth == Truth::Yes) }
}

impl Reader<'_> {
    pub fn truth(&mut self, script: &Script, expr: &Expr) -> Formula {
        match &expr.kind {
            Kind::Compare(comparison, pair) => {
                let (a, b) = (self.term(script, &pair[0]), self.term(script, &pair[1]));
                self.theory.compare(*comparison, &a, &b)
            }
            Kind::Not(operand) => self.truth(script, operand).negated(),
            Kind::Logic(Logic::And, pair) if pair[1].writes().next().is_none() => {
                self.truth(script, &pair[0]).and(self.truth(script, &pair[1]))
            }
            Kind::Logic(Logic::Or, pair) if pair[1].writes().next().is_none() => {
                self.truth(script, &pair[0]).or(self.truth(script, &pair[1]))
            }
            _ => {
                let term = self.term(script, expr);
                self.theory.truth(&term)
            }
        }
    }

    pub fn term(&mut self, script: &Script, expr: &Expr) -> Term {
        match &expr.kind {
            Kind::Constant(value) => value.clone().into(),
            Kind::Variable(slot) | Kind::Clock(slot) => self.variables[*slot].clone(),
            Kind::Argument(index) => self.args[*index].clone(),
            Kind::Not(_) | Kind::Compare(..) => {
                let condition = self.truth(script, expr);
                self.theory.flag(&condition)
            }
            Kind::Arithmetic(operator, pair) => match (self.term(script, &pair[0]), self.term(script, &pair[1])) {
                (Term::Known(Value::Text(text)), _) | (_, Term::Known(Value::Text(text))) if text.len() > 1 << 16 => {
                    Term::Opaque
                }
                (Term::Known(a), Term::Known(b)) => operator.of(&a, &b).into(),
                (a, b) => numeric(
                    self.theory
                        .number(&a)
                        .zip(self.theory.number(&b))
                        .and_then(|(a, b)| self.theory.system.apply(*operator, &a, &b)),
                ),
            },
            Kind::Logic(logic @ (Logic::And | Logic::Or), pair) => {
                let first = self.term(script, &pair[0]);
                let decides = self.theory.truth(&first).being(*logic == Logic::Or);
                self.branch(&decides, |_| first, |own| own.term(script, &pair[1]))
            }
            Kind::If(parts) => {
                let condition = self.truth(script, &parts[0]);
                self.branch(&condition, |own| own.term(script, &parts[1]), |own| own.term(script, &parts[2]))
            }
            Kind::Sequence(all) => all.iter().fold(Term::Known(Value::Undefined), |_, next| self.term(script, next)),
            Kind::Assign { postfix, operands } if let Some(slot) = operands[0].slot() => {
                let new = self.term(script, &operands[1]);
                let old = std::mem::replace(&mut self.variables[slot], new.clone());
                if *postfix { old } else { new }
            }
            _ => {
                let is_known = |node: &Expr| match node.kind {
                    Kind::Argument(index) => matches!(self.args[index], Term::Known(_)),
                    _ => node.slot().is_none_or(|slot| matches!(self.variables[slot], Term::Known(_))),
                };
                let (is_known, saved) =
                    (expr.walk().all(is_known), expr.writes().next().map(|_| self.variables.clone()));
                let term = if is_known { None } else { self.compound(script, expr) };
                term.unwrap_or_else(|| {
                    saved.into_iter().for_each(|saved| self.variables = saved);
                    self.evaluated(script, expr)
                })
            }
        }
    }

    fn branch(
        &mut self,
        condition: &Formula,
        yes: impl FnOnce(&mut Self) -> Term,
        no: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        if let Some(holds) = condition.as_constant() {
            return if holds { yes(self) } else { no(self) };
        }
        let before = self.variables.clone();
        let (a, after_yes) = (yes(self), std::mem::replace(&mut self.variables, before));
        let (b, after_no) = (no(self), std::mem::take(&mut self.variables));
        self.variables =
            after_yes.into_iter().zip(after_no).map(|(a, b)| self.theory.either(condition, a, b)).collect();
        self.theory.either(condition, a, b)
    }

    /// What the evaluator makes of `expr` when it knows only the known values.
    fn evaluated(&mut self, script: &Script, expr: &Expr) -> Term {
        let [variables, args] =
            [&self.variables[..], self.args].map(|terms| terms.iter().map(Term::to_value).collect::<Vec<_>>());
        let mut env = Env::new(variables, &args);
        let value = env.value_of(script, expr);
        for slot in expr.writes() {
            self.variables[slot] = if value.is_ok() { env.variables[slot].clone().into() } else { Term::Opaque };
        }
        value.map_or(Term::Opaque, Term::from)
    }

    /// The functions of `Math`, and what is commonly done with lists and maps.
    fn compound(&mut self, script: &Script, expr: &Expr) -> Option<Term> {
        let operands = expr.operands();
        if let (Kind::Call(Builtin::Floor, _), [Expr { kind: Kind::Arithmetic(Arithmetic::Divide, pair), .. }]) =
            (&expr.kind, operands)
        {
            let (a, b) = (self.term(script, &pair[0]), self.term(script, &pair[1]));
            let (a, b) = (self.theory.number(&a)?, self.theory.number(&b)?);
            return Some(numeric(self.theory.system.floor_of_quotient(&a, &b)));
        }
        if let Kind::Assign { postfix, operands } = &expr.kind {
            let [container, key] = operands[0].operands() else { return None };
            let (slot, Term::Known(key), new) =
                (container.slot()?, self.term(script, key), self.term(script, &operands[1]))
            else {
                return None;
            };
            let Term::Map(mut map) = self.variables[slot].clone().opened() else { return None };
            if !new.is_flat() {
                return None;
            }
            let old = map.insert(key.to_text(), new.clone());
            self.variables[slot] = Term::Map(map);
            return if *postfix { old } else { Some(new) };
        }
        let mut terms: Vec<Term> = operands.iter().map(|operand| self.term(script, operand)).collect();
        match expr.kind {
            Kind::List(_) => terms.iter().all(Term::is_flat).then_some(Term::List(terms)),
            Kind::Index(_) => self.theory.element(terms.remove(0), &terms[0]),
            Kind::Call(builtin, _) if builtin.is_math() => {
                let numbers: Vec<Number> = terms.iter().map(|term| self.theory.number(term)).collect::<Option<_>>()?;
                Some(numeric(self.theory.system.call(builtin, numbers)))
            }
            Kind::Call(builtin, _) => {
                let Term::List(mut items) = terms.remove(0).opened() else { return None };
                let result = match builtin {
                    Builtin::Length => Term::Known(Value::Number(items.len() as f64)),
                    Builtin::Includes => {
                        let matches = items.iter().map(|item| self.theory.compare(Comparison::Same, item, &terms[0]));
                        let is_member = matches.fold(Formula::constant(false), Formula::or);
                        self.theory.flag(&is_member)
                    }
                    Builtin::Push if terms.iter().all(Term::is_flat) => {
                        items.append(&mut terms);
                        Term::Known(Value::Number(items.len() as f64))
                    }
                    Builtin::Pop => items.pop()?,
                    Builtin::Shift if !items.is_empty() => items.remove(0),
                    _ => return None,
                };
                if builtin.mutates() {
                    self.variables[operands[0].slot()?] = Term::List(items);
                }
                Some(result)
            }
            _ => None,
        }
    }
}

pub fn numeric(number: Option<Number>) -> Term {
    number.map_or(Term::Opaque, |number| Term::Scalar(Type::Number, number))
}
