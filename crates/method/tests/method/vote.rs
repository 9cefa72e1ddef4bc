//! The vote, among members that read their answer from a column.

use kinless_core::{
    Archive, Choice, Classifier, Component, Context, Inputs, Labelled, Model, Need, Outputs, Part, Reads, Result, Seed,
    Training, Unattended, Values, ViewKind, builds_itself, softmax,
};
use ndarray::{Array2, array};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In the built-in taxonomies, Virus and Worm are one group and Adware and Spyware another.
const FAMILIES: [&str; 4] = ["adware", "spyware", "virus", "worms"];
const ABSTAIN: f32 = -1.0;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Column {
    column: usize,
}

impl Component for Column {
    const NAME: &str = "column";
    const SUMMARY: &str = "Names the family whose number stands in a column";
}

builds_itself!(Column as dyn Classifier);

impl Classifier for Column {
    fn reads(&self) -> Option<Reads> {
        Some(Reads::any(&[ViewKind::Matrix]))
    }

    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        assert!(training.tuning.is_none());
        Ok(Box::new(self.clone()))
    }

    fn load(&self, _: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        Ok(Box::new(self.clone()))
    }
}

impl Model for Column {
    fn outputs(&self, inputs: &Inputs, _: &[Need]) -> Result<Outputs> {
        let Values::Matrix(matrix) = inputs.values() else { unreachable!() };
        let logit = |(row, family)| f32::from(matrix.row(row)[self.column] == family as f32);
        Ok(Outputs { logits: Array2::from_shape_fn((inputs.len(), 4), logit), ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        Ok(Archive::default())
    }
}

fn build(settings: &str) -> Result<Part<dyn Classifier>> {
    let members = "every_member.kind = 'column', members = [{ column = 0 }, { column = 1 }, { column = 2 }]";
    let mut choice = Choice(format!("{{ kind = 'vote', {members}, {settings} }}").parse().unwrap());
    crate::registry().with::<dyn Classifier, Column>().build(&mut choice)
}

/// On these validation rows the members' macro-F1 are 2/4, (1 + 2/3 + 1)/4 = 2/3, and 1: shares of 3, 4 and 6 in 13.
fn fit(vote: &dyn Classifier) -> Result<Box<dyn Model>> {
    let answers = array![[0., 0., 0.], [1., 1., 1.], [ABSTAIN, 1., 2.], [ABSTAIN, 3., 3.]];
    let tuning = Labelled { inputs: Inputs::from(answers), labels: vec![0, 1, 2, 3] };
    // The training rows would rank the members the other way round.
    let train = Labelled { inputs: Inputs::from(array![[0., 1., 1.], [1., 1., 0.]]), labels: vec![0, 1] };
    vote.fit(Training {
        families: &FAMILIES.map(String::from),
        train: &train,
        tuning: vote.uses_validation().then_some(&tuning),
        outliers: None,
        seed: Seed(0),
        context: &Unattended,
    })
}

/// The winner and the shares, from a vote that has been saved and loaded.
fn count(rule: &str, answers: [f32; 3]) -> (Option<u32>, Vec<f64>) {
    let vote = build(&format!("rule = '{rule}', taxonomy = 'common'")).unwrap();
    let model = vote.load(&fit(&*vote).unwrap().save().unwrap(), &Unattended).unwrap();
    let outputs = model.outputs(&Inputs::from(ndarray::arr2(&[answers])), &[]).unwrap();
    (outputs.answers()[0], softmax(outputs.logits.row(0)).to_vec())
}

#[test]
fn each_rule_counts_as_worked_out_by_hand() {
    for (rule, answers, winner, weights) in [
        ("equal", [1., 1., 2.], Some(1), [0., 2., 1., 0.]),
        // A tie among equals goes to the first member, not to the first family.
        ("equal", [3., 0., 1.], Some(3), [1., 1., 0., 1.]),
        ("equal", [ABSTAIN, 2., 1.], Some(2), [0.25, 1.25, 1.25, 0.25]),
        ("weighted", [2., 3., 0.], Some(0), [6., 0., 3., 4.]),
        ("weighted", [2., 2., 0.], Some(2), [6., 0., 7., 0.]),
        // The two weaker members agree on the group, and the stronger of them picks the family.
        ("hierarchical", [2., 3., 0.], Some(3), [6., 0., 7. * 3. / 4., 7.]),
        ("hierarchical", [2., ABSTAIN, 0.], Some(0), [7., 1., 4., 1.]),
        ("hierarchical", [ABSTAIN; 3], None, [1.; 4]),
    ] {
        let (named, shares) = count(rule, answers);
        let total: f64 = weights.iter().sum();
        assert_eq!(named, winner, "{rule} {answers:?}");
        let close = shares.iter().zip(weights).all(|(share, weight)| (share - weight / total).abs() < 1e-5);
        assert!(close, "{rule} {answers:?}: {shares:?}");
    }
}

#[test]
fn a_tie_goes_to_the_strongest_voter() {
    #[derive(Serialize)]
    struct Count {
        weights: [f64; 3],
        groups: [usize; 4],
    }
    let vote = build("rule = 'weighted'").unwrap();
    let winner = |groups, answers| {
        // In floating point, 0.1 + 0.2 is a little more than 0.3.
        let saved = Archive::default().with("count", &Count { weights: [0.1, 0.2, 0.3], groups })?;
        Ok::<_, kinless_core::Error>(
            vote.load(&saved, &Unattended)?.outputs(&Inputs::from(answers), &[])?.predicted()[0],
        )
    };
    assert_eq!(winner([0; 4], array![[0., 0., 3.]]).unwrap(), 3);
    assert_eq!(winner([0, 0, 2, 2], array![[0., 1., 3.]]).unwrap(), 3);
    assert!(winner([0, 0, 9, 9], array![[0., 1., 3.]]).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn a_wrong_taxonomy_is_named() {
    let one = |aliases| format!("{{ name = 'Adware', group = 'a', aliases = {aliases} }}");
    for (taxonomy, message) in [
        ("'comon'".into(), "did you mean `common`"),
        ("[{ name = 'a', grop = 'b' }]".into(), "did you mean `group`"),
        (format!("[{}, {{ name = 'b', group = 'b' }}]", one("['B']")), "that two families share, as `b`"),
        (format!("[{}]", one("[]")), "`spyware` is not in the taxonomy"),
        (format!("[{}]", one("['spyware']")), "`adware` and `spyware` are one family"),
    ] {
        let vote = build(&format!("rule = 'hierarchical', taxonomy = {taxonomy}"));
        let error = vote.and_then(|vote| fit(&*vote)).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
    assert!(build("rule = 'hierarchical'").err().unwrap().to_string().starts_with("taxonomy: must be given"));
}
