//! Data at the edges: the arguments and waits for a step at which a system is most likely to differ from its model.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::explore::Move;
use crate::model::{Attempt, Configuration, Data, Domain, Model, TransitionId};
use crate::script::{Comparison, Expr, Interval, Kind, Logic, Script, Span, Value};
use crate::solve::keep_margin;

/// The most constants of a model, and values of a configuration, that serve as landmarks.
const MOST_LANDMARKS: usize = 200;
/// Where machine integers overflow.
const WORD_LIMITS: [f64; 6] = [128.0, 256.0, 32_768.0, 65_536.0, 2_147_483_648.0, 4_294_967_296.0];

/// A place where the tester has a choice: an argument by position, or the wait.
pub type Site = Option<usize>;

pub struct Probes<'a> {
    model: &'a Model,
    /// How far a wait keeps from a limit: nothing on a fake clock.
    margin: f64,
    constants: IndexSet<Value>,
}

pub fn sites(model: &Model, id: TransitionId) -> impl Iterator<Item = Site> {
    let rules = &model[id].rules;
    let is_free = move |&position: &usize| {
        rules.fixed(position).is_none() && model.parameters(id)[position].domain != Domain::Absent
    };
    let waits = model.is_timed() && rules.timeout.is_none();
    (0..model.parameters(id).len()).filter(is_free).map(Some).chain(waits.then_some(None))
}

pub fn get(data: &Data, site: Site) -> Value {
    site.map_or(Value::Number(data.wait), |position| data.args[position].clone())
}

pub fn with(data: &Data, site: Site, value: Value) -> Data {
    let mut data = data.clone();
    match site {
        Some(position) => data.args[position] = value,
        None => data.wait = value.to_number(),
    }
    data
}

impl<'a> Probes<'a> {
    pub fn new(model: &'a Model, margin: f64) -> Self {
        let written = model.scripts().flat_map(|script| script.root.walk()).filter_map(|node| match &node.kind {
            Kind::Constant(value @ (Value::Number(_) | Value::Text(_))) => Some(value.clone()),
            _ => None,
        });
        let domains =
            model.inputs.iter().flat_map(|input| &input.parameters).flat_map(|parameter| match parameter.domain {
                Domain::Whole(low, high) | Domain::Real(low, high) => vec![low.into(), high.into()],
                _ => Vec::new(),
            });
        let mut constants: IndexSet<Value> = written.chain(domains).chain(landmarks(&model.start())).collect();
        constants.truncate(MOST_LANDMARKS);
        Self { model, margin, constants }
    }

    pub fn is_valid(&self, at: &Configuration, id: TransitionId, data: &Data) -> bool {
        let margin = if data.wait > 0.0 { self.margin / 2.0 } else { 0.0 };
        self.model.step_with_margin(&mut at.clone(), id, data, margin).is_ok()
    }

    /// The moves with their waits away from the limits, where a real clock would give no verdict.
    pub fn with_margin(&self, moves: Vec<Move>) -> Vec<Move> {
        if self.margin == 0.0 {
            moves
        } else {
            keep_margin(self.model, &moves.into_iter().collect(), self.margin).moves()
        }
    }

    /// Where moves lead from a reset, if they are valid.
    pub fn end_of(&self, moves: &[Move]) -> Option<Configuration> {
        let mut at = self.model.start();
        moves.iter().all(|(id, data)| self.model.step(&mut at, *id, data).is_ok()).then_some(at)
    }

    /// Variants of `base` on either side of each comparison that decides the step, and just before each timeout.
    pub fn tight(&self, at: &Configuration, id: TransitionId, base: &Data) -> Vec<Data> {
        let at_site = |site| {
            let unit = self.unit(id, site);
            let near = self
                .turning_points(at, id, base, site)
                .into_iter()
                .flat_map(move |point| [point, point - unit, point + unit]);
            near.map(move |number| with(base, site, number.into()))
        };
        self.valid(at, id, base, sites(self.model, id).flat_map(at_site))
    }

    /// The tight variants of `base`, and then those near any limit or constant of the model.
    pub fn all(&self, at: &Configuration, id: TransitionId, base: &Data) -> Vec<Data> {
        let at_site = |position: usize| {
            let domain = &self.model.parameters(id)[position].domain;
            let mut marks: Vec<Value> =
                self.turning_points(at, id, base, Some(position)).into_iter().map(Value::from).collect();
            marks.extend(self.constants.iter().cloned().chain(landmarks(at)));
            marks.extend(self.landings(at, id, base, position).into_iter().map(Value::from));
            edges(domain, &marks).into_iter().map(move |value| with(base, Some(position), value))
        };
        let others = sites(self.model, id).flatten().flat_map(at_site);
        self.valid(at, id, base, self.tight(at, id, base).into_iter().chain(others))
    }

    /// The members of a parameter's domain at its limits and at the model's constants, wherever the test stands.
    pub fn constant_values(&self, domain: &Domain) -> Vec<Value> {
        edges(domain, &Vec::from_iter(self.constants.iter().cloned()))
    }

    fn valid(&self, at: &Configuration, id: TransitionId, base: &Data, all: impl Iterator<Item = Data>) -> Vec<Data> {
        let mut seen = IndexSet::from([(base.wait.to_bits(), base.args.clone())]);
        all.filter(|data| seen.insert((data.wait.to_bits(), data.args.clone())) && self.is_valid(at, id, data))
            .collect()
    }

    /// The least step away from a limit.
    fn unit(&self, id: TransitionId, site: Site) -> f64 {
        match site.map(|position| &self.model.parameters(id)[position].domain) {
            None => self.margin.max(1.0),
            Some(Domain::Real(..)) => 0.001,
            _ => 1.0,
        }
    }

    /// The numbers at which the two sides of a comparison meet, or a timeout falls due.
    fn turning_points(&self, at: &Configuration, id: TransitionId, base: &Data, site: Site) -> Vec<f64> {
        let (model, Value::Number(start)) = (self.model, get(base, site)) else { return Vec::new() };
        let same_input = model.leaving(at.state).iter().filter(|&&other| model[other].input == model[id].input);
        let scripts = same_input.flat_map(|&other| model[other].rules.guard.iter()).chain(model[id].rules.effects());
        let mut points = Vec::new();
        for script in
            scripts.chain(model[id].rules.outputs.iter().flatten().chain(&model[id].rules.returns).map(|it| &it.1))
        {
            for node in script.root.walk() {
                let Kind::Compare(_, pair) = &node.kind else { continue };
                for end in [|it: Interval| it.low, |it: Interval| it.high] {
                    let gap = |number: f64| {
                        let data = with(base, site, number.into());
                        let attempt = Attempt::new(model, at, id, Interval::point(data.wait), &data.args).ok()?;
                        let side =
                            |expr| attempt.guard_env(at).ok()?.value_of(script, expr).ok()?.to_interval().map(end);
                        Some(side(&pair[0])? - side(&pair[1])?)
                    };
                    points.extend(root(gap, start));
                }
            }
        }
        let timeouts = model.timeouts(at.state).iter().filter(|_| site.is_none());
        points.extend(timeouts.filter_map(|&timeout| Some(model[timeout].rules.timeout.as_ref()?.due(at).ok()?.low)));
        let is_real = site.is_some_and(|position| matches!(model.parameters(id)[position].domain, Domain::Real(..)));
        points.into_iter().map(|point| if is_real { (point * 1e9).round() / 1e9 } else { point.round() }).collect()
    }

    /// The values of an argument with which the step leaves a variable at a constant.
    fn landings(&self, at: &Configuration, id: TransitionId, base: &Data, position: usize) -> Vec<f64> {
        let (model, Value::Number(start)) = (self.model, &base.args[position]) else { return Vec::new() };
        let written: IndexSet<_> = model[id].rules.effects().flat_map(|script| script.root.writes()).collect();
        let after = |number: f64, slot: usize| {
            let (data, mut after) = (with(base, Some(position), number.into()), at.clone());
            Attempt::new(model, at, id, Interval::point(data.wait), &data.args).ok()?.fire(&mut after, None).ok()?;
            if let Value::Number(number) = after.values[slot] { Some(number) } else { None }
        };
        let pairs =
            written.iter().flat_map(|&slot| self.constants.iter().map(move |constant| (slot, constant.to_number())));
        pairs.filter_map(|(slot, constant)| root(|number| Some(after(number, slot)? - constant), *start)).collect()
    }
}

/// Where `gap` is 0, by the secant method, which needs one step for a straight line.
fn root(gap: impl Fn(f64) -> Option<f64>, start: f64) -> Option<f64> {
    let (mut a, mut b) = ((start, gap(start)?), (start + 1.0, gap(start + 1.0)?));
    for _ in 0..30 {
        let next = Some(b.0 - b.1 * (b.0 - a.0) / (b.1 - a.1)).filter(|next| next.is_finite())?;
        (a, b) = (b, (next, gap(next)?));
        if b.1.abs() < 1e-6 {
            return Some(next);
        }
    }
    None
}

/// The numbers and texts in a configuration.
fn landmarks(at: &Configuration) -> impl Iterator<Item = Value> {
    let inner = at.values.iter().flat_map(|value| match value {
        Value::List(items) => items.iter().take(8).cloned().chain([(items.len() as f64).into()]).collect(),
        Value::Map(map) => {
            map.iter().take(8).flat_map(|(key, value)| [Value::Text(key.clone()), value.clone()]).collect()
        }
        _ => vec![value.clone()],
    });
    inner
        .filter(|value| {
            matches!(value, Value::Number(_))
                || matches!(value, Value::Text(text) if Value::captured_key(text).is_none())
        })
        .take(MOST_LANDMARKS)
}

/// The members of a domain at its own limits and near the marks, the nearest first.
fn edges(domain: &Domain, marks: &[Value]) -> Vec<Value> {
    let numbers = marks.iter().filter_map(|mark| if let Value::Number(number) = mark { Some(*number) } else { None });
    let values: IndexSet<Value> = match *domain {
        Domain::Whole(low, high) | Domain::Real(low, high) if domain.members(32).is_none() => {
            let is_whole = matches!(domain, Domain::Whole(..));
            let offsets: &[f64] =
                if is_whole { &[0.0, 1.0, -1.0, 2.0, -2.0] } else { &[0.0, 0.001, -0.001, 1.0, -1.0] };
            let marks = [low, high, 0.0].into_iter().chain(numbers.clone()).chain(numbers.map(|number| -number));
            let near = offsets.iter().flat_map(|offset| marks.clone().map(move |mark| mark + offset));
            let all = near.chain(WORD_LIMITS.into_iter().flat_map(|limit| [limit - 1.0, limit]));
            all.map(|number| if is_whole { number.round() } else { (number * 1e9).round() / 1e9 })
                .map(|it| Value::Number(it + 0.0))
                .collect()
        }
        Domain::Text => {
            let texts = marks.iter().filter_map(|mark| if let Value::Text(text) = mark { Some(&**text) } else { None });
            let shortened = |text: &str| text.chars().take(text.chars().count().saturating_sub(1)).collect();
            let near = texts.flat_map(|text| [text.into(), format!("{text}a"), shortened(text), text.to_uppercase()]);
            let lengths = numbers
                .filter(|length| (1.0..=4096.0).contains(length))
                .flat_map(|length| [-1.0, 0.0, 1.0].map(|by| length + by));
            let odd = ["", " ", "A", "0", "é", "a b"].map(String::from);
            odd.into_iter()
                .chain(near)
                .chain(lengths.map(|length| "a".repeat(length as usize)))
                .map(|text| text.as_str().into())
                .collect()
        }
        Domain::List(ref member, least, most) => {
            let list = |length: usize, member: Value| Value::List(Arc::new(vec![member; length.clamp(least, most)]));
            let lengths = [least, least + 1, most.saturating_sub(1), most]
                .into_iter()
                .map(|length| list(length, member.plainest()));
            lengths.chain(edges(member, marks).into_iter().map(|member| list(1, member))).collect()
        }
        _ => domain.members(usize::MAX).unwrap_or_default().into_iter().collect(),
    };
    values.into_iter().filter(|value| domain.contains(value)).collect()
}

/// The condition that the free arguments of a transition are those in `data`, if it has any that are plain values.
pub fn exactly(model: &Model, id: TransitionId, data: &Data) -> Option<Script> {
    let node = |kind| Expr { kind, span: Span::default() };
    let plain =
        sites(model, id).flatten().filter(|&position| !matches!(data.args[position], Value::List(_) | Value::Map(_)));
    let equal = plain.map(|position| {
        let pair = [Kind::Argument(position), Kind::Constant(data.args[position].clone())].map(node);
        node(Kind::Compare(Comparison::Same, Box::new(pair)))
    });
    let root = equal.reduce(|a, b| node(Kind::Logic(Logic::And, Box::new([a, b]))))?;
    Some(Script { root, ..Script::constant(Value::Null, "", &model[model[id].edge].place) })
}
