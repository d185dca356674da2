//! Logs in every format.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    traipse::fuzz::log(bytes);
});
