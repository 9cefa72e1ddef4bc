//! The one table of components. It drives parsing, `kinless list`, the reference page and the contract tests.

use std::any::Any;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::{AnyDetector, Error, Result, settings};

/// The settings of a replaceable part. `Default` gives its defaults, and its fields' doc comments are its manual.
pub trait Component: Serialize + DeserializeOwned + JsonSchema + Default + Clone + Send + Sync + 'static {
    /// Its name in experiment files: lower case, with hyphens.
    const NAME: &str;
    /// One line on what it does.
    const SUMMARY: &str;
    /// The paper that it follows, if any.
    const CITATION: &str = "";
    /// The settings that are paths. A relative one starts at the experiment's folder.
    const PATHS: &[&str] = &[];
    /// The settings whose value may stand in a TOML file of its own. It is read with the experiment.
    const INCLUDES: &[&str] = &[];

    /// Refuses values out of range; see [`ensure`](crate::ensure).
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// A sort of component, implemented for its trait object, such as `dyn Classifier`.
pub trait Kind: Send + Sync + 'static {
    /// Such as "classifier".
    const NAME: &str;
}

/// Turns checked settings into a component of kind `K`.
pub trait Build<K: Kind + ?Sized>: Component {
    /// Settings that hold a [`Choice`] resolve it here with [`Registry::build`], which fills in its defaults.
    fn build(&mut self, registry: &Registry) -> Result<Box<K>>;
}

/// Implements [`Build`] for settings that hold no [`Choice`] and implement the kind's trait themselves:
/// `builds_itself!(Mlp as dyn Network)`.
#[macro_export]
macro_rules! builds_itself {
    ($settings:ty as $kind:ty) => {
        impl $crate::Build<$kind> for $settings {
            fn build(&mut self, _: &$crate::Registry) -> $crate::Result<Box<$kind>> {
                Ok(Box::new(self.clone()))
            }
        }
    };
}

/// A component as a user writes it: `"knn"` or `{ kind = "knn", k = 1 }`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Choice(pub Value);

impl From<&str> for Choice {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl JsonSchema for Choice {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Choice".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> Schema {
        schemars::json_schema!({ "type": ["string", "object"] })
    }
}

/// A checked component, ready to fit.
pub struct Part<K: ?Sized> {
    /// Its registered name.
    pub name: &'static str,
    inner: Arc<K>,
}

impl<K: ?Sized> Clone for Part<K> {
    fn clone(&self) -> Self {
        Self { name: self.name, inner: self.inner.clone() }
    }
}

impl<K: ?Sized> Deref for Part<K> {
    type Target = K;

    fn deref(&self) -> &K {
        &self.inner
    }
}

/// One registered component.
#[derive(Clone)]
pub struct Entry {
    /// Its [`Kind::NAME`].
    pub kind: &'static str,
    /// Its [`Component::NAME`].
    pub name: &'static str,
    /// Its [`Component::SUMMARY`].
    pub summary: &'static str,
    /// Its [`Component::CITATION`].
    pub citation: &'static str,
    /// Its [`Component::PATHS`].
    pub paths: &'static [&'static str],
    /// Its [`Component::INCLUDES`].
    pub includes: &'static [&'static str],
    /// Its default settings.
    pub defaults: fn() -> Result<Table>,
    /// The types and descriptions of its settings.
    pub schema: fn() -> Schema,
    builder: Arc<dyn Any + Send + Sync>,
}

type Builder<K> = Box<dyn Fn(Table, &Registry) -> Result<(Box<K>, Table)> + Send + Sync>;

/// Components by kind and name.
#[derive(Clone, Default)]
pub struct Registry {
    entries: Vec<Entry>,
    origin: Origin,
    /// Where [`Registry::depends_on`] leaves its fingerprints, while anyone collects them.
    fingerprints: Option<Arc<Mutex<Vec<String>>>>,
}

/// Where the settings come from that a registry builds.
#[derive(Clone, Default, PartialEq)]
enum Origin {
    #[default]
    Program,
    /// A file in this folder.
    Experiment(PathBuf),
    SavedModel,
}

impl Registry {
    /// Adds `T` as a component of kind `K`, in place of any with the same name.
    pub fn with<K: Kind + ?Sized, T: Build<K>>(self) -> Self {
        self.with_maker::<K, T>(T::build)
    }

    /// The same for a component that `make` builds from its checked settings and whatever it holds at run time,
    /// such as a Python object.
    pub fn with_maker<K: Kind + ?Sized, T: Component>(
        mut self,
        make: impl Fn(&mut T, &Self) -> Result<Box<K>> + Send + Sync + 'static,
    ) -> Self {
        let builder: Builder<K> = Box::new(move |given, registry| build_from(given, registry, &make));
        self.entries.retain(|entry| (entry.kind, entry.name) != (K::NAME, T::NAME));
        self.entries.push(Entry {
            kind: K::NAME,
            name: T::NAME,
            summary: T::SUMMARY,
            citation: T::CITATION,
            paths: T::PATHS,
            includes: T::INCLUDES,
            defaults: || settings::write(&T::default()),
            schema: || {
                let inline = schemars::generate::SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
                inline.into_generator().into_root_schema_for::<T>()
            },
            builder: Arc::new(builder),
        });
        self
    }

    /// Adds a detector.
    pub fn with_detector<T: Build<dyn AnyDetector>>(self) -> Self {
        self.with::<dyn AnyDetector, T>()
    }

    /// The same components, for settings whose relative paths start at `folder`.
    pub fn in_folder(&self, folder: &Path) -> Self {
        Self { origin: Origin::Experiment(folder.into()), ..self.clone() }
    }

    /// The same components, for the settings in a saved model. Today's defaults are not laid under those, so a
    /// setting that is added later needs a `#[serde(default)]` that does what was done before.
    pub fn for_saved(&self) -> Self {
        Self { origin: Origin::SavedModel, ..self.clone() }
    }

    /// Whether it builds a saved model's settings, which may come from a stranger and must never lead to running code.
    pub fn builds_saved(&self) -> bool {
        self.origin == Origin::SavedModel
    }

    /// For a component that is being built, and whose results depend on more than its settings, such as a user's code.
    /// When the `fingerprint` changes, a run's trials that use the component run again.
    pub fn depends_on(&self, fingerprint: impl Into<String>) {
        if let Some(all) = &self.fingerprints {
            all.lock().expect("no holder panics").push(fingerprint.into());
        }
    }

    /// What `build` returns, with the fingerprints of all the components that it built.
    pub fn with_fingerprints<T>(&self, build: impl FnOnce(&Self) -> Result<T>) -> Result<(T, Vec<String>)> {
        let all = Arc::new(Mutex::new(Vec::new()));
        let built = build(&Self { fingerprints: Some(all.clone()), ..self.clone() })?;
        Ok((built, all.lock().expect("no holder panics").clone()))
    }

    /// Every component, in the order of registration.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The names of the components of kind `K`.
    pub fn names<K: Kind + ?Sized>(&self) -> impl Iterator<Item = &'static str> {
        self.entries.iter().filter(|entry| entry.kind == K::NAME).map(|entry| entry.name)
    }

    /// Checks `choice` and builds it. Afterwards `choice` spells out every setting, defaults included.
    pub fn build<K: Kind + ?Sized>(&self, choice: &mut Choice) -> Result<Part<K>> {
        let mut given = choice.0.as_table().cloned().unwrap_or_default();
        let Value::String(name) = given.remove("kind").unwrap_or_else(|| choice.0.clone()) else {
            return Err(Error::settings(format!("a {} is a name, or a table with a `kind`", K::NAME)));
        };
        let found = self.entries.iter().filter(|entry| entry.name == name).find_map(|entry| {
            let builder = entry.builder.downcast_ref::<Builder<K>>()?;
            Some((entry.name, builder))
        });
        let (name, builder) =
            found.ok_or_else(|| Error::settings(settings::not_one_of(K::NAME, &name, self.names::<K>())))?;
        let (inner, resolved) = builder(given, self)?;
        choice.0 = Value::Table([("kind".to_owned(), name.into())].into_iter().chain(resolved).collect());
        Ok(Part { name, inner: inner.into() })
    }

    /// Builds each of the list that stands under `key`.
    pub fn build_all<K: Kind + ?Sized>(&self, key: &str, choices: &mut [Choice]) -> Result<Vec<Part<K>>> {
        let build = |(index, choice)| self.build(choice).map_err(|error| error.under(index).under(key));
        choices.iter_mut().enumerate().map(build).collect()
    }
}

fn build_from<K: Kind + ?Sized, T: Component>(
    given: Table,
    registry: &Registry,
    make: &dyn Fn(&mut T, &Registry) -> Result<Box<K>>,
) -> Result<(Box<K>, Table)> {
    let keys: Vec<String> = given.keys().cloned().collect();
    let mut table = if registry.builds_saved() { Table::new() } else { settings::write(&T::default())? };
    settings::merge(&mut table, given);
    if let Origin::Experiment(folder) = &registry.origin {
        for key in T::PATHS {
            if let Some(Value::String(path)) = table.get_mut(*key) {
                *path = folder.join(&path).components().as_path().to_string_lossy().into();
            }
        }
    }
    let mut component: T = settings::read(table)?;
    component.check()?;
    let built = make(&mut component, registry)?;
    let resolved = settings::write(&component)?;
    // A key that did not survive the round trip was ignored: `T` lacks `deny_unknown_fields`.
    if let Some(key) = keys.iter().find(|key| !resolved.contains_key(*key)) {
        return Err(Error::settings(settings::not_one_of("key", key, resolved.keys().map(String::as_str))).under(key));
    }
    Ok((built, resolved))
}
