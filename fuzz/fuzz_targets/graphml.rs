//! yEd's GraphML.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::model("model.graphml", text);
});
