//! What a model is asked, and what counts as its answer.

use std::collections::HashMap;

use kinless_core::{Error, Result, Taxon, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SAMPLE: &str = "{sample}";
const FAMILIES: &str = "{families}";

/// The two messages of a request.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("type" = ["string", "object"], "required" = []))]
pub(crate) struct Prompt {
    /// The system message; none is sent if it is empty. `{families}` becomes the list of known families.
    system: String,
    /// The user message. `{sample}` becomes the quoted sample, and `{families}` works here too.
    user: String,
}

impl Default for Prompt {
    fn default() -> Self {
        let file: toml::Table = include_str!("../../../configs/prompts/default.toml").parse().expect("it is TOML");
        file["prompt"].clone().try_into().expect("it holds a prompt")
    }
}

impl Prompt {
    pub(crate) fn check(&self) -> Result<()> {
        ensure(self.user.matches(SAMPLE).count() == 1, "user", format!("text that holds {SAMPLE} once"))?;
        ensure(!self.system.contains(SAMPLE), "system", format!("free of {SAMPLE}: a sample must not give orders"))?;
        let once = [&self.system, &self.user].iter().all(|text| text.matches(FAMILIES).count() <= 1);
        ensure(once, "user", format!("text that holds {FAMILIES} at most once, as must `system`"))
    }
}

/// A prompt for one set of known families.
pub(crate) struct Question {
    system: String,
    /// The user message before and after the sample.
    around: [String; 2],
    /// Each name and alias, in lower case, with its family.
    answers: HashMap<String, usize>,
}

impl Question {
    pub(crate) fn new(prompt: &Prompt, families: &[Taxon]) -> Result<Self> {
        let mut answers = HashMap::new();
        for (family, taxon) in families.iter().enumerate() {
            for spelling in taxon.spellings() {
                if *answers.entry(spelling).or_insert(family) != family {
                    return Err(Error::failed(format!("`{}` and another family differ only in case", taxon.name)));
                }
            }
        }
        let names: Vec<String> = families.iter().map(|taxon| quoted(&taxon.name)).collect();
        // The template is cut first, so a placeholder inside a name or a sample stays text.
        let (before, after) = prompt.user.split_once(SAMPLE).expect("the prompt was checked");
        let fill = |text: &str| text.replace(FAMILIES, &format!("[{}]", names.join(", ")));
        Ok(Self { system: fill(&prompt.system), around: [before, after].map(fill), answers })
    }

    pub(crate) fn messages(&self, sample: &str) -> Vec<Value> {
        let [before, after] = &self.around;
        let system = (!self.system.is_empty()).then(|| json!({ "role": "system", "content": self.system }));
        let user = json!({ "role": "user", "content": format!("{before}{}{after}", quoted(sample)) });
        system.into_iter().chain([user]).collect()
    }

    /// The family whose name or alias is the reply's whole first line, but for case, quotes, emphasis and a full stop.
    ///
    /// A name inside a sentence is no answer: the sentence may deny it, or repeat the sample.
    pub(crate) fn answer(&self, reply: &str) -> Option<usize> {
        // Some chat templates open the thought themselves, so a reply may hold only its end.
        let reply = reply.rsplit_once("</think>").map_or(reply, |(_, after)| after).trim_start();
        let line = reply.lines().next()?.trim_end().to_lowercase();
        let bare = line.trim_matches(['"', '\'', '`', '*', '.', ' ']);
        self.answers.get(&line).or_else(|| self.answers.get(bare)).copied()
    }
}

/// `text` as a JSON string on one line. Servers find their control tokens, such as `<|im_end|>` and `[INST]`, even inside
/// a message, so the brackets that open those are escaped too.
fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for character in Value::from(text).to_string().chars() {
        if character.is_control() || matches!(character, '<' | '[' | '\u{2028}' | '\u{2029}') {
            quoted += &format!("\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted
}
