//! The weighted mean of members, each on its own view.

use kinless_core::{
    Choice, Classifier, Inputs, Labelled, Model, Need, Part, Result, Seed, Training, Unattended, Values, View, softmax,
};
use ndarray::Array2;

fn build(settings: &str) -> Result<Part<dyn Classifier>> {
    crate::registry().build(&mut Choice(format!("{{ {settings} }}").parse().unwrap()))
}

/// Two views of 40 rows. In the first, column 0 tells the family; the second, called `noise`, tells nothing.
fn rows() -> Labelled {
    let view = |step: usize| Values::Matrix(Array2::from_shape_fn((40, 2), |(row, _)| (row * step % 8) as f32).into());
    let views = vec![view(1).into(), View { version: Some("noise/1".into()), values: view(0) }];
    Labelled { inputs: Inputs::new(views), labels: (0..40).map(|row| u32::from(row % 8 > 2)).collect() }
}

fn fit(classifier: &dyn Classifier, train: &Labelled) -> Result<Box<dyn Model>> {
    let families = &["a".into(), "b".into()];
    classifier.fit(Training { families, train, tuning: None, outliers: None, seed: Seed(1), context: &Unattended })
}

#[test]
fn an_ensemble_takes_the_weighted_mean_of_members_that_read_their_own_views() {
    let members = "members = ['forest', { kind = 'forest', view = 'noise', bootstrap = false }], weights = [3, 1]";
    let model = fit(&*build(&format!("kind = 'ensemble', {members}")).unwrap(), &rows()).unwrap();
    let outputs = model.outputs(&rows().inputs, &[Need::Leaves]).unwrap();
    // The first member is sure of `a`, and the second knows only that 3 rows in 8 are.
    assert!((softmax(outputs.logits.row(0))[0] - (0.75 + 0.25 * 3.0 / 8.0)).abs() < 1e-4);
}

#[test]
fn only_an_optional_member_may_lack_its_view() {
    let members = "kind = 'ensemble', members = ['forest', { kind = 'forest', view = 'ember' }]";
    let refusal = build(members).unwrap().views_among(&rows().inputs.schemas()).unwrap_err().to_string();
    assert!(refusal.starts_with("members.1.view: this method reads") && refusal.contains("`noise`"), "{refusal}");

    let ensemble = build(&format!("{members}, optional = [1]")).unwrap();
    let loaded = ensemble.load(&fit(&*ensemble, &rows()).unwrap().save().unwrap(), &Unattended).unwrap();
    let outputs = loaded.outputs(&rows().inputs, &[]).unwrap();
    assert!(outputs.members[1].is_absent() && outputs.predicted() == rows().labels);
    assert!(outputs.logits[[0, 0]].abs() < 1e-4);
}

#[test]
fn wrong_settings_are_named() {
    for (settings, message) in [
        ("kind = 'ensemble', weights = [1]", "weights: must be one number for each of the 2 members"),
        ("kind = 'ensemble', weights = [0, 0]", "weights: must be finite"),
        ("kind = 'ensemble', members = ['forest', 'forrest']", "members.1: unknown classifier"),
        ("kind = 'ensemble', optional = [0, 1]", "optional: must be"),
    ] {
        let error = build(settings).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
