//! `extract` and `stream`.

use std::path::PathBuf;

use kinless_core::{Dataset, FeatureSet, Result, ViewKind, ViewSchema};
use kinless_data::{Batch, ExtractOptions, Features, LoadOptions, extract, stream};

use crate::files::*;

/// More files than one batch holds, in families whose names need care.
fn samples(count: usize) -> Folder {
    let folder = Folder::new();
    (0..count).for_each(|at| _ = folder.write(&format!("set/{}/{at}", ["=a,\"b\"", "木马", "benign"][at % 3]), pe(at)));
    folder
}

fn batches(paths: &[PathBuf], kind: ViewKind, features: Option<&FeatureSet>) -> Result<Vec<Batch>> {
    let version = features.and_then(|it| it.version.clone());
    let view = ViewSchema { kind, version, features: features.cloned().map(Into::into) };
    let mut all = Vec::new();
    stream(paths, &[view], &(&kinless_data::DataSettings::default()).into(), &LoadOptions::default(), |batch| {
        all.push(batch);
        Ok(())
    })?;
    Ok(all)
}

fn batches_for(model: &Dataset, paths: &[PathBuf]) -> Result<Vec<Batch>> {
    batches(paths, model.inputs.kind(), model.inputs.features())
}

#[test]
fn every_output_format_reads_back_as_the_same_dataset() {
    for (features, count) in
        [(Features::Pe622, 600), (Features::Ember, 4), (Features::BytePlot, 4), (Features::Opcodes, 4)]
    {
        let folder = samples(count);
        let expected = folder.load("set", &format!("features = '{}'\nside = 7", features.name())).unwrap();
        for name in ["out.csv", "out.csv.gz", "out.tsv", "out.jsonl", "out.npz", "out.parquet"] {
            let options = ExtractOptions { features: Some(features), side: 7, ..ExtractOptions::default() };
            let done = extract(&[folder.path("set")], &folder.path(name), &options).unwrap();
            assert_eq!((done.rows, done.labelled), (count, count));
            // A table does not say whether its rows were programs, nor who made its opcodes.
            let read = folder.load(name, "").unwrap();
            assert!(read.inputs.values() == expected.inputs.values(), "{features:?} as {name}");
            let (inputs, programs) = (expected.inputs.clone(), vec![Some(true); read.ids.len()]);
            assert!(Dataset { inputs, programs, ..read } == expected, "{features:?} as {name}");
        }
        assert!(std::fs::read_to_string(folder.path("out.csv")).unwrap().starts_with("id,path,family,"));
    }
}

#[test]
fn sets_of_tokens_read_back_as_they_were_extracted() {
    let folder = samples(4);
    let expected = folder.load("set", "features = 'evidence'").unwrap();
    let options = ExtractOptions { features: Some(Features::Evidence), ..ExtractOptions::default() };
    for name in ["out.csv", "out.jsonl", "out.parquet"] {
        extract(&[folder.path("set")], &folder.path(name), &options).unwrap();
        assert_eq!(folder.load(name, "").unwrap().inputs.values(), expected.inputs.values(), "{name}");
    }
    refused(extract(&[folder.path("set")], &folder.path("out.npz"), &options), &["out:", "tokens"]);
}

#[test]
fn extraction_reports_failures_and_spares_its_inputs() {
    let folder = samples(2);
    let (set, options) = ([folder.path("set")], ExtractOptions::default());
    folder.write("set/木马/empty", "");
    for _ in 0..2 {
        let done = extract(&set, &folder.path("set/features.csv"), &options).unwrap();
        assert_eq!((done.rows, done.intake.failures.len()), (2, 1));
    }
    let sample = folder.write("set/木马/invoice.csv", pe(9));
    refused(extract(&set, &sample, &options), &["did not write it"]);
    refused(extract(std::slice::from_ref(&sample), &sample, &options), &["did not write it"]);
    assert_eq!(std::fs::read(&sample).unwrap(), pe(9));
    for name in ["labels.csv", "set/features.csv"] {
        refused(extract(&set, &folder.write(name, "a week's work"), &options), &["is not replaced"]);
        assert_eq!(std::fs::read_to_string(folder.path(name)).unwrap(), "a week's work");
    }
    refused(extract(&set, &folder.path("out.xlsx"), &options), &[".parquet"]);
    refused(extract(&[folder.path("set/木马/empty")], &folder.path("none.csv"), &options), &["no sample", "is empty"]);
    assert!(!folder.path("none.csv").exists());
}

#[test]
fn images_are_25_by_25_and_stay_in_their_folder() {
    let folder = Folder::new();
    let labels = Some(folder.write("labels.csv", "file,family,first_seen\none,../../up,31/01/2020"));
    let options = ExtractOptions { images: Some(folder.path("images")), labels, ..ExtractOptions::default() };
    extract(&[folder.write("one", pe(1))], &folder.path("out.csv"), &options).unwrap();
    let image = walkdir::WalkDir::new(folder.path("images")).sort_by_file_name().into_iter().last().unwrap().unwrap();
    assert_eq!((image.depth(), image::image_dimensions(image.path()).unwrap()), (2, (25, 25)));
    assert_eq!(dates(&folder.load("out.csv", "").unwrap()), ["2020-01-31"]);
    std::fs::write(image.path(), "annotated").unwrap();
    refused(extract(&[folder.path("one")], &folder.path("out.csv"), &options), &["was changed"]);
    refused(extract(&[folder.path("")], &folder.path("out.csv"), &options), &["images:"]);
}

#[test]
fn a_stream_gives_every_file_as_the_model_saw_it() {
    let folder = samples(600);
    for keys in ["", "features = 'byte-plot'\nside = 25", "features = 'opcodes'", "features = 'files'"] {
        let model = folder.load("set", &format!("benign = 'unknown'\n{keys}")).unwrap();
        let all = batches_for(&model, &[folder.path("set"), folder.path("missing")]).unwrap();
        assert_eq!(all.iter().map(|it| (it.ids.len(), it.failures.len())).collect::<Vec<_>>(), [(512, 0), (88, 1)]);
        assert_eq!((all[1].failures[0].row, all[1].failures[0].path.clone()), (88, Some(folder.path("missing"))));
        assert!(all.iter().flat_map(|batch| &batch.ids).eq(&model.ids));
        assert!(all.iter().flat_map(|batch| batch.inputs.fingerprints()).eq(model.inputs.fingerprints()), "{keys}");
    }
}

#[test]
fn a_stream_matches_columns_by_name_and_refuses_other_features() {
    let folder = samples(2);
    let model = table("family,x,y\na,1,2", "").unwrap();
    let new = [folder.write("new.csv", "Y,note,x\n20,hello,10\nbad,,1\n40,,30")];
    let batch = batches_for(&model, &new).unwrap().remove(0);
    assert_eq!(
        (batch.ids.concat(), matrix(&batch.inputs).as_slice()),
        ("13".into(), Some(&[10.0, 20.0, 30.0, 40.0][..]))
    );
    assert!(batch.failures[0].reason.contains("line 3"));
    assert_eq!((batch.failures[0].row, &*batch.failures[0].id, &batch.programs[..]), (1, "2", &[None; 2][..]));
    refused(batches_for(&model, &[folder.write("less.csv", "x,z\n1,2")]), &["lacks 1 of the model's 2 columns", "`y`"]);
    refused(batches_for(&model, &[folder.path("set")]), &["622 features (pe622/1)", "reads 2 features"]);
    refused(batches(&new, ViewKind::Opcodes, None), &["opcodes are needed"]);

    let model = folder.load("set", "").unwrap();
    let options = ExtractOptions { features: Some(Features::Ember), ..ExtractOptions::default() };
    let wide = [folder.path("wide.npz")];
    extract(&[folder.path("set")], &wide[0], &options).unwrap();
    assert_eq!(batches_for(&model, &wide).unwrap()[0].inputs, model.inputs);
    let older = FeatureSet { version: Some("pe622/0".into()), ..model.inputs.features().unwrap().clone() };
    refused(batches(&[folder.path("set")], ViewKind::Matrix, Some(&older)), &["pe622/1", "pe622/0"]);
}
