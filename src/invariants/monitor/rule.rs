//! One invariant in a bank: its tally, its verdicts and their evidence.

use super::attempts::Attempts;
use super::bank::Scene;
use super::history::{History, Instant, Lapse, NONE};
use super::outcome::{Excess, Missed, Outcome, Verdict, Violation};
use crate::invariants::language::{Demand, Invariant, Name, NameSet, Share, Window};
use crate::logs::{NameId, Time};

/// A complete match: its last event, and the attempt that led there, or [`NONE`] if the match is all head.
#[derive(Clone, Copy)]
pub struct Match {
    pub session: usize,
    pub event: u32,
    pub parent: u32,
    /// The attempt that holds the `from` event, or [`NONE`].
    pub opener: u32,
}

pub struct Rule<'a> {
    pub invariant: &'a Invariant,
    /// The bounds on the durations of the head, last step first. The head is the steps before the first gap; the filter
    /// alone follows it, and it is read back from the history when it is complete.
    pub head: Vec<Window>,
    pub head_is_timed: bool,
    /// The slot of its scope. With `from`, that holds the opening event while the scope is open. With `until` alone, it is
    /// empty until the scope has closed.
    pub scope: Option<usize>,
    pub wall: bool,
    takes: Window,
    pub total: Window,
    is_forbidden: bool,
    wants_examples: bool,
    pub matches: u64,
    violations: u64,
    undecided: u64,
    examples: Vec<Violation>,
    pub news: Vec<Violation>,
}

impl<'a> Rule<'a> {
    pub fn new(invariant: &'a Invariant, mut head: Vec<Window>, scope: Option<usize>) -> Self {
        head.reverse();
        let (takes, total, is_forbidden) = match &invariant.demand {
            Demand::Reply { outputs, takes, total } => (*takes, *total, *outputs == NameSet::NONE),
            Demand::Sequel { .. } => (Window::ANY, Window::ANY, false),
        };
        let (head_is_timed, wall) = (head.iter().any(|takes| takes.is_bounded()), invariant.wall);
        let (matches, violations, undecided, examples, news) = Default::default();
        Self {
            invariant,
            head,
            head_is_timed,
            scope,
            wall,
            takes,
            total,
            is_forbidden,
            wants_examples: true,
            matches,
            violations,
            undecided,
            examples,
            news,
        }
    }

    /// Whether the head that ends at this event kept its bounds.
    #[inline]
    pub fn head_fits(&self, event: u32, history: &History) -> bool {
        let fits = |(takes, event): (&Window, u32)| history.at(event).takes().surely_in(*takes);
        !self.head_is_timed || self.head.iter().zip(history.back_from(event)).all(fits)
    }

    /// Judges the event at which matches end. The newest of them has the least total, and the oldest the greatest.
    #[inline(always)]
    pub fn judge(&mut self, [newest, oldest]: [Match; 2], output_fits: bool, attempts: &Attempts, scene: &Scene) {
        let seen = scene.history.at(newest.event);
        let has_output = seen.event.output != NameId::EMPTY;
        let wrong_output = !output_fits & (has_output | self.is_forbidden);
        let mut failed = wrong_output | seen.takes().surely_outside(self.takes);
        let mut passed = output_fits & seen.takes().surely_in(self.takes);
        let mut witness = newest;
        if self.total.is_bounded() {
            let least = self.total_of(newest, attempts, scene.history);
            let most =
                if oldest.parent == newest.parent { least } else { self.total_of(oldest, attempts, scene.history) };
            failed |= least.surely_outside(self.total) | most.surely_outside(self.total);
            passed &= least.surely_in(self.total) & most.surely_in(self.total);
            witness = if most.surely_outside(self.total) { oldest } else { newest };
        }
        self.matches += 1;
        self.violations += u64::from(failed);
        self.undecided += u64::from(!failed & !passed);
        if self.wants_examples && failed {
            self.explain_reply(witness, wrong_output, attempts, scene);
        }
    }

    #[inline]
    fn total_of(&self, found: Match, attempts: &Attempts, history: &History) -> Lapse {
        let end_of_head = attempts.trail(found.parent).last().unwrap_or(found.event);
        let first = (1..self.head.len()).fold(end_of_head, |event, _| history.at(event).previous);
        history.at(found.event).end(self.wall) - history.at(first).beginning(self.wall)
    }

    #[cold]
    fn explain_reply(&mut self, found: Match, wrong_output: bool, attempts: &Attempts, scene: &Scene) {
        let seen = scene.history.at(found.event);
        let mut missed = Vec::new();
        match &self.invariant.demand {
            _ if self.is_forbidden => missed.push(Missed::Never),
            Demand::Reply { outputs, .. } if wrong_output => {
                let observed = Name::Exact(scene.history.names[seen.event.output].to_owned()).to_string();
                missed.push(Missed::Output { observed, expected: outputs.to_string() });
            }
            _ => {}
        }
        if seen.takes().surely_outside(self.takes) {
            missed.push(Missed::Duration(Excess::new(seen.takes().least, self.takes)));
        }
        let total = self.total_of(found, attempts, scene.history);
        if self.total.is_bounded() && total.surely_outside(self.total) {
            let is_one_event = self.invariant.positions().all(|it| it.gap.is_none()) && self.head.len() == 1;
            missed.push(if is_one_event { Missed::Duration } else { Missed::Total }(Excess::new(
                total.least,
                self.total,
            )));
        }
        self.record(found, NONE, missed, attempts, scene);
    }

    /// Judges a match that waits for a sequel, at an instant when `sequel` comes or, if that is [`NONE`], when none has
    /// come yet. Says whether the wait is over.
    pub fn judge_wait(&mut self, found: Match, now: Instant, sequel: u32, attempts: &Attempts, scene: &Scene) -> bool {
        let Demand::Sequel { event, within } = &self.invariant.demand else { return true };
        let trigger = scene.history.at(found.event);
        let waited = now - trigger.end(self.wall);
        if waited.least <= *within {
            let is_sure = || event.output == NameSet::ANY || scene.history.at(sequel).event.output != NameId::EMPTY;
            self.undecided += u64::from(sequel != NONE && !(waited.is_exact && is_sure()));
            return sequel != NONE;
        }
        self.violations += 1;
        let is_early = |last: &Violation| (trigger.event.file, trigger.event.line) < last.order;
        if self.wants_examples || self.examples.last().is_some_and(is_early) {
            let observed: Option<Time> = (sequel != NONE).then_some(waited.least);
            let missed = Missed::Sequel { expected: event.to_string(), within: *within, observed };
            self.record(found, sequel, vec![missed], attempts, scene);
        }
        true
    }

    /// Counts matches whose session has ended before their sequel was due.
    pub fn abandon(&mut self, count: usize) {
        self.undecided += count as u64;
    }

    /// Single violations are no news if a share of them is allowed.
    #[inline]
    fn is_live(&self, scene: &Scene) -> bool {
        scene.options.live && self.invariant.share == Share::ALL
    }

    fn record(&mut self, found: Match, sequel: u32, missed: Vec<Missed>, attempts: &Attempts, scene: &Scene) {
        let mut events: Vec<u32> = std::iter::once(found.event).chain(attempts.trail(found.parent)).collect();
        events.extend(scene.history.back_from(events[events.len() - 1]).take(self.head.len()).skip(1));
        events.extend(attempts.trail(found.opener));
        events.sort_unstable();
        events.dedup(); // an empty `*` at the start begins with the event that ends it
        events.extend((sequel != NONE).then_some(sequel));
        let last = scene.history.at(found.event).event;
        let violation = Violation {
            file: scene.history.entry(found.event).file,
            line: last.line,
            session: scene.sessions.name(found.session).to_owned(),
            reason: missed.iter().map(Missed::to_string).collect::<Vec<_>>().join("; "),
            missed,
            events: events.into_iter().map(|event| scene.history.entry(event)).collect(),
            order: (last.file, last.line),
        };
        if self.is_live(scene) {
            self.news.push(violation.clone());
        }
        let place = self.examples.partition_point(|example| example.order <= violation.order);
        self.examples.insert(place, violation);
        self.examples.truncate(scene.options.examples);
        self.wants_examples = self.is_live(scene) || self.examples.len() < scene.options.examples;
    }

    /// The tally, with so many matches still waiting for a sequel.
    pub fn outcome(&self, waiting: usize) -> Outcome {
        let undecided = self.undecided + waiting as u64;
        let verdict = match self.matches - undecided {
            decided if !self.invariant.share.tolerates(self.violations, decided) => Verdict::Violated,
            0 if undecided > 0 => Verdict::Undecided,
            0 if !self.is_forbidden => Verdict::Unmatched,
            _ => Verdict::Passed,
        };
        Outcome {
            name: self.invariant.title(),
            invariant: self.invariant.text(),
            verdict,
            matches: self.matches,
            violations: self.violations,
            undecided,
            examples: self.examples.clone(),
            absent: Vec::new(),
        }
    }
}
