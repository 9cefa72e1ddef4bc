//! The last day that a split by date trains on.

use jiff::civil::Date;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

/// A day. Written as a year or a month, it is the last day of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Cutoff(pub Date);

impl<'de> Deserialize<'de> for Cutoff {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        let day = |text: &str| text.parse::<Date>().ok();
        let found = match text.len() {
            4 => day(&format!("{text}-12-31")),
            7 => day(&format!("{text}-01")).map(Date::last_of_month),
            _ => day(&text),
        };
        let refusal = || de::Error::custom("must be a year, a month or a day: 2012, \"2012-12\" or 2012-12-31");
        found.filter(|day| day.year() >= 1900).map(Self).ok_or_else(refusal)
    }
}

impl JsonSchema for Cutoff {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Cutoff".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "integer"] })
    }
}
