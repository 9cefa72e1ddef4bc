//! Where requests go, and with which key. Both come from the user's environment or own program, never from a file.
//!
//! An experiment or a saved model can only pick, by name, among the endpoints that the user has set for kinless. A key
//! is read under the same name as its address, so no file can pair it with another host.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::net::IpAddr;
use std::sync::Mutex;

use kinless_core::{Error, Result, ensure};
use ureq::http::{HeaderValue, Uri};

use crate::gate::lock;

/// Values that stand in for environment variables, by the variable's name.
static SET: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// For a program that uses kinless as a library: gives the endpoint `name` its base address and key, in place of the
/// environment's. It holds for the whole process. `None` is the endpoint of models that name none.
pub fn set_endpoint(name: Option<&str>, url: &str, key: Option<&str>) {
    lock(&SET).extend(variables(name).into_iter().zip([url, key.unwrap_or_default()].map(String::from)));
}

/// Those of an endpoint's address and key.
fn variables(name: Option<&str>) -> [String; 2] {
    let infix = name.map(|name| format!("{}_", name.to_uppercase())).unwrap_or_default();
    ["URL", "KEY"].map(|part| format!("KINLESS_LLM_{infix}{part}"))
}

fn read(variable: &str) -> Option<String> {
    let value = lock(&SET).get(variable).cloned().or_else(|| std::env::var(variable).ok())?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// It has no `Debug`, and shows only its scheme, host and port.
pub(crate) struct Endpoint {
    /// Of chat completions.
    pub(crate) uri: Uri,
    pub(crate) authorization: Option<HeaderValue>,
    /// The variable that may hold its key.
    pub(crate) key_variable: String,
    key: Option<String>,
}

pub(crate) fn check_name(name: Option<&str>) -> Result<()> {
    let plain = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let rule = "a name of letters, digits and `_`, such as `lab`; its address goes in the variable KINLESS_LLM_LAB_URL";
    ensure(name.is_none_or(plain), "endpoint", rule)
}

impl Endpoint {
    pub(crate) fn named(name: Option<&str>) -> Result<Self> {
        let [url_variable, key_variable] = variables(name);
        let refuse = |problem| {
            Error::settings(format!(
                "{url_variable} {problem}; set it to the base address of an OpenAI-compatible endpoint that may see \
                 your samples, such as http://127.0.0.1:8000/v1"
            ))
        };
        let url = read(&url_variable).ok_or_else(|| refuse("is not set"))?;
        let uri = completions(&url).ok_or_else(|| refuse("is no http or https address, or it holds a password"))?;
        let key = read(&key_variable);
        let header = |key| {
            let unfit = |_| Error::settings(format!("{key_variable} holds a character that no key has"));
            let mut header = HeaderValue::try_from(format!("Bearer {key}")).map_err(unfit)?;
            header.set_sensitive(true);
            Ok(header)
        };
        Ok(Self { uri, authorization: key.as_ref().map(header).transpose()?, key_variable, key })
    }

    pub(crate) fn is_local(&self) -> bool {
        let host = self.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// `text` without the key, in case a server echoes it.
    pub(crate) fn redact(&self, text: &str) -> String {
        // Local servers are often given a stand-in such as `x`, which is no secret and may be part of an answer.
        self.key.as_ref().filter(|key| key.len() >= 6).map_or_else(|| text.into(), |key| text.replace(key, "(key)"))
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let authority = self.uri.authority().map(|authority| authority.as_str());
        write!(f, "{}://{}", self.uri.scheme_str().unwrap_or_default(), authority.unwrap_or_default())
    }
}

/// The address of chat completions under `base`, which may already end in them and may have a query.
fn completions(base: &str) -> Option<Uri> {
    const PATH: &str = "/chat/completions";
    let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let uri: Uri = format!("{}{PATH}{query}", base.trim_end_matches('/').trim_end_matches(PATH)).parse().ok()?;
    let plain = matches!(uri.scheme_str()?, "http" | "https") && !uri.authority()?.as_str().contains('@');
    plain.then_some(uri)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_added_once_and_before_the_query() {
        for base in
            ["http://host.invalid/v1?v=2", "http://host.invalid/v1/?v=2", "http://host.invalid/v1/chat/completions?v=2"]
        {
            assert_eq!(completions(base).unwrap(), "http://host.invalid/v1/chat/completions?v=2");
        }
        for base in ["host.invalid:8000", "ftp://host.invalid", "https://me:secret@host.invalid", "http://", "a b"] {
            assert_eq!(completions(base), None, "{base}");
        }
    }
}
