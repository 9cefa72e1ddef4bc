//! Chat completions over HTTP. A fault is retried or becomes an error; it never becomes a reply.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kinless_core::{Error, Result};
use kinless_store::{Cache, cache_folder};
use serde_json::Value;
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::http::header::{AUTHORIZATION, RETRY_AFTER};
use ureq::tls::{RootCerts, TlsConfig};
use xxhash_rust::xxh3::xxh3_128;

use crate::endpoint::Endpoint;
use crate::gate::Gate;
use crate::reply::{Ending, Reply, error_message};

/// Replies are paid for, so this folder and the layout of its entries never change. An entry is the reply's text;
/// one that did not end by itself has a second entry that says why.
const REPLIES: &str = "2/chat";

/// Far above any reply to one question.
const MOST_BYTES: u64 = 4 << 20;
/// The wait before the first retry. It doubles each time, up to [`LONGEST_BACKOFF`].
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// An endpoint that asks for a longer wait has run out of quota, and the run is better resumed later.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(600);
/// Characters of a server's own message that an error repeats.
const QUOTED: usize = 200;

/// The settings of these names.
pub(crate) struct Limits {
    pub(crate) concurrency: usize,
    pub(crate) timeout: f64,
    pub(crate) retries: u32,
}

pub(crate) struct Client {
    endpoint: Endpoint,
    limits: Limits,
    agent: Agent,
    gate: Arc<Gate>,
    cache: Option<Cache>,
}

/// Why an attempt gave no reply.
enum Fault {
    /// Another attempt may succeed, after the wait that the server asked for, if any.
    Passing(String, Option<Duration>),
    Lasting(String),
}

impl Client {
    pub(crate) fn new(endpoint: Endpoint, limits: Limits, cached: bool) -> Result<Self> {
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but its successor takes minutes to build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .timeout_global(Some(Duration::from_secs_f64(limits.timeout)))
            .http_status_as_error(false)
            // A redirect would hand the sample to a host that the user never named.
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !endpoint.is_local()))
            .user_agent(concat!("kinless/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.build());
        let cache = cached.then(|| {
            let unusable =
                |why| Error::failed(format!("replies cannot be kept ({why}); set XDG_CACHE_HOME, or `cache = false`"));
            let folder = cache_folder().ok_or_else(|| unusable("there is no home folder".into()))?.join("replies");
            std::fs::create_dir_all(&folder).map_err(|cause| unusable(format!("{}: {cause}", folder.display())))?;
            Ok::<_, Error>(Cache::new(folder.join(REPLIES)))
        });
        let gate = Gate::of(endpoint.to_string());
        Ok(Self { endpoint, limits, agent: config.build().into(), gate, cache: cache.transpose()? })
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// What the endpoint answers the JSON `request` with.
    pub(crate) fn reply(&self, request: &str) -> Result<Reply> {
        let hash = xxh3_128(format!("{}\n{request}", self.endpoint.uri).as_bytes());
        let (key, ending) = (format!("{hash:032x}"), format!("{hash:032x}-ending"));
        let cached = || {
            let cache = self.cache.as_ref()?;
            Some(Reply { text: cache.get(&key)?, ending: cache.get(&ending).unwrap_or_default() })
        };
        if let Some(reply) = cached() {
            return Ok(reply);
        }
        let _turn = self.gate.enter(hash, self.limits.concurrency);
        // Another trial may have asked the same while this one waited.
        if let Some(reply) = cached() {
            return Ok(reply);
        }
        let reply = self.persist(request)?;
        if let Some(cache) = &self.cache {
            if reply.ending != Ending::Whole {
                cache.put(&ending, &reply.ending);
            }
            cache.put(&key, &reply.text);
        }
        Ok(reply)
    }

    fn persist(&self, request: &str) -> Result<Reply> {
        let mut retried = 0;
        let why = loop {
            self.gate.wait_out_pause();
            match self.attempt(request) {
                Ok(reply) => return Ok(reply),
                Err(Fault::Lasting(why)) => break why,
                Err(Fault::Passing(why, Some(wait))) if wait > LONGEST_RETRY_AFTER => {
                    break format!("{why}, and it asks to wait {} s; run the same command again then", wait.as_secs());
                }
                Err(Fault::Passing(why, asked)) => {
                    asked.into_iter().for_each(|wait| self.gate.pause(wait));
                    if retried == self.limits.retries {
                        break format!("{why} (attempt {0} of {0})", retried + 1);
                    }
                    let wait = asked.unwrap_or((FIRST_BACKOFF * (1 << retried)).min(LONGEST_BACKOFF));
                    tracing::warn!("{}: {why}; trying again in {:.1} s", self.endpoint, wait.as_secs_f64());
                    std::thread::sleep(wait);
                    retried += 1;
                }
            }
        };
        Err(Error::failed(format!("no reply from {}: {why}", self.endpoint)))
    }

    fn attempt(&self, request: &str) -> Result<Reply, Fault> {
        let broken = |error: ureq::Error| Fault::Passing(self.quote(&error.to_string()), None);
        let mut post = self.agent.post(&self.endpoint.uri).content_type("application/json");
        if let Some(authorization) = &self.endpoint.authorization {
            post = post.header(AUTHORIZATION, authorization);
        }
        let mut response = post.send(request).map_err(broken)?;
        let (status, body) = (response.status(), response.body_mut().with_config().limit(MOST_BYTES).read_to_vec());
        let body = body.map(|bytes| serde_json::from_slice::<Value>(&bytes).unwrap_or_default());
        if status.is_success() {
            let reply = Reply::of_completion(&body.map_err(broken)?);
            let reply = reply.ok_or_else(|| Fault::Passing("its answer is no chat completion".into(), None))?;
            return Ok(Reply { text: self.endpoint.redact(&reply.text), ..reply });
        }
        let body = body.unwrap_or_default();
        if let Some(reply) = Reply::of_refusal(&body).filter(|_| status == StatusCode::BAD_REQUEST) {
            return Ok(reply);
        }
        let why = format!("status {status}{}", self.explain(status, &body));
        if status.is_server_error() || [StatusCode::REQUEST_TIMEOUT, StatusCode::TOO_MANY_REQUESTS].contains(&status) {
            let asked = response.headers().get(RETRY_AFTER).and_then(|value| retry_after(value.to_str().ok()?));
            return Err(Fault::Passing(why, asked));
        }
        Err(Fault::Lasting(why))
    }

    /// What follows a failed status in a message.
    fn explain(&self, status: StatusCode, body: &Value) -> String {
        if status.is_redirection() {
            return "; redirects are not followed, so give the final address".into();
        }
        // These messages often hold a part of the key.
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&status) {
            return format!("; check {}", self.endpoint.key_variable);
        }
        error_message(body).map(|message| format!(": {}", self.quote(message))).unwrap_or_default()
    }

    /// Another program's words, made fit for a log.
    fn quote(&self, text: &str) -> String {
        self.endpoint.redact(text).chars().take(QUOTED).map(|it| if it.is_control() { ' ' } else { it }).collect()
    }
}

/// The header holds seconds or a date (RFC 9110, section 10.2.3).
fn retry_after(value: &str) -> Option<Duration> {
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
