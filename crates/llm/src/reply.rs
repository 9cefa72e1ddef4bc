//! What an endpoint's bodies say: a reply and how it ended, or an error's message.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a model said.
pub(crate) struct Reply {
    pub(crate) text: String,
    pub(crate) ending: Ending,
}

/// Why a reply ends where it does. The cache stores these names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Ending {
    /// The model had no more to say.
    #[default]
    Whole,
    /// It reached `max_tokens`, which a model that thinks first spends on thinking.
    Cut,
    /// The service's content filter held back the prompt or the reply.
    Filtered,
}

impl Reply {
    /// The first choice of a chat completion. Its text is empty if the model refused or said nothing.
    pub(crate) fn of_completion(body: &Value) -> Option<Self> {
        let choice = &body["choices"][0];
        let ending = match choice["finish_reason"].as_str() {
            Some("length") => Ending::Cut,
            Some("content_filter") => Ending::Filtered,
            _ => Ending::Whole,
        };
        let text = match &choice["message"]["content"] {
            Value::String(text) => text.clone(),
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            Value::Null if choice["message"].is_object() || ending != Ending::Whole => String::new(),
            _ => return None,
        };
        Some(Self { text, ending })
    }

    /// The empty reply that a status 400 stands for, if Azure's content filter refused this one prompt.
    pub(crate) fn of_refusal(body: &Value) -> Option<Self> {
        (body["error"]["code"] == "content_filter").then(|| Self { text: String::new(), ending: Ending::Filtered })
    }
}

/// The server's own words in the body of an error. Gemini puts that body in an array.
pub(crate) fn error_message(body: &Value) -> Option<&str> {
    let body = body.get(0).unwrap_or(body);
    [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]].into_iter().find_map(Value::as_str)
}
