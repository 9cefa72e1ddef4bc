//! Families in groups of like behaviour, with the other names that each goes by.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::{Error, Result, ensure, settings};

const BUILT_IN: [(&str, &str); 2] = [
    ("common", include_str!("../../../configs/taxonomies/common.toml")),
    ("malapi", include_str!("../../../configs/taxonomies/malapi.toml")),
];

/// A taxonomy as a user writes it: the name of a built-in one, or a list of [`Taxon`] tables.
///
/// It never names a file, so a saved model cannot make kinless read one. An experiment's files are read beforehand.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Taxonomy(#[schemars(extend("type" = ["string", "array"]), with = "Vec<Taxon>")] Value);

/// One family of a [`Taxonomy`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Taxon {
    /// What a prompt calls it.
    pub name: String,
    /// Its behaviour group.
    pub group: String,
    /// Its other names, in datasets and in answers. Case never matters.
    #[serde(default)]
    pub aliases: Vec<String>,
}

impl Taxon {
    /// Its name and aliases, in lower case.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        std::iter::once(&self.name).chain(&self.aliases).map(|name| name.to_lowercase())
    }
}

/// The layout of a taxonomy's file.
#[derive(Deserialize)]
struct Listed {
    taxonomy: Vec<Taxon>,
}

impl Taxonomy {
    /// Checks the setting `taxonomy` and writes a built-in one out, so that a saved model holds all of it.
    pub fn resolve(&mut self) -> Result<()> {
        if let Some(name) = self.0.as_str() {
            let Some((_, text)) = BUILT_IN.into_iter().find(|&(known, _)| known == name) else {
                let message = settings::not_one_of("taxonomy", name, BUILT_IN.map(|(known, _)| known));
                return Err(Error::settings(message).under("taxonomy"));
            };
            self.0 = text.parse::<Table>().map_err(Error::settings)?["taxonomy"].clone();
        }
        self.by_spelling().map(drop)
    }

    /// The taxon of each of `families`, after [`Taxonomy::resolve`].
    pub fn of(&self, families: &[String]) -> Result<Vec<Taxon>> {
        let (taxa, places) = self.by_spelling()?;
        let mut claimed = HashMap::new();
        let find = |family: &String| {
            let Some(&place) = places.get(&family.to_lowercase()) else {
                return Err(Error::failed(format!(
                    "the family `{family}` is not in the taxonomy; set `taxonomy` to one that has it as a name or alias"
                )));
            };
            match claimed.insert(place, family.clone()) {
                Some(other) => Err(Error::failed(format!("`{other}` and `{family}` are one family in the taxonomy"))),
                None => Ok(taxa[place].clone()),
            }
        };
        families.iter().map(find).collect()
    }

    fn by_spelling(&self) -> Result<(Vec<Taxon>, HashMap<String, usize>)> {
        let Listed { taxonomy } = settings::read(Table::from_iter([("taxonomy".to_owned(), self.0.clone())]))?;
        let mut places = HashMap::new();
        for (place, taxon) in taxonomy.iter().enumerate() {
            for spelling in taxon.spellings() {
                ensure(!spelling.trim().is_empty(), "taxonomy", "free of blank names")?;
                let first = *places.entry(spelling.clone()).or_insert(place);
                ensure(first == place, "taxonomy", format!("free of names that two families share, as `{spelling}`"))?;
            }
        }
        Ok((taxonomy, places))
    }
}
