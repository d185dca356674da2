//! Durations as people and spreadsheets write them.

use std::ops::Range;

use crate::time::Time;

/// What the bare numbers of a field count.
#[derive(Clone, Copy)]
pub struct Units {
    pub whole: Time,
    pub fractional: Time,
    /// Whether the file separates its fields by semicolons, as spreadsheets do where the comma is the decimal sign.
    pub has_semicolons: bool,
}

impl Default for Units {
    fn default() -> Self {
        Self { whole: Time::MILLISECOND, fractional: Time::MILLISECOND, has_semicolons: false }
    }
}

/// What a cell says.
#[derive(Debug, PartialEq)]
pub enum Cell {
    Time(Time),
    /// A time with a decimal comma.
    Comma(Time),
    /// A time such as `1.234`, which is a thousand times more if the file has decimal commas.
    Dotted(Time),
    /// `1,234`, which may be about one or about a thousand.
    Ambiguous,
    Unreadable,
}

/// Whether a cell is one of the ways to say that there is no value.
pub fn is_absent(cell: &[u8]) -> bool {
    ["", "-", "-1", "null", "none", "na", "n/a", "nan"].iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// The value of `text[cell]` if it is one to eight digits, found without a branch on its length.
#[inline(always)]
pub fn short_number(text: &[u8], cell: &Range<usize>) -> Option<u64> {
    const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
    let missing = 8_usize.checked_sub(cell.end - cell.start).filter(|&missing| missing < 8)?;
    let digits = (u64::from_le_bytes(*text[cell.start..].first_chunk()?) ^ ZEROS) << (8 * missing);
    if (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xFFFF_FFFF)
}

impl Units {
    pub fn read(self, cell: &[u8]) -> Cell {
        let unit = if cell.contains(&b'.') || cell.contains(&b',') { self.fractional } else { self.whole };
        match Time::count(cell, unit) {
            Some(time) if could_be_grouped(cell, b'.') => Cell::Dotted(time),
            Some(time) => Cell::Time(time),
            None => {
                let read = |text| self.read_dressed(text, unit).or_else(|| in_several_units(text).map(Cell::Time));
                str::from_utf8(cell).ok().and_then(read).unwrap_or(Cell::Unreadable)
            }
        }
    }

    /// A duration with a unit, a decimal comma, grouped digits or colons.
    fn read_dressed(self, text: &str, unit: Time) -> Option<Cell> {
        if let Some((hours, (minutes, seconds))) = text.split_once(':').and_then(|(a, b)| Some((a, b.split_once(':')?)))
        {
            let seconds = Time::parse(&seconds.replace(',', "."), Time::SECOND)?;
            // .NET writes `1.02:00:00` for 26 hours, and pandas `1 days 02:00:00`.
            let (days, hours) = hours.trim().rsplit_once(['.', ' ']).unwrap_or(("0", hours));
            let hours = Time::parse(days.trim_end_matches(','), Time::DAY)? + Time::parse(hours, Time::HOUR)?;
            return Some(Cell::Time(hours + Time::parse(minutes, Time::MINUTE)? + seconds));
        }
        let text = text.replace(|sign: char| sign.is_whitespace() || matches!(sign, '\'' | '’' | '_'), "");
        let number = text.trim_end_matches(char::is_alphabetic).as_bytes();
        let (commas, points) = (text.matches(',').count(), text.matches('.').count());
        if commas == 1 && points == 0 && !self.has_semicolons && could_be_grouped(number, b',') {
            return Some(Cell::Ambiguous);
        }
        let is_comma_decimal = (commas == 1 && text.rfind(',') > text.rfind('.')) || (commas == 0 && points > 1);
        let (group, decimal) = if is_comma_decimal { (".", ',') } else { (",", '.') };
        let whole = number.split(|&byte| char::from(byte) == decimal).next()?;
        if text.contains(group) && !could_be_grouped(whole, group.as_bytes()[0]) {
            return None;
        }
        let time = Time::parse(&text.replace(group, "").replace(decimal, "."), unit)?;
        Some(if is_comma_decimal { Cell::Comma(time) } else { Cell::Time(time) })
    }
}

/// `1m30s`, as Go writes it, or ISO 8601's `PT1.5S`.
fn in_several_units(text: &str) -> Option<Time> {
    let nanos = text.trim().parse::<jiff::SignedDuration>().ok()?.as_nanos();
    nanos.try_into().ok().filter(|nanos| *nanos >= 0).map(Time)
}

/// Whether a number reads as thousands with this separator.
fn could_be_grouped(number: &[u8], separator: u8) -> bool {
    let mut groups = number.split(|&byte| byte == separator);
    let leads = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && first[0] != b'0');
    leads && number.contains(&separator) && groups.all(|group| group.len() == 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_duration() {
        let read = |text: &str, has_semicolons| Units { has_semicolons, ..Units::default() }.read(text.as_bytes());
        let time = Time(1_234_500_000);
        for text in ["1234.5", "1,234.5", "1'234.5", "1.2345 s", "1.2345E+03", "0:00:01.2345"] {
            assert_eq!(read(text, false), Cell::Time(time), "{text}");
        }
        for text in ["1234,5", "1.234,5", "1\u{202f}234,5", "1,2345s"] {
            assert_eq!(read(text, false), Cell::Comma(time), "{text}");
        }
        for text in ["1.02:00:00", "1 days 02:00:00", "1 day, 2:00:00", "26:00:00", "25h60m", "PT26H"] {
            assert_eq!(read(text, false), Cell::Time(Time(26 * Time::HOUR.0)), "{text}");
        }
        assert_eq!(read("1,234", false), Cell::Ambiguous);
        assert_eq!(read("1,234", true), Cell::Comma(Time(1_234_000)));
        assert_eq!(read("1.234", false), Cell::Dotted(Time(1_234_000)));
        for text in ["slow", "-5", "0.004, 0.005", "1.2.3", "1,2,3"] {
            assert_eq!(read(text, false), Cell::Unreadable, "{text}");
        }
    }

    #[test]
    fn short_numbers_agree_with_the_standard_parser() {
        for text in ["0", "7", "042", "99999999", "12345678", "1a", "/", ":", "1.5", " 1", "é"] {
            let padded = format!("{text},999999999");
            assert_eq!(short_number(padded.as_bytes(), &(0..text.len())), text.parse().ok(), "{text}");
        }
        assert_eq!([short_number(b"123456789", &(0..9)), short_number(b"123456789", &(0..0))], [None; 2]);
    }
}
