//! From a label as it is written, in a table or as a folder's name, to a family.

use std::borrow::Cow;
use std::collections::HashMap;

use kinless_core::{Error, Intake, Result};
use regex_lite::Regex;

use crate::rows::{BENIGN, Sample, leave_out};
use crate::text::{class_name, composed, is_missing, quote};
use crate::{Benign, DataSettings};

/// The reason for leaving out a row without a label.
pub const NO_FAMILY: &str = "no family";

/// Labels that say that nobody knows the family, in lower case and without punctuation.
const PLACEHOLDERS: &[&str] = &[
    "unknown",
    "unknowns",
    "unknownfamily",
    "unk",
    "unlabelled",
    "unlabeled",
    "unclassified",
    "unidentified",
    "undefined",
    "undetermined",
    "unsorted",
    "nofamily",
    "nolabel",
    "nosig",
    "other",
    "others",
    "misc",
    "singleton",
    "singletons",
];

/// The placeholder that `label` is. AVClass calls a sample without a family `SINGLETON:<hash>`.
fn placeholder(label: &str) -> Option<&str> {
    let label = label.split_once(':').filter(|it| it.0.eq_ignore_ascii_case("singleton")).map_or(label, |it| it.0);
    let letters = || label.bytes().filter(|it| !it.is_ascii_punctuation() && *it != b' ').map(|it| it | 0x20);
    let listed = letters().next().is_none() || PLACEHOLDERS.iter().any(|it| letters().eq(it.bytes()));
    (listed || class_name(label) == "-1").then_some(label)
}

/// Whether `label` names a family, or is `benign`.
pub fn is_label(label: &str) -> bool {
    !is_missing(label) && placeholder(label).is_none()
}

/// The settings that name families.
pub struct Naming {
    pattern: Option<Regex>,
    classes: HashMap<String, String>,
    benign: Benign,
}

impl Naming {
    /// Refuses a `family_pattern` that cannot work.
    pub fn new(settings: &DataSettings) -> Result<Self> {
        let compile = |pattern| match Regex::new(pattern) {
            Ok(it) if it.capture_names().any(|name| name == Some("family")) => Ok(it),
            Ok(_) => Err(Error::settings("must mark the family, as in '^(?<family>[^-]+)-'")),
            Err(why) => Err(Error::settings(format!("is no regular expression: {why}"))),
        };
        let pattern = settings.family_pattern.as_deref().map(compile).transpose();
        let classes = settings.classes.iter().map(|(label, name)| (composed(label).into(), composed(name).into()));
        Ok(Self {
            pattern: pattern.map_err(|error| error.under("family_pattern"))?,
            classes: classes.collect(),
            benign: settings.benign,
        })
    }

    /// Names the families, and marks the rows that have one to keep.
    pub fn label(&self, samples: &mut [Sample], intake: &mut Intake) -> Vec<bool> {
        let keep = |sample| self.name(sample).inspect_err(|reason| leave_out(intake, reason, 1)).is_ok();
        samples.iter_mut().map(keep).collect()
    }

    /// Gives `sample` its family, or says why it is left out.
    fn name(&self, sample: &mut Sample) -> Result<(), Cow<'static, str>> {
        let written = sample.family.as_deref().unwrap_or_default();
        let parts = self.pattern.as_ref().and_then(|pattern| pattern.captures(written));
        let part = |name| Some(parts.as_ref()?.name(name)?.as_str());
        sample.group = sample.group.take().or_else(|| part("group").map(String::from));

        let label = composed(part("family").unwrap_or(written));
        let plain = class_name(&label);
        let spellings = [&*label, plain, if is_missing(plain) { "" } else { plain }];
        let name = match (spellings.iter().find_map(|&it| self.classes.get(it)), placeholder(plain)) {
            (Some(name), _) => name,
            _ if is_missing(plain) => "",
            (None, Some(it)) => return Err(format!("{} is no family; `classes` can make it one", quote(it)).into()),
            (None, None) => plain,
        };
        let name = if name.eq_ignore_ascii_case(BENIGN) { BENIGN } else { name };
        match name {
            "" => return Err(NO_FAMILY.into()),
            BENIGN if self.benign == Benign::LeaveOut => return Err(BENIGN.into()),
            _ if name == written => {}
            _ => sample.family = Some(name.to_owned()),
        }
        Ok(())
    }
}
