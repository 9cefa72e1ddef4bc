//! A vote among any classifiers, after Bai et al. 2026, arXiv:2604.02490.
//!
//! Each member votes for its best family, or [abstains](Outputs::answers). Its weight is its macro-F1 on validation rows.

mod count;

use kinless_core::record::Exhibits;
use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Error, Family, InputKind, Inputs, Model, Need, Outputs, Registry,
    Result, Session, Training, ensure, settings,
};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::Taxonomy;
use crate::members::{Members, Models};
use count::Count;
pub use count::log_share;

/// How votes are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Rule {
    /// One vote each.
    Equal,
    /// Each vote counts as much as its member's macro-F1.
    Weighted,
    /// Weighted votes pick a behaviour group, then a family in it.
    Hierarchical,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Vote {
    /// The classifiers that vote. Each has its own random stream. A `fusion` detector reaches them by index, from 0.
    members: Vec<Choice>,
    /// Settings for the members of one kind, such as `{ kind = "llm", max_chars = 500 }`. A member without a kind is
    /// of that one, and a member's own keys win.
    every_member: Option<Choice>,
    /// `equal`, `weighted` or `hierarchical`.
    rule: Rule,
    /// The families' groups: `common`, `malapi`, a TOML file or a list. Members that take a taxonomy get it too.
    taxonomy: Option<Taxonomy>,
}

impl Default for Vote {
    fn default() -> Self {
        Self { members: vec!["forest".into(); 3], every_member: None, rule: Rule::Weighted, taxonomy: None }
    }
}

impl Component for Vote {
    const NAME: &str = "vote";
    const SUMMARY: &str = "An equal, weighted or hierarchical vote among classifiers";
    const CITATION: &str = "Bai et al. 2026, arXiv:2604.02490";

    fn check(&self) -> Result<()> {
        ensure(
            self.rule != Rule::Hierarchical || self.taxonomy.is_some(),
            "taxonomy",
            "given for a hierarchical vote",
        )?;
        let named = self.every_member.as_ref().is_none_or(|shared| as_table(shared).contains_key("kind"));
        ensure(named, "every_member", "a table with a `kind`")
    }
}

fn as_table(choice: &Choice) -> Table {
    choice.0.as_table().cloned().unwrap_or_else(|| Table::from_iter([("kind".to_owned(), choice.0.clone())]))
}

impl Vote {
    /// A member's settings, laid over what the vote hands down.
    fn complete(&self, member: &Choice, registry: &Registry) -> Result<Choice> {
        let own = as_table(member);
        let meant = |shared: &Table| own.get("kind").is_none_or(|kind| shared.get("kind") == Some(kind));
        let mut table = self.every_member.as_ref().map(as_table).filter(meant).unwrap_or_default();
        settings::merge(&mut table, own);
        let kind = table.get("kind").and_then(|kind| kind.as_str());
        let mut entries = registry.entries().iter().filter(|entry| Some(entry.name) == kind);
        if let Some(taxonomy) = &self.taxonomy
            && entries.any(|entry| (entry.schema)().pointer("/properties/taxonomy").is_some())
        {
            table.entry("taxonomy").or_insert(toml::Value::try_from(taxonomy).map_err(Error::settings)?);
        }
        Ok(Choice(table.into()))
    }
}

impl Build<dyn Classifier> for Vote {
    fn build(&mut self, registry: &Registry) -> Result<Box<dyn Classifier>> {
        self.taxonomy.as_mut().map(Taxonomy::resolve).transpose()?;
        self.members = self.members.iter().map(|member| self.complete(member, registry)).collect::<Result<_>>()?;
        let members = Members::build(&mut self.members, registry)?;
        let groups = self.taxonomy.clone().filter(|_| self.rule == Rule::Hierarchical);
        Ok(Box::new(Voters { members, weighted: self.rule != Rule::Equal, groups }))
    }
}

struct Voters {
    members: Members,
    weighted: bool,
    groups: Option<Taxonomy>,
}

impl Classifier for Voters {
    fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()> {
        self.members.accepts(kind, outliers)
    }

    /// Embeddings, leaves and the like belong to the members.
    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn members(&self) -> Vec<&dyn Classifier> {
        self.members.members()
    }

    fn uses_validation(&self) -> bool {
        self.weighted || self.members.uses_validation()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.members.fingerprints(inputs)
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let families = training.families;
        let groups = match &self.groups {
            Some(taxonomy) => taxonomy.of(families)?.into_iter().map(|taxon| taxon.group).collect(),
            None => vec![String::new(); families.len()],
        };
        let models = self.members.fit(training)?;
        let mut weights = vec![1.0; self.members.members().len()];
        if self.weighted {
            let tuning = training.tuning.ok_or_else(|| Error::failed("a weighted vote needs validation rows"))?;
            let weight = |member: &Outputs| macro_f1(&member.answers(), &tuning.labels, families.len());
            weights = models.outputs(&tuning.inputs, &[])?.iter().map(weight).collect();
        }
        Ok(Box::new(Fitted { models, count: Count::new(weights, &groups) }))
    }

    fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Box<dyn Model>> {
        Ok(Box::new(Fitted { models: self.members.load(archive, session)?, count: archive.get("count")? }))
    }
}

/// The mean F1 of the families among `labels`, so that all members are judged on the same ones. An abstention is a miss.
fn macro_f1(answers: &[Option<Family>], labels: &[Family], families: usize) -> f64 {
    let (mut support, mut named, mut correct) = (vec![0.0; families], vec![0.0; families], vec![0.0; families]);
    for (&answer, &label) in answers.iter().zip(labels) {
        support[label as usize] += 1.0;
        correct[label as usize] += f64::from(answer == Some(label));
        answer.into_iter().for_each(|answer| named[answer as usize] += 1.0);
    }
    let present = (0..families).filter(|&family| support[family] > 0.0);
    let total: f64 = present.clone().map(|family| 2.0 * correct[family] / (support[family] + named[family])).sum();
    total / present.count().max(1) as f64
}

struct Fitted {
    models: Models,
    count: Count,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let members = self.models.outputs(inputs, needs)?;
        let mut logits = Array2::zeros(members[0].logits.dim());
        if !self.count.fits(members.len(), logits.ncols()) {
            return Err(Error::failed("the saved vote is damaged"));
        }
        let answers: Vec<_> = members.iter().map(Outputs::answers).collect();
        for (row, mut logits) in logits.rows_mut().into_iter().enumerate() {
            logits.assign(&self.count.logits(&answers.iter().map(|member| member[row]).collect::<Vec<_>>()));
        }
        Ok(Outputs { logits, members, ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        self.models.save()?.with("count", &self.count)
    }

    fn exhibits(&self) -> Exhibits {
        self.models.exhibits()
    }
}
