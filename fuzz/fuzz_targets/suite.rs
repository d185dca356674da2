//! Saved suites.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::suite(text);
});
