//! The generated rows that components are fitted on, read by the real readers.

use std::sync::OnceLock;

use kinless::core::{Context, Family, Inputs, Label, Labelled, Seed, Training, ViewSchema};
use kinless::data::{DataSettings, Features, LoadOptions};
use serde::Deserialize;

use crate::samples::{self, FAMILIES};

const KNOWN: usize = 3;
/// One more than a multiple of every small batch size.
const TRAIN: usize = 49;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    Table,
    Pe622,
    BytePlot,
    Opcodes,
    Text,
    Files,
    Evidence,
    Digests,
}

pub struct Rows {
    families: Vec<String>,
    pub train: Labelled,
    pub tuning: Labelled,
    outliers: Inputs,
    /// Known rows that nothing was fitted on.
    pub test: Labelled,
}

impl Input {
    pub const ONE_OF_EACH_KIND: [Self; 4] = [Self::Table, Self::Opcodes, Self::Text, Self::Files];

    pub fn rows(self) -> &'static Rows {
        static ROWS: [OnceLock<Rows>; 8] = [const { OnceLock::new() }; 8];
        ROWS[self as usize].get_or_init(|| Rows::new(&self.write()))
    }

    /// Whole files are read on demand, so they stay where cargo keeps such things.
    fn write(self) -> DataSettings {
        let folder = std::env::current_exe().unwrap().with_file_name("contract-samples").join(format!("{self:?}"));
        std::fs::create_dir_all(&folder).unwrap();
        let table = |text| {
            std::fs::write(folder.join("rows.csv"), text).unwrap();
            DataSettings::at(folder.join("rows.csv"))
        };
        let programs = |features| {
            samples::programs(&folder, 30);
            DataSettings { features: Some(features), side: 32, ..DataSettings::at(&folder) }
        };
        match self {
            Self::Table => table(samples::table(&FAMILIES)),
            Self::Text => table(samples::texts()),
            Self::Pe622 => programs(Features::Pe622),
            Self::BytePlot => programs(Features::BytePlot),
            Self::Opcodes => programs(Features::Opcodes),
            Self::Files => programs(Features::Files),
            Self::Evidence => programs(Features::Evidence),
            Self::Digests => programs(Features::Digests),
        }
    }
}

impl Rows {
    fn new(settings: &DataSettings) -> Self {
        let dataset = kinless::data::load(settings, &LoadOptions::default()).unwrap();
        let members = |family: usize| {
            let labels = dataset.labels.iter().enumerate();
            labels.filter(move |(_, label)| **label == Label::Family(family as Family)).map(|(row, _)| row)
        };
        // The known families take turns.
        let labelled = |turns: std::ops::Range<usize>| {
            let rows: Vec<usize> = turns.clone().map(|turn| members(turn % KNOWN).nth(turn / KNOWN).unwrap()).collect();
            Labelled {
                inputs: dataset.inputs.select(&rows),
                labels: turns.map(|turn| (turn % KNOWN) as Family).collect(),
            }
        };
        Self {
            families: dataset.families[..KNOWN].into(),
            train: labelled(0..TRAIN),
            tuning: labelled(TRAIN..TRAIN + 12),
            test: labelled(TRAIN + 12..TRAIN + 29),
            outliers: dataset.inputs.select(&members(KNOWN).take(9).collect::<Vec<_>>()),
        }
    }

    pub fn schemas(&self) -> Vec<ViewSchema> {
        self.train.inputs.schemas()
    }

    pub fn training<'a>(&'a self, tuned: bool, context: &'a dyn Context) -> Training<'a> {
        Training {
            families: &self.families,
            train: &self.train,
            tuning: tuned.then_some(&self.tuning),
            outliers: Some(&self.outliers),
            seed: Seed(1),
            context,
        }
    }
}
