//! The parsed form of a script.

use std::sync::Arc;

use super::Value;
use crate::source::Place;

/// The position of a variable or clock in a configuration.
pub type Slot = usize;

/// A range of bytes in a script's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A guard, an action or any other expression of a model.
#[derive(Clone, Debug)]
pub struct Script {
    pub text: Arc<str>,
    pub place: Place,
    pub root: Expr,
    /// As a guard, it must give `true` or `false` and nothing that is merely truthy, as in GraphWalker.
    pub strictly_boolean: bool,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub span: Span,
}

/// Statements are expressions here, and shorthands are spelled out: `x += 1` is `x = x + 1`, `-x` is `-1 * x`.
#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Kind {
    Constant(Value),
    Variable(Slot),
    Clock(Slot),
    /// A parameter of the transition's input, by position.
    Argument(usize),
    /// `got`, in `expect`.
    Reply,
    Not(Box<Expr>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    Compare(Comparison, Box<[Expr; 2]>),
    Logic(Logic, Box<[Expr; 2]>),
    /// Condition, consequent, alternative.
    If(Box<[Expr; 3]>),
    Sequence(Vec<Expr>),
    /// Target, value. With `postfix`, the result is the target's old value.
    Assign {
        postfix: bool,
        operands: Box<[Expr; 2]>,
    },
    /// `a[b]`, and `a.b`.
    Index(Box<[Expr; 2]>),
    List(Vec<Expr>),
    /// Keys and values in turn.
    Map(Vec<Expr>),
    /// A method's receiver is the first operand.
    Call(Builtin, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Same,
    NotSame,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    /// `??`
    Otherwise,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Length,
    Push,
    Pop,
    Shift,
    Includes,
    IndexOf,
    /// `key in map`, with the key first.
    In,
    /// `delete map[key]`, with the map first.
    Delete,
    /// `[...list]` or `{...map}`.
    Copy,
    Abs,
    Min,
    Max,
    Floor,
    Ceil,
    Round,
}

impl Comparison {
    /// The comparison that holds of two numbers exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Same => Self::NotSame,
            Self::NotSame => Self::Same,
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }
}

impl Builtin {
    /// Whether it changes its first operand.
    pub fn mutates(self) -> bool {
        matches!(self, Self::Push | Self::Pop | Self::Shift | Self::Delete)
    }

    pub fn is_math(self) -> bool {
        matches!(self, Self::Abs | Self::Min | Self::Max | Self::Floor | Self::Ceil | Self::Round)
    }
}

impl Expr {
    /// The condition that holds when this one does not.
    pub fn negated(&self) -> Self {
        Self { kind: Kind::Not(Box::new(self.clone())), span: self.span }
    }

    /// A node of some kind over this expression and another, in the place of the other.
    pub fn with(self, other: Self, kind: impl FnOnce(Box<[Self; 2]>) -> Kind) -> Self {
        Self { span: other.span, kind: kind(Box::new([self, other])) }
    }

    pub fn and(self, other: Self) -> Self {
        self.with(other, |pair| Kind::Logic(Logic::And, pair))
    }

    /// A constant in the place of this expression.
    pub fn replaced_by(&self, value: impl Into<Value>) -> Self {
        Self { kind: Kind::Constant(value.into()), span: self.span }
    }

    pub fn operands(&self) -> &[Expr] {
        match &self.kind {
            Kind::Constant(_) | Kind::Variable(_) | Kind::Clock(_) | Kind::Argument(_) | Kind::Reply => &[],
            Kind::Not(operand) => std::slice::from_ref(operand),
            Kind::Arithmetic(_, pair) | Kind::Compare(_, pair) | Kind::Logic(_, pair) | Kind::Index(pair) => &pair[..],
            Kind::Assign { operands, .. } => &operands[..],
            Kind::If(parts) => &parts[..],
            Kind::Sequence(all) | Kind::List(all) | Kind::Map(all) | Kind::Call(_, all) => all,
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Expr] {
        match &mut self.kind {
            Kind::Constant(_) | Kind::Variable(_) | Kind::Clock(_) | Kind::Argument(_) | Kind::Reply => &mut [],
            Kind::Not(operand) => std::slice::from_mut(operand),
            Kind::Arithmetic(_, pair) | Kind::Compare(_, pair) | Kind::Logic(_, pair) | Kind::Index(pair) => {
                &mut pair[..]
            }
            Kind::Assign { operands, .. } => &mut operands[..],
            Kind::If(parts) => &mut parts[..],
            Kind::Sequence(all) | Kind::List(all) | Kind::Map(all) | Kind::Call(_, all) => all,
        }
    }

    /// The same with `value` wherever it reads a variable. What changes a variable is left alone.
    pub fn substituted(&self, slot: Slot, value: &Self) -> Self {
        let mut copy = self.clone();
        let mut pending = vec![&mut copy];
        while let Some(node) = pending.pop() {
            if node.slot() == Some(slot) {
                *node = value.clone();
            } else if node.target().is_none() {
                pending.extend(node.operands_mut());
            }
        }
        copy
    }

    /// This expression and all within it, each before its operands.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.operands().iter().rev());
            Some(next)
        })
    }

    /// Its statements in order, or else itself.
    pub fn statements(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Sequence(all) => all.iter().flat_map(Expr::statements).collect(),
            _ => vec![self],
        }
    }

    /// The conditions that `&&` joins, or else itself.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Logic(Logic::And, pair) => pair.iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// The positions of the arguments that it uses, with repeats.
    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        self.walk().filter_map(|node| if let Kind::Argument(position) = node.kind { Some(position) } else { None })
    }

    /// The numbers and strings written in it.
    pub fn constants(&self) -> impl Iterator<Item = &Value> {
        self.walk().filter_map(|node| if let Kind::Constant(value) = &node.kind { Some(value) } else { None })
    }

    /// The variable or clock, if this is just its name.
    #[inline]
    pub fn slot(&self) -> Option<Slot> {
        match self.kind {
            Kind::Variable(slot) | Kind::Clock(slot) => Some(slot),
            _ => None,
        }
    }

    /// For `a[i].b`, the slot of `a` and the depth 2.
    pub fn root(&self) -> Option<(Slot, usize)> {
        match &self.kind {
            Kind::Index(pair) => pair[0].root().map(|(slot, depth)| (slot, depth + 1)),
            _ => Some((self.slot()?, 0)),
        }
    }

    /// What this very node assigns to or changes.
    pub fn target(&self) -> Option<&Expr> {
        match &self.kind {
            Kind::Assign { operands, .. } => Some(&operands[0]),
            Kind::Call(builtin, operands) if builtin.mutates() => Some(&operands[0]),
            _ => None,
        }
    }

    /// The slots that it may change, with repeats.
    pub fn writes(&self) -> impl Iterator<Item = Slot> {
        self.walk().filter_map(|node| Some(node.target()?.root()?.0))
    }

    /// The slots whose values it may use, with repeats.
    pub fn reads(&self) -> Vec<Slot> {
        match &self.kind {
            Kind::Assign { operands, .. } if operands[0].slot().is_some() => operands[1].reads(),
            _ => self.slot().into_iter().chain(self.operands().iter().flat_map(Expr::reads)).collect(),
        }
    }
}

impl Script {
    /// A script that is just a value, such as the `30s` of an `after`.
    pub fn constant(value: Value, text: &str, place: &Place) -> Self {
        let root = Expr { kind: Kind::Constant(value), span: Span { start: 0, end: text.len() as u32 } };
        Self { text: text.into(), place: place.clone(), root, strictly_boolean: false }
    }

    /// Another script made from parts of this one.
    pub fn with_root(&self, root: Expr) -> Self {
        Self { text: self.text.clone(), place: self.place.clone(), root, strictly_boolean: false }
    }

    /// The text of a part of the script.
    pub fn quote(&self, span: Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or(&self.text)
    }

    /// Where a part of the script stands in its file.
    pub fn locate(&self, span: Span) -> Place {
        self.place.narrow(&self.text, span.start as usize..span.end as usize)
    }
}
