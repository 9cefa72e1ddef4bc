//! Runs regrouped by what may be ranked together, and measured once.

mod board;
mod compare;
mod entry;
mod scored;
pub mod tally;
pub mod timeline;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;

use kinless_core::record::Run;
use kinless_core::{Error, Result};

pub use board::Board;
pub use compare::{Gap, Headline};
pub use entry::{Entry, label};
use scored::DrawKey;
pub use scored::{STEPS, Scored, acceptance};

use crate::options::{Options, bare_method, selectors};
use crate::text;

/// Everything that a report shows.
pub struct Study<'a> {
    /// Each run under a name of its own.
    pub runs: Vec<(String, &'a Run)>,
    /// The name of each dataset that has a result.
    pub datasets: Vec<String>,
    /// By dataset.
    pub boards: Vec<Board<'a>>,
}

/// The results of one run under one setting of its swept data and split.
struct Group<'a> {
    run: String,
    condition: &'a str,
    draws: BTreeSet<DrawKey<'a>>,
    /// `id` and `main` count within the group.
    entries: Vec<Entry<'a>>,
}

/// What a run's data is called: its preset, or else its file or folder.
pub fn dataset_name(run: &Run) -> String {
    let experiment: toml::Table = run.experiment.parse().unwrap_or_default();
    let setting = |key: &str| experiment.get("data")?.get(key)?.as_str();
    let file = setting("path").and_then(|path| Path::new(path).file_name()?.to_str()?.split('.').next());
    // Such a name says nothing, and the folder above may be private.
    let telling = |name: &&str| !["", "…", "data", "dataset", "features", "opcodes", "samples", "train"].contains(name);
    setting("preset").or(file.filter(telling)).unwrap_or(&run.name).into()
}

impl<'a> Study<'a> {
    pub fn of(runs: &'a [Run], options: &Options) -> Result<Self> {
        if runs.is_empty() {
            return Err(Error::failed("a report needs at least one run"));
        }
        let name = |(index, run): (usize, &'a Run)| {
            let name = options.shown(&run.name);
            match runs.iter().filter(|other| options.shown(&other.name) == name).count() {
                1 => (name.to_owned(), run),
                _ => (format!("{name} ({})", index + 1), run),
            }
        };
        let runs: Vec<_> = runs.iter().enumerate().map(name).collect();

        // A run's checksum is that of its first dataset, so each swept path is a dataset of its own.
        let mut datasets: Vec<((&str, &str), String, Vec<Group>)> = Vec::new();
        for (index, (name, run)) in runs.iter().enumerate() {
            for group in groups(index, name, run, options)? {
                let swept = if group.condition.contains("data.path=") { group.condition } else { "" };
                let key = (run.data.checksum.as_str(), swept);
                match datasets.iter_mut().find(|dataset| dataset.0 == key) {
                    Some(dataset) => dataset.2.push(group),
                    None if swept.is_empty() => {
                        datasets.push((key, options.shown(&dataset_name(run)).into(), vec![group]))
                    }
                    None => datasets.push((key, swept.trim_matches(['(', ')']).replace("data.path=", ""), vec![group])),
                }
            }
        }
        let shared = |name: &String| datasets.iter().filter(|dataset| dataset.1 == *name).count() > 1;
        let names = datasets.iter().map(|(_, name, groups)| match shared(name) {
            true => format!("{name} of {}", groups[0].run),
            false => name.clone(),
        });
        let mut study = Self { runs, datasets: names.collect(), boards: Vec::new() };
        for (dataset, (.., groups)) in datasets.iter().enumerate() {
            let sets = draw_sets(groups);
            sets.iter().for_each(|draws| study.add_board(dataset, groups, draws, sets.len() > 1, options));
        }
        Ok(study)
    }

    /// Ranks, on `draws` alone, the entries of those `groups` that have them all.
    fn add_board(
        &mut self,
        dataset: usize,
        groups: &[Group<'a>],
        draws: &BTreeSet<DrawKey>,
        one_of_several: bool,
        options: &Options,
    ) {
        let groups: Vec<&Group> = groups.iter().filter(|group| group.draws.is_superset(draws)).collect();
        let several_runs = groups.iter().any(|group| group.run != groups[0].run);
        let first_id = self.entries().map(|(_, entry)| entry.id + 1).max().unwrap_or(0);
        let mut entries = Vec::new();
        for group in &groups {
            let mut mains = HashMap::new();
            for entry in &group.entries {
                let (mut entry, id) = (entry.clone(), first_id + entries.len());
                entry.draws.retain(|scored| draws.contains(&scored.key));
                if entry.draws.is_empty() || entry.together.is_some() && !mains.contains_key(&entry.main) {
                    continue;
                }
                let method =
                    if several_runs { format!("{}: {}", group.run, entry.method) } else { entry.method.clone() };
                entries.push(Entry {
                    id,
                    main: *mains.entry(entry.main).or_insert(id),
                    method,
                    planned: draws.len(),
                    ..entry
                });
            }
        }
        let mut name = self.datasets[dataset].clone();
        if one_of_several {
            let owners: Vec<String> = groups.iter().map(|group| format!("{}{}", group.run, group.condition)).collect();
            let relation = if owners.len() > 1 { "shared by" } else { "of the run" };
            name += &format!(" ({} {relation} {})", text::counted(draws.len(), "draw", "draws"), owners.join(" and "));
        }
        if let Some(mut board) = Board::rank(name, dataset, entries, options) {
            board.match_lines(&self.boards);
            self.boards.push(board);
        }
    }

    /// Every entry with its board.
    pub fn entries(&self) -> impl Iterator<Item = (&Board<'a>, &Entry<'a>)> {
        self.boards.iter().flat_map(|board| board.all().map(move |entry| (board, entry)))
    }

    pub fn boards_of(&self, dataset: usize) -> impl Iterator<Item = &Board<'a>> + Clone {
        self.boards.iter().filter(move |board| board.dataset == dataset)
    }
}

/// The draws of each board: those of each group, and those that any two share. The most widely shared come first.
fn draw_sets<'a>(groups: &[Group<'a>]) -> Vec<BTreeSet<DrawKey<'a>>> {
    let mut sets = Vec::new();
    for (index, group) in groups.iter().enumerate() {
        for shared in groups[..=index].iter().map(|other| &group.draws & &other.draws) {
            if !shared.is_empty() && !sets.contains(&shared) {
                sets.push(shared);
            }
        }
    }
    sets.sort_by_cached_key(|set| groups.iter().filter(|group| !group.draws.is_superset(set)).count());
    sets
}

fn groups<'a>(place: usize, name: &str, run: &'a Run, options: &Options) -> Result<Vec<Group<'a>>> {
    let (mut groups, mut draws) = (Vec::<Group>::new(), HashMap::new());
    for draw in &run.draws {
        let index = groups.iter().position(|group| group.condition == draw.condition).unwrap_or(groups.len());
        if index == groups.len() {
            groups.push(Group {
                run: name.into(),
                condition: &draw.condition,
                draws: BTreeSet::new(),
                entries: Vec::new(),
            });
        }
        let key = (draw.checksum.as_str(), groups[index].draws.iter().filter(|key| key.0 == draw.checksum).count());
        groups[index].draws.insert(key);
        draws.insert(&draw.name, (draw, key, index));
    }
    for trial in &run.trials {
        let missing = || Error::failed(format!("run {} has no draw {}", run.name, trial.draw));
        let &(draw, key, group) = draws.get(&trial.draw).ok_or_else(missing)?;
        let entries = &mut groups[group].entries;
        for detection in &trial.detections {
            // What was judged together is shown with its method, whichever detectors are chosen.
            let selectors = selectors(run, trial, detection);
            let main = entries.iter().position(|entry| entry.draws[0].trial.method == trial.method);
            if !(if detection.together.is_some() { main.is_some() } else { options.keeps(&selectors) }) {
                continue;
            }
            let (scored, id) = (Rc::new(Scored::new(key, draw, trial, detection)), entries.len());
            let same = |entry: &&mut Entry| {
                let theirs = entry.draws[0].detection;
                Some(entry.main) == main
                    && theirs.detector == detection.detector
                    && theirs.together == detection.together
            };
            if let Some(entry) = entries.iter_mut().find(same) {
                entry.draws.push(scored);
                continue;
            }
            let bare_method = options.shown(&bare_method(run, trial)).to_owned();
            let bare_detector = options.shown(&detection.detector);
            entries.push(Entry {
                id,
                main: main.unwrap_or(id),
                run: place,
                method: format!("{bare_method}{}", draw.condition),
                bare_method,
                detector: detection.together.map_or(bare_detector.into(), |mix| mix.mark(bare_detector)),
                bare_detector: bare_detector.into(),
                together: detection.together,
                selectors,
                planned: 0,
                draws: vec![scored],
            });
        }
    }
    groups.retain(|group| !group.entries.is_empty());
    Ok(groups)
}
