//! Endpoints that are slow, busy, broken or gone.

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::{scope, sleep};
use std::time::{Duration, SystemTime};

use kinless_core::{Inputs, Values};

use crate::mock::{Mock, response, says};
use crate::{KEY, ask, build, model_at, texts};

fn numbered(rows: std::ops::Range<usize>) -> Inputs {
    Values::Text(rows.map(|row| row.to_string().into()).collect()).into()
}

#[test]
fn a_passing_fault_is_retried_and_one_that_stays_is_an_error() {
    let whole = says("Trojan");
    let faults = [
        (response(500, &[], r#"{"error": {"message": "out of memory"}}"#), "out of memory"),
        (response(503, &["Retry-After: soon"], "<html>"), "503"),
        (response(429, &["Retry-After: -1"], ""), "429"),
        (response(408, &[], ""), "408"),
        (response(200, &[], "<html>"), "no chat completion"),
        (response(200, &[], r#"{"choices": []}"#), "no chat completion"),
        (says(&"x".repeat(5 << 20)), "limit"),
        (whole[..whole.len() - 5].into(), ""),
        ("SSH-2.0\r\n".into(), ""),
        (String::new(), ""),
    ];
    scope(|scope| {
        for (fault, words) in faults {
            scope.spawn(move || {
                let once = fault.clone();
                let (answers, requests) =
                    ask(
                        "retries = 1",
                        &texts(&["a"]),
                        move |it| if it.number == 0 { once.clone() } else { says("Trojan") },
                    );
                assert_eq!((answers.unwrap(), requests.len()), (vec![Some(1)], 2), "{words}");
                assert!(requests[1].at - requests[0].at >= Duration::from_millis(500));

                let (answers, requests) = ask("retries = 1, concurrency = 1", &numbered(0..50), move |_| fault.clone());
                let error = answers.unwrap_err().to_string();
                assert!(error.contains(words) && error.contains("attempt 2 of 2"), "{error}");
                assert_eq!(requests.len(), 2, "the other rows are not asked");
            });
        }
    });
}

#[test]
fn a_refusal_ends_the_trial_at_once_and_never_shows_the_key() {
    let echo = format!(r#"{{"error": {{"message": "bad\u001b[2J {KEY}"}}}}"#);
    let elsewhere = Mock::start(|_| says("Trojan")).unwrap();
    let location = format!("Location: {}/chat/completions", elsewhere.url());
    for (refusal, words) in [
        (response(400, &[], &echo), "bad [2J (key)"),
        (response(401, &[], r#"{"error": "sk-0123*** is wrong"}"#), "_KEY"),
        (response(400, &[], r#"[{"error": {"code": 400, "message": "as Gemini says it"}}]"#), "as Gemini says it"),
        (response(404, &[], r#"{"detail": "no such model"}"#), "no such model"),
        (response(429, &["Retry-After: 86400"], ""), "asks to wait 86400 s"),
        (response(302, &[&location], ""), "redirects are not followed"),
        (response(307, &[&location], ""), "redirects are not followed"),
    ] {
        let (answers, requests) = ask("", &texts(&["a"]), move |_| refusal.clone());
        let error = answers.unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains("sk-0"), "{error}");
        assert_eq!(requests.len(), 1);
        assert!(requests[0].head.contains(&format!("Bearer {KEY}")));
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_content_filter_costs_only_the_sample_that_it_refuses() {
    let (answers, requests) = ask("", &texts(&["fine", "prompt", "reply"]), |request| match &*request.sample() {
        "prompt" => response(400, &[], r#"{"error": {"param": "prompt", "code": "content_filter", "status": 400}}"#),
        "reply" => response(200, &[], r#"{"choices": [{"finish_reason": "content_filter"}]}"#),
        _ => says("Trojan"),
    });
    assert_eq!((answers.unwrap(), requests.len()), (vec![Some(1), None, None], 3));
}

#[test]
fn a_model_that_spends_its_tokens_on_thinking_fails_early_and_a_few_cut_replies_abstain() {
    let cut = |content: &str| {
        response(200, &[], &format!(r#"{{"choices": [{{"finish_reason": "length", "message": {content}}}]}}"#))
    };
    for message in [r#"{"role": "assistant"}"#, r#"{"content": ""}"#, r#"{"content": "Okay, so the imports"}"#] {
        let (answers, requests) = ask("concurrency = 1", &numbered(0..500), move |_| cut(message));
        assert!(answers.unwrap_err().to_string().contains("reached `max_tokens` (16)"));
        assert_eq!(requests.len(), 16);
    }
    let (answers, _) = ask("concurrency = 1", &numbered(0..60), move |request| match request.number % 3 {
        0 => cut(r#"{"content": null}"#),
        1 => cut(r#"{"content": "Trojan\nBecause it"}"#),
        _ => says("Adware"),
    });
    assert_eq!(answers.unwrap(), [None, Some(1), Some(0)].repeat(20));
}

#[test]
fn retry_after_is_honoured_as_seconds_and_as_a_date() {
    // A date is rounded down to a whole second.
    let headers: [fn() -> String; 2] =
        [|| "1".into(), || httpdate::fmt_http_date(SystemTime::now() + Duration::from_millis(2100))];
    for header in headers {
        let busy = move || response(429, &[&format!("Retry-After: {}", header())], "");
        let (answers, requests) = ask("", &texts(&["a"]), move |it| if it.number == 0 { busy() } else { says("worm") });
        assert_eq!(answers.unwrap(), [Some(2)]);
        assert!(requests[1].at - requests[0].at >= Duration::from_secs(1));
    }
}

#[test]
fn retry_after_holds_back_other_trials_too() {
    let busy = response(429, &["Retry-After: 1"], "");
    let mock = Mock::start(move |it| if it.number == 0 { busy.clone() } else { says("worm") }).unwrap();
    assert!(model_at(&mock.url(), "retries = 0").outputs(&texts(&["a"]), &[]).is_err());
    model_at(&mock.url(), "").outputs(&texts(&["b"]), &[]).unwrap();
    assert!(mock.requests()[1].at - mock.requests()[0].at >= Duration::from_secs(1));
}

#[test]
fn an_endpoint_that_never_answers_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for scheme in ["http", "https"] {
        let url = format!("{scheme}://{}/v1?token=secret", silent.local_addr().unwrap());
        let error =
            model_at(&url, "timeout = 0.2, retries = 0").outputs(&texts(&["a"]), &[]).err().unwrap().to_string();
        assert!(error.contains("timeout") && error.contains(scheme) && !error.contains("secret"), "{error}");
    }
}

#[test]
fn trials_share_one_bound_on_requests_in_flight() {
    let counts = Arc::new([0, 0].map(AtomicUsize::new));
    let seen = counts.clone();
    let mock = Mock::start(move |request| {
        let [now, most] = &*seen;
        most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        // Replies come back out of order.
        let row: usize = request.sample().parse().unwrap();
        sleep(Duration::from_millis([150, 20, 60][row % 3]));
        now.fetch_sub(1, SeqCst);
        says(["adware", "trojan", "worm"][row % 3])
    });
    let url = mock.as_ref().unwrap().url();
    scope(|scope| {
        for rows in [0..9, 9..18] {
            scope.spawn(|| {
                let outputs = model_at(&url, "concurrency = 3").outputs(&numbered(rows), &[]).unwrap();
                assert_eq!(outputs.predicted(), [0, 1, 2].repeat(3));
            });
        }
    });
    assert_eq!(counts[1].load(SeqCst), 3);
}

#[test]
fn wrong_settings_are_refused_before_any_request() {
    kinless_llm::set_endpoint(Some("password"), "https://me:secret@host.invalid/v1", None);
    kinless_llm::set_endpoint(Some("newline"), "https://host.invalid/v1", Some("secret\nHost: b"));
    for (settings, words) in [
        ("model = ''", "model: must be given"),
        ("model = 'a', endpoint = 'unset'", "KINLESS_LLM_UNSET_URL is not set"),
        ("model = 'a', endpoint = 'password'", "holds a password"),
        ("model = 'a', endpoint = 'newline'", "KINLESS_LLM_NEWLINE_KEY holds a character"),
        ("endpoint = 'https://host.invalid'", "endpoint: must be a name"),
        ("url = 'https://host.invalid'", "unknown key `url`"),
        ("taxonomy = 'types.toml'", "unknown taxonomy"),
        ("prompt.user = 'Which?'", "prompt.user: must be"),
        ("prompt.system = '{sample}'", "prompt.system: must be"),
        ("timeout = nan", "timeout: must be"),
        ("concurrency = 0", "concurrency: must be"),
    ] {
        let error = build(settings).and_then(|llm| llm.accepts(false)).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains("secret"), "{error}");
    }
}
