//! Guards and actions.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::script(text);
});
