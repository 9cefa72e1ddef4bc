//! `kinless schema`: the JSON Schema of experiment files, from the settings' types and the registry.

use std::collections::BTreeSet;

use kinless_core::{Entry, Registry};
use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use kinless_experiment::{DATA_PRESETS, Settings};
use kinless_method::presets;

/// The keys that no component adds.
pub(super) fn of_settings() -> Value {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    generator.into_root_schema_for::<Settings>().to_value()
}

/// A component's settings are laid over its defaults, so none is required, at any depth.
fn of_component(entry: &Entry) -> Value {
    let mut schema = (entry.schema)();
    schema.remove("$schema");
    RecursiveTransform(|inner: &mut Schema| drop(inner.remove("required"))).transform(&mut schema);
    schema.to_value()
}

pub(super) fn of_experiments(registry: &Registry) -> Value {
    let mut schema = of_settings();
    let names = |folder| json!({ "enum": presets::all(folder).iter().map(|preset| preset.name).collect::<Vec<_>>() });
    schema["properties"]["data"]["properties"]["preset"] = names(DATA_PRESETS);

    // A method takes the keys of any classifier, since its preset may be what names the kind.
    let mut keys = schema["properties"]["method"]["items"]["properties"].take();
    for entry in registry.entries().iter().filter(|entry| entry.kind == "classifier") {
        for (key, property) in of_component(entry)["properties"].as_object().into_iter().flatten() {
            keys[key] = match keys[key].take() {
                Value::Null => property.clone(),
                other if other == *property => other,
                other => json!({ "description": other["description"], "anyOf": [other, property] }),
            };
        }
    }
    let of_kind = |kind: &'static str| registry.entries().iter().filter(move |entry| entry.kind == kind);
    keys["preset"] = names(presets::METHODS);
    keys["kind"] = json!({ "enum": of_kind("classifier").map(|entry| entry.name).collect::<Vec<_>>() });
    let kinds: BTreeSet<&str> = registry.entries().iter().map(|entry| entry.kind).collect();
    for kind in kinds.into_iter().filter(|&kind| kind != "classifier") {
        let tables = of_kind(kind).map(|entry| {
            let mut table = of_component(entry);
            table["description"] = entry.summary.into();
            table["properties"]["kind"] = json!({ "const": entry.name });
            table["properties"]["name"] = json!({ "type": "string" });
            table
        });
        let bare = json!({ "enum": of_kind(kind).map(|entry| entry.name).collect::<Vec<_>>() });
        let choice = json!({ "anyOf": std::iter::once(bare).chain(tables).collect::<Vec<_>>() });
        match kind {
            "detector" => keys["detectors"]["items"] = choice,
            _ => keys[kind] = choice,
        }
    }
    schema["properties"]["method"]["items"] =
        json!({ "type": "object", "properties": keys, "additionalProperties": false });
    schema
}
