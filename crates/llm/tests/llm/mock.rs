//! A scripted chat endpoint on the loopback interface, for tests.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

/// A request, as the mock received it.
#[derive(Debug, Clone)]
pub struct Request {
    /// How many came before it.
    pub number: usize,
    /// When it came.
    pub at: Instant,
    /// The request line and the headers.
    pub head: String,
    /// The JSON that was posted.
    pub body: Value,
}

impl Request {
    /// The last message's text.
    pub fn message(&self) -> &str {
        self.body["messages"].as_array().and_then(|all| all.last()?["content"].as_str()).unwrap_or_default()
    }

    /// The first quoted text in [`Request::message`]: the sample, under the default prompt.
    pub fn sample(&self) -> String {
        let quoted = &self.message()[self.message().find('"').unwrap_or(0)..];
        serde_json::Deserializer::from_str(quoted).into_iter().next().and_then(Result::ok).unwrap_or_default()
    }
}

/// A whole HTTP response. Each of `headers` is a line without its ending.
pub fn response(status: u16, headers: &[&str], body: &str) -> String {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n{body}", body.len())
}

/// The response of a model that says `text`.
pub fn says(text: &str) -> String {
    response(200, &[], &json!({ "choices": [{ "message": { "role": "assistant", "content": text } }] }).to_string())
}

/// A server that runs until it is dropped.
pub struct Mock {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
    stopped: Arc<AtomicBool>,
}

impl Mock {
    /// Answers each request, on a thread of its own, with the bytes that `script` returns, and then hangs up.
    pub fn start(script: impl Fn(&Request) -> String + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let mock = Self { address: listener.local_addr()?, requests: Arc::default(), stopped: Arc::default() };
        let (requests, stopped) = (mock.requests.clone(), mock.stopped.clone());
        thread::spawn(move || {
            thread::scope(|scope| {
                for stream in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                    scope.spawn(|| serve(stream, &requests, &script));
                }
            });
        });
        Ok(mock)
    }

    /// The value for `KINLESS_LLM_URL`.
    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// The requests so far, in order.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().expect("no holder panics").clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // A last connection wakes the listener.
        _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: TcpStream, requests: &Mutex<Vec<Request>>, script: impl Fn(&Request) -> String) -> io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(&stream), String::new());
    while reader.read_line(&mut head)? > "\r\n".len() {}
    let length = head.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let mut all = requests.lock().expect("no holder panics");
    let request = Request { number: all.len(), at: Instant::now(), head, body };
    all.push(request.clone());
    drop(all);
    stream.write_all(script(&request).as_bytes())
}
