//! Times as people write them. Inside the program they are milliseconds.

const UNITS: [(&str, f64); 6] =
    [("h", 3_600_000.0), ("min", 60_000.0), ("s", 1000.0), ("ms", 1.0), ("us", 0.001), ("µs", 0.001)];

/// The milliseconds in a literal such as `30s` or `1.5 min`, to the nearest microsecond.
pub fn parse(text: &str) -> Option<f64> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let (_, scale) = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim_start()))?;
    Some((number.parse::<f64>().ok()? * scale * 1000.0).round() / 1000.0).filter(|time| time.is_finite())
}

/// A time given on the command line: a literal, or a plain number of milliseconds.
pub fn argument(text: &str) -> Result<f64, String> {
    let plain = || text.parse().ok().filter(|time: &f64| *time >= 0.0 && time.is_finite());
    parse(text).or_else(plain).ok_or_else(|| "write milliseconds, or a number with us, ms, s, min or h".into())
}

/// The time in the largest unit that keeps it short and exact: `15min`, `10.1s`, `250ms`.
pub fn show(milliseconds: f64) -> String {
    let microseconds = (milliseconds * 1000.0).round();
    let suits = |&&(unit, scale): &&(&str, f64)| {
        milliseconds >= scale && microseconds % (if unit == "s" { 1000.0 } else { scale * 1000.0 }) == 0.0
    };
    let (unit, scale) = UNITS[..3].iter().find(suits).unwrap_or(&("ms", 1.0));
    format!("{}{unit}", microseconds / (scale * 1000.0))
}

#[cfg(test)]
mod tests {
    use super::*;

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
