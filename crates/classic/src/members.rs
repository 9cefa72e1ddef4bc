//! Classifiers that are trained apart and then combined: all that the ensemble and the vote have in common.

use std::collections::HashSet;
use std::sync::Mutex;

use kinless_core::record::Exhibits;
use kinless_core::{
    Archive, Choice, Classifier, Error, InputKind, Inputs, Model, Need, Outputs, Part, Registry, Result, Seed, Session,
    Training, ensure,
};
use rayon::prelude::*;

/// At least one classifier. Each method stands for the [`Classifier`] method of its name.
pub(crate) struct Members(Vec<Part<dyn Classifier>>);

impl Members {
    /// Builds the list that stands under the key `members`.
    pub(crate) fn build(choices: &mut [Choice], registry: &Registry) -> Result<Self> {
        ensure(!choices.is_empty(), "members", "a list of at least one classifier")?;
        registry.build_all("members", choices).map(Self)
    }

    pub(crate) fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()> {
        self.0.iter().enumerate().try_for_each(|(index, member)| {
            member.accepts(kind, outliers).map_err(|error| error.under(index).under("members"))
        })
    }

    pub(crate) fn members(&self) -> Vec<&dyn Classifier> {
        self.0.iter().map(|member| &**member as &dyn Classifier).collect()
    }

    pub(crate) fn uses_validation(&self) -> bool {
        self.0.iter().any(|member| member.uses_validation())
    }

    /// Members see prefixes of a row, so the one that tells the fewest rows apart speaks for all.
    pub(crate) fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        let distinct = |hashes: &Vec<u128>| hashes.iter().collect::<HashSet<_>>().len();
        self.0.iter().filter_map(|member| member.fingerprints(inputs)).min_by_key(distinct)
    }

    pub(crate) fn fit(&self, training: Training) -> Result<Models> {
        let percents = Mutex::new(vec![0; self.0.len()]);
        let fit = |(index, member): (usize, &Part<dyn Classifier>)| {
            member.fit(Training {
                tuning: training.tuning.filter(|_| member.uses_validation()),
                seed: training.seed.with(folder(index)),
                session: &MemberSession { outer: training.session, percents: &percents, index },
                ..training
            })
        };
        let models: Vec<_> = self.0.par_iter().with_max_len(1).enumerate().map(fit).collect();
        models.into_iter().collect::<Result<_>>().map(Models)
    }

    pub(crate) fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Models> {
        let models = self.0.iter().enumerate().map(|(index, it)| it.load(&archive.folder(&folder(index)), session));
        models.collect::<Result<_>>().map(Models)
    }
}

fn folder(index: usize) -> String {
    format!("member{index}")
}

/// Shows the members' progress as one.
struct MemberSession<'a> {
    outer: &'a dyn Session,
    percents: &'a Mutex<Vec<usize>>,
    index: usize,
}

impl Session for MemberSession<'_> {
    fn cuda(&self) -> Option<usize> {
        self.outer.cuda()
    }

    fn progress(&self, done: usize, total: usize) {
        if let Ok(mut percents) = self.percents.lock() {
            percents[self.index] = 100 * done / total.max(1);
            self.outer.progress(percents.iter().sum(), 100 * percents.len());
        }
    }

    fn checkpoint(&self, seed: Seed, state: &dyn Fn() -> Result<Archive>) -> Result<()> {
        self.outer.checkpoint(seed, state)
    }

    fn resume(&self, seed: Seed) -> Option<Archive> {
        self.outer.resume(seed)
    }
}

/// Fitted [`Members`].
pub(crate) struct Models(Vec<Box<dyn Model>>);

impl Models {
    /// Each member's outputs. Their logits have one shape.
    pub(crate) fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Vec<Outputs>> {
        let members: Vec<Outputs> = self.0.iter().map(|model| model.outputs(inputs, needs)).collect::<Result<_>>()?;
        if members.iter().any(|member| member.logits.dim() != members[0].logits.dim()) {
            return Err(Error::failed("the members disagree on the number of rows or families"));
        }
        Ok(members)
    }

    pub(crate) fn save(&self) -> Result<Archive> {
        let mut models = self.0.iter().enumerate();
        models.try_fold(Archive::default(), |all, (index, model)| Ok(all.with_folder(&folder(index), model.save()?)))
    }

    /// Those of the first member that has any.
    pub(crate) fn exhibits(&self) -> Exhibits {
        self.0.iter().map(|model| model.exhibits()).find(|it| *it != Exhibits::default()).unwrap_or_default()
    }
}
