//! Makes a folder ready for a run. It keeps the finished trials that are this run's too, and refuses to lose any other.
//!
//! Every refusal comes before the first deletion.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use kinless_core::{Draw, Error, Result};
use kinless_store::{LEDGER, Owned, resolve};

use super::folder::{RUN, RUN_OUTSIDE, RunFolder, entries, is_draft};
use super::identity::{DATA, METHODS, SPLITS};
use super::layout::{self, DRIFT, INDEX, LOCK, MODELS, PAGE, PREDICTIONS, RESOLVED, RESULTS, RESUME, TRIALS};
use super::options::RunOptions;
use super::plan::RunPlan;
use super::records::{FORMAT, RunIndex, TrialRecord, read_index, read_record};

/// Takes the run's folder for this process alone. Afterwards every record in it is of this plan's trainings.
pub(super) fn prepare(plan: &mut RunPlan, options: &RunOptions) -> Result<RunFolder> {
    let folder = take(plan.experiment.name(), options)?;
    let earlier = if options.fresh { BTreeMap::new() } else { records(&folder) };
    plan.name_files(earlier.iter().map(|(file, record)| (file.as_str(), &record.trial)));
    let Kept { trained, finished } = kept(plan, &folder, &earlier)?;

    let splits: Vec<String> = (0..plan.data.len()).map(layout::splits).collect();
    let read = |name: &str| plan.split_files().any(|file| resolve(file) == resolve(&folder.path().join(name)));
    for (dataset, name) in splits.iter().enumerate() {
        if read(name) { check_unchanged(plan, dataset, &folder.path().join(name)) } else { folder.files.check(name) }?;
    }
    check_outputs(plan, &folder, &finished)?;

    folder.remove_drafts();
    folder.remove_trials(|trial| !trained.contains(trial))?;
    if options.fresh {
        folder.files.remove(|name| name != INDEX && !(name.starts_with("splits") && read(name)))?;
        folder.remove_exports()?;
    }
    let planned: BTreeSet<&str> = plan.trials.iter().map(|trial| trial.file.as_str()).collect();
    let needless =
        |(inner, trial): (&str, &str)| inner == RESUME && (finished.contains(trial) || !planned.contains(trial));
    folder.files.remove(|name| layout::trial_of(name).is_some_and(needless))?;

    let imported = earlier.iter().filter(|(_, record)| record.trial.imported);
    let index = RunIndex {
        format: FORMAT,
        name: plan.experiment.name().into(),
        identity: plan.identity(),
        models: folder.models.clone(),
        data: plan.data[0].summary.clone(),
        draws: plan.draws.iter().map(|draw| draw.summary.clone()).collect(),
        datasets: plan.draws.iter().map(|draw| draw.data).collect(),
        trials: plan.trials.iter().map(|trial| (trial.file.clone(), trial.title.clone())).collect(),
        imported: imported.map(|(file, _)| file.clone()).collect(),
    };
    folder.write_json(INDEX, &index)?;
    folder.files.write_file(RESOLVED, plan.resolved()?.as_bytes())?;
    for (dataset, name) in splits.iter().enumerate().filter(|(_, name)| !read(name)) {
        folder
            .files
            .write(name, |file| write_splits(plan, dataset, file).map_err(Error::io(folder.path().join(name))))?;
    }
    Ok(folder)
}

/// Locks the folder, unless it holds something other than a run, and settles where the models go.
fn take(name: &str, options: &RunOptions) -> Result<RunFolder> {
    let usual = Path::new("runs").join(name);
    let files = Owned::open(options.out.as_ref().unwrap_or(&usual), RUN);
    let path = files.folder();
    let foreign = |entry: &PathBuf| !is_draft(entry) && !entry.ends_with(LOCK) && !entry.ends_with(LEDGER);
    if !files.lists(INDEX) && (path.is_file() || entries(path).iter().any(foreign)) {
        read_index(path).map_err(|why| {
            let what = match why {
                Error::Failed(_) => "holds a damaged run.json, and no list of a run's files; delete the folder, or",
                _ => "holds files that are not a kinless run;",
            };
            Error::settings(format!("{} {what} choose another --out", path.display()))
        })?;
    }
    let mut folder = RunFolder::lock(path)?;
    // A damaged index is made again from the trials' records.
    let index = match read_index(path) {
        Err(newer @ Error::Settings { .. }) if !options.fresh => return Err(newer),
        index => index.ok(),
    };
    if resolve(path) == resolve(&usual) {
        let outside = Path::new(MODELS).join(name);
        folder.outside = Some(Owned::listed_in(path, &outside, RUN_OUTSIDE));
        let resumed = index.as_ref().filter(|_| !options.fresh);
        if resumed.map_or(options.out.is_none(), |index| index.models != Path::new(MODELS)) {
            // Where `runs` is a link, such as to scratch space, `..` leads elsewhere.
            let relative = Path::new("../..").join(&outside);
            folder.models =
                if resolve(&path.join(&relative)) == resolve(&outside) { relative } else { resolve(&outside) };
        }
    }
    index.iter().try_for_each(|index| folder.adopt(index))?;
    Ok(folder)
}

/// The records that hold results, by the name of their trial's files.
fn records(folder: &RunFolder) -> BTreeMap<String, TrialRecord> {
    let of = |name: &String| {
        let (_, trial) = layout::trial_of(name).filter(|&(inner, _)| inner == TRIALS)?;
        let record = read_record(folder.path(), trial).ok()?;
        (!record.trial.detections.is_empty()).then(|| (trial.to_owned(), record))
    };
    folder.files.names().iter().filter_map(of).collect()
}

/// The earlier trials that stay, by the name of their files.
#[derive(Default)]
struct Kept<'a> {
    /// Those whose training still holds, though they may lack a detector.
    trained: BTreeSet<&'a str>,
    /// Those of them that lack nothing.
    finished: BTreeSet<&'a str>,
}

/// Refuses a plan that would not give all the results of `earlier`.
fn kept<'a>(plan: &RunPlan, folder: &RunFolder, earlier: &'a BTreeMap<String, TrialRecord>) -> Result<Kept<'a>> {
    let planned: BTreeMap<&str, _> = plan.trials.iter().map(|trial| (trial.file.as_str(), trial)).collect();
    let (mut kept, mut changed, mut lost, mut stale) = (Kept::default(), BTreeSet::new(), Vec::new(), 0);
    let left_behind = models_left_behind(folder, earlier);
    for (file, record) in earlier {
        let draw = plan.draws.iter().find(|draw| draw.draw.name == record.trial.draw);
        let conflicts = match (planned.get(file.as_str()), draw) {
            (Some(_), _) if record.trial.imported => vec![METHODS],
            (Some(trial), _) => record.identity.conflicts(&record.trial.detections, &trial.identity),
            (None, Some(draw)) if record.trial.imported => {
                let now = [(DATA, &plan.data[draw.data].summary.checksum), (SPLITS, &draw.summary.checksum)];
                let then = |part: &str| record.identity.conditions.get(part);
                now.into_iter().filter(|&(part, hash)| then(part).is_some_and(|it| it != hash)).map(|it| it.0).collect()
            }
            (None, Some(_)) => vec![METHODS],
            (None, None) => vec![SPLITS],
        };
        lost.extend(conflicts.first().map(|_| format!("{} on {}", record.trial.method, record.trial.draw)));
        changed.extend(conflicts);

        let identity = planned.get(file.as_str()).map_or(&record.identity, |trial| &trial.identity);
        let is_outside = record.model.as_ref().is_some_and(|model| !model.starts_with(MODELS));
        let replaced = is_outside && left_behind.as_ref().is_some_and(|models| !models.holds(file));
        if identity.files != record.identity.files {
            stale += 1;
        } else if !replaced && folder.has_files_of(record) {
            kept.trained.insert(file);
            kept.finished.extend(record.is_finished(identity).then_some(file.as_str()));
        }
    }
    if let Some(first) = lost.first() {
        let others = if lost.len() > 1 { format!(" and of {} more trials", lost.len() - 1) } else { String::new() };
        return Err(Error::settings(format!(
            "{} holds a different run (changed: {}), and the results of {first}{others} would be lost; choose another \
             --out, or replace that run with --fresh",
            folder.path().display(),
            Vec::from_iter(changed).join(", ")
        )));
    }
    if stale > 0 {
        tracing::info!("{stale} trials run again, since the code or files that they depend on have changed");
    }
    Ok(kept)
}

/// The models that a moved or copied run has in `checkpoints/NAME`. Whoever is in `runs/NAME` may have replaced them.
fn models_left_behind(folder: &RunFolder, earlier: &BTreeMap<String, TrialRecord>) -> Option<Owned> {
    let model = earlier.values().filter_map(|record| record.model.as_ref()).find(|it| !it.starts_with(MODELS))?;
    let models = folder.path().join(model.parent()?);
    let at_home = folder.outside.as_ref().is_some_and(|outside| resolve(outside.folder()) == resolve(&models));
    (!at_home).then(|| Owned::listed_in(folder.path(), &models, RUN_OUTSIDE))
}

/// Refuses now, and not after the training, if a file that is not the run's stands where one of its own will go.
fn check_outputs(plan: &RunPlan, folder: &RunFolder, finished: &BTreeSet<&str>) -> Result<()> {
    let by_time = plan.draws.iter().any(|draw| !draw.summary.windows.is_empty());
    [RESOLVED, RESULTS, PAGE].into_iter().chain(by_time.then_some(DRIFT)).try_for_each(|it| folder.files.check(it))?;
    let trials = plan.trials.iter().map(|trial| trial.file.as_str());
    let pending: BTreeSet<&str> = trials.filter(|trial| !finished.contains(trial)).collect();
    for name in folder.files.names() {
        if layout::trial_of(&name).is_some_and(|(inner, trial)| inner == PREDICTIONS && pending.contains(trial)) {
            folder.files.check(&name)?;
        }
    }
    for (keeper, name) in pending.iter().map(|trial| folder.model(trial)) {
        keeper.check(&name).map_err(|refusal| match keeper.lists(&name) || keeper.folder() == folder.path() {
            true => refusal,
            false => Error::settings(format!(
                "{} holds the models of another run, such as one that was moved or deleted; delete them if they are \
                 not needed, or pass `--out {}` to keep this run's models in its own folder",
                keeper.folder().display(),
                folder.path().display()
            )),
        })?;
    }
    Ok(())
}

/// A run's splits.csv may be its own `split.file`, so long as the run would write the same into it.
fn check_unchanged(plan: &RunPlan, dataset: usize, path: &Path) -> Result<()> {
    let mut ours = Vec::new();
    write_splits(plan, dataset, &mut ours).map_err(Error::io(path))?;
    if fs::read(path).map_err(Error::io(path))? == ours {
        return Ok(());
    }
    Err(Error::settings(format!(
        "{} is the split file, and the run would write other splits over it; name a copy, or choose another --out",
        path.display()
    )))
}

fn write_splits(plan: &RunPlan, dataset: usize, writer: impl std::io::Write) -> std::io::Result<()> {
    let draws: Vec<Draw> = plan.draws.iter().filter(|draw| draw.data == dataset).map(|it| it.draw.clone()).collect();
    kinless_data::write_splits(writer, &plan.data[dataset].dataset, &draws)
}
