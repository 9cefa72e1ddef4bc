//! A vote among any classifiers, after Bai et al. 2026, arXiv:2604.02490.
//!
//! Each member votes for its best family, or [abstains](Outputs::answers). Its weight is its macro-F1 on validation rows.

mod count;

use kinless_core::{
    Archive, Build, Choice, Classifier, Component, Error, Family, Outputs, Registry, Result, Taxonomy, Training,
    ensure, settings,
};
use ndarray::Array2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

use crate::members::{self, Joining, Joint, Models};
use count::Count;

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
    const INCLUDES: &[&str] = &["taxonomy"];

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
        let taxonomy = self.taxonomy.clone().filter(|_| self.rule == Rule::Hierarchical);
        let ballot = Ballot { voters: self.members.len(), weighted: self.rule != Rule::Equal, taxonomy };
        members::build(&mut self.members, ballot, registry)
    }
}

struct Ballot {
    voters: usize,
    weighted: bool,
    /// Only for a hierarchical vote.
    taxonomy: Option<Taxonomy>,
}

impl Ballot {
    fn groups(&self, families: &[String]) -> Result<Vec<String>> {
        let Some(taxonomy) = &self.taxonomy else { return Ok(vec![String::new(); families.len()]) };
        Ok(taxonomy.of(families)?.into_iter().map(|taxon| taxon.group).collect())
    }
}

impl Joining for Ballot {
    fn uses_validation(&self) -> bool {
        self.weighted
    }

    fn accepts(&self, families: &[String]) -> Result<()> {
        self.groups(families).map(drop)
    }

    fn fit(&self, members: &Models, Training { families, tuning, .. }: Training) -> Result<Box<dyn Joint>> {
        let mut weights = vec![1.0; self.voters];
        if self.weighted {
            let tuning = tuning.ok_or_else(|| Error::failed("a weighted vote needs validation rows"))?;
            let weight = |member: &Outputs| macro_f1(&member.answers(), &tuning.labels, families.len());
            weights = members.outputs(&tuning.inputs, &[])?.iter().map(weight).collect();
        }
        Ok(Box::new(Count::new(weights, &self.groups(families)?)))
    }

    fn load(&self, archive: &Archive) -> Result<Box<dyn Joint>> {
        Ok(Box::new(archive.get::<Count>("count")?))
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

impl Joint for Count {
    fn logits(&self, members: &[Outputs]) -> Result<Array2<f32>> {
        let mut logits = Array2::zeros(members[0].logits.dim());
        if !self.fits(members.len(), logits.ncols()) {
            return Err(Error::failed("the saved vote is damaged"));
        }
        let answers: Vec<_> = members.iter().map(Outputs::answers).collect();
        for (row, mut logits) in logits.rows_mut().into_iter().enumerate() {
            logits.assign(&self.tally(&answers.iter().map(|member| member[row]).collect::<Vec<_>>()));
        }
        Ok(logits)
    }

    fn save(&self) -> Result<Archive> {
        Archive::default().with("count", self)
    }
}
