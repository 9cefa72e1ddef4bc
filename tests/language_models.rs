//! Language models in a whole run, against mock endpoints.

#[path = "../crates/llm/tests/llm/mock.rs"]
#[allow(dead_code)]
mod mock;

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use mock::{Mock, Request, says};
use serde_json::json;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128};

use crate::samples::{self, FAMILIES};
use crate::workdir::{DATA, Said, Workdir, assert_says, exits, rows};

const KEY: &str = "sk-0123456789abcdef";
const METHODS: &str = "
[[method]]
name = 'alone'
kind = 'llm'
model = 'shy'
prompt = 'prompt.toml'
retries = 0

[[method]]
preset = 'llm-ensemble'
taxonomy = 'types.toml'
every_member = { prompt = 'prompt.toml', retries = 0 }
members = [{ model = 'stubborn' }, { model = 'keen' }, { model = 'shy' }]
";

/// `keen` names the family that the sample mentions, `stubborn` always says ant, and `shy` only repeats its request.
fn reply(request: &Request) -> String {
    let sample = request.sample();
    says(match request.body["model"].as_str() {
        Some("keen") => FAMILIES.into_iter().find(|name| sample.contains(&format!(" {name}"))).unwrap_or_default(),
        Some("stubborn") => "ant",
        _ => &request.head,
    })
}

pub fn endpoint() -> Mock {
    Mock::start(reply).unwrap()
}

fn workdir() -> Workdir {
    let workdir = Workdir::new(&[&DATA.replace("[split]", "max_family_size = 30\n[split]\nvalidation = 0.4"), METHODS]);
    workdir.write("data.csv", samples::texts());
    workdir.write("prompt.toml", "prompt.user = '{sample} is which of {families}?'");
    let taxa = FAMILIES.map(|name| format!("{{ name = '{name}', group = '{name}s' }}"));
    workdir.write("types.toml", format!("taxonomy = [{}]", taxa.join(", ")));
    workdir
}

#[track_caller]
fn at(endpoint: &Mock, workdir: &Workdir, status: i32, arguments: &str) -> Said {
    exits(status, workdir.command(arguments).env("KINLESS_LLM_URL", endpoint.url()).env("KINLESS_LLM_KEY", KEY))
}

#[test]
fn a_run_fails_with_its_endpoint_and_resumes_without_repeating_a_call() {
    let (workdir, dies) = (workdir(), Arc::new(AtomicBool::new(true)));
    assert_says(&workdir.exits(2, "run e.toml --out out").err, &["KINLESS_LLM_URL is not set"]);

    let dead = dies.clone();
    let endpoint = Mock::start(move |it| if it.number >= 40 && dead.load(SeqCst) { String::new() } else { reply(it) });
    let endpoint = endpoint.unwrap();
    let failed = at(&endpoint, &workdir, 1, "run e.toml --out out --threads 2");
    assert_says(&failed.err, &["no reply from http://127.0.0.1"]);
    assert!(workdir.files("out/predictions").is_empty(), "a dead endpoint gives no answers, right or wrong");

    dies.store(false, SeqCst);
    let before = endpoint.requests().len();
    let finished = at(&endpoint, &workdir, 0, "run e.toml --out out --threads 2");
    let requests = endpoint.requests();
    let answered: Vec<String> =
        requests[..40].iter().chain(&requests[before..]).map(|it| it.body.to_string()).collect();
    // Three models are asked about the 102 samples that do not train, and about folds of those that do. No call comes
    // twice, although two methods ask `shy` at the same time.
    assert!((3 * 102..=3 * 150).contains(&answered.len()), "{}", answered.len());
    assert_eq!(answered.len(), answered.iter().collect::<BTreeSet<_>>().len());
    assert!(requests[0].message().ends_with(r#"is which of ["ant", "bee", "cat", "dog"]?"#));

    let results = workdir.rows("out/results.csv");
    assert_eq!([&results[0]["abstained"], &results[1]["abstained"], &results[1]["c_acc"]], ["100", "0", "100"]);
    assert_says(&finished.err, &["shy abstained on"]);
    assert_says(&workdir.read("out/report.html"), &["llm-ensemble", "Abstained"]);

    // `shy` has echoed the key in every reply.
    let mut written: Vec<Vec<u8>> = workdir.files(".").into_values().collect();
    let mut model = zip::ZipArchive::new(File::open(workdir.path("out").join(&results[1]["model"])).unwrap()).unwrap();
    written.push(std::io::read_to_string(model.by_name("manifest.json").unwrap()).unwrap().into());
    written.extend([failed.out, failed.err, finished.out, finished.err].map(String::into_bytes));
    assert!(written.iter().any(|bytes| String::from_utf8_lossy(bytes).contains("Bearer (key)")));
    assert!(written.iter().all(|bytes| !String::from_utf8_lossy(bytes).contains(KEY)));
}

#[test]
fn a_saved_model_sends_samples_only_where_its_user_says() {
    let (workdir, theirs, ours) = (workdir(), endpoint(), endpoint());
    at(&theirs, &workdir, 0, "run e.toml --out out");
    let asked = theirs.requests().len();
    ["prompt.toml", "types.toml"].into_iter().for_each(|name| std::fs::remove_file(workdir.path(name)).unwrap());
    workdir.write("new.csv", "id,text\nnew,a bee\n");
    let predict = "predict out/checkpoints/llm-ensemble-draw0 new.csv --format csv";
    assert_says(&workdir.exits(1, predict).err, &["KINLESS_LLM_URL is not set"]);

    // A proxy is not for the loopback interface.
    let proxy = theirs.url().replace("/v1", "");
    let said = exits(0, workdir.command(predict).env("KINLESS_LLM_URL", ours.url()).env("ALL_PROXY", proxy));
    assert_eq!(rows(&said.out)[0]["predicted"], "bee");
    assert_says(&said.err, &[&format!("asking keen at {}", ours.url().replace("/v1", ""))]);

    workdir.write("secret.toml", "prompt.user = 'secret {sample}'");
    let model = std::fs::read(workdir.path("out/checkpoints/alone-draw0")).unwrap();
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(&model)).unwrap();
    let manifest: serde_json::Value = serde_json::from_reader(zip.by_name("manifest.json").unwrap()).unwrap();
    for (key, value) in [("url", theirs.url()), ("endpoint", theirs.url()), ("prompt", "secret.toml".into())] {
        let mut classifier = manifest["classifier"].clone();
        classifier[key] = json!(value);
        workdir.write("forged", crate::models::with(&model, "classifier", classifier));
        assert_says(&at(&ours, &workdir, 1, "predict forged new.csv").err, &[key]);
    }
    assert_eq!((theirs.requests().len(), ours.requests().len()), (asked, 3));
}

/// The entries are spelt out here as the first release wrote them, so that no change to a cache or a request orphans them.
#[test]
fn replies_that_were_paid_for_are_never_asked_for_again() {
    let method = "[[method]]\nkind = 'llm'\nmodel = 'keen'\nprompt = { system = '', user = '{sample}' }\n";
    let (workdir, endpoint, mut data) = (Workdir::new(&[DATA, method]), endpoint(), "id,family,text\n".to_owned());
    for (row, family) in FAMILIES.into_iter().cycle().take(300).enumerate() {
        data += &format!("{row},{family},text {row}\n");
        let messages = format!(r#"[{{"role":"user","content":"\"text {row}\""}}]"#);
        let request = format!(r#"{{"model":"keen","messages":{messages},"max_tokens":16,"temperature":0}}"#);
        let key = format!("{:032x}", xxh3_128(format!("{}/chat/completions\n{request}", endpoint.url()).as_bytes()));
        // A MessagePack string of three bytes, and its checksum.
        let reply = [&[0xa3], family.as_bytes()].concat();
        let checksum = xxh3_64_with_seed(&reply, xxh3_128(key.as_bytes()) as u64).to_le_bytes();
        let folder = format!("cache/kinless/replies/2/chat/{}", &key[..2]);
        std::fs::create_dir_all(workdir.path(&folder)).unwrap();
        workdir.write(&format!("{folder}/{key}"), [&reply[..], &checksum].concat());
    }
    workdir.write("data.csv", data);
    at(&endpoint, &workdir, 0, "run e.toml --out out --no-cache");
    assert_eq!((endpoint.requests().len(), workdir.rows("out/results.csv")[0]["c_acc"].as_str()), (0, "100"));
}
