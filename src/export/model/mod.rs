//! Any model in our own format, with the same behaviour and the same transitions to cover.

mod notation;
#[cfg(test)]
mod tests;
mod variables;

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::diagnostic::Result;
use crate::formats::names::Names;
use crate::model::{Domain, Model, StateId, Timeout, Transition, TransitionId};
use crate::script::{Script, Value};
use variables::Declarations;

/// The keys and values of a map, in order.
#[derive(Default)]
struct Fields(Vec<(&'static str, Json)>);

impl Fields {
    fn put(&mut self, key: &'static str, value: Option<impl Into<Json>>) {
        self.0.extend(value.map(|value| (key, value.into())));
    }

    /// A list of one is written as its item, and an empty one is left out.
    fn list(&mut self, key: &'static str, items: impl IntoIterator<Item = impl AsRef<str>>) {
        let mut items: Vec<Json> = items.into_iter().map(|item| item.as_ref().into()).collect();
        self.put(key, if items.len() > 1 { Some(Json::Array(items)) } else { items.pop() });
    }

    /// An empty map is left out.
    fn map(&mut self, key: &'static str, entries: impl IntoIterator<Item = (impl AsRef<str>, Json)>) {
        let map: serde_json::Map<_, _> =
            entries.into_iter().map(|(name, value)| (name.as_ref().into(), value)).collect();
        self.put(key, Some(map).filter(|map| !map.is_empty()));
    }
}

/// A model, ready to be written.
pub struct Native<'a> {
    model: &'a Model,
    declarations: Declarations,
    /// By state and by transition. Here they must differ.
    states: Vec<Arc<str>>,
    ids: Vec<Arc<str>>,
    /// By state: whether a transition leaves or enters it. Our format knows no others.
    is_mentioned: Vec<bool>,
    /// By vertex: whether an edge enters it.
    is_entered: Vec<bool>,
}

impl<'a> Native<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        let mut names = Names::default();
        let states = model.states.iter().map(|state| match state.name.trim() {
            "" | "*" => names.unique(&format!("({})", state.name)),
            name => names.unique(name),
        });
        let states: Vec<Arc<str>> = states.collect();
        let mut names = Names::default();
        let ids = model.transitions.iter().map(|transition| match names.unique(&transition.id) {
            id if id == transition.id => id,
            _ => names.unique(&format!("{}@{}", transition.id, states[transition.from.index()])),
        });
        let (mut is_mentioned, mut is_entered) = (vec![false; states.len()], vec![false; model.vertices.len()]);
        for transition in &model.transitions {
            (is_mentioned[transition.from.index()], is_mentioned[transition.to.index()]) = (true, true);
            is_entered[model[transition.edge].to.index()] = true;
        }
        Ok(Self {
            model,
            declarations: Declarations::new(model)?,
            ids: ids.collect(),
            states,
            is_mentioned,
            is_entered,
        })
    }

    /// All but the transitions.
    fn head(&self) -> Fields {
        let (model, mut fields) = (self.model, Fields::default());
        fields.put("name", Some(&*model.name));
        fields.put("initial", Some(&*self.states[model.initial.index()]));
        let is_written =
            |state: &StateId| *state == model.initial || self.has_steps() && self.is_mentioned[state.index()];
        if model.state_ids().filter(is_written).any(|state| !model[state].is_final) {
            let finals = model.state_ids().filter(|&state| model[state].is_final);
            let any_is_written = finals.clone().any(|state| is_written(&state));
            fields.list(
                "final",
                finals.filter(|it| is_written(it) || !any_is_written).map(|it| &self.states[it.index()]),
            );
        }
        self.declarations.write(model, &mut fields);
        let inputs = model.inputs.iter().filter_map(|input| {
            let declared = input.parameters.iter().filter(|parameter| parameter.domain != Domain::Absent);
            let data: serde_json::Map<_, _> = declared.map(|it| (it.name.to_string(), domain(&it.domain))).collect();
            (!data.is_empty()).then(|| (&input.name, data.into()))
        });
        fields.map("inputs", inputs);
        fields.list("always", model.always.iter().map(|script| &script.text));
        fields
    }

    /// If nothing leaves or enters the initial state, our format would take its name for a slip.
    fn has_steps(&self) -> bool {
        self.is_mentioned[self.model.initial.index()]
    }

    fn transitions(&self) -> impl Iterator<Item = Fields> {
        self.model.transition_ids().filter(|_| self.has_steps()).map(|id| self.transition(id))
    }

    fn transition(&self, id: TransitionId) -> Fields {
        let (model, transition, mut fields) = (self.model, &self.model[id], Fields::default());
        let (name, rules) = (&self.ids[id.index()], &transition.rules);
        let text = |script: &Script| self.declarations.spell(script);
        let named = |scripts: &[(Arc<str>, Script)]| -> serde_json::Map<String, Json> {
            scripts.iter().map(|(name, script)| (name.to_string(), text(script).into())).collect()
        };
        fields.put("id", Some(&**name));
        fields.put("from", Some(&*self.states[transition.from.index()]));
        let input = transition.input.map(|input| &*model[input].name);
        match &rules.timeout {
            Some(Timeout::After(limit)) => fields.put("after", Some(text(limit))),
            Some(Timeout::At(clock, limit)) => {
                fields.put("at", Some(format!("{} >= {}", self.declarations.name(*clock), text(limit))));
            }
            None => fields.put("input", (input != Some(name)).then_some(input)),
        }
        fields
            .map("args", rules.args.iter().map(|(at, script)| (&model.parameters(id)[*at].name, text(script).into())));
        fields.put("guard", self.guard(transition));
        let choice = self.has_namesake(id).then(|| format!("the tester takes {}", transition.id).into());
        fields.list("assume", rules.assume.iter().chain(&choice));
        // JavaScript's `5.` would run into the two dots.
        let window = |[least, most]: &[Script; 2]| format!("{}..{}", text(least).trim_end_matches('.'), text(most));
        fields.put("takes", rules.takes.as_ref().map(window));
        fields.map("capture", rules.capture.iter().map(|(slot, field)| (self.declarations.name(*slot), json!(field))));
        fields.list("action", rules.effects().map(text));
        fields.list("output", &transition.output);
        fields.put("outputs", rules.outputs.as_deref().map(named));
        fields.map("returns", named(&rules.returns));
        fields.put("expect", rules.expect.as_ref().map(text));
        fields.put("to", Some(&*self.states[transition.to.index()]));
        fields.put("cost", (transition.cost != 1.0).then(|| Value::Number(transition.cost).to_json()));
        let ranks = [("feasibility", rules.ranks.feasibility), ("temporal", rules.ranks.temporal)];
        fields.map("ranks", ranks.into_iter().filter_map(|(name, rank)| Some((name, json!(rank?)))));
        fields.list("requirements", self.requirements(transition));
        if !rules.also.is_empty() || model[transition.edge].id != *name {
            fields.list("covers", transition.edges().map(|edge| &model[edge].id));
        }
        fields
    }

    /// What runs before a guard is written into it, since an assignment in a guard changes only a copy.
    fn guard(&self, transition: &Transition) -> Option<String> {
        let (prelude, guard) = (&transition.rules.prelude, transition.rules.guard.as_ref()?);
        let tested = guard.root.reads();
        let matters = prelude.iter().any(|script| script.root.writes().any(|slot| tested.contains(&slot)));
        let scripts = prelude.iter().filter(|_| matters).chain([guard]);
        Some(scripts.map(|script| self.declarations.spell(script)).collect::<Vec<_>>().join(", "))
    }

    /// Whether the tester picks this among transitions with one input, which our format would leave to the system.
    fn has_namesake(&self, id: TransitionId) -> bool {
        let (model, input) = (self.model, self.model[id].input);
        let is_namesake = |&other: &TransitionId| other != id && model[other].input == input;
        model.tester_picks && input.is_some() && model.leaving(model[id].from).iter().any(is_namesake)
    }

    /// A vertex's requirements go to the edges that enter it or, if none does, to those that leave it.
    fn requirements(&self, transition: &Transition) -> Vec<&Arc<str>> {
        let edge = &self.model[transition.edge];
        let vertices = edge.from.filter(|from| !self.is_entered[from.index()]).into_iter().chain([edge.to]);
        edge.requirements.iter().chain(vertices.flat_map(|vertex| &self.model[vertex].requirements)).collect()
    }
}

fn domain(domain: &Domain) -> Json {
    match domain {
        Domain::Choice(choices) => choices.iter().map(Value::to_json).collect(),
        Domain::List(member, least, most) => {
            json!({"list": self::domain(member), "length": format!("{least}..{most}")})
        }
        // Without a point, the bounds would be those of whole numbers.
        Domain::Real(low, high) if low.fract() == 0.0 => json!(format!("{low:.1}..{high}")),
        _ => json!(domain.to_string()),
    }
}
