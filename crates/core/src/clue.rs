//! The reasons for a verdict.

use std::fmt::{self, Display};

/// So many of so many training samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Among {
    /// Those that it holds for.
    pub some: usize,
    /// Those that were looked at.
    pub of: usize,
}

/// One thing that ties a sample to its best known family, or sets it apart. Its text may come from the sample.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Clue {
    /// A rare token that the sample shares with the family.
    Shares { token: String, in_family: Among, elsewhere: Among },
    /// A token that the family has throughout, and the sample lacks.
    Lacks { token: String, in_family: Among },
    /// A token that no training sample has.
    New { token: String },
    /// A value in a range that is particular to the family.
    Inside { column: String, value: f32, range: (f32, f32), elsewhere: Among },
    /// A value outside the family's range.
    Outside { column: String, value: f32, range: (f32, f32) },
    /// The range of a column among several samples that resemble each other.
    Spans { column: String, range: (f32, f32) },
    /// One of the scores that the novelty is the sum of, and what it added.
    Score { name: String, added: f64 },
    /// The sample is not a program, and no training sample of the family was like that.
    NotAProgram,
    /// Its values lie far outside the ranges of all training samples.
    OutOfRange,
    /// Judging the batch as a whole gave this verdict. The other clues are for the one that the sample gets alone.
    Together(crate::Verdict),
    /// The model was trained on this very input.
    TrainedOn,
}

impl Display for Among {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.some, self.of)
    }
}

/// One line, which starts with a word of ours. Tokens and columns stand in quotes, with control characters spelt out.
impl Display for Clue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let span = |&(low, high): &(f32, f32)| match low == high {
            true => format!("always {}", short(low)),
            false => format!("{} to {}", short(low), short(high)),
        };
        match self {
            Self::Shares { token, in_family, elsewhere } => {
                write!(f, "shares {token:?} (family {in_family}, others {elsewhere})")
            }
            Self::Lacks { token, in_family } => write!(f, "lacks {token:?} (family {in_family})"),
            Self::New { token } => write!(f, "new {token:?}"),
            Self::Inside { column, value, range, elsewhere } => {
                write!(f, "column {column:?} is {} (family {}, others {elsewhere})", short(*value), span(range))
            }
            Self::Outside { column, value, range } => {
                write!(f, "column {column:?} is {} (family {})", short(*value), span(range))
            }
            Self::Spans { column, range } => write!(f, "column {column:?} is {}", span(range)),
            Self::Score { name, added } => write!(f, "score {added:+.1}: {name}"),
            Self::NotAProgram => f.write_str("not a program"),
            Self::OutOfRange => f.write_str("far outside all training ranges"),
            Self::Together(verdict) => write!(f, "{} in view of the whole batch", verdict.name()),
            Self::TrainedOn => f.write_str("trained on this sample"),
        }
    }
}

impl serde::Serialize for Clue {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whole numbers in full, and others to four digits.
fn short(value: f32) -> String {
    match value.abs() {
        1e12.. => format!("{value:.3e}"),
        1000.0.. => format!("{value:.0}"),
        _ => format!("{value:.3e}").parse::<f32>().unwrap_or(value).to_string(),
    }
}

#[test]
fn a_clue_is_one_harmless_line() {
    assert_eq!(Clue::New { token: "a\n\u{1b}[2J\u{202e}\"".into() }.to_string(), r#"new "a\n\u{1b}[2J\u{202e}\"""#);
    let outside = Clue::Outside { column: "size".into(), value: 0.123_456, range: (3.0, 70_000.4) };
    assert_eq!(outside.to_string(), "column \"size\" is 0.1235 (family 3 to 70000)");
}
