//! PE files named by what they contain.

use std::fmt::Write;
use std::fs;

use kinless::core::{Clue, Rng, Seed, Verdict};
use kinless::{Finding, SavedModel};
use kinless_features::extract;
use kinless_features::synthetic::{DATA, PeBuilder};
use rand::{Rng as _, RngExt, seq::SliceRandom};

use crate::samples::{self, FAMILIES};
use crate::workdir::{Row, Workdir, assert_says};

const FILES: &str = "[data]\npath = 'files'\n[split]\nunknown = ['eel']\n";
const DEFAULT: &str = "[[method]]\npreset = 'default'\n";
const PER_FAMILY: usize = 20;

/// A program whose words are its family's own. They are anagrams of those of any other, so its bytes tell nothing.
fn wordy(family: usize, rng: &mut Rng) -> Vec<u8> {
    let anagram = |number: usize| {
        let mut letters = *b"abcdefghij";
        letters.shuffle(&mut Seed(family as u64).with(number).rng());
        String::from_utf8(letters.into()).unwrap()
    };
    let own = (0..60).filter(|_| rng.random_bool(0.8)).map(anagram);
    let words: Vec<String> = own.chain((0..100).map(|number| format!("runtime_{number}"))).collect();
    PeBuilder::new(&noise(rng)).section(".data", words.join("\0").as_bytes(), DATA).import("a.dll", &["Open"]).build()
}

fn noise(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; rng.random_range(500..1000)];
    rng.fill_bytes(&mut bytes);
    bytes
}

fn workdir_of(methods: &str, program: impl Fn(usize, &mut Rng) -> Vec<u8>) -> Workdir {
    let (workdir, rng) = (Workdir::new(&[FILES, methods]), &mut Seed(0).rng());
    for (index, family) in FAMILIES.iter().enumerate() {
        fs::create_dir_all(workdir.path(&format!("files/{family}"))).unwrap();
        (0..PER_FAMILY).for_each(|number| workdir.write(&format!("files/{family}/{number}.exe"), program(index, rng)));
    }
    workdir
}

/// The rows of results.
fn run(workdir: &Workdir, out: &str, overrides: &[&str]) -> Vec<Row> {
    assert_eq!(workdir.run(out, overrides).unwrap().failures, [""; 0]);
    workdir.rows(&format!("{out}/results.csv"))
}

fn figure(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn model(workdir: &Workdir, out: &str, row: &Row) -> SavedModel {
    SavedModel::load(workdir.path(out).join(&row["model"])).unwrap()
}

fn views(model: &SavedModel) -> Vec<&str> {
    model.manifest().views.iter().map(|view| view.name()).collect()
}

fn judge(workdir: &Workdir, model: &SavedModel, file: &[u8]) -> Finding {
    workdir.write("new.exe", file);
    model.predict(&[workdir.path("new.exe")]).unwrap().remove(0)
}

#[test]
fn default_tells_families_apart_by_their_words_and_cites_them() {
    let workdir = workdir_of(&[DEFAULT, "[[method]]\npreset = 'forest'\ntrees = 20\n"].concat(), wordy);
    let results = run(&workdir, "out", &[]);
    assert_eq!([figure(&results[0], "c_acc"), figure(&results[0], "auroc")], [100.0; 2]);
    assert!(figure(&results[1], "c_acc") < 60.0, "the numbers alone name them: {:?}", results[1]);

    let (model, rng) = (model(&workdir, "out", &results[0]), &mut Seed(1).rng());
    assert_eq!(views(&model), ["pe622", "evidence"]);
    let known = judge(&workdir, &model, &wordy(1, rng));
    assert_eq!(known.family(), Some("bee"));
    assert!(known.nearest.len() == 3 && known.nearest.iter().all(|near| near.family == "bee" && near.distance < 0.5));
    let Clue::Shares { token, in_family, elsewhere } = &known.evidence[0] else { panic!("{known:?}") };
    assert!(token.len() == 10 && 2 * in_family.some > in_family.of && elsewhere.some == 0, "{known:?}");

    let unknown = judge(&workdir, &model, &wordy(7, rng));
    assert_eq!(unknown.verdict, Verdict::Unknown);
    assert_says(&format!("{:?}", unknown.evidence), &["Lacks", "New"]);
}

#[test]
fn on_packed_files_default_is_the_numbers_alone() {
    let packed = |family: usize, rng: &mut Rng| {
        PeBuilder::new(&noise(rng)).section(".data", &noise(rng).repeat(family + 1), DATA).build()
    };
    let workdir = workdir_of(DEFAULT, packed);
    workdir.ok("extract files --out numbers.npz");
    let [with, without] = [("with", "files"), ("without", "numbers.npz")].map(|(out, data)| {
        let model = model(&workdir, out, &run(&workdir, out, &[&format!("data.path={data}")])[0]);
        (views(&model).len(), model.predict(&[workdir.path("files")]).unwrap())
    });
    assert_eq!((with.0, without.0), (2, 1));
    for (with, without) in with.1.iter().zip(&without.1) {
        // A further view draws other folds, which moves the scale of the novelty a little.
        assert!(with.predicted == without.predicted && (with.novelty - without.novelty).abs() < 1.0, "{with:?}");
        assert_eq!(with.nearest, without.nearest);
    }
}

#[test]
fn default_learns_from_text_alone() {
    let workdir = Workdir::new(&[crate::workdir::DATA, DEFAULT]);
    workdir.write("data.csv", samples::texts());
    let results = run(&workdir, "out", &[]);
    assert!(figure(&results[0], "c_acc") == 100.0 && figure(&results[0], "auroc") > 99.0, "{results:?}");
}

#[test]
fn a_model_of_records_judges_files_and_a_model_of_files_refuses_records() {
    let workdir = Workdir::new(&[FILES, "[[method]]\npreset = 'tokens'\n"]);
    let program = |family: &str, number: usize| {
        PeBuilder::new(&vec![0x90; 1 + number]).import("a.dll", &["Open", &format!("Get_{family}")]).build()
    };
    let mut lines = String::new();
    for (family, number) in FAMILIES.iter().flat_map(|family| (0..PER_FAMILY).map(move |number| (family, number))) {
        let file = program(family, number);
        let mut line = serde_json::to_value(extract(&file).record).unwrap();
        (line["sha256"], line["avclass"]) = (format!("{family}{number}").into(), (*family).into());
        writeln!(lines, "{line}").unwrap();
        fs::create_dir_all(workdir.path(&format!("files/{family}"))).unwrap();
        workdir.write(&format!("files/{family}/{number}.exe"), file);
    }
    workdir.write("records.jsonl", lines);

    let of_records = model(&workdir, "records", &run(&workdir, "records", &["data.path=records.jsonl"])[0]);
    assert!(views(&of_records).contains(&"record-evidence"));
    let of_line = of_records.predict(&[workdir.path("records.jsonl")]).unwrap().remove(2 * PER_FAMILY);
    let of_file = judge(&workdir, &of_records, &program("cat", 0));
    assert_eq!((of_file.predicted.as_str(), of_file.novelty), ("cat", of_line.novelty));

    let of_files = model(&workdir, "out", &run(&workdir, "out", &[])[0]);
    let refusal = of_files.predict(&[workdir.path("records.jsonl")]).unwrap_err().to_string();
    assert_says(&refusal, &["(record-evidence/1)", "(evidence/1)"]);
}

#[test]
fn one_folder_serves_the_baselines_and_the_methods_of_three_papers() {
    let methods = [
        ("tlsh", ""),
        ("imphash", ""),
        ("cns-net", "epochs = 2\nmin_steps = 4\nnetwork = { channels = [4], hidden = 16 }"),
        ("hmm-rf", "length = 30\nstates = 4\niterations = 5\nforest.trees = 10"),
        ("malconv", "batch = 8\nepochs = 2\nview.length = 2048\nnetwork = { filters = 16, window = 4, hidden = 16 }"),
    ];
    let methods = methods.map(|(preset, settings)| format!("[[method]]\npreset = '{preset}'\n{settings}\n"));
    let workdir = Workdir::new(&[FILES, &methods.concat()]);
    samples::programs(&workdir.path("files"), PER_FAMILY);
    let results = run(&workdir, "out", &[]);
    for (method, view) in
        [("tlsh", "digests"), ("imphash", "digests"), ("cns-net", "pe622"), ("hmm-rf", "opcodes"), ("malconv", "files")]
    {
        let row = results.iter().find(|row| row["method"] == method).unwrap();
        assert_eq!(views(&model(&workdir, "out", row)), [view]);
        assert!(view != "digests" || (figure(row, "c_acc") > 90.0 && figure(row, "auroc") > 90.0), "{row:?}");
    }
}
