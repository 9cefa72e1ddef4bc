//! Classifiers that are trained apart and then combined: all that the ensemble and the vote have in common.

use std::sync::Mutex;

use kinless_core::record::Diagnostics;
use kinless_core::{
    Archive, Choice, Classifier, Clue, Context, Error, Family, Inputs, Model, Nearest, Need, Outputs, Part, Reads,
    Registry, Result, Seed, Training, Verdict, ensure,
};
use ndarray::Array2;
use rayon::prelude::*;

/// The checked settings of a way to join members' outputs.
pub(crate) trait Joining: Send + Sync + 'static {
    /// Whether it fits anything on [`Training::tuning`].
    fn uses_validation(&self) -> bool {
        false
    }

    /// Whether it does without this member where the data lacks its view.
    fn is_optional(&self, _member: usize) -> bool {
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
    fn reads(&self) -> Option<Reads> {
        None
    }

    fn accepts(&self, outliers: bool) -> Result<()> {
        let mut members = self.parts.iter().enumerate();
        members.try_for_each(|(index, it)| it.accepts(outliers).map_err(|error| error.under(index).under("members")))
    }

    fn is_optional(&self, member: usize) -> bool {
        self.joining.is_optional(member)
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

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        self.joining.accepts(training.families)?;
        let percents = Mutex::new(vec![0; self.parts.len()]);
        let fit = |(index, member): (usize, &Part<dyn Classifier>)| {
            if self.is_optional(index) && member.views_among(&training.train.inputs.schemas()).is_err() {
                percents.lock().expect("no holder panics")[index] = 100;
                return Ok(None);
            }
            let context = &MemberContext { outer: training.context, percents: &percents, index };
            let model =
                member.fit_on_view(Training { seed: training.seed.with(folder(index)), context, ..training })?;
            Ok(Some((member.clone(), model)))
        };
        // A network trains on one thread, so it starts first. Trees share out their work among whichever are free.
        let mut queue = Vec::from_iter(self.parts.iter().enumerate());
        queue.sort_by_key(|(_, member)| !member.uses_gpu());
        let mut models: Vec<_> = queue.into_par_iter().with_max_len(1).map(|it| (it.0, fit(it))).collect();
        models.sort_by_key(|&(index, _)| index);
        let models = Models(models.into_iter().map(|(_, model)| model).collect::<Result<_>>()?);
        Ok(Box::new(Fitted { joint: self.joining.fit(&models, training)?, models, searchers: self.searchers() }))
    }

    fn load(&self, archive: &Archive, context: &dyn Context) -> Result<Box<dyn Model>> {
        let models = self.parts.iter().enumerate().map(|(index, member)| {
            let own = archive.folder(&folder(index));
            let absent = self.is_optional(index) && own.entries.is_empty();
            (!absent).then(|| Ok((member.clone(), member.load(&own, context)?))).transpose()
        });
        let models = Models(models.collect::<Result<_>>()?);
        Ok(Box::new(Fitted { models, joint: self.joining.load(archive)?, searchers: self.searchers() }))
    }
}

impl<J: Joining> Members<J> {
    /// The members in the order in which they are asked for neighbours. An optional one sees what the others do not.
    fn searchers(&self) -> Vec<usize> {
        let mut members = Vec::from_iter(0..self.parts.len());
        members.sort_by_key(|&member| !self.is_optional(member));
        members
    }
}

fn folder(index: usize) -> String {
    format!("member{index}")
}

/// Shows the members' progress as one.
struct MemberContext<'a> {
    outer: &'a dyn Context,
    percents: &'a Mutex<Vec<usize>>,
    index: usize,
}

impl Context for MemberContext<'_> {
    fn cuda(&self) -> Option<usize> {
        self.outer.cuda()
    }

    fn algebra(&self) -> Option<std::sync::Arc<dyn kinless_core::Algebra>> {
        self.outer.algebra()
    }

    fn memory(&self) -> Option<u64> {
        self.outer.memory()
    }

    fn proceed(&self) -> Result<()> {
        self.outer.proceed()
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

/// Fitted members. An optional one whose view the data lacked is `None`.
pub(crate) struct Models(Vec<Option<Member>>);

type Member = (Part<dyn Classifier>, Box<dyn Model>);

impl Models {
    /// Each member's outputs. The logits of those that are not absent have one shape.
    pub(crate) fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Vec<Outputs>> {
        let outputs = |member: &Option<Member>| match member {
            Some((classifier, model)) => model.outputs(&classifier.view_of(inputs)?, needs),
            None => Ok(Outputs { logits: Array2::zeros((inputs.len(), 0)), ..Outputs::default() }),
        };
        let members: Vec<Outputs> = self.0.iter().map(outputs).collect::<Result<_>>()?;
        let mut shapes = members.iter().filter(|member| !member.is_absent()).map(|member| member.logits.dim());
        if shapes.next().is_none_or(|first| shapes.any(|shape| shape != first)) {
            return Err(Error::failed("the members disagree on the number of rows or families"));
        }
        Ok(members)
    }
}

struct Fitted {
    models: Models,
    joint: Box<dyn Joint>,
    searchers: Vec<usize>,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let members = self.models.outputs(inputs, needs)?;
        Ok(Outputs { logits: self.joint.logits(&members)?, members, ..Outputs::default() })
    }

    /// The clues of the first member that gives any.
    fn explain(&self, inputs: &Inputs, judged: &[(Family, Verdict)], most: usize) -> Result<Option<Vec<Vec<Clue>>>> {
        let clues = |(classifier, model): &Member| model.explain(&classifier.view_of(inputs)?, judged, most);
        self.models.0.iter().flatten().find_map(|member| clues(member).transpose()).transpose()
    }

    /// For each row, those of the first searcher that finds any.
    fn nearest(&self, inputs: &Inputs, k: usize) -> Result<Option<Vec<Nearest>>> {
        let (mut all, mut wanting) = (None, Vec::from_iter(0..inputs.len()));
        for (classifier, model) in self.searchers.iter().filter_map(|&member| self.models.0[member].as_ref()) {
            let Some(found) = model.nearest(&classifier.view_of(&inputs.select(&wanting))?, k)? else { continue };
            let all = all.get_or_insert_with(|| vec![Nearest::new(); inputs.len()]);
            wanting.iter().zip(found).for_each(|(&row, nearest)| all[row] = nearest);
            wanting.retain(|&row| all[row].is_empty());
            if wanting.is_empty() {
                break;
            }
        }
        Ok(all)
    }

    fn save(&self) -> Result<Archive> {
        let mut models = self.models.0.iter().enumerate().filter_map(|(index, it)| Some((index, &it.as_ref()?.1)));
        models.try_fold(self.joint.save()?, |all, (index, model)| Ok(all.with_folder(&folder(index), model.save()?)))
    }

    /// Those of the first member that has any.
    fn diagnostics(&self) -> Diagnostics {
        let mut all = self.models.0.iter().flatten().map(|(_, model)| model.diagnostics());
        all.find(|it| *it != Diagnostics::default()).unwrap_or_default()
    }
}
