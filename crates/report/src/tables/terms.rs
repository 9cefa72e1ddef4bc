//! The headings that several tables have, and what they mean.

use crate::study::Headline;
use crate::table::Term;

pub const DRAW: &str =
    "A draw is one split of the data: which families are held out as unknown, and which samples train and which test.";

pub const METHOD: Term = ("Method", "The classifier, which names the best known family.");
pub const DETECTOR: Term = ("Detector", "The novelty score by which a sample is rejected as unknown.");
pub const DRAWS: Term = ("Draws", DRAW);
pub const KNOWN_ACCEPTED: Term = ("Known accepted", "Test samples of known families that are not rejected.");
pub const UNKNOWN_REJECTED: Term = ("Unknown rejected", "Samples of held-out families that are rejected.");
pub const ACCURACY: Term = ("Accuracy", "Known samples named rightly, before any rejection. The same as C_Acc.");
pub const MACRO_F1: Term =
    ("Macro F1", "The mean over known families of F1, the harmonic mean of precision and recall.");

pub fn headline(headline: Headline) -> Term<'static> {
    let meaning = match headline {
        Headline::DAcc => {
            "The mean of two shares: known samples that are accepted and named rightly, and unknown samples that are rejected."
        }
        Headline::CAcc => "Known samples named rightly, before any rejection.",
        Headline::Auroc => {
            "The chance that an unknown sample scores as more novel than a known one. Guessing gives 50."
        }
    };
    (headline.name(), meaning)
}
