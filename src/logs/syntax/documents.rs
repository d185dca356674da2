//! Logs that are one JSON document: a list of objects, a browser's HAR file, or OpenTelemetry traces.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Chunk;
use crate::diagnostic::{Diagnostic, Result};
use crate::logs::mapping::Format;
use crate::logs::routes::path_start;
use crate::logs::stamps::{Spelling, Stamps};

type Object = Map<String, Value>;

impl Chunk {
    /// Adds a record that began on this line of a document.
    pub(super) fn push(&mut self, line: u64, record: &impl serde::Serialize) {
        serde_json::to_writer(&mut self.text, record).expect("JSON values can be written to memory");
        self.text.push(b'\n');
        self.lines.push(line);
    }
}

/// Rewrites a document as JSON Lines. The order of HAR entries and of spans means nothing, so they go by their start.
pub fn rewrite(format: Format, text: &str) -> Result<Chunk> {
    let breaks: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line = |raw: &RawValue| {
        let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
        breaks.partition_point(|&at| at < start) as u64 + 1
    };
    let mut stamps = Stamps::new(Spelling::new(Some("ns")));
    let mut records = Vec::new();
    let mut add = |raw: &RawValue, object: Object, start: Option<&str>| {
        let start = start.and_then(|field| object.get(field)).map(Value::to_string);
        let start = start.and_then(|start| stamps.read(start.trim_matches('"').as_bytes()).ok());
        let mut record = Chunk::default();
        record.push(line(raw), &object);
        records.push((start, record));
    };
    let read = match format {
        Format::Har => entries(text, &mut |raw, entry| add(raw, entry, Some("startedDateTime"))),
        Format::Otlp => spans(text, &mut |raw, span| add(raw, span, Some("startTimeUnixNano"))),
        _ => objects(text, &mut |raw, object| add(raw, object, None)),
    };
    read.map_err(|error| Diagnostic::new(format!("this is not valid as {}: {error}", format.name())))?;
    records.sort_by_key(|(start, _)| *start);
    let mut chunk = Chunk::default();
    for (_, record) in records {
        chunk.text.extend(record.text);
        chunk.lines.extend(record.lines);
    }
    Ok(chunk)
}

type Take<'a> = &'a mut dyn FnMut(&RawValue, Object);

/// The objects in a list, or one after another.
fn objects(text: &str, take: Take) -> serde_json::Result<()> {
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value?;
        for raw in if value.get().starts_with('[') { serde_json::from_str(value.get())? } else { vec![value] } {
            take(raw, serde_json::from_str(raw.get())?);
        }
    }
    Ok(())
}

fn entries(text: &str, take: Take) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Har<'a> {
        #[serde(borrow)]
        log: Archive<'a>,
    }
    #[derive(Deserialize)]
    struct Archive<'a> {
        #[serde(borrow)]
        entries: Vec<&'a RawValue>,
    }
    for raw in serde_json::from_str::<Har>(text)?.log.entries {
        let mut entry: Object = serde_json::from_str(raw.get())?;
        if let Some(Value::Object(request)) = entry.get_mut("request") {
            let url = request.get("url").and_then(Value::as_str).unwrap_or_default();
            request.insert("path".into(), url[path_start(url.as_bytes()).unwrap_or(0)..].into());
        }
        if let Some(body) = entry.get_mut("response").and_then(|response| response.pointer_mut("/content/text")) {
            body.take();
        }
        take(raw, entry);
    }
    Ok(())
}

/// The spans of one export request, or of one on each line, with their attributes and their resource's as fields.
fn spans(text: &str, take: Take) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Export<'a> {
        #[serde(borrow, rename = "resourceSpans", alias = "resource_spans")]
        resources: Vec<Resource<'a>>,
    }
    #[derive(Deserialize)]
    struct Resource<'a> {
        #[serde(default)]
        resource: Object,
        #[serde(borrow, default, rename = "scopeSpans", alias = "scope_spans", alias = "instrumentationLibrarySpans")]
        scopes: Vec<Scope<'a>>,
    }
    #[derive(Deserialize)]
    struct Scope<'a> {
        #[serde(borrow, default)]
        spans: Vec<&'a RawValue>,
    }
    for export in serde_json::Deserializer::from_str(text).into_iter::<Export>() {
        for Resource { resource, scopes } in export?.resources {
            for raw in scopes.into_iter().flat_map(|scope| scope.spans) {
                let own: Object = serde_json::from_str(raw.get())?;
                let code = own.get("status").and_then(|status| status.get("code")).unwrap_or(&Value::Null);
                let status = match code.to_string().trim_matches('"') {
                    "1" | "STATUS_CODE_OK" => "OK",
                    "2" | "STATUS_CODE_ERROR" => "ERROR",
                    _ => "UNSET",
                };
                let mut span: Object = attributes(&resource).chain(attributes(&own)).collect();
                span.extend(
                    own.into_iter().filter(|(_, value)| !value.is_array()).map(|(key, value)| (camel(&key), value)),
                );
                span.insert("status".into(), status.into());
                take(raw, span);
            }
        }
    }
    Ok(())
}

/// Protobuf's JSON may spell `traceId` as `trace_id`.
fn camel(key: &str) -> String {
    let mut words = key.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words
        .filter_map(|word| word.split_at_checked(1))
        .fold(first, |name, (initial, rest)| name + &initial.to_uppercase() + rest)
}

fn attributes(owner: &Object) -> impl Iterator<Item = (String, Value)> {
    owner.get("attributes").and_then(Value::as_array).into_iter().flatten().filter_map(|attribute| {
        let value = attribute.get("value")?.as_object()?.values().next()?;
        Some((attribute.get("key")?.as_str()?.to_owned(), value.clone()))
    })
}
