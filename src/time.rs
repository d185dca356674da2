//! Times as people write them. Models count in milliseconds, as their scripts do. Logs and invariants count whole
//! nanoseconds, since sums of floats misjudge a closed bound.

use std::fmt;
use std::ops::{Add, Sub};

/// The milliseconds in a literal such as `30s` or `1.5 min`, to the nearest microsecond.
pub fn parse(text: &str) -> Option<f64> {
    Time::literal(text).map(|time| (time.0 as f64 / 1000.0).round() / 1000.0)
}

/// A time given on the command line: a literal, or a plain number of milliseconds.
pub fn argument(text: &str) -> Result<f64, String> {
    let plain = || text.parse().ok().filter(|time: &f64| *time >= 0.0 && time.is_finite());
    parse(text).or_else(plain).ok_or_else(|| "write milliseconds, or a number with us, ms, s, min or h".into())
}

/// Milliseconds, to the nearest microsecond, as a [`Time`] is shown.
pub fn show(milliseconds: f64) -> String {
    Time::from_millis((milliseconds * 1000.0).round() / 1000.0).to_string()
}

/// A length of time, or an instant counted from 1970, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const ZERO: Self = Self(0);
    pub const NANOSECOND: Self = Self(1);
    pub const MICROSECOND: Self = Self(1_000);
    pub const MILLISECOND: Self = Self(1_000_000);
    pub const SECOND: Self = Self(1_000_000_000);
    pub const MINUTE: Self = Self(60 * Self::SECOND.0);
    pub const HOUR: Self = Self(60 * Self::MINUTE.0);
    pub const DAY: Self = Self(24 * Self::HOUR.0);
    /// No upper bound.
    pub const FOREVER: Self = Self(i64::MAX);

    /// The nearest time to so many milliseconds. Infinity gives [`Time::FOREVER`].
    pub fn from_millis(millis: f64) -> Self {
        Self((millis * 1e6).round() as i64)
    }

    pub fn millis(self) -> f64 {
        if self == Self::FOREVER { f64::INFINITY } else { self.0 as f64 / 1e6 }
    }

    /// The unit that a word names.
    pub fn unit(word: &str) -> Option<Self> {
        Some(match word.to_lowercase().as_str() {
            "ns" | "nsec" | "nsecs" | "nanos" | "nanosecond" | "nanoseconds" => Self::NANOSECOND,
            "us" | "µs" | "μs" | "usec" | "usecs" | "micros" | "microsecond" | "microseconds" => Self::MICROSECOND,
            "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => Self::MILLISECOND,
            "s" | "sec" | "secs" | "second" | "seconds" => Self::SECOND,
            "min" | "mins" | "minute" | "minutes" => Self::MINUTE,
            "h" | "hour" | "hours" => Self::HOUR,
            "d" | "day" | "days" => Self::DAY,
            _ => return None,
        })
    }

    /// Reads an unsigned decimal number of `unit`s, such as `12`, `0.057` or `1e-3`.
    #[inline]
    pub fn count(number: &[u8], unit: Self) -> Option<Self> {
        let (whole, rest) = digits(number, 19);
        let whole = i64::try_from(whole).ok()?.checked_mul(unit.0)?;
        match rest {
            [] if !number.is_empty() => Some(Self(whole)),
            [b'.', fraction @ ..] if (1..=9).contains(&fraction.len()) && fraction.iter().all(u8::is_ascii_digit) => {
                let billionths = digits(fraction, 9).0 as i64 * 10_i64.pow(9 - fraction.len() as u32);
                let part = match unit.0 / Self::SECOND.0 {
                    0 => (billionths * unit.0 + Self::SECOND.0 / 2) / Self::SECOND.0,
                    seconds => billionths * seconds,
                };
                whole.checked_add(part).map(Self)
            }
            _ => Self::count_roughly(number, unit),
        }
    }

    #[cold]
    fn count_roughly(number: &[u8], unit: Self) -> Option<Self> {
        let nanos = str::from_utf8(number).ok()?.parse::<f64>().ok()? * unit.0 as f64;
        (0.0..i64::MAX as f64).contains(&nanos).then(|| Self(nanos.round() as i64))
    }

    /// Reads a number with its unit, such as `1.5s` or `68 micros`. A bare number counts `unit`s.
    pub fn parse(text: &str, unit: Self) -> Option<Self> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let word = &text.trim()[number.len()..];
        Self::count(number.trim_end().as_bytes(), if word.is_empty() { unit } else { Self::unit(word)? })
    }

    /// Reads a number that must have its unit.
    pub fn literal(text: &str) -> Option<Self> {
        Self::parse(text, Self::ZERO).filter(|_| text.trim_end().ends_with(char::is_alphabetic))
    }

    /// The exact decimal number of `unit`s, which must be a power of ten.
    pub fn in_units(self, unit: Self) -> String {
        let (nanos, unit) = (self.0.unsigned_abs(), unit.0.unsigned_abs());
        let sign = if self.0 < 0 { "-" } else { "" };
        let text = format!("{sign}{}.{:0width$}", nanos / unit, nanos % unit, width = unit.ilog10() as usize);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

/// The value of at most `most` leading digits, and what follows them.
#[inline]
pub fn digits(text: &[u8], most: usize) -> (u64, &[u8]) {
    let (mut value, mut length) = (0, 0);
    while length < most && text.get(length).is_some_and(u8::is_ascii_digit) {
        value = value * 10 + u64::from(text[length] - b'0');
        length += 1;
    }
    (value, &text[length..])
}

impl Add for Time {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// Exact, in the unit that reads best: `250ms`, `1.5s`, `2min`.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = [(Self::HOUR, "h"), (Self::MINUTE, "min")];
        match whole.into_iter().find(|(unit, _)| self >= unit && self.0 % unit.0 == 0) {
            _ if *self == Self::FOREVER => f.write_str("inf"),
            Some((unit, name)) => write!(f, "{}{name}", self.0 / unit.0),
            None if *self >= Self::SECOND && self.0 % Self::MILLISECOND.0 == 0 => {
                write!(f, "{}s", self.in_units(Self::SECOND))
            }
            None => write!(f, "{}ms", self.in_units(Self::MILLISECOND)),
        }
    }
}

/// Milliseconds, as everywhere in JSON.
impl<'de> serde::Deserialize<'de> for Time {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        f64::deserialize(deserializer).map(Self::from_millis)
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 % Self::MILLISECOND.0 {
            0 => serializer.serialize_i64(self.0 / Self::MILLISECOND.0),
            _ => serializer.serialize_f64(self.millis()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact() {
        let read = |text| Time::parse(text, Time::MILLISECOND);
        assert_eq!(read("0.1").unwrap() + read("0.2").unwrap(), read("0.3").unwrap());
        assert_eq!(read("999316802.609975s"), Some(Time(999_316_802_609_975_000)));
        assert_eq!(read("68 micros"), Some(Time(68_000)));
        assert_eq!(read("1e3"), Some(Time::SECOND));
        assert_eq!(read("407.6199999981327"), Some(Time(407_620_000)));
        for wrong in ["", "-1", "nan", "inf", "1 parsec", "1e30", "99999999999999999999", "1.2.3", "."] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_printed_time_reads_back() {
        for nanos in [0, 1, 1_500, 250_000_000, 1_500_000_001, 120_000_000_000, Time::DAY.0 * 30] {
            assert_eq!(Time::parse(&Time(nanos).to_string(), Time::NANOSECOND), Some(Time(nanos)));
        }
    }

    #[test]
    fn what_is_shown_reads_back() {
        for (time, text) in
            [(900_000.0, "15min"), (10_100.0, "10.1s"), (250.0, "250ms"), (0.5, "0.5ms"), (90_000.0, "90s")]
        {
            assert_eq!(show(time), text);
            assert_eq!(parse(text), Some(time));
        }
        assert_eq!(parse(" 1.1 S"), Some(1100.0));
        assert_eq!([parse("5"), parse("5m"), parse("s"), parse("1,5s")], [None; 4]);
    }
}
