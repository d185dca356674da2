//! Arithmetic and comparison as JavaScript defines them, carried over to uncertain values.

use super::{Arithmetic, Comparison, Interval, Truth, Value};

impl Arithmetic {
    #[inline]
    pub fn of_numbers(self, a: f64, b: f64) -> f64 {
        let bits = |number: f64| (number.trunc() % 4_294_967_296.0) as i64 as i32;
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => remainder(a, b),
            Self::Power if b.is_nan() || a.abs() == 1.0 && b.is_infinite() => f64::NAN,
            Self::Power => a.powf(b),
            Self::BitAnd => (bits(a) & bits(b)).into(),
            Self::BitOr => (bits(a) | bits(b)).into(),
            Self::BitXor => (bits(a) ^ bits(b)).into(),
            Self::ShiftLeft => bits(a).wrapping_shl(bits(b) as u32).into(),
            Self::ShiftRight => bits(a).wrapping_shr(bits(b) as u32).into(),
            Self::ShiftRightUnsigned => (bits(a) as u32).wrapping_shr(bits(b) as u32).into(),
        }
    }

    pub fn of(self, a: &Value, b: &Value) -> Value {
        let textual = |value: &Value| matches!(value, Value::Text(_) | Value::List(_) | Value::Map(_));
        let opaque = |value: &Value| !value.is_certain() || matches!(value, Value::Captured(_));
        match (opaque(a) || opaque(b), self == Self::Add && (textual(a) || textual(b))) {
            (false, false) => Value::Number(self.of_numbers(a.to_number(), b.to_number())),
            (false, true) => Value::Text([a.to_text(), b.to_text()].concat().into()),
            (true, false) if self.keeps_nan() && [(a, b), (b, a)].into_iter().any(is_nan_with_number) => {
                Value::Number(f64::NAN)
            }
            (true, false) => {
                let result = a.to_interval().zip(b.to_interval()).and_then(|(a, b)| self.of_intervals(a, b));
                result.filter(|result| result.low <= result.high).map_or(Value::Unknown, Value::from)
            }
            (true, true) => Value::Unknown,
        }
    }

    fn keeps_nan(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Remainder)
    }

    fn of_intervals(self, a: Interval, b: Interval) -> Option<Interval> {
        match self {
            Self::Add => Some(a.plus(b)),
            Self::Subtract => Some(a.plus(b.negated())),
            Self::Multiply if b.is_point() && b.low == -1.0 => Some(a.negated()),
            Self::Multiply => Some(a.times(b)),
            Self::Divide => a.over(b),
            Self::Remainder => a.remainder(b),
            Self::Power if b.is_point() && b.low == 2.0 => Some(a.abs().times(a.abs())),
            Self::BitAnd if b.low >= 0.0 && b.high <= i32::MAX.into() => Some(Interval::whole(0.0, b.high.floor())),
            _ => None,
        }
    }
}

/// As when a list is read past its end.
fn is_nan_with_number(operands: (&Value, &Value)) -> bool {
    match operands {
        (Value::Number(number), Value::Between(_)) => number.is_nan(),
        _ => matches!(operands, (Value::Undefined, Value::Between(_))),
    }
}

/// `%`, by whole numbers where that is the same, since that is many times faster.
#[inline]
fn remainder(a: f64, b: f64) -> f64 {
    let (x, y) = (a as i64, b as i64);
    if x > 0 && y > 0 && x.max(y) < 1 << 53 && x as f64 == a && y as f64 == b { (x % y) as f64 } else { a % b }
}

impl Comparison {
    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal | Self::Same => a == b,
            Self::NotEqual | Self::NotSame => a != b,
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Greater => a > b,
            Self::AtLeast => a >= b,
        }
    }

    pub fn of(self, a: &Value, b: &Value) -> Truth {
        let equality = matches!(self, Self::Equal | Self::Same);
        let is_object = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        let numeric = |value: &Value| matches!(value, Value::Number(_) | Value::Between(_));
        match (a, b) {
            (Value::Number(a), Value::Number(b)) => self.holds(a, b).into(),
            (Value::Bool(a), Value::Bool(b)) => self.holds(a, b).into(),
            _ if matches!(self, Self::NotEqual | Self::NotSame) => !self.negated().of(a, b),
            (Value::Unknown, _) | (_, Value::Unknown) => Truth::Maybe,
            (Value::Text(a), Value::Text(b)) if equality => (a == b).into(),
            (Value::Text(a), Value::Text(b)) => self.holds(a.encode_utf16().cmp(b.encode_utf16()) as i8, 0).into(),
            (Value::Captured(_), _) | (_, Value::Captured(_)) => {
                if equality {
                    (a == b).into()
                } else {
                    Truth::Maybe
                }
            }
            _ if equality && (a.is_nullish() || b.is_nullish()) => {
                (a == b || self == Self::Equal && a.is_nullish() && b.is_nullish()).into()
            }
            _ if self == Self::Same
                && !(numeric(a) && numeric(b))
                && std::mem::discriminant(a) != std::mem::discriminant(b) =>
            {
                Truth::No
            }
            _ if (is_object(a) || is_object(b)) && !(a.is_certain() && b.is_certain()) => Truth::Maybe,
            // JavaScript compares these by identity, which values here do not have. But what differs is not identical.
            _ if equality && is_object(a) && is_object(b) => Truth::from(a == b).min(Truth::Maybe),
            _ if is_object(a) => self.of(&Value::Text(a.to_text()), b),
            _ if is_object(b) => self.of(a, &Value::Text(b.to_text())),
            _ => a.to_interval().zip(b.to_interval()).map_or(Truth::No, |(a, b)| a.compare(self, b)),
        }
    }
}
