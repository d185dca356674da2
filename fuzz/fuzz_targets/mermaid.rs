//! Mermaid, alone or in Markdown.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    traipse::fuzz::model("model.md", text);
});
