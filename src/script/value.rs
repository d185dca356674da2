//! What a variable can hold, and JavaScript's conversions between kinds of value.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::{Value as Json, json};

use super::{Interval, Truth};

/// Entries in the order of their insertion.
pub type Map = IndexMap<Arc<str>, Value, FxBuildHasher>;

/// A captured value that serves as a map's key is its name after this mark.
const CAPTURED_KEY: &str = "\0$ref:";

/// `==` on this type is sameness as stored, not JavaScript's `==`.
#[derive(Clone, Debug)]
pub enum Value {
    /// A variable that nothing has assigned yet. Reading it is a fault.
    Unset,
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    List(Arc<Vec<Value>>),
    Map(Arc<Map>),
    /// Something that the system made up, known only by a name. It equals itself and nothing else.
    Captured(Arc<str>),
    /// Some number in the interval, which holds more than one.
    Between(Interval),
    /// Any value at all.
    Unknown,
}

impl Value {
    /// Whether this is one value, with nothing uncertain inside it.
    pub fn is_certain(&self) -> bool {
        match self {
            Self::Between(_) | Self::Unknown => false,
            Self::List(items) => items.iter().all(Self::is_certain),
            Self::Map(map) => map.values().all(Self::is_certain),
            _ => true,
        }
    }

    #[inline]
    pub fn truth(&self) -> Truth {
        match self {
            Self::Bool(value) => Truth::from(*value),
            Self::Number(number) => Truth::from(*number != 0.0 && !number.is_nan()),
            Self::Text(text) => Truth::from(!text.is_empty()),
            Self::Unset | Self::Undefined | Self::Null => Truth::No,
            Self::List(_) | Self::Map(_) | Self::Captured(_) => Truth::Yes,
            Self::Between(interval) if !interval.contains(0.0) => Truth::Yes,
            Self::Between(_) | Self::Unknown => Truth::Maybe,
        }
    }

    /// JavaScript's `Number(value)`, for a value that is certain.
    pub fn to_number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Bool(value) => f64::from(*value),
            Self::Null => 0.0,
            Self::Text(_) | Self::List(_) => number_in(self.to_text().trim()),
            _ => f64::NAN,
        }
    }

    /// The numbers that it may convert to, unless NaN is among them.
    #[inline]
    pub fn to_interval(&self) -> Option<Interval> {
        match self {
            Self::Between(interval) => Some(*interval),
            Self::Number(number) => (!number.is_nan()).then(|| Interval::point(*number)),
            _ => Some(self.to_number()).filter(|number| !number.is_nan() && self.is_certain()).map(Interval::point),
        }
    }

    /// JavaScript's `String(value)`, for a value that is certain.
    pub fn to_text(&self) -> Arc<str> {
        match self {
            Self::Text(text) => text.clone(),
            Self::Captured(name) => format!("{CAPTURED_KEY}{name}").into(),
            Self::Map(_) => "[object Object]".into(),
            Self::List(items) => {
                let shown = |item: &Self| if item.is_nullish() { "".into() } else { item.to_text() };
                items.iter().map(shown).collect::<Vec<_>>().join(",").into()
            }
            _ => self.to_string().into(),
        }
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self, Self::Null | Self::Undefined | Self::Unset)
    }

    /// A value that stands for both of these.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Number(_) | Self::Between(_), Self::Number(_) | Self::Between(_)) => {
                self.to_interval().zip(other.to_interval()).map_or(Self::Unknown, |(a, b)| a.join(b).into())
            }
            _ => Self::Unknown,
        }
    }

    /// Adds the names of the captured values that are anywhere in it.
    pub fn captured_names<'a>(&'a self, names: &mut FxHashSet<&'a str>) {
        match self {
            Self::Captured(name) => names.extend([&**name]),
            Self::List(items) => items.iter().for_each(|item| item.captured_names(names)),
            Self::Map(map) => {
                names.extend(map.keys().filter_map(|key| Self::captured_key(key)));
                map.values().for_each(|value| value.captured_names(names));
            }
            _ => {}
        }
    }

    /// The name of the captured value that serves as this key of a map, if one does.
    pub fn captured_key(key: &str) -> Option<&str> {
        key.strip_prefix(CAPTURED_KEY)
    }

    /// About how much work it is to copy or compare, where a number is 1.
    pub fn weight(&self) -> usize {
        1 + match self {
            Self::Text(text) => text.len() / 16,
            Self::Captured(_) => 3,
            Self::List(items) => items.iter().map(Self::weight).sum(),
            Self::Map(map) => map.values().map(|value| 3 + value.weight()).sum(),
            _ => 0,
        }
    }

    /// The value as `JSON.stringify` gives it, with `{"$ref": name}` for what was captured.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Bool(value) => json!(value),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 9e18 => json!(*number as i64),
            Self::Number(number) => json!(number),
            Self::Text(text) => json!(&**text),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(map) => {
                let defined = map.iter().filter(|(_, value)| !matches!(value, Self::Undefined));
                Json::Object(
                    defined.map(|(key, value)| (key.trim_start_matches('\0').into(), value.to_json())).collect(),
                )
            }
            Self::Captured(name) => json!({"$ref": &**name}),
            Self::Unset | Self::Undefined | Self::Null | Self::Between(_) | Self::Unknown => Json::Null,
        }
    }

    /// The inverse of [`Value::to_json`].
    pub fn from_json(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => Self::Number(number.as_f64().unwrap_or(f64::NAN)),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::List(Arc::new(items.iter().map(Self::from_json).collect())),
            Json::Object(map) => match map.get("$ref") {
                Some(Json::String(name)) if map.len() == 1 => Self::Captured(name.as_str().into()),
                _ => Self::Map(Arc::new(map.iter().map(|(k, v)| (k.as_str().into(), Self::from_json(v))).collect())),
            },
        }
    }
}

fn number_in(text: &str) -> f64 {
    let radix = match text.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => 10,
    };
    let decimal = text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    match text {
        "" => 0.0,
        _ if radix != 10 => u64::from_str_radix(&text[2..], radix).map_or(f64::NAN, |number| number as f64),
        _ if decimal || text.trim_start_matches(['+', '-']) == "Infinity" => text.parse().unwrap_or(f64::NAN),
        _ => f64::NAN,
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Interval> for Value {
    #[inline]
    fn from(interval: Interval) -> Self {
        if interval.low == interval.high { Self::Number(interval.low) } else { Self::Between(interval) }
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Self {
        if truth == Truth::Maybe { Self::Unknown } else { Self::Bool(truth == Truth::Yes) }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a == b || a.is_nan() && b.is_nan(),
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Captured(a), Self::Captured(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Between(a), Self::Between(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Whole numbers differ only in their high bits, which a multiplying hash would lose.
        let bits = |number: f64| if number.is_nan() { 1 } else { (number + 0.0).to_bits().swap_bytes() };
        match self {
            Self::Number(number) => state.write_u64(bits(*number)),
            Self::Bool(value) => state.write_u8(u8::from(*value) + 1),
            Self::Text(text) | Self::Captured(text) => text.hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(map) => {
                map.iter().map(|entry| FxBuildHasher.hash_one(entry)).fold(0, u64::wrapping_add).hash(state)
            }
            Self::Between(interval) => (bits(interval.low), bits(interval.high)).hash(state),
            Self::Unset | Self::Undefined | Self::Null | Self::Unknown => state.write_u8(3),
        }
    }
}

/// As a script would spell it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => f.write_str("unset"),
            Self::Undefined => f.write_str("undefined"),
            Self::Unknown => f.write_str("unknown"),
            Self::Number(number) => f.write_str(ryu_js::Buffer::new().format(*number)),
            Self::Between(interval) => write!(f, "{}..{}", Self::Number(interval.low), Self::Number(interval.high)),
            Self::Captured(name) => write!(f, "<{name}>"),
            _ => self.to_json().fmt(f),
        }
    }
}
