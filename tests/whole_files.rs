//! The nine classifiers that read whole files, from one experiment to their saved models.

use std::fmt::Write;
use std::fs;

use kinless::SavedModel;
use kinless::core::Seed;
use kinless_features::synthetic::{COFF_HEADER, PeBuilder};
use rand::Rng;

use crate::samples::{self, FAMILIES};
use crate::workdir::{Workdir, assert_says};

const FILES: &str = "[data]\npath = 'files'\nfeatures = 'files'\n[split]\nunknown = ['eel']\n";
const PLOT: &str = "epochs = 1\nview.side = 32\nnetwork = { thinning = 32, hidden = [8] }";
const TINY: [(&str, &str); 9] = [
    ("resnet-50", PLOT),
    ("vgg-16", PLOT),
    ("inception-v3", PLOT),
    ("imcfn", PLOT),
    ("cbow-mlp", "batch = 8\nview.word2vec.dimensions = 4\nnetwork.hidden = [16]"),
    ("malconv", "batch = 8\nrate = 0.01\nview.length = 2048\nnetwork = { filters = 16, window = 4, hidden = 16 }"),
    ("magic", "rate = 0.01\nepochs = 10\nview.blocks = 16\nnetwork = { kept = 10, hidden = 16 }"),
    ("word2vec-knn", ""),
    ("mcsc", "epochs = 2\nrate = 0.01\nnetwork = { channels = [4], hidden = 16 }"),
];

fn methods(presets: &[(&str, &str)]) -> String {
    presets.iter().map(|(preset, settings)| format!("[[method]]\npreset = '{preset}'\n{settings}\n")).collect()
}

#[test]
fn all_nine_train_save_and_predict_among_packed_and_foreign_files() {
    let workdir = Workdir::new(&[FILES, &methods(&TINY)]);
    samples::programs(&workdir.path("files"), 10);
    let mut arm = PeBuilder::new(b"\xc0\x03\x5f\xd6").build();
    arm[COFF_HEADER + 1] = 0xaa;
    let mut packed = vec![0; 100_000];
    Seed(0).rng().fill_bytes(&mut packed);
    workdir.write("files/ant/arm.exe", arm);
    workdir.write("files/ant/packed.exe", PeBuilder::new(&packed).build());

    let run = workdir.run("out", &[]).unwrap();
    assert_eq!((run.failures, run.data.intake.flagged["no x86 code"]), (vec![], 1));
    let results = workdir.rows("out/results.csv");
    assert_eq!(results.len(), TINY.len());
    for row in results {
        let model = SavedModel::load(workdir.path("out").join(&row["model"])).unwrap();
        let findings = model.predict(&[workdir.path("files")]).unwrap();
        for scored in workdir.rows(&format!("out/{}", row["predictions"])) {
            let again = findings.iter().find(|finding| finding.id == scored["id"]).unwrap();
            assert_eq!((&again.predicted, again.novelty), (&scored["predicted"], scored["novelty"].parse().unwrap()));
        }
    }
}

#[test]
fn either_file_of_a_big2015_pair_leads_to_the_other() {
    let workdir = Workdir::new(&[FILES, &methods(&[TINY[5], TINY[6], TINY[7]])]);
    for (index, family) in FAMILIES.iter().enumerate() {
        fs::create_dir_all(workdir.path(&format!("files/{family}"))).unwrap();
        for number in 0..12 {
            let (mut dump, mut listing) = (String::new(), String::new());
            for line in 0..20 + number {
                let mnemonic = if line % 4 == 3 { "jz" } else { ["mov", "add", "xor", "cmp", "push"][index] };
                writeln!(dump, "{:08X} {index}0 {index}1 ?? {index}2\r", 4 * line).unwrap();
                writeln!(listing, ".text:{line:08X} 90\t{mnemonic} eax\r").unwrap();
            }
            workdir.write(&format!("files/{family}/{number}.bytes"), dump);
            workdir.write(&format!("files/{family}/{number}.asm"), listing);
        }
    }
    for format in ["big2015-bytes", "big2015-asm"] {
        workdir.run(format, &[&format!("data.format={format}")]).unwrap();
        let results = workdir.rows(&format!("{format}/results.csv"));
        assert!(
            results.len() == 3 && results.iter().all(|row| row["c_acc"].parse::<f64>().unwrap() > 70.0),
            "{results:?}"
        );
    }
    fs::remove_file(workdir.path("files/ant/0.asm")).unwrap();
    assert_says(
        &workdir.run("lacking", &[]).unwrap().failures.join("\n"),
        &["magic", "0.bytes", "the .asm file beside it"],
    );
}

#[test]
fn pairings_that_cannot_work_are_refused_before_training() {
    let cases = [
        ("magic", "", "reads whole files"),
        ("malconv", "view = 'byte-plot'", "must be `bytes`"),
        ("mlp", "view = 'control-flow'", "plain numbers"),
        ("malconv", "objective = 'synthesis'", "makes no input rows"),
        ("magic", "detectors = ['odin']", "odin"),
        ("resnet-50", "network.pretrained = 'absent.safetensors'", "absent.safetensors"),
    ];
    for (preset, settings, says) in cases {
        // Only the first needs data that it cannot read.
        let data = if says == cases[0].2 { crate::workdir::DATA } else { FILES };
        let workdir = Workdir::new(&[data, &methods(&[(preset, settings)])]);
        samples::programs(&workdir.path("files"), 10);
        assert_says(&workdir.run("out", &[]).unwrap_err().to_string(), &[says]);
    }
}
