//! What an invariant is, and what it means.
//!
//! The core is from Andrés, Merayo and Núñez, on passive testing with timed invariants: a body of steps, and a demand on
//! the event at which the body ends. An attempt to match the body begins at every event of a session and moves along
//! [`Invariant::positions`], one event at a time, with no second try. Anything off in the body ends the attempt quietly.
//!
//! Every event has a beginning and an end on the invariant's clock. By default that clock is the sum of the session's
//! durations. With [`Invariant::wall`], both are the event's timestamp.

use crate::logs::Time;
use crate::source::Place;

/// A closed interval of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub low: Time,
    pub high: Time,
}

impl Window {
    pub const ANY: Self = Self::up_to(Time::FOREVER);

    pub const fn up_to(high: Time) -> Self {
        Self { low: Time::ZERO, high }
    }

    #[inline]
    pub fn contains(self, time: Time) -> bool {
        (self.low <= time) & (time <= self.high)
    }

    #[inline]
    pub fn is_bounded(self) -> bool {
        self != Self::ANY
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The times that lie in both, if there are any.
    pub fn overlap(self, other: Self) -> Option<Self> {
        Some(Self { low: self.low.max(other.low), high: self.high.min(other.high) })
            .filter(|both| both.low <= both.high)
    }

    /// The least window that covers both.
    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// The sums of a time from each.
impl std::ops::Add for Window {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }
}

/// A name of an input or output, or a family of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Name {
    Exact(String),
    /// `"GET /api/*"`: two or more pieces, with any text between them.
    Glob(Vec<String>),
    /// `5xx`: the three-digit statuses that begin with this digit, also as in `500.0` or `503 Busy`, and that very text.
    Hundred(char),
}

impl Name {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == name,
            Self::Glob(pieces) => {
                let [first, middle @ .., last] = pieces.as_slice() else { return false };
                let inner = name.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
                middle.iter().fold(inner, |rest, piece| Some(rest?.split_once(piece.as_str())?.1)).is_some()
            }
            Self::Hundred(digit) => name.strip_prefix(*digit).is_some_and(|rest| match rest.as_bytes() {
                [b'0'..=b'9', b'0'..=b'9', after @ ..] => {
                    matches!(after, [] | b".0" | [b' ', b'A'..=b'Z' | b'a'..=b'z', ..])
                }
                other => other.eq_ignore_ascii_case(b"xx"),
            }),
        }
    }
}

/// `a`, `{a, b}`, `!{a, b}`, `?` or `never`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NameSet {
    pub negated: bool,
    pub names: Vec<Name>,
}

impl NameSet {
    pub const ANY: Self = Self { negated: true, names: Vec::new() };
    pub const NONE: Self = Self { negated: false, names: Vec::new() };

    /// Exactly these names, whatever characters they hold.
    pub fn of(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { negated: false, names: names.into_iter().map(|name| Name::Exact(name.into())).collect() }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.iter().any(|member| member.matches(name)) != self.negated
    }
}

/// `input/output`: a kind of event.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub input: NameSet,
    pub output: NameSet,
}

/// A step of a body as it is written: `*/[gap], 5 times input/output/[takes] within span`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// The `*` before the step, if it has one.
    pub gap: Option<Window>,
    pub event: Pattern,
    pub takes: Window,
    /// The step so many times, with an unbounded `*` between them.
    pub times: usize,
    /// Bounds the repetitions, from the beginning of the first to the end of the last.
    pub span: Window,
}

impl Step {
    /// A single step without a `*` or bounds.
    pub fn new(input: NameSet, output: NameSet) -> Self {
        Self { gap: None, event: Pattern { input, output }, takes: Window::ANY, times: 1, span: Window::ANY }
    }
}

/// One event of a match: a [`Step`] with its repetitions written out.
#[derive(Clone, Copy, Debug)]
pub struct Position<'a> {
    /// Without a gap, the very next event must fit. With one, the attempt waits for the first event whose *input* fits,
    /// and the time from the end of the previous position to that event's beginning must lie in the window. A gap at
    /// the first position runs from the beginning of any event so far, this one included.
    pub gap: Option<Window>,
    pub event: &'a Pattern,
    pub takes: Window,
    /// The time from the beginning of the position so many back to the end of this one must lie in the window. Spans
    /// never overlap.
    pub span: Option<(usize, Window)>,
}

/// What must be so when the body has matched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Demand {
    /// `-> outputs/[takes] |> [total]`, on the last event of the body, whose step names an input and nothing more.
    /// The total runs from the beginning of the match to its end.
    Reply { outputs: NameSet, takes: Window, total: Window },
    /// `=> event within time`: some later event of this kind ends at most so long after the end of the match.
    Sequel { event: Pattern, within: Time },
}

/// A share of the matches, in millionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Share(pub u32);

impl Share {
    pub const ALL: Self = Self(1_000_000);

    /// Whether so many violations leave this share of the matches sound.
    pub fn tolerates(self, violations: u64, matches: u64) -> bool {
        u128::from(matches - violations) * u128::from(Self::ALL.0) >= u128::from(matches) * u128::from(self.0)
    }
}

/// One line of a file of invariants.
#[derive(Clone, Debug)]
pub struct Invariant {
    pub name: Option<String>,
    /// `99% of`: how many of the matches must meet the demand.
    pub share: Share,
    /// Never empty.
    pub body: Vec<Step>,
    pub demand: Demand,
    /// Matches count only if they end after such an event, and before the next `until`. Without it, they count from the
    /// start of the session.
    pub from: Option<Pattern>,
    /// Matches that end at or after such an event do not count, until after the next `from`.
    pub until: Option<Pattern>,
    /// Whether gaps, spans, totals and `within` are differences of timestamps. `takes` is always a duration.
    pub wall: bool,
    /// Where it was written, without its name.
    pub place: Option<Place>,
}

impl Invariant {
    /// An invariant without a name, a share or a scope, on the clock of durations.
    pub fn new(body: Vec<Step>, demand: Demand) -> Self {
        Self { name: None, share: Share::ALL, body, demand, from: None, until: None, wall: false, place: None }
    }

    /// What reports call it: its name, or else its text.
    pub fn title(&self) -> String {
        self.name.clone().unwrap_or_else(|| self.text())
    }

    /// The invariant without its name, as it was written.
    pub fn text(&self) -> String {
        match &self.place {
            Some(place) => place.text().to_owned(),
            None => Self { name: None, ..self.clone() }.to_string(),
        }
    }

    /// The events of a match, in order.
    pub fn positions(&self) -> impl Iterator<Item = Position<'_>> {
        self.body.iter().flat_map(|step| {
            (0..step.times).map(move |round| Position {
                gap: if round == 0 { step.gap } else { Some(Window::ANY) },
                event: &step.event,
                takes: step.takes,
                span: (round > 0 && round + 1 == step.times && step.span.is_bounded()).then_some((round, step.span)),
            })
        })
    }

    /// Every kind of event that it mentions.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let sequel = if let Demand::Sequel { event, .. } = &self.demand { Some(event) } else { None };
        self.body.iter().map(|step| &step.event).chain(sequel).chain(&self.from).chain(&self.until)
    }

    /// Every set of outputs that it mentions.
    pub fn outputs(&self) -> impl Iterator<Item = &NameSet> {
        let demanded = if let Demand::Reply { outputs, .. } = &self.demand { Some(outputs) } else { None };
        self.patterns().map(|pattern| &pattern.output).chain(demanded)
    }

    /// Whether it bounds a gap, a span, the total or a sequel.
    pub fn reads_clock(&self) -> bool {
        let in_body = self.body.iter().any(|step| step.gap.is_some_and(Window::is_bounded) || step.span.is_bounded());
        in_body || !matches!(self.demand, Demand::Reply { total: Window::ANY, .. })
    }

    /// Whether a verdict can depend on a duration.
    pub fn reads_durations(&self) -> bool {
        let demanded = matches!(self.demand, Demand::Reply { takes, .. } if takes.is_bounded());
        demanded || self.body.iter().any(|step| step.takes.is_bounded()) || (self.reads_clock() && !self.wall)
    }
}
