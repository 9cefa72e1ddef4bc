//! Classifiers that are trained apart and then combined: all that the ensemble and the vote have in common.

use std::sync::Mutex;

use kinless_core::record::Exhibits;
use kinless_core::{
    Archive, Choice, Classifier, Error, InputKind, Inputs, Model, Need, Outputs, Part, Registry, Result, Seed, Session,
    Training, ensure,
};
use ndarray::Array2;
use rayon::prelude::*;

/// The checked settings of a way to join members' outputs.
pub(crate) trait Joining: Send + Sync + 'static {
    /// Whether it fits anything on [`Training::tuning`].
    fn uses_validation(&self) -> bool {
        false
    }

    /// Refuses families that it cannot join, before any member trains.
    fn accepts(&self, _families: &[String]) -> Result<()> {
        Ok(())
    }

    fn fit(&self, members: &Models, training: Training) -> Result<Box<dyn Joint>>;

    fn load(&self, archive: &Archive) -> Result<Box<dyn Joint>>;
}

/// A fitted [`Joining`].
pub(crate) trait Joint: Send + Sync {
    /// `[rows, families]`, as each member's are.
    fn logits(&self, members: &[Outputs]) -> Result<Array2<f32>>;

    fn save(&self) -> Result<Archive> {
        Ok(Archive::default())
    }
}

/// The classifier that joins the list under the key `members`.
pub(crate) fn build(choices: &mut [Choice], joining: impl Joining, registry: &Registry) -> Result<Box<dyn Classifier>> {
    ensure(!choices.is_empty(), "members", "a list of at least one classifier")?;
    Ok(Box::new(Members { parts: registry.build_all("members", choices)?, joining }))
}

struct Members<J> {
    parts: Vec<Part<dyn Classifier>>,
    joining: J,
}

impl<J: Joining> Classifier for Members<J> {
    fn accepts(&self, kind: InputKind, outliers: bool) -> Result<()> {
        self.parts.iter().enumerate().try_for_each(|(index, member)| {
            member.accepts(kind, outliers).map_err(|error| error.under(index).under("members"))
        })
    }

    /// Embeddings, leaves and the like belong to the members.
    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn members(&self) -> Vec<&dyn Classifier> {
        self.parts.iter().map(|member| &**member as &dyn Classifier).collect()
    }

    fn uses_validation(&self) -> bool {
        self.joining.uses_validation() || self.parts.iter().any(|member| member.uses_validation())
    }

    /// Two rows look the same to the whole only if they do to every member.
    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.parts.iter().try_fold(vec![0u128; inputs.len()], |all, member| {
            let own = member.fingerprints(inputs)?;
            Some(all.into_iter().zip(own).map(|(all, own)| all.wrapping_mul(31).wrapping_add(own)).collect())
        })
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        self.joining.accepts(training.families)?;
        let percents = Mutex::new(vec![0; self.parts.len()]);
        let fit = |(index, member): (usize, &Part<dyn Classifier>)| {
            member.fit(Training {
                tuning: training.tuning.filter(|_| member.uses_validation()),
                seed: training.seed.with(folder(index)),
                session: &MemberSession { outer: training.session, percents: &percents, index },
                ..training
            })
        };
        let models: Vec<_> = self.parts.par_iter().with_max_len(1).enumerate().map(fit).collect();
        let models = Models(models.into_iter().collect::<Result<_>>()?);
        Ok(Box::new(Fitted { joint: self.joining.fit(&models, training)?, models }))
    }

    fn load(&self, archive: &Archive, session: &dyn Session) -> Result<Box<dyn Model>> {
        let models = self.parts.iter().enumerate().map(|(index, it)| it.load(&archive.folder(&folder(index)), session));
        Ok(Box::new(Fitted { models: Models(models.collect::<Result<_>>()?), joint: self.joining.load(archive)? }))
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

/// Fitted members.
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
}

struct Fitted {
    models: Models,
    joint: Box<dyn Joint>,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let members = self.models.outputs(inputs, needs)?;
        Ok(Outputs { logits: self.joint.logits(&members)?, members, ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        let mut models = self.models.0.iter().enumerate();
        models.try_fold(self.joint.save()?, |all, (index, model)| Ok(all.with_folder(&folder(index), model.save()?)))
    }

    /// Those of the first member that has any.
    fn exhibits(&self) -> Exhibits {
        self.models.0.iter().map(|model| model.exhibits()).find(|it| *it != Exhibits::default()).unwrap_or_default()
    }
}
