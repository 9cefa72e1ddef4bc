//! Dates as they stand in tables. Whether 01/02/2024 is in January is settled by the whole column, or refused.

use jiff::civil::{Date, date};
use jiff::fmt::strtime;
use jiff::{Timestamp, ToSpan, tz::TimeZone};

use super::quote;

/// Reads the dates of one column.
pub struct Dates<'a> {
    format: Option<&'a str>,
    day_first: Option<bool>,
}

impl<'a> Dates<'a> {
    /// Follows `format` if there is one, and else what `column` shows.
    pub fn new<'b>(format: Option<&'a str>, mut column: impl Iterator<Item = &'b str>) -> Self {
        let day_first = column.find_map(|text| match year_last(text)? {
            (13.., ..) => Some(true),
            (_, 13.., _) => Some(false),
            _ => text.split(' ').next()?.contains('.').then_some(true),
        });
        Self { format, day_first }
    }

    /// The day that `text` names. A month or a year stands for its first day.
    pub fn parse(&self, text: &str) -> Result<Date, String> {
        let advice = "set `date_format`, such as \"%d/%m/%Y\", or write dates as 2024-01-31";
        let found = match (self.format.and_then(|format| formatted(text, format)), year_last(text)) {
            (Some(found), _) => Some(found),
            (None, Some(_)) if self.format.is_some() => None,
            (None, Some((first, second, year))) => match self.day_first {
                None if first != second => {
                    return Err(format!("the date {} may start with the day or the month; {advice}", quote(text)));
                }
                Some(false) => Date::new(year, first, second).ok(),
                _ => Date::new(year, second, first).ok(),
            },
            (None, None) => numeric(text).or_else(|| year_first(text)).or_else(|| {
                let worded = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y"];
                worded.iter().find_map(|format| formatted(text, format)).filter(|found| found.year() >= 1900)
            }),
        };
        found.ok_or_else(|| format!("{} cannot be read as a date; {advice}", quote(text)))
    }
}

/// The day, in UTC, of a time in seconds since 1970.
pub fn from_unix(seconds: i64) -> Option<Date> {
    Some(TimeZone::UTC.to_datetime(Timestamp::from_second(seconds).ok()?).date())
}

fn formatted(text: &str, format: &str) -> Option<Date> {
    let parts = strtime::parse(format, text).ok()?;
    parts.to_date().ok().or_else(|| Date::new(parts.year()?, parts.month().unwrap_or(1), parts.day().unwrap_or(1)).ok())
}

/// The numbers before any time of day.
fn parts(text: &str) -> Vec<&str> {
    text.split([' ', 'T', ',']).next().unwrap_or_default().split(['-', '/', '.']).collect()
}

fn year_last(text: &str) -> Option<(i8, i8, i16)> {
    let [first, second, year] = parts(text)[..] else { return None };
    Some((first.parse().ok()?, second.parse().ok()?, year.parse().ok().filter(|&year| year >= 1900)?))
}

fn year_first(text: &str) -> Option<Date> {
    let (year, month, day) = match parts(text)[..] {
        [year, month] => (year, month, "1"),
        [year, month, day] => (year, month, day),
        _ => return None,
    };
    Date::new(year.parse().ok().filter(|&year| year >= 1900)?, month.parse().ok()?, day.parse().ok()?).ok()
}

/// A bare number, told by its length: a year, a spreadsheet's day number, 202401, 20240131, or Unix time.
fn numeric(text: &str) -> Option<Date> {
    let digits = text.strip_suffix(".0").unwrap_or(text);
    let number: i64 = digits.parse().ok().filter(|&number| number > 0)?;
    match digits.len() {
        4 => formatted(digits, "%Y"),
        5 => date(1899, 12, 30).checked_add(number.days()).ok(),
        6 => formatted(digits, "%Y%m"),
        8 => formatted(digits, "%Y%m%d"),
        9 | 10 => from_unix(number),
        12 | 13 => from_unix(number / 1000),
        _ => None,
    }
}
