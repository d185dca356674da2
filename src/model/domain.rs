//! Inputs, and the data that they carry.

use std::fmt;
use std::sync::Arc;

use crate::script::{Interval, Type, Value};
use crate::source::Place;

#[derive(Clone, Debug)]
pub struct Input {
    pub name: Arc<str>,
    pub parameters: Vec<Parameter>,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Arc<str>,
    pub domain: Domain,
}

/// The values that a parameter can take.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    Whole(f64, f64),
    Real(f64, f64),
    Bool,
    Text,
    Choice(Vec<Value>),
    /// Lists of these members, from the least to the greatest length.
    List(Box<Domain>, usize, usize),
    /// Named only in `args`: a transition either fixes it or leaves it out.
    Absent,
}

impl Domain {
    /// Whether the value is, or may be, a member. Nothing is known of a captured one.
    #[inline]
    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Whole(low, high), Value::Number(x)) => low <= x && x <= high && *x == (*x as i64) as f64,
            (Self::Real(low, high), Value::Number(x)) => low <= x && x <= high,
            (Self::Absent, _) => matches!(value, Value::Undefined | Value::Unknown),
            (Self::Bool, Value::Bool(_)) | (Self::Text, Value::Text(_)) => true,
            (_, Value::Captured(_) | Value::Unknown | Value::Between(_)) => true,
            (Self::Choice(choices), _) => choices.contains(value),
            (Self::List(member, least, most), Value::List(items)) => {
                (*least..=*most).contains(&items.len()) && items.iter().all(|item| member.contains(item))
            }
            _ => false,
        }
    }

    /// The member that a person would pick if nothing spoke for another.
    pub fn plainest(&self) -> Value {
        match self {
            Self::Whole(low, high) | Self::Real(low, high) => Value::Number(1f64.clamp(*low, *high)),
            Self::Bool => Value::Bool(true),
            Self::Text => "a".into(),
            Self::Choice(choices) => choices[0].clone(),
            Self::List(member, least, most) => Value::List(Arc::new(vec![member.plainest(); 1.clamp(*least, *most)])),
            Self::Absent => Value::Undefined,
        }
    }

    /// One uncertain value that stands for every member.
    pub fn any(&self) -> Value {
        match self {
            Self::Whole(low, high) => Interval::whole(*low, *high).into(),
            Self::Real(low, high) => Interval::real(*low, *high).into(),
            Self::Bool | Self::Text | Self::List(..) => Value::Unknown,
            Self::Choice(choices) => choices.iter().fold(choices[0].clone(), |all, choice| all.join(choice)),
            Self::Absent => Value::Undefined,
        }
    }

    /// Every member, if there are no more than `most`.
    pub fn members(&self, most: usize) -> Option<Vec<Value>> {
        let members = match self {
            Self::Whole(low, high) if high - low < most as f64 => {
                (*low as i64..=*high as i64).map(|number| Value::Number(number as f64)).collect()
            }
            Self::Real(low, high) if low == high => vec![Value::Number(*low)],
            Self::Bool => vec![Value::Bool(true), Value::Bool(false)],
            Self::Choice(choices) => choices.clone(),
            Self::Absent => vec![Value::Undefined],
            _ => return None,
        };
        (members.len() <= most).then_some(members)
    }

    pub fn of_type(&self) -> Type {
        match self {
            Self::Whole(..) | Self::Real(..) => Type::Number,
            Self::Bool => Type::Bool,
            Self::Text => Type::Text,
            Self::Choice(choices) => choices.iter().map(Type::of).reduce(Type::or).unwrap_or(Type::Any),
            Self::List(..) => Type::List,
            Self::Absent => Type::Any,
        }
    }
}

/// As a model spells it.
impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(low, high) => write!(f, "{low}..{high}"),
            Self::Real(low, high) => write!(f, "{low:?}..{high:?}"),
            Self::Bool => f.write_str("bool"),
            Self::Text => f.write_str("string"),
            Self::Choice(choices) => Value::List(Arc::new(choices.clone())).fmt(f),
            Self::List(member, least, most) => write!(f, "{{list: {member}, length: {least}..{most}}}"),
            Self::Absent => f.write_str("nothing"),
        }
    }
}
