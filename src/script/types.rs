//! Type clashes: JavaScript would convert silently, but in a model they are mistakes.

use std::fmt;

use super::{Arithmetic, Builtin, Comparison, Expr, Kind, Scope, Script, Value};
use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Number,
    Bool,
    Text,
    List,
    Map,
    Any,
}

impl Type {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Number(_) | Value::Between(_) => Self::Number,
            Value::Bool(_) => Self::Bool,
            Value::Text(_) => Self::Text,
            Value::List(_) => Self::List,
            Value::Map(_) => Self::Map,
            _ => Self::Any,
        }
    }

    /// The type of a value that has either.
    pub fn or(self, other: Self) -> Self {
        if self == other { self } else { Self::Any }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "a number",
            Self::Bool => "a boolean",
            Self::Text => "a string",
            Self::List => "a list",
            Self::Map => "a map",
            Self::Any => "a value",
        })
    }
}

const NUMERIC: &[Type] = &[Type::Number, Type::Bool];
const SEQUENCE: &[Type] = &[Type::List, Type::Text];

impl Scope<'_> {
    /// The type of a part of `script`, or the first clash in it.
    pub fn type_of(&self, script: &Script, expr: &Expr) -> Result<Type> {
        let operands = expr.operands();
        let types = operands.iter().map(|operand| self.type_of(script, operand)).collect::<Result<Vec<_>>>()?;
        let need = |index: usize, allowed: &[Type]| {
            let (found, span) = (types[index], operands[index].span);
            if found == Type::Any || allowed.contains(&found) {
                return Ok(());
            }
            let error =
                Diagnostic::new(format!("`{}` is {found}, but {} is needed here", script.quote(span), allowed[0]));
            let help = match (found, allowed[0]) {
                (Type::List, Type::Number) => "the number of its items is `.length`",
                (Type::Text, Type::Number) => "a number is written without quotes",
                (Type::Number | Type::Bool, Type::Text) => "a string is written in quotes",
                _ => "a variable keeps the type of its initial value; `null` allows any",
            };
            Err(error.at(&script.locate(span)).help(help))
        };
        let numbers = || (0..types.len()).try_for_each(|index| need(index, NUMERIC)).map(|()| Type::Number);
        Ok(match &expr.kind {
            Kind::Constant(value) => Type::of(value),
            Kind::Variable(slot) | Kind::Clock(slot) => self.variables[*slot].of_type,
            Kind::Argument(index) => self.arguments[*index].1,
            Kind::Reply => Type::Any,
            Kind::Not(_) => Type::Bool,
            Kind::Arithmetic(Arithmetic::Add, _) if types.contains(&Type::Text) => Type::Text,
            Kind::Arithmetic(Arithmetic::Add, _) if types.contains(&Type::Any) => numbers().map(|_| Type::Any)?,
            Kind::Arithmetic(..) => numbers()?,
            Kind::Compare(comparison, _) => {
                let nullish =
                    operands.iter().any(|side| matches!(&side.kind, Kind::Constant(value) if value.is_nullish()));
                let collection = types.iter().position(|side| matches!(side, Type::List | Type::Map));
                match (collection, types[0]) {
                    (Some(side), _) if !nullish => {
                        let (name, found) = (script.quote(operands[side].span), types[side]);
                        let error = Diagnostic::new(format!(
                            "`{name}` is {found}, which JavaScript does not compare by content"
                        ));
                        return Err(error.at(&script.locate(expr.span)).help("compare its `.length` or its items"));
                    }
                    (_, Type::Any | Type::List | Type::Map) => {}
                    (_, Type::Number | Type::Bool) if !matches!(comparison, Comparison::Same | Comparison::NotSame) => {
                        need(1, &[types[0], Type::Number, Type::Bool])?;
                    }
                    (_, left) => need(1, &[left])?,
                }
                Type::Bool
            }
            Kind::Logic(..) => types[0].or(types[1]),
            Kind::If(_) => types[1].or(types[2]),
            Kind::Sequence(_) => types.last().copied().unwrap_or(Type::Any),
            Kind::Assign { .. } if types[0] == Type::Any => types[1],
            Kind::Assign { .. } => need(1, &[types[0]]).map(|()| types[0])?,
            Kind::Index(_) => {
                need(0, &[Type::Map, Type::List, Type::Text])?;
                if SEQUENCE.contains(&types[0]) && script.quote(operands[1].span) != "length" {
                    need(1, &[Type::Number])
                        .map_err(|error| error.help("a list or string has `.length` and numbered items"))?;
                }
                Type::Any
            }
            Kind::List(_) => Type::List,
            Kind::Map(_) => Type::Map,
            Kind::Call(builtin, _) => match builtin {
                Builtin::Length if types[0] == Type::Map => Type::Any,
                Builtin::Length | Builtin::IndexOf => need(0, SEQUENCE).map(|()| Type::Number)?,
                Builtin::Includes => need(0, SEQUENCE).map(|()| Type::Bool)?,
                Builtin::Push => need(0, &[Type::List]).map(|()| Type::Number)?,
                Builtin::Pop | Builtin::Shift => need(0, &[Type::List]).map(|()| Type::Any)?,
                Builtin::In => need(1, &[Type::Map, Type::List]).map(|()| Type::Bool)?,
                Builtin::Delete => need(0, &[Type::Map]).map(|()| Type::Bool)?,
                Builtin::Copy => {
                    let spelled = if script.quote(expr.span).starts_with('[') { Type::List } else { Type::Map };
                    need(0, &[spelled]).map(|()| spelled)?
                }
                _ => numbers()?,
            },
        })
    }
}
