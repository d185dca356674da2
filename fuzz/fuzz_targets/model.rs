//! Our own format, in YAML or JSON.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::model("model.yaml", text);
});
