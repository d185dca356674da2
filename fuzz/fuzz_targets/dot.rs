//! Mealy machines in DOT.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::model("model.dot", text);
});
