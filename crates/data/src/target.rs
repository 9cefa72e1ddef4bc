//! The views that samples can be turned into, each with its version.

use std::sync::Arc;

use kinless_core::{Error, FeatureGroup, FeatureSet, Result, ViewKind, ViewSchema};
use kinless_features::{Digests, EvidenceKind, VectorKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::DataSettings;

/// Goes up whenever the pixels of any byte plot change.
const BYTE_PLOT: &str = "byte-plot/1";
/// Goes up whenever the opcodes of any file change.
const OPCODES: &str = "opcodes/1";
/// Goes up whenever anything changes that is made of a file on demand: its bytes, plot, opcodes or graph.
const FILES: &str = "files/1";

/// What a sample becomes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Features {
    /// The 622 values.
    Pe622,
    /// The 2,381 values of EMBER v2.
    Ember,
    /// The bytes as a square grey image.
    BytePlot,
    /// The sequence of instruction names.
    Opcodes,
    /// The file itself, read when a method needs it.
    Files,
    /// The set of words and names that the sample holds.
    Evidence,
    /// Only the evidence that an EMBER record holds too: sections, imports and exports.
    RecordEvidence,
    /// The SHA-256, the TLSH digest and the import hash.
    Digests,
}

impl Features {
    /// Its spelling in settings.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pe622 => "pe622",
            Self::Ember => "ember",
            Self::BytePlot => "byte-plot",
            Self::Opcodes => "opcodes",
            Self::Files => "files",
            Self::Evidence => "evidence",
            Self::RecordEvidence => "record-evidence",
            Self::Digests => "digests",
        }
    }
}

impl std::str::FromStr for Features {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [
            Self::Pe622,
            Self::Ember,
            Self::BytePlot,
            Self::Opcodes,
            Self::Files,
            Self::Evidence,
            Self::RecordEvidence,
            Self::Digests,
        ];
        let refusal = || Error::settings(kinless_core::settings::not_one_of("features", name, all.map(Self::name)));
        all.into_iter().find(|features| features.name() == name).ok_or_else(refusal)
    }
}

/// [`Features`] with its parameters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Vector(VectorKind),
    /// So many pixels per side.
    BytePlot(usize),
    /// At most so many.
    Opcodes(usize),
    Files,
    Evidence(EvidenceKind),
    Digests,
}

impl Target {
    /// `features`, with the parameters in `settings`.
    pub fn new(features: Features, settings: &DataSettings) -> Self {
        match features {
            Features::Pe622 => Self::Vector(VectorKind::Pe622),
            Features::Ember => Self::Vector(VectorKind::Ember),
            Features::BytePlot => Self::BytePlot(settings.side),
            Features::Opcodes => Self::Opcodes(settings.max_opcodes),
            Features::Files => Self::Files,
            Features::Evidence => Self::Evidence(EvidenceKind::File),
            Features::RecordEvidence => Self::Evidence(EvidenceKind::Record),
            Features::Digests => Self::Digests,
        }
    }

    /// The targets whose matrices have `width` columns.
    pub fn of_width(width: usize) -> impl Iterator<Item = Self> {
        let vectors = VectorKind::ALL.into_iter().filter(move |kind| kind.len() == width).map(Self::Vector);
        vectors.chain((width.isqrt().pow(2) == width).then_some(Self::BytePlot(width.isqrt())))
    }

    /// Differs whenever the results may.
    pub fn recipe(self) -> String {
        match self {
            Self::Vector(kind) => kind.version().into(),
            Self::BytePlot(side) => format!("{BYTE_PLOT}/{side}"),
            Self::Opcodes(most) => format!("{OPCODES}/{most}"),
            Self::Files => FILES.into(),
            Self::Evidence(kind) => kind.version().into(),
            Self::Digests => Digests::VERSION.into(),
        }
    }

    /// The view that it makes.
    pub fn schema(self) -> ViewSchema {
        let (kind, version) = match self {
            Self::Vector(kind) => (ViewKind::Matrix, kind.version()),
            Self::BytePlot(_) => (ViewKind::Matrix, BYTE_PLOT),
            Self::Opcodes(_) => (ViewKind::Opcodes, OPCODES),
            Self::Files => (ViewKind::Files, FILES),
            Self::Evidence(kind) => (ViewKind::Tokens, kind.version()),
            Self::Digests => (ViewKind::Tokens, Digests::VERSION),
        };
        ViewSchema {
            kind,
            version: Some(version.into()),
            features: (kind == ViewKind::Matrix).then(|| self.features()),
        }
    }

    /// Makes `settings` give `view`, if an extractor made it. Whether the versions agree shows when it is made.
    pub fn ask_for(view: &ViewSchema, settings: &mut DataSettings) -> Option<Features> {
        match (view.name(), &view.features) {
            ("pe622-v3", _) => return Some(Features::Pe622),
            ("record-evidence-v3", _) => return Some(Features::RecordEvidence),
            ("byte-plot", Some(features)) => settings.side = features.columns.len().isqrt(),
            _ => {}
        }
        view.name().parse().ok()
    }

    /// Its columns; none if it is no matrix.
    pub fn features(self) -> Arc<FeatureSet> {
        Arc::new(match self {
            Self::Vector(kind) => FeatureSet {
                version: Some(kind.version().into()),
                columns: kind.columns(),
                groups: kind
                    .groups()
                    .into_iter()
                    .map(|(name, columns)| FeatureGroup { name: name.into(), columns })
                    .collect(),
            },
            Self::BytePlot(side) => FeatureSet {
                version: Some(BYTE_PLOT.into()),
                columns: (0..side * side).map(|at| format!("byte_plot.{}_{}", at / side, at % side)).collect(),
                groups: Vec::new(),
            },
            Self::Opcodes(_) | Self::Files | Self::Evidence(_) | Self::Digests => FeatureSet::default(),
        })
    }
}
