//! Which cells of a record are what: the user's mapping and the well-known names, settled against one file's fields.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::durations::Units;
use super::mapping::{Format, Mapping, Role};
use super::routes::Routes;
use super::stamps::Spelling;
use crate::diagnostic::{Diagnostic, Result};
use crate::time::Time;

/// The names that a role is known by, besides its own, in the form that [`simplify`] gives. The first that fits wins.
fn aliases(role: Role, format: Format) -> &'static [&'static str] {
    match (role, format) {
        (Role::Session, Format::Access) => &["host"],
        (Role::Session, Format::Har) => &["pageref"],
        (Role::Session, Format::Otlp) => &["traceid"],
        (Role::Session, _) => &["session_id", "sessionid", "case_concept_name", "case_id", "case", "c_ip"],
        (Role::Input, Format::Har) => &["request_method+request_url"],
        (Role::Input, Format::Otlp) => &["name"],
        (Role::Input, _) => &[
            "concept_name",
            "activity",
            "cs_method+cs_uri_stem",
            "cs_method+cs_uri",
            "method+path",
            "method+uri",
            "method+url",
        ],
        (Role::Output, Format::Har) => &["response_status"],
        (Role::Output, _) => &["sc_status", "status"],
        (Role::Duration, Format::Har) => &["time"],
        (Role::Duration, Format::W3c) => &["time_taken"],
        (Role::Timestamp, Format::Har) => &["starteddatetime"],
        (Role::Timestamp, Format::Otlp) => &["starttimeunixnano"],
        (Role::Timestamp, _) => {
            &["start_timestamp", "start_time", "start", "time_timestamp", "date+time", "time", "ts"]
        }
        (Role::End, Format::Otlp) => &["endtimeunixnano"],
        (Role::End, _) => &["end_timestamp", "end_time", "time_timestamp"],
        _ => &[],
    }
}

/// `Duration (ms)` as `duration_ms`.
fn simplify(name: &str) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// The name without the unit that it ends in, and that unit.
fn split_unit(name: &str) -> (String, Option<Time>) {
    let humps =
        name.char_indices().zip(name.chars().skip(1)).filter(|((_, a), b)| a.is_ascii_lowercase() && b.is_uppercase());
    let camel = humps.last().and_then(|((at, _), _)| Some((simplify(&name[..=at]), Time::unit(&name[at + 1..])?)));
    if let Some((stem, unit)) = camel {
        return (stem, Some(unit));
    }
    let name = simplify(name);
    match name.rsplit_once('_').and_then(|(stem, unit)| Some((stem, Time::unit(unit)?))) {
        Some((stem, unit)) => (stem.to_owned(), Some(unit)),
        None => (name, None),
    }
}

/// How to turn the cells of one file's records into events.
#[derive(Clone)]
pub struct Plan {
    pub format: Format,
    /// The name of each cell of a record.
    pub fields: Vec<String>,
    /// For each role, the cells that are joined to give it.
    roles: [Vec<usize>; Role::ALL.len()],
    /// How to rewrite the input, unless it is taken as it stands.
    pub routes: Option<Routes>,
    pub units: Units,
    pub spelling: Spelling,
    /// The fields that must occur and that the head of the file did not show.
    pub promised: Vec<usize>,
}

impl Plan {
    /// With `is_open`, later records may have fields that are not yet listed.
    pub fn new(format: Format, fields: Vec<String>, is_open: bool, mapping: &Mapping) -> Result<Self> {
        let (roles, promised) = Default::default();
        let (units, spelling) = (Units::default(), Spelling::new(mapping.time_format.as_deref()));
        let mut plan = Self { format, fields, roles, routes: None, units, spelling, promised };
        for (role, name) in Role::ALL {
            plan.roles[role as usize] = match mapping.fields[role as usize].as_deref().map(str::trim) {
                _ if role as usize >= Role::Wait as usize && !mapping.reads_data => Vec::new(),
                Some("") => Vec::new(),
                Some(given) => plan.named(given, is_open)?,
                None if role == Role::Id => Vec::new(),
                None => match plan.guess(role) {
                    Some(cells) => cells,
                    None if is_open && role != Role::End => {
                        plan.promised.extend((role == Role::Input).then_some(plan.fields.len()));
                        vec![plan.field(name)]
                    }
                    None => Vec::new(),
                },
            };
        }
        if plan.cells(Role::Input).is_empty() {
            return Err(Self::lacks("input", &plan.fields)
                .help("say which field is the input, as in `--map input=method+path`"));
        }
        let is_twice = |&cell: &usize| plan.fields.iter().filter(|name| **name == plan.fields[cell]).count() > 1;
        if let Some(cell) = plan.used().find(is_twice) {
            return Err(Diagnostic::new(format!("two fields are named `{}`", plan.fields[cell])));
        }
        let is_verbatim = matches!(plan.cells(Role::Input), &[cell] if simplify(&plan.fields[cell]) == "input");
        plan.routes = (!is_verbatim || mapping.routes.are_given()).then(|| mapping.routes.clone());
        plan.units = plan.duration_units(mapping);
        let stamp_unit = plan.cells(Role::Timestamp).first().and_then(|&cell| split_unit(&plan.fields[cell]).1);
        plan.spelling.assume_unit(if format == Format::Otlp { Some(Time::NANOSECOND) } else { stamp_unit });
        Ok(plan)
    }

    #[inline]
    pub fn cells(&self, role: Role) -> &[usize] {
        &self.roles[role as usize]
    }

    /// Every cell that has a role.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.roles.iter().flatten().copied()
    }

    /// Reorders the fields so that those with a role come first. Gives the old number of each.
    pub fn put_used_first(&mut self) -> Vec<usize> {
        let order: IndexSet<usize> = self.used().chain(0..self.fields.len()).collect();
        self.fields = order.iter().map(|&old| self.fields[old].clone()).collect();
        let cells = self.roles.iter_mut().flatten().chain(&mut self.promised);
        cells.for_each(|cell| *cell = order.get_index_of(cell).expect("every field has its place"));
        order.into_iter().collect()
    }

    /// The error for a field that is not there.
    pub fn lacks<'a>(field: &str, known: impl IntoIterator<Item = &'a String>) -> Diagnostic {
        Diagnostic::new(format!("there is no field `{field}`")).suggest(field, known.into_iter().map(String::as_str))
    }

    /// Each role that has a field, with that field.
    pub fn describe(&self, is_seen: impl Fn(usize) -> bool) -> BTreeMap<&'static str, String> {
        let roles = Role::ALL.iter().filter(|(role, _)| self.cells(*role).iter().any(|&cell| is_seen(cell)));
        let joined = |role| self.cells(role).iter().map(|&cell| &*self.fields[cell]).collect::<Vec<_>>().join("+");
        roles.map(|&(role, name)| (name, joined(role))).collect()
    }

    fn find(&self, name: &str) -> Option<usize> {
        let (exact, simple) = (self.fields.iter().position(|field| field == name), simplify(name));
        exact.or_else(|| self.fields.iter().position(|field| !simple.is_empty() && simplify(field) == simple))
    }

    /// The cell of a field, which is added if need be.
    fn field(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.fields.push(name.to_owned());
            self.fields.len() - 1
        })
    }

    fn named(&mut self, given: &str, is_open: bool) -> Result<Vec<usize>> {
        let is_one = self.fields.iter().any(|field| field == given);
        let mut cell = |name: &str| match self.find(name) {
            Some(cell) => Ok(cell),
            None if is_open => {
                self.promised.push(self.fields.len());
                Ok(self.field(name))
            }
            None => Err(Self::lacks(name, &self.fields)),
        };
        given.split(|character| character == '+' && !is_one).map(|name| cell(name.trim())).collect()
    }

    fn guess(&self, role: Role) -> Option<Vec<usize>> {
        let has_unit = matches!(role, Role::Duration | Role::Timestamp);
        let with_unit = || self.fields.iter().position(|field| has_unit && split_unit(field).0 == role.name());
        let own = self.find(role.name()).or_else(with_unit).map(|cell| vec![cell]);
        let joined = |alias: &&str| alias.split('+').map(|name| self.find(name)).collect::<Option<Vec<_>>>();
        let mut candidates = own.into_iter().chain(aliases(role, self.format).iter().filter_map(joined));
        let has_start =
            || self.cells(Role::Timestamp).iter().any(|&cell| simplify(&self.fields[cell]).contains("start"));
        candidates.find(|cells| !self.used().any(|cell| cells.contains(&cell)) && (role != Role::End || has_start()))
    }

    fn duration_units(&self, mapping: &Mapping) -> Units {
        let name = self.cells(Role::Duration).first().map_or("", |&cell| &self.fields[cell]);
        let (whole, fractional) = match (mapping.duration_unit.or(split_unit(name).1), simplify(name).as_str()) {
            (Some(unit), _) => (unit, unit),
            // IIS writes whole milliseconds, and the W3C draft and CloudFront write seconds with a fraction.
            (None, "time_taken") => (Time::MILLISECOND, Time::SECOND),
            (None, "request_time" | "upstream_response_time") => (Time::SECOND, Time::SECOND),
            // Apache's `%D` and nginx's `$request_time`.
            (None, "last") if self.format == Format::Access => (Time::MICROSECOND, Time::SECOND),
            _ => return Units::default(),
        };
        Units { whole, fractional, ..Units::default() }
    }
}
