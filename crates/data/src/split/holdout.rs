//! Seeded splits, stratified by family: the test rows are a share of each, or one of its folds.

use kinless_core::{Dataset, Draw, Error, Label, Result, Role, Seed};
use rand::seq::SliceRandom;

use super::units::Units;
use super::withheld::{Dealer, Parts};
use super::{SplitSettings, Splits, folds, some_of};

pub fn draws(dataset: &Dataset, units: &Units, settings: &SplitSettings, seed: Seed) -> Result<Splits> {
    // A known family needs a unit each for training, test and any validation.
    let least = 2 + usize::from(settings.validation > 0.0);
    let (splittable, mut small): (Vec<usize>, Vec<usize>) =
        (0..dataset.families.len()).partition(|&family| units.of_family[family].len() >= least);
    let rule = format!("at least {least} distinct samples (equal rows, or the rows of a group, count once)");
    if splittable.len() < 2 {
        let (enough, all) = (splittable.len(), dataset.families.len());
        return Err(Error::settings(format!(
            "a split needs 2 families with {rule}, but the data has {enough} of {all}"
        )));
    }
    let mut dealer = Dealer::new(settings, &dataset.families, &splittable)?;
    let mut splits = Splits::default();
    small.retain(|&family| !dealer.names(family) && !units.of_family[family].is_empty());
    if !small.is_empty() {
        let rows: usize = small.iter().flat_map(|&family| &units.of_family[family]).map(|&(_, rows)| rows).sum();
        let names = some_of(small.iter().map(|&family| dataset.families[family].as_str()));
        splits.notes.push(format!("a family needs {rule}; left out as too small, with {rows} rows in all: {names}"));
    }
    for index in 0..settings.repeats {
        let name = format!("draw{index}");
        let seed = seed.with("split").with(&name);
        let mut parts = dealer.deal(&mut seed.with("families").rng());
        // Families with the least choice go first.
        parts.known.sort_by_key(|&family| (units.of_family[family].len(), family));
        let mut add = |name: String, tested: Option<Vec<bool>>, seed: Seed| {
            let mut note = |text: String| splits.notes.push(format!("{name}: {text}"));
            let roles = roles(dataset, units, settings, &parts, tested, seed, &mut note);
            let draw = Draw { name, roles };
            check(dataset, &draw, settings).map(|()| splits.draws.push(draw))
        };
        let Some(count) = settings.folds else {
            add(name, None, seed.with("rows"))?;
            continue;
        };
        let of_unit = folds::deal(dataset, units, &parts.known, count, seed.with("folds"));
        let prefix = if settings.repeats > 1 { format!("{name}-") } else { String::new() };
        for fold in 0..count {
            let tested = of_unit.iter().map(|&own| own == Some(fold)).collect();
            add(format!("{prefix}fold{fold}"), Some(tested), seed.with("rows").with(fold))?;
        }
    }
    Ok(splits)
}

/// Refuses a draw that cannot be run, under the key that is to blame.
fn check(dataset: &Dataset, draw: &Draw, settings: &SplitSettings) -> Result<()> {
    let calibrates = settings.validation > 0.0;
    let (key, why) = match super::file::check(dataset, draw) {
        Ok(()) if calibrates && !draw.roles.contains(&Some(Role::Validation)) => {
            ("validation", format!("`{}` has too few distinct rows to spare any for validation", draw.name))
        }
        Ok(()) => return Ok(()),
        Err(why) if !calibrates && draw.roles.contains(&Some(Role::Unknown)) => ("validation", why),
        Err(why) if settings.folds.is_some() => ("folds", format!("{why}: too few distinct rows for so many folds")),
        Err(why) => ("copies", format!("{why}, because too many rows are copies of each other or share a group")),
    };
    Err(Error::settings(why).under(key))
}

/// `tested` marks the units of this fold. Without it, the test rows are a share of each family.
fn roles(
    dataset: &Dataset,
    units: &Units,
    settings: &SplitSettings,
    parts: &Parts,
    tested: Option<Vec<bool>>,
    seed: Seed,
    note: &mut dyn FnMut(String),
) -> Vec<Option<Role>> {
    // `Train` stands for all three roles of a known family until its units are shared out.
    let mut of_family = vec![None; dataset.families.len()];
    for (families, role) in
        [(&parts.known, Role::Train), (&parts.unknown, Role::Unknown), (&parts.outliers, Role::Outlier)]
    {
        families.iter().for_each(|&family| of_family[family] = Some(role));
    }
    let part = |of_family: &[Option<Role>], row: usize| match dataset.labels[row] {
        Label::Family(family) => of_family[family as usize],
        Label::Benign => Some(Role::Unknown),
    };

    // A unit with an unknown row is only ever scored, so that no method is fitted on that row's twin.
    let mut of_unit = vec![None; units.sizes.len()];
    let rows = units.rows.iter().copied();
    for row in rows.clone().filter(|&row| part(&of_family, row) == Some(Role::Unknown)) {
        of_unit[units.of_row[row]] = Some(Role::Test);
    }
    let twins =
        rows.clone().filter(|&row| part(&of_family, row) == Some(Role::Train) && of_unit[units.of_row[row]].is_some());
    if let twins @ 1.. = twins.count() {
        note(format!("{twins} known rows equal an unknown row or share its group, so they are test rows"));
    }

    for (role, _) in of_unit.iter_mut().zip(tested.iter().flatten()).filter(|(_, tested)| **tested) {
        *role = Some(Role::Test);
    }
    let shares =
        [(Role::Test, if tested.is_some() { 0.0 } else { settings.test }), (Role::Validation, settings.validation)];
    let shares: Vec<(Role, f64)> = shares.into_iter().filter(|&(_, share)| share > 0.0).collect();

    let mut untrained = Vec::new();
    for &family in &parts.known {
        let mut own = units.of_family[family].clone();
        own.shuffle(&mut seed.with(&dataset.families[family]).rng());
        if !share_out(&own, &units.sizes, &shares, &mut of_unit) {
            of_family[family] = None;
            untrained.push(dataset.families[family].as_str());
        }
    }
    if !untrained.is_empty() {
        let names = some_of(untrained.into_iter());
        note(format!("left out because every row is tied to a held-out row of another family: {names}"));
    }

    let mut tied = 0;
    let mut role = |row: usize| match (part(&of_family, row), of_unit[units.of_row[row]]) {
        (Some(Role::Train), role) => role,
        (Some(Role::Outlier), Some(_)) => {
            tied += 1;
            None
        }
        (role, _) => role,
    };
    let mut roles = vec![None; dataset.ids.len()];
    rows.for_each(|row| roles[row] = role(row));
    if tied > 0 {
        note(format!("{tied} outlier rows equal a known or unknown row or share its group, so they are left out"));
    }
    roles
}

/// Gives a role to each of a family's units that has none. `own` holds them, shuffled, with their rows of this family.
///
/// Returns whether the family got a training row.
fn share_out(own: &[(usize, usize)], sizes: &[usize], shares: &[(Role, f64)], of_unit: &mut [Option<Role>]) -> bool {
    let held = |of_unit: &[Option<Role>], role| -> usize {
        own.iter().filter(|&&(unit, _)| of_unit[unit] == role).map(|&(_, rows)| rows).sum()
    };
    let total = own.iter().map(|&(_, rows)| rows).sum::<usize>() as f64;
    let mut free = own.iter().filter(|&&(unit, _)| of_unit[unit].is_none()).count();
    for (place, &(role, share)) in shares.iter().enumerate() {
        let after = shares[place + 1..].iter().map(|&(role, _)| role).chain([Role::Train]);
        let reserved = after.filter(|&role| held(of_unit, Some(role)) == 0).count();
        let mut have = held(of_unit, Some(role));
        for &(unit, rows) in own {
            // A unit is taken if that brings the role nearer to its share.
            if free > reserved && of_unit[unit].is_none() && sizes[unit] as f64 <= 2.0 * (share * total - have as f64) {
                (of_unit[unit], have, free) = (Some(role), have + rows, free - 1);
            }
        }
        let smallest =
            own.iter().map(|&(unit, _)| unit).filter(|&it| of_unit[it].is_none()).min_by_key(|&it| sizes[it]);
        if let Some(unit) = smallest.filter(|_| have == 0 && free > reserved) {
            (of_unit[unit], free) = (Some(role), free - 1);
        }
    }
    own.iter().for_each(|&(unit, _)| _ = of_unit[unit].get_or_insert(Role::Train));
    held(of_unit, Some(Role::Train)) > 0
}
