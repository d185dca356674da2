//! Timestamps in the spellings that logs and spreadsheets use. One without an offset is taken as UTC.

use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::tz::Offset;

use crate::time::{Time, digits};

/// Dates that are written as one number, by their length.
const COMPACT: [(usize, &str); 4] = [(8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S"), (17, "%Y%m%d%H%M%S%f")];

/// Names of time zones, by their hours east of UTC.
const ZONES: [(i64, &str); 14] = [
    (-8, "pst"),
    (-7, "pdt mst"),
    (-6, "mdt cst"),
    (-5, "cdt est"),
    (-4, "edt"),
    (0, "wet"),
    (1, "west bst cet mez"),
    (2, "cest mesz eet"),
    (3, "eest msk"),
    (9, "jst kst"),
    (10, "aest"),
    (11, "aedt"),
    (12, "nzst"),
    (13, "nzdt"),
];

/// What cannot be told from one timestamp alone, and is learnt from the head of a file unless the user says.
#[derive(Clone, Default)]
pub struct Spelling {
    /// A layout in the manner of `strptime`.
    layout: Option<String>,
    /// What a bare number counts.
    unit: Option<Time>,
    /// Whether `01/02/2024` is the first of February.
    day_first: Option<bool>,
    /// The name of a zone whose offset is not known. Times in it can be compared with each other, and with no others.
    zone: Option<String>,
}

impl Spelling {
    /// From the value of `--time-format`.
    pub fn new(format: Option<&str>) -> Self {
        let layout = format.filter(|format| format.contains('%')).map(str::to_owned);
        Self { layout, unit: format.and_then(Time::unit), ..Self::default() }
    }

    pub fn assume_unit(&mut self, unit: Option<Time>) {
        self.unit = self.unit.or(unit);
    }
}

/// Why a timestamp was not read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Unreadable,
    /// Either number could be the month.
    Ambiguous,
}

/// Reads timestamps, and learns their spelling as it goes.
pub struct Stamps {
    pub spelling: Spelling,
    /// The last ISO date and its midnight.
    day: ([u8; 10], Time),
    /// The last timestamp in any other spelling. A busy log repeats it many times.
    last: (Vec<u8>, Time),
}

impl Stamps {
    pub fn new(spelling: Spelling) -> Self {
        Self { spelling, day: (*b"1970-01-01", Time::ZERO), last: (b"0:00".to_vec(), Time::ZERO) }
    }

    #[inline]
    pub fn read(&mut self, text: &[u8]) -> Result<Time, Fault> {
        if self.spelling.layout.is_none()
            && let Some(time) = if text.get(4) == Some(&b'-') { self.iso(text) } else { self.number(text) }
        {
            return Ok(time);
        }
        if self.last.0 != text {
            let spelt = str::from_utf8(text).map_err(|_| Fault::Unreadable)?;
            let time = match &self.spelling.layout {
                Some(layout) => by_layout(layout, spelt).ok_or(Fault::Unreadable)?,
                None => self.in_words(spelt)?,
            };
            self.last = (text.to_vec(), time);
        }
        Ok(self.last.1)
    }

    /// A count since 1970 in the unit that its size suggests, or else milliseconds since anything.
    #[inline]
    fn number(&mut self, text: &[u8]) -> Option<Time> {
        if let Some(unit) = self.spelling.unit {
            return Time::count(text, unit);
        }
        let compact = COMPACT.iter().find(|(length, _)| text.len() == *length && matches!(&text[..2], b"19" | b"20"));
        if let Some((layout, time)) =
            compact.and_then(|&(_, it)| Some((it, by_layout(it, str::from_utf8(text).ok()?)?)))
        {
            self.spelling.layout = Some(layout.into());
            return Some(time);
        }
        let unit = match str::from_utf8(text).ok()?.parse::<f64>().ok()? {
            // Perhaps a spreadsheet's count of days.
            number @ 36_500.0..55_000.0 if number.fract() != 0.0 => return None,
            1e8..9e9 => Time::SECOND,
            1e14..1e17 => Time::MICROSECOND,
            1e17.. => Time::NANOSECOND,
            _ => Time::MILLISECOND,
        };
        Time::count(text, unit).inspect(|_| self.spelling.unit = Some(unit))
    }

    #[inline]
    fn iso(&mut self, text: &[u8]) -> Option<Time> {
        let (date, [b'T' | b' ', clock @ ..]) = text.split_first_chunk::<10>()? else { return None };
        if *date != self.day.0 {
            self.day = (*date, midnight(str::from_utf8(date).ok()?.parse().ok()?)?);
        }
        let (time, rest) = time_of_day(clock)?;
        Some(self.day.1 + time - offset(rest)?)
    }

    /// Any date of numbers and English month names, before, after or around a time of day.
    fn in_words(&mut self, text: &str) -> Result<Time, Fault> {
        let text = text.trim_matches(['[', ']']).to_lowercase();
        if let Some(time) = Some(&text).filter(|text| !text.contains([':', ' '])).and_then(|text| {
            let text = text.replace(',', ".");
            self.number(text.as_bytes()).or_else(|| by_layout("%Y%m%dt%H%M%S%.f", text.trim_end_matches('z')))
        }) {
            return Ok(time);
        }
        let (date, time, zone) = split_time(&text).ok_or(Fault::Unreadable)?;
        if *self.spelling.zone.get_or_insert_with(|| zone.into()) != zone {
            return Err(Fault::Unreadable);
        }
        Ok(midnight(self.date(&date, text.contains(':'))?).ok_or(Fault::Unreadable)? + time)
    }

    fn date(&mut self, text: &str, has_time: bool) -> Result<Date, Fault> {
        const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
        let mut words = text.split(|character: char| !character.is_alphabetic());
        let month = words.find_map(|word| MONTHS.iter().position(|month| word.starts_with(month)));
        let numbers = text.split(|character: char| !character.is_ascii_digit()).filter(|number| !number.is_empty());
        let is_year_first = numbers.clone().next().is_some_and(|first| first.len() == 4);
        let numbers: Vec<i16> = numbers.map(str::parse).collect::<Result<_, _>>().map_err(|_| Fault::Unreadable)?;
        let (year, month, day) = match (month.map(|index| index as i16 + 1), numbers.as_slice()) {
            (None, []) if has_time => (1970, 1, 1),
            // Syslog gives no year, so this one has a 29 February.
            (Some(month), &[day]) => (1972, month, day),
            (Some(month), &[year, day]) | (None, &[year, month, day]) if is_year_first => (year, month, day),
            (Some(month), &[day, year]) => (year, month, day),
            (None, &[first, second, year]) => {
                let evident = (first > 12 || text.contains('.')).then_some(true).or((second > 12).then_some(false));
                self.spelling.day_first = self.spelling.day_first.or(evident);
                let day_first = self.spelling.day_first.ok_or(Fault::Ambiguous)?;
                if day_first { (year, second, first) } else { (year, first, second) }
            }
            _ => return Err(Fault::Unreadable),
        };
        let year = year
            + if is_year_first {
                0
            } else if year < 69 {
                2000
            } else if year < 100 {
                1900
            } else {
                0
            };
        let date = || Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
        date().ok_or(Fault::Unreadable)
    }
}

fn midnight(date: Date) -> Option<Time> {
    Offset::UTC.to_timestamp(date.into()).ok()?.as_nanosecond().try_into().ok().map(Time)
}

/// `9:05`, `09:05:07` or `09:05:07.25`, and what follows it.
#[inline]
fn time_of_day(text: &[u8]) -> Option<(Time, &[u8])> {
    let (hours @ 0..=24, [b':', rest @ ..]) = digits(text, 2) else { return None };
    let (minutes, rest) = digits(rest, 2);
    let (seconds, mut rest) = rest.strip_prefix(b":").map_or((0, rest), |rest| digits(rest, 2));
    let mut nanos = 0;
    if let [b'.' | b',', fraction @ ..] = rest {
        (nanos, rest) = digits(fraction, 9);
        nanos *= 10_u64.pow(9 - (fraction.len() - rest.len()) as u32);
        rest = digits(rest, 18).1;
    }
    let time = Time(((hours * 60 + minutes) * 60 + seconds) as i64 * Time::SECOND.0 + nanos as i64);
    (minutes < 60 && seconds <= 60).then_some((time, rest))
}

/// Nothing, `Z`, `+01`, `-0400` or `+05:30`.
#[inline]
fn offset(text: &[u8]) -> Option<Time> {
    let [sign @ (b'+' | b'-'), rest @ ..] = text else { return matches!(text, [] | [b'Z']).then_some(Time::ZERO) };
    let (hours, rest) = digits(rest, 2);
    let (minutes, []) = digits(rest.strip_prefix(b":").unwrap_or(rest), 2) else { return None };
    Some(Time((hours * 60 + minutes) as i64 * Time::MINUTE.0 * if *sign == b'-' { -1 } else { 1 }))
}

/// Takes the time of day, with its half of the day and its offset, out of a text in lower case. Also gives the name
/// of its zone, if that has no known offset.
fn split_time(text: &str) -> Option<(String, Time, &str)> {
    // Access logs put a colon between the year and the hour.
    let before = |colon: usize| text[..colon].trim_end_matches(|character: char| character.is_ascii_digit()).len();
    let mut starts = text.match_indices(':').map(|(colon, _)| (before(colon), colon));
    let Some((start, _)) = starts.find(|(start, colon)| (1..=2).contains(&(colon - start))) else {
        return Some((text.to_owned(), Time::ZERO, ""));
    };
    let (mut time, rest) = time_of_day(&text.as_bytes()[start..])?;
    let (mut date, mut shift, mut zone) = (text[..start].to_owned(), None, "");
    for word in text[text.len() - rest.len()..].split_whitespace() {
        let half = Time(12 * Time::HOUR.0);
        match word.replace('.', "").trim_start_matches("gmt").trim_start_matches("utc") {
            "am" => time = Time(time.0 % half.0),
            "pm" => time = Time(time.0 % half.0) + half,
            signed if signed.starts_with(['+', '-']) => shift = Some(offset(signed.split('[').next()?.as_bytes())?),
            name if is_zone(name) => zone = word,
            other => date = format!("{date} {other}"),
        }
    }
    let named = ZONES.iter().find(|(_, names)| names.split(' ').any(|name| name == zone));
    Some(match shift.or(named.map(|(hours, _)| Time(hours * Time::HOUR.0))) {
        Some(shift) => (date, time - shift, ""),
        None => (date, time, zone),
    })
}

fn is_zone(word: &str) -> bool {
    let is_short_name = (3..=5).contains(&word.len()) && (word.ends_with(['t', 'z']) || word == "msk");
    is_short_name && word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !["sat", "oct", "sept"].contains(&word)
}

fn by_layout(layout: &str, text: &str) -> Option<Time> {
    let parts = strtime::parse(layout, text).ok()?;
    if let Ok(timestamp) = parts.to_timestamp() {
        return timestamp.as_nanosecond().try_into().ok().map(Time);
    }
    let undated = || Date::new(1972, parts.month().unwrap_or(1), parts.day().unwrap_or(1));
    let time = parts.to_time().unwrap_or_default().duration_since(jiff::civil::Time::midnight());
    Some(midnight(parts.to_date().or_else(|_| undated()).ok()?)? + Time(time.as_nanos() as i64))
}

/// A timestamp for people: a date in UTC, or a time if it evidently counts from the start of the log.
pub fn show_timestamp(time: Time) -> String {
    match jiff::Timestamp::from_nanosecond(time.0.into()) {
        Ok(timestamp) if time.0.abs() > 365 * Time::DAY.0 => timestamp.to_string(),
        _ => time.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(format: Option<&str>, text: &str) -> Result<String, Fault> {
        Stamps::new(Spelling::new(format)).read(text.as_bytes()).map(show_timestamp)
    }

    #[test]
    fn every_spelling_gives_the_same_instant() {
        for text in [
            "2016-03-13T22:49:12Z",
            "2016-03-14 04:19:12.000+05:30",
            "2016-03-13 22:49:12,000 UTC",
            "2016/3/13 22:49:12",
            "13/Mar/2016:18:49:12 -0400",
            "Sun Mar 13 22:49:12 2016",
            "Sun, 13 Mar 2016 22:49:12 GMT",
            "March 13, 2016 10:49:12 PM",
            "3/13/16 10:49:12 pm",
            "13/03/2016 22:49:12",
            "13.03.2016 22:49:12",
            "13-Mar-16 22:49:12",
            "20160313T224912Z",
            "20160313224912",
            "20160313224912000",
            "2016-03-13 23:49:12 CET",
            "Sun Mar 13 18:49:12 EDT 2016",
            "2016-03-14 04:19:12 +0530 IST",
            "1457909352",
            "1457909352,0",
            "1457909352000",
            "1457909352000000",
            "1457909352000000000",
        ] {
            assert_eq!(read(None, text).as_deref(), Ok("2016-03-13T22:49:12Z"), "{text}");
        }
        assert_eq!(read(Some("%m/%d/%Y %H.%M"), "01/02/2024 12.30").as_deref(), Ok("2024-01-02T12:30:00Z"));
        assert_eq!(read(None, "12:21:46.284771").as_deref(), Ok("44506284.771ms"));
        assert_eq!([read(None, "1500"), read(Some("s"), "1.5")], [Ok("1.5s".into()), Ok("1.5s".into())]);
    }

    #[test]
    fn nothing_is_guessed() {
        assert_eq!(read(None, "01/02/2024 10:00"), Err(Fault::Ambiguous));
        for text in
            ["soon", "45296.375", "2016-02-30 10:00:00", "2016-03-13 25:00", "0001-01-01T00:00:00", "13 März 2016"]
        {
            assert_eq!(read(None, text), Err(Fault::Unreadable), "{text}");
        }
        assert_eq!(read(None, "20240131").as_deref(), Ok("2024-01-31T00:00:00Z"));
        let mut stamps = Stamps::new(Spelling::default());
        assert!(stamps.read(b"2024-01-31 09:00 IST").is_ok() && stamps.read(b"2024-01-31 09:00 IDT").is_err());
        let mut stamps = Stamps::new(Spelling::default());
        stamps.read(b"13/01/2024").unwrap();
        assert_eq!(stamps.read(b"01/02/2024").map(show_timestamp).as_deref(), Ok("2024-02-01T00:00:00Z"));
        assert_eq!(stamps.read(b"01/13/2024"), Err(Fault::Unreadable));
    }
}
