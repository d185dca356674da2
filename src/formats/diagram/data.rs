//! Which guards and effects of a diagram are scripts.
//!
//! A diagram declares no variables. A name is one of the model's if the diagram alone decides its value: every change
//! to it is a plain assignment from such names, and it is assigned before it is read. A guard on these is a script.
//! Any other guard is a condition that the tester arranges, and an effect that assigns nothing is an output.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::Chart;
use super::flatten::Move;
use super::label;
use super::step::Item;
use crate::diagnostic::{Diagnostic, Result};
use crate::formats::brackets;
use crate::model::Rules;
use crate::script::{Env, Expr, Kind, Scope, Script, Slot, Type, Value, Variable, Variables};
use crate::source::Place;

/// The longest that a guard may grow when earlier assignments of its step are written into it.
const MAX_GUARD: usize = 10_000;

pub struct Data<'a> {
    chart: &'a Chart,
    /// Every name in a guard or an assignment that reads as a script, after a `.`.
    names: Variables,
    /// By slot in `names`: whether it is the model's, and whether it ever has a second value.
    is_known: Vec<bool>,
    varies: Vec<bool>,
    /// By condition.
    guards: Vec<Guard>,
    /// By effect.
    effects: Vec<Effect>,
    pub warnings: Vec<Diagnostic>,
}

/// A condition as its author wrote it, divided at `&&` or at `||`.
struct Guard {
    parts: Vec<(String, Option<Script>)>,
    /// The truth of the condition when this is true.
    asserts: bool,
    is_conjunction: bool,
}

enum Effect {
    Assignment(Slot, Script),
    /// It changes something that the model does not follow.
    Hidden,
    Output,
}

/// A step's items, sorted by what becomes of them.
#[derive(Default)]
pub struct Meaning {
    guard: Vec<String>,
    pub action: Vec<String>,
    pub assume: Vec<Arc<str>>,
    pub outputs: Vec<Arc<str>>,
}

impl<'a> Data<'a> {
    /// `moves` are sorted by the state that they leave, of which `start` leads to the first.
    pub fn new(chart: &'a Chart, start: &[Item], moves: &[Move]) -> Self {
        let mut names = Variables::default();
        let mut parse = |text: &str, place: &Place| {
            Scope { namespace: Some(""), ..Scope::new(&mut names) }.parse_expression(text, place).ok()
        };
        let effects = chart.effects.iter().map(|(text, place)| {
            let plain = parse(text, place).and_then(|script| match &script.root.kind {
                Kind::Assign { operands, .. } if is_plain(&operands[1]) => Some((operands[0].slot()?, script)),
                _ => None,
            });
            match plain {
                Some((slot, script)) => Effect::Assignment(slot, script),
                None if assigns(text) => Effect::Hidden,
                None => Effect::Output,
            }
        });
        let effects = effects.collect();
        let guards = chart.conditions.values().map(|condition| {
            let asserts = condition.spellings[1].is_some();
            let text = condition.spellings[usize::from(asserts)].as_deref().unwrap_or_default();
            let is_conjunction = brackets::split(text, &["||"]).len() == 1;
            let is_conditional = brackets::split(text, &["?"]).len() > 1;
            let parts = if is_conditional {
                vec![text]
            } else {
                brackets::split(text, &[if is_conjunction { "&&" } else { "||" }])
            };
            let script =
                |part: &&str| (part.to_string(), parse(part, &condition.place).filter(|it| is_plain(&it.root)));
            Guard { parts: parts.iter().map(script).collect(), asserts, is_conjunction }
        });
        let guards = guards.collect();
        let mut data = Self {
            chart,
            is_known: Vec::new(),
            varies: vec![false; names.len()],
            names,
            guards,
            effects,
            warnings: Vec::new(),
        };
        data.find_variables(start, moves);
        data
    }

    fn name(&self, slot: Slot) -> &str {
        self.names.get_index(slot).map_or("", |(name, _)| &name[1..])
    }

    fn assignments(&self) -> impl Iterator<Item = (Slot, &Script, &Expr)> {
        self.effects.iter().filter_map(|effect| match effect {
            Effect::Assignment(slot, script) => Some((*slot, script, &script.root.operands()[1])),
            _ => None,
        })
    }

    fn find_variables(&mut self, start: &[Item], moves: &[Move]) {
        let (mut constants, mut varies) = (FxHashMap::<Slot, &Value>::default(), self.varies.clone());
        let (mut is_known, mut dependents) = (vec![false; varies.len()], vec![Vec::new(); varies.len()]);
        for (slot, _, value) in self.assignments() {
            is_known[slot] = true;
            varies[slot] |= !matches!(&value.kind, Kind::Constant(it) if *constants.entry(slot).or_insert(it) == it);
            value.reads().into_iter().for_each(|read| dependents[read].push(slot));
        }
        let hidden =
            self.chart.effects.keys().zip(&self.effects).filter(|(_, effect)| matches!(effect, Effect::Hidden));
        let touched: FxHashSet<&str> =
            hidden.flat_map(|(text, _)| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let parts = self.guards.iter().flat_map(|guard| &guard.parts).filter_map(|(_, script)| script.as_ref());
        let tested: FxHashSet<Slot> = parts.flat_map(|script| script.root.reads()).collect();
        for slot in 0..is_known.len() {
            let is_read = tested.contains(&slot) || !dependents[slot].is_empty();
            is_known[slot] &= !touched.contains(self.name(slot));
            if is_known[slot] && is_read && self.is_read_unset(slot, start, moves) {
                is_known[slot] = false;
                let name = self.name(slot);
                let warning =
                    Diagnostic::new(format!("`{name}` has no first value, so guards on it are left to the tester"))
                        .at(&self.names[slot].place)
                        .help(format!("give it one on the initial arrow, as in `[*] --> Idle : / {name} = 0`"));
                self.warnings.extend(varies[slot].then_some(warning));
            }
        }
        let mut unknown: Vec<Slot> = (0..is_known.len()).filter(|&slot| !is_known[slot]).collect();
        while let Some(slot) = unknown.pop() {
            unknown.extend(dependents[slot].iter().filter(|&&it| std::mem::replace(&mut is_known[it], false)));
        }
        (self.is_known, self.varies) = (is_known, varies);
    }

    /// Whether some path from the start reads the name before it assigns it.
    fn is_read_unset(&self, slot: Slot, start: &[Item], moves: &[Move]) -> bool {
        let reads = |script: &Script| script.root.reads().contains(&slot);
        // True for a read, and false for an assignment.
        let first_use = |items: &[Item]| {
            items.iter().find_map(|item| match *item {
                Item::Condition(id, _) => {
                    self.guards[id].parts.iter().flat_map(|(_, it)| it).any(reads).then_some(true)
                }
                Item::Effect(id) if let Effect::Assignment(target, script) = &self.effects[id] => {
                    (reads(script) || *target == slot).then(|| reads(script))
                }
                _ => None,
            })
        };
        if let Some(is_read) = first_use(start) {
            return is_read;
        }
        let (mut pending, mut seen) = (vec![0], FxHashSet::from_iter([0]));
        while let Some(state) = pending.pop() {
            for step in
                moves[moves.partition_point(|step| step.from < state)..].iter().take_while(|it| it.from == state)
            {
                match first_use(&step.items) {
                    Some(true) => return true,
                    None if seen.insert(step.to) => pending.push(step.to),
                    _ => {}
                }
            }
        }
        false
    }

    /// The model's variables, with the values that the start gives them.
    pub fn variables(&self, start: &[Item]) -> Result<Variables> {
        let mut env = Env::new(vec![Value::Unset; self.names.len()], &[]);
        for item in start {
            if let Item::Effect(id) = *item
                && let Effect::Assignment(slot, script) = &self.effects[id]
                && self.is_known[*slot]
            {
                env.value(script).map_err(|fault| fault.diagnostic)?;
            }
        }
        let known = self.names.values().zip(env.variables.iter()).enumerate().filter(|&(slot, _)| self.is_known[slot]);
        let variable = |name: &Variable, value: &Value| Variable {
            of_type: Type::Any,
            ..Variable::new(value.clone(), &name.place)
        };
        Ok(known.map(|(slot, (name, value))| (self.name(slot).into(), variable(name, value))).collect())
    }

    pub fn meaning(&self, items: &[Item], place: &Place) -> Result<Meaning> {
        let mut meaning = Meaning::default();
        // A flat step tests one guard before all its actions, so the later ones get the earlier values written in.
        let mut assigned = FxHashMap::<Slot, String>::default();
        let last_test = items.iter().rposition(|item| matches!(item, Item::Condition(..))).unwrap_or(0);
        for (position, item) in items.iter().enumerate() {
            let now = |slot| assigned.get(&slot).cloned().unwrap_or_else(|| self.name(slot).into());
            match *item {
                Item::Condition(id, holds) => self.condition(id, holds, &now, &mut meaning),
                Item::Preferred(id) => {
                    let arrow = &self.chart.arrows[id];
                    meaning
                        .assume
                        .push(format!("it leads to {}", self.chart.id(arrow.to.unwrap_or(arrow.from))).into());
                }
                Item::Effect(id) => match (&self.effects[id], self.chart.effects.get_index(id)) {
                    (Effect::Assignment(slot, script), _) if self.is_known[*slot] => {
                        meaning.action.push(script.text.to_string());
                        if position < last_test {
                            let value = script.spell(&script.root.operands()[1], &now).replace(" - -", " + ");
                            if value.len() > MAX_GUARD {
                                return Err(
                                    Diagnostic::new("the assignments before this guard make it too long").at(place)
                                );
                            }
                            assigned.insert(
                                *slot,
                                if value.chars().all(char::is_alphanumeric) { value } else { format!("({value})") },
                            );
                        }
                    }
                    (Effect::Output, Some((text, _))) if !meaning.outputs.iter().any(|it| **it == **text) => {
                        meaning.outputs.push(text.as_str().into());
                    }
                    _ => {}
                },
            }
        }
        Ok(meaning)
    }

    fn condition(&self, id: usize, holds: bool, now: &dyn Fn(Slot) -> String, meaning: &mut Meaning) {
        let guard = &self.guards[id];
        let is_known = |script: &&Script| script.root.reads().iter().all(|&slot| self.is_known[slot]);
        // A name that is only ever given one value, as in `timer = 0`, is reset here and changed elsewhere.
        let varies = |script: &&Script| script.root.reads().iter().any(|&slot| self.varies[slot]);
        let (mut scripts, mut prose) = (Vec::new(), Vec::new());
        for (text, script) in &guard.parts {
            match script.as_ref().filter(is_known).filter(varies) {
                Some(script) => scripts.push((text, script.spell(&script.root, now))),
                None => prose.push(text.as_str()),
            }
        }
        let (is_true, joint) = (holds == guard.asserts, if guard.is_conjunction { " && " } else { " || " });
        // To make `a && b` false or `a || b` true, it is enough to arrange the part in prose.
        if !scripts.is_empty() && (prose.is_empty() || is_true == guard.is_conjunction) {
            let spelled = scripts
                .iter()
                .map(|(text, spelled)| if text.starts_with('(') { format!("({spelled})") } else { spelled.clone() });
            let text = spelled.collect::<Vec<_>>().join(joint);
            meaning.guard.push(if is_true { text } else { format!("!({text})") });
        }
        if !prose.is_empty() {
            let (text, spelled) = (prose.join(joint), &self.chart.conditions[id].spellings[usize::from(holds)]);
            let assumption: Arc<str> = match spelled.as_deref().filter(|_| scripts.is_empty()) {
                Some(spelled) => spelled.into(),
                None if is_true => text.into(),
                None if label::is_word(&text) => format!("not {text}").into(),
                None => format!("not ({text})").into(),
            };
            meaning.assume.extend((!meaning.assume.contains(&assumption)).then_some(assumption));
        }
    }
}

impl Meaning {
    pub fn rules(&self, variables: &mut Variables, place: &Place) -> Result<Rules> {
        let mut scope = Scope::new(variables);
        let enclosed = |text: &String| match self.guard.len() > 1 && brackets::split(text, &["||", "?"]).len() > 1 {
            true => format!("({text})"),
            false => text.clone(),
        };
        let guard = self.guard.iter().map(enclosed).collect::<Vec<_>>().join(" && ");
        let always = |name: &Arc<str>| (name.clone(), Script::constant(Value::Bool(true), "true", place));
        Ok(Rules {
            guard: (!guard.is_empty()).then(|| scope.parse_expression(&guard, place)).transpose()?,
            action: self.action.iter().map(|text| scope.parse(text, place)).collect::<Result<_>>()?,
            outputs: (self.outputs.len() > 1).then(|| self.outputs.iter().map(always).collect()),
            assume: self.assume.clone(),
            ..Rules::default()
        })
    }
}

/// Arithmetic and logic on single values, which changes nothing.
fn is_plain(expr: &Expr) -> bool {
    expr.walk().all(|node| match &node.kind {
        Kind::Call(builtin, _) => builtin.is_math(),
        Kind::Assign { .. } | Kind::Index(_) | Kind::List(_) | Kind::Map(_) | Kind::Sequence(_) => false,
        _ => true,
    })
}

/// Whether foreign code has an assignment in it, other than among the arguments of a call.
fn assigns(text: &str) -> bool {
    let bare = ["==", "!=", "<=", ">=", "=>"].iter().fold(text.to_owned(), |text, sign| text.replace(sign, " "));
    let is_assignment = |rest: &str| ["=", "++", "--"].iter().any(|sign| rest.starts_with(sign));
    brackets::find(&bare.replace(['{', '}'], " "), is_assignment).is_some()
}
