//! A statechart: the sketch with its labels understood, and all that UML leaves implicit filled in.

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::label::{self, Label};
use super::sketch::{self, Kind, NodeId, ROOT, Sketch, Stroke};
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::{brackets, unknown_start};
use crate::source::Place;

pub type ArrowId = usize;
/// An index into [`Chart::triggers`].
pub type Trigger = usize;
/// What an arrow without an input waits for.
pub const NOTHING: Trigger = 0;

pub struct Chart {
    pub sketch: Sketch,
    /// By node.
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
    pub triggers: IndexSet<String, FxBuildHasher>,
    /// By [`label::polarity`]'s key.
    pub conditions: IndexMap<String, Condition, FxBuildHasher>,
    pub effects: IndexMap<String, Place, FxBuildHasher>,
    /// Each `[*]` that was added to a region of several states, with the state that it was made to lead to.
    pub guesses: Vec<(NodeId, NodeId)>,
}

#[derive(Default)]
pub struct Node {
    pub children: Vec<NodeId>,
    /// Its own position in the tree, parents first, and those of all within it.
    pub span: Range<usize>,
    pub entry: Vec<usize>,
    pub exit: Vec<usize>,
    /// Its arrows and internal reactions.
    pub handlers: IndexMap<Trigger, Vec<ArrowId>, FxBuildHasher>,
    pub incoming: Vec<ArrowId>,
    /// A bare arrow leads from it to the diagram's `[*]`.
    pub is_end: bool,
    /// It has a `[*]` inside to finish at.
    pub can_finish: bool,
}

pub struct Arrow {
    pub from: NodeId,
    /// None for an internal reaction, which leaves no state.
    pub to: Option<NodeId>,
    pub order: Option<u32>,
    pub trigger: Trigger,
    /// A condition, and whether it must hold. Without one, this is the default among its like.
    pub guard: Option<(usize, bool)>,
    pub effects: Vec<usize>,
    pub place: Place,
}

pub struct Condition {
    /// How the author wrote its denial and its assertion.
    pub spellings: [Option<String>; 2],
    pub place: Place,
}

impl Chart {
    pub fn new(mut sketch: Sketch, start: Option<&str>) -> Result<Self> {
        let strokes = std::mem::take(&mut sketch.strokes);
        let (nodes, arrows, conditions, effects, guesses) = Default::default();
        let mut chart = Self {
            sketch,
            nodes,
            arrows,
            triggers: IndexSet::from_iter([String::new()]),
            conditions,
            effects,
            guesses,
        };
        chart.nodes.resize_with(chart.sketch.nodes.len(), Node::default);
        for stroke in strokes {
            match stroke.to {
                Some(to) => chart.add_arrow(to, stroke)?,
                None => chart.add_description(&stroke)?,
            }
        }
        chart.add_defaults(start)?;
        chart.nodes.resize_with(chart.sketch.nodes.len(), Node::default);
        for (id, arrow) in chart.arrows.iter().enumerate() {
            chart.nodes[arrow.from].handlers.entry(arrow.trigger).or_default().push(id);
            arrow.to.into_iter().for_each(|to| chart.nodes[to].incoming.push(id));
        }
        chart.nodes.iter_mut().for_each(|node| node.children.clear());
        chart.link_children();
        chart.measure(ROOT, 0, 0)?;
        Ok(chart)
    }

    pub fn kind(&self, node: NodeId) -> Kind {
        self.sketch.nodes[node].kind
    }

    pub fn parent(&self, node: NodeId) -> NodeId {
        self.sketch.nodes[node].parent
    }

    pub fn id(&self, node: NodeId) -> &Arc<str> {
        &self.sketch.nodes[node].id
    }

    /// An arrow's trigger, guard and effects, in the author's words.
    pub fn caption(&self, arrow: &Arrow) -> [String; 3] {
        let guard = arrow.guard.and_then(|(index, holds)| self.conditions[index].spellings[usize::from(holds)].clone());
        let guard = guard.or_else(|| (self.kind(arrow.from) == Kind::Choice).then(|| "else".into()));
        let texts = self.effects.keys();
        let effects: Vec<&str> = arrow.effects.iter().map(|&effect| texts[effect].as_str()).collect();
        [self.triggers[arrow.trigger].clone(), guard.unwrap_or_default(), effects.join("; ")]
    }

    /// Whether `node` is `outer` or lies inside it.
    pub fn is_within(&self, node: NodeId, outer: NodeId) -> bool {
        self.nodes[outer].span.contains(&self.nodes[node].span.start)
    }

    /// A region's child of some kind.
    pub fn child(&self, region: NodeId, is_wanted: impl Fn(Kind) -> bool) -> Option<NodeId> {
        self.nodes[region].children.iter().copied().find(|&child| is_wanted(self.kind(child)))
    }

    /// The one plain arrow by which a `[*]` or `[H]` names a default inside its region. It is no step of its own.
    pub fn default_of(&self, node: NodeId) -> Option<&Arrow> {
        let handlers = &self.nodes[node].handlers;
        let is_mark = matches!(self.kind(node), Kind::Initial | Kind::History { .. }) && handlers.len() == 1;
        let &[only] = &handlers.get(&NOTHING).filter(|_| is_mark)?[..] else { return None };
        let arrow = &self.arrows[only];
        arrow.to.filter(|&to| arrow.guard.is_none() && self.is_within(to, self.parent(node))).map(|_| arrow)
    }

    fn effects(&mut self, texts: Vec<String>, place: &Place) -> Vec<usize> {
        let number = |text: String| {
            let entry = self.effects.entry(text);
            let index = entry.index();
            entry.or_insert_with_key(|text| place.narrow(text, 0..text.len()));
            index
        };
        texts.into_iter().map(number).collect()
    }

    fn push(&mut self, from: NodeId, to: Option<NodeId>, label: Label, place: &Place) {
        let is_default = |guard: &String| ["else", "otherwise"].iter().any(|word| guard.eq_ignore_ascii_case(word));
        let guard = label.guard.filter(|guard| !is_default(guard)).map(|guard| {
            let (key, holds) = label::polarity(&guard);
            let entry = self.conditions.entry(key);
            let index = entry.index();
            let place = place.narrow(&guard, 0..guard.len());
            entry.or_insert(Condition { spellings: [None, None], place }).spellings[usize::from(holds)]
                .get_or_insert(guard);
            (index, holds)
        });
        let (trigger, effects) = (self.triggers.insert_full(label.trigger).0, self.effects(label.effects, place));
        self.arrows.push(Arrow { from, to, order: label.order, trigger, guard, effects, place: place.clone() });
    }

    fn add_arrow(&mut self, to: NodeId, Stroke { from, text, place, .. }: Stroke) -> Result<()> {
        let mut label = label::parse(&text);
        // What a choice's arrows say is a condition, with or without brackets.
        if self.kind(from) == Kind::Choice && !label.trigger.is_empty() {
            let words = std::mem::take(&mut label.trigger);
            let is_answer = ["yes", "no", "true", "false"].iter().any(|answer| words.eq_ignore_ascii_case(answer));
            let question = self.sketch.nodes[from].title.as_deref().unwrap_or(self.id(from));
            label.guard = Some(match label.guard {
                Some(guard) => format!("{words} [{guard}]"),
                None if is_answer => format!("{question}: {words}"),
                None => words.strip_prefix("if ").unwrap_or(&words).into(),
            });
        }
        let waits = !label.trigger.is_empty() || label.guard.is_some();
        match (self.kind(from), self.kind(to)) {
            (Kind::Final, _) => return Err(Diagnostic::new("no arrow can leave an end").at(&place)),
            (Kind::State, Kind::Final) if self.parent(to) == ROOT && label == Label::default() => {
                self.nodes[from].is_end = true;
            }
            // The branches of a fork or a join are taken together, so one that waits needs a state to wait in.
            (Kind::Fork, _) if waits => {
                let waiting = self.add_waiting(format!("before {}", self.id(to)), to, &place);
                self.push(from, Some(waiting), Label::default(), &place);
                self.push(waiting, Some(to), label, &place);
            }
            (kind, Kind::Join) if waits || kind != Kind::State => {
                let waiting = self.add_waiting(format!("after {}", self.id(from)), from, &place);
                self.push(from, Some(waiting), label, &place);
                self.push(waiting, Some(to), Label::default(), &place);
            }
            _ => self.push(from, Some(to), label, &place),
        }
        Ok(())
    }

    fn add_waiting(&mut self, name: String, beside: NodeId, place: &Place) -> NodeId {
        self.nodes.push(Node::default());
        self.sketch.add(format!("({name})").into(), Kind::State, self.parent(beside), place.clone())
    }

    /// `entry / ...`, `exit / ...` and `event [guard] / ...` are behaviour. Any other description is a caption.
    fn add_description(&mut self, Stroke { from, text, place, .. }: &Stroke) -> Result<()> {
        let mut behaviours: Vec<String> = Vec::new();
        for line in brackets::split(text, &["\n"]) {
            match behaviours.last_mut() {
                Some(last) if last.ends_with([';', '/']) && !line.contains('/') => *last += &format!("\n{line}"),
                _ => behaviours.push(line.into()),
            }
        }
        for text in behaviours {
            let (word, rest) = text.split_once(['/', ':']).unwrap_or((&text, ""));
            let mut label = label::parse(&text);
            let hook = |word: &str| match word.to_lowercase().replace([' ', '_'], "").trim_start_matches("on") {
                "entry" | "enter" => Some(true),
                "exit" => Some(false),
                _ => None,
            };
            if let Some(is_entry) = hook(word).or(hook(&label.trigger).filter(|_| label.guard.is_none())) {
                let effects = self.effects(label::statements(rest), place);
                let node = &mut self.nodes[*from];
                if is_entry { &mut node.entry } else { &mut node.exit }.extend(effects);
                continue;
            }
            let timeout = label::timeout(&label.trigger);
            let is_spaced = text.contains(" /") || text.contains("/ ") || text.contains("]/") || text.ends_with(';');
            if label.effects.is_empty() || !is_spaced || !(label::is_word(&label.trigger) || timeout.is_some()) {
                continue;
            }
            let refusal = match () {
                () if hook(&label.trigger).is_some() => "an entry or exit action cannot have a guard",
                () if label.effects == ["defer"] => "deferred events are not supported",
                () if timeout.is_some() => "a timeout must be an arrow",
                () => {
                    label.trigger = label::one_line(&label.trigger);
                    self.push(*from, None, label, place);
                    continue;
                }
            };
            return Err(Diagnostic::new(refusal).at(place).help("draw it with arrows, or turn it into a note"));
        }
        Ok(())
    }

    /// Regions with nothing in them are left out.
    fn link_children(&mut self) {
        for is_region in [false, true] {
            for node in 1..self.nodes.len() {
                if (self.kind(node) == Kind::Region) == is_region
                    && !(is_region && self.nodes[node].children.is_empty())
                {
                    let parent = self.parent(node);
                    self.nodes[parent].children.push(node);
                }
            }
        }
    }

    /// Gives an initial arrow to each region that has none: to the only state that nothing enters, or else the first.
    fn add_defaults(&mut self, start: Option<&str>) -> Result<()> {
        self.link_children();
        let sources: FxHashSet<NodeId> = self.arrows.iter().map(|arrow| arrow.from).collect();
        let crossing = self.arrows.iter().filter_map(|arrow| arrow.to.filter(|&to| to != arrow.from));
        let targets: FxHashSet<NodeId> = crossing.collect();
        for region in (0..self.nodes.len())
            .filter(|&node| node == ROOT || !self.nodes[node].children.is_empty())
            .collect::<Vec<_>>()
        {
            if self.kind(region) != Kind::Region {
                continue;
            }
            let children = self.nodes[region].children.clone();
            let of_kind = |kind| children.iter().copied().filter(|&child| self.kind(child) == kind).collect::<Vec<_>>();
            let (states, initials) = (of_kind(Kind::State), of_kind(Kind::Initial));
            let place = self.sketch.nodes[initials.last().copied().unwrap_or(region)].place.clone();
            if initials.len() > 1 {
                return Err(Diagnostic::new("this is a second start beside the first").at(&place));
            }
            let unentered: Vec<_> = states.iter().filter(|&it| sources.contains(it) && !targets.contains(it)).collect();
            let default = if let [only] = unentered[..] { Some(only) } else { states.first() };
            let Some(&default) = default.or(children.first()) else {
                return Err(Diagnostic::new("this diagram has no states").at(&place));
            };
            let initial = initials.first().copied();
            let initial = initial.unwrap_or_else(|| self.sketch.mark_in(region, Kind::Initial, || place.clone()));
            if let Some(start) = start.filter(|_| region == ROOT) {
                self.start_at(start, initial, &place)?;
            } else if !sources.contains(&initial) && default != initial {
                self.push(initial, Some(default), Label::default(), &place);
                self.guesses.extend((states.len() > 1).then_some((initial, default)));
            }
            // A history that remembers nothing leads where the start does, unless the start leads to it.
            for history in children.into_iter().filter(|child| !sources.contains(child)) {
                if matches!(self.kind(history), Kind::History { .. }) && default != history {
                    let starts_here = self.arrows.iter().any(|it| it.from == initial && it.to == Some(history));
                    self.push(history, Some(if starts_here { default } else { initial }), Label::default(), &place);
                }
            }
        }
        Ok(())
    }

    /// Turns the diagram's initial arrow, which may set variables, to another state.
    fn start_at(&mut self, start: &str, initial: NodeId, place: &Place) -> Result<()> {
        let states = || self.sketch.nodes.iter().enumerate().filter(|(_, node)| node.kind == Kind::State);
        let titled = || states().find(|(_, node)| node.title.as_deref() == Some(start)).map(|(id, _)| id);
        let unknown = || unknown_start(start, states().map(|(_, node)| &*node.id));
        let to = Some(self.sketch.find(start).or_else(titled).ok_or_else(unknown)?);
        let effects = self.arrows.extract_if(.., |arrow| arrow.from == initial).last().map(|arrow| arrow.effects);
        let (effects, place) = (effects.unwrap_or_default(), place.clone());
        self.arrows.push(Arrow { from: initial, to, order: None, trigger: NOTHING, guard: None, effects, place });
        Ok(())
    }

    /// Fills in `span` and `can_finish`, and gives the next free position.
    fn measure(&mut self, node: NodeId, position: usize, depth: usize) -> Result<usize> {
        let (children, place) = (self.nodes[node].children.clone(), &self.sketch.nodes[node].place);
        if depth > 2 * sketch::MAX_DEPTH + 1 {
            return Err(sketch::too_deep(place));
        }
        if !children.is_empty() && !matches!(self.kind(node), Kind::State | Kind::Region) {
            return Err(Diagnostic::new(format!("`{}` is not a state, and cannot hold any", self.id(node))).at(place));
        }
        let end = children.iter().try_fold(position + 1, |next, &child| self.measure(child, next, depth + 1))?;
        let mut proper = children.iter().filter(|&&child| self.kind(child) != Kind::Initial);
        let can_finish = match (self.kind(node), proper.next(), proper.next()) {
            (Kind::Final, ..) => true,
            // A region that only wraps a state finishes with it.
            (Kind::Region, Some(&only), None) => self.nodes[only].can_finish,
            (Kind::Region, ..) => self.child(node, |kind| kind == Kind::Final).is_some(),
            _ => children.iter().any(|&region| self.nodes[region].can_finish),
        };
        (self.nodes[node].span, self.nodes[node].can_finish) = (position..end, can_finish);
        Ok(end)
    }
}
