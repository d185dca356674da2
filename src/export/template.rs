//! A suite through the user's own Jinja template.

use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde_json::{Value as Json, json};

use super::{code, script};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::Model;
use crate::source::Source;
use crate::suite::Suite;

pub struct Template {
    source: Arc<Source>,
    environment: Environment<'static>,
}

impl Template {
    pub fn new(source: Arc<Source>) -> Result<Self> {
        let mut environment = Environment::new();
        let syntax = minijinja::syntax::SyntaxConfig::builder().keep_trailing_newline(true).build();
        environment.set_syntax(syntax.expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_debug(true);
        environment.add_filter("json", |Serde(value): Serde<Json>| value.to_string());
        environment.add_filter("python", |Serde(value): Serde<Json>| code::python(&value));
        environment.add_filter("javascript", |Serde(value): Serde<Json>| code::javascript(&value));
        match environment.add_template_owned(source.name.clone(), source.text.clone()) {
            Ok(()) => Ok(Self { source, environment }),
            Err(error) => Err(located(&source, &error)),
        }
    }

    /// The template sees `model`, `seed`, `summary` and `tests`.
    pub fn render(&self, model: &Model, suite: &Suite) -> Result<String> {
        let tests = suite.named_tests().map(|(name, test)| {
            let steps = script::steps(model, test).map(|step| step.map(Json::Object)).collect::<Result<Json, _>>();
            steps.map(|steps| json!({"name": name, "steps": steps})).map_err(|error| Diagnostic::new(error.to_string()))
        });
        let tests: Json = tests.collect::<Result<_>>()?;
        let context = json!({"model": model.name, "seed": suite.seed, "summary": suite.summary, "tests": tests});
        let template = self.environment.get_template(&self.source.name);
        template
            .and_then(|template| template.render(Value::from(Serde(context))))
            .map_err(|error| located(&self.source, &error))
    }
}

fn located(source: &Arc<Source>, error: &minijinja::Error) -> Diagnostic {
    let detail = error.detail().map_or(String::new(), |detail| format!(": {detail}"));
    let diagnostic = Diagnostic::new(format!("in the template: {}{detail}", error.kind()));
    diagnostic.at(&source.place(error.range().unwrap_or(0..0)))
}
