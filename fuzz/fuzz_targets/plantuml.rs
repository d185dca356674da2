//! PlantUML.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::model("model.puml", &format!("@startuml\n{text}\n@enduml"));
});
