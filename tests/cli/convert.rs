//! `traipse convert`, and the formats that it reads.

use crate::project::{Project, example};

const README: &str = "\
# Door
```mermaid
flowchart LR
  a --> b
```
```mermaid
stateDiagram-v2
  shut --> open : push
```
## The lamp
> ~~~plantuml
> [*] --> dark
> dark --> lit : switch
> ~~~
";

#[test]
fn a_conversion_costs_as_much_to_cover_as_its_original() {
    for name in ["shop.json", "turnstile.dot", "player.mmd", "account.yaml"] {
        let (project, model) = (Project::new(), example(&format!("models/{name}")));
        let summary = |file: &str| {
            let summary = project.run(&["generate", file, "--format", "json"]).json()["summary"].take();
            ["cost", "targets", "covered"].map(|key| summary[key].as_u64().unwrap())
        };
        for file in ["copy.yml", "copy.json"] {
            assert_eq!(project.run(&["convert", &model, "-o", file]).status, 0);
            assert_eq!(project.read(file).starts_with('{'), file.ends_with("json"));
            assert_eq!(summary(file), summary(&model), "{name}");
        }
    }
}

#[test]
fn one_of_several_diagrams_is_picked_by_number_or_title() {
    let project = Project::new().with("read me.md", README).with("c#.mmd", "stateDiagram\na --> b");
    project.run(&["convert", "read me.md"]).refused(&["2 state diagrams", "`#1 Door`, `#2 The lamp`"]);
    project.run(&["convert", "read me.md#3"]).refused(&["no state diagram `3`"]);
    for (file, initial) in [("read me.md#1", "shut"), ("read me.md#the-lamp", "dark"), ("c#.mmd", "a")] {
        assert_eq!(project.run(&["convert", file, "--format", "json"]).json()["initial"], initial);
    }
}

#[test]
fn odd_but_valid_javascript_reads_back() {
    let model =
        "{initial: a, variables: {cafe\u{301}: 0}, transitions: [{from: a, takes: '5.', action: cafe\u{301}++}]}";
    let project = Project::new().with("m.yaml", model);
    assert_eq!(project.run(&["convert", "m.yaml", "-o", "copy.yaml"]).status, 0);
    assert_eq!(project.run(&["generate", "copy.yaml", "--format", "json"]).json()["summary"]["covered"], 1);
}
