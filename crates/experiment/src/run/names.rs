//! File names made from users' names of methods, draws and detectors.

use std::collections::BTreeSet;

const MAX_BYTES: usize = 90;

/// Hands out names that are safe on any file system and distinct even where case is ignored.
#[derive(Default)]
pub(super) struct FileNames(BTreeSet<String>);

impl FileNames {
    /// Hands out none of `taken`.
    pub(super) fn beside<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self(taken.into_iter().map(str::to_lowercase).collect())
    }

    pub(super) fn claim(&mut self, wanted: &str) -> String {
        let safe = |letter: char| if letter.is_alphanumeric() || "-_.=".contains(letter) { letter } else { '_' };
        let mut base = String::new();
        for letter in wanted.chars().filter(|&letter| !"):%".contains(letter)).map(safe) {
            if base.len() < MAX_BYTES {
                base.push(if base.is_empty() && !letter.is_alphanumeric() { '_' } else { letter });
            }
        }
        let mut candidates = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}_{number}")));
        candidates.find(|name| self.0.insert(name.to_lowercase())).expect("the candidates never end")
    }
}

#[test]
fn names_stay_inside_their_folder_and_apart() {
    let mut names = FileNames::default();
    let claimed = ["cns-net-draw0", "../a/b", "knn(k=1)", "MLP", "mlp", "-rf", "семья"].map(|name| names.claim(name));
    assert_eq!(claimed, ["cns-net-draw0", "_._a_b", "knn_k=1", "MLP", "mlp_2", "_rf", "семья"]);
    assert!(names.claim(&"я".repeat(500)).len() <= MAX_BYTES + 1);
}
