use super::*;
use crate::model::tests::{model, steps};
use crate::source::Source;

const ORDERS: &str = "
initial: none
inputs: {create: {amount: 1..9}}
variables: {total: 0}
transitions:
  - {id: create, from: [none], capture: {order: id}, action: total += amount, output: 201, takes: 0..1s, to: some}
  - {id: get, from: some, args: {id: order}, output: [200, 304], returns: {total: total, links: {self: order}}}
";

fn written(model: &Model) -> String {
    let test = steps(model, "create@none(7) get get");
    let suite = Suite::new(model, vec![test], Summary::default(), 1.0, 0).unwrap();
    let mut out = Vec::new();
    suite.write_json(model, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn steps_state_what_to_do_and_to_expect() {
    let json: serde_json::Value = serde_json::from_str(&written(&model(ORDERS))).unwrap();
    assert_eq!(json["summary"]["cost"], 4);
    let steps = &json["tests"][0]["steps"];
    assert_eq!(
        steps[0].to_string(),
        r#"{"transition":"create@none","wait":0,"input":"create","args":{"amount":7},"output":"201","capture":{"order":"id"},"takes":[0,1000],"to":"some"}"#
    );
    assert_eq!(steps[1]["args"].to_string(), r#"{"id":{"$ref":"order"}}"#);
    assert_eq!(steps[1]["returns"].to_string(), r#"{"total":7,"links":{"self":{"$ref":"order"}}}"#);
}

#[test]
fn a_saved_suite_fits_until_the_model_changes() {
    let saved = Saved::read(&Source::new("suite.json", written(&model(ORDERS)))).unwrap();
    assert_eq!(saved.tests[0].fit(&model(ORDERS)).unwrap().transitions().len(), 3);
    let misfit = saved.tests[0].fit(&model(&ORDERS.replace("total += amount", "total += 2 * amount"))).unwrap_err();
    assert_eq!(misfit.position, 1);
    assert!(misfit.reason.contains("`returns`"), "{}", misfit.reason);
}
