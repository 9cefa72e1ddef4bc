//! Units: the sets of rows that a split never parts.

use kinless_core::{Dataset, Label, Links};

use super::Copies;

/// Some rows of a dataset, parted into units. Units are numbered in the order of their least ids.
pub struct Units {
    /// The rows that take part, in the order of their ids.
    pub rows: Vec<usize>,
    /// The unit of each of those, by its row in the dataset.
    pub of_row: Vec<usize>,
    /// The number of rows in each unit.
    pub sizes: Vec<usize>,
    /// For each family, the units that hold rows of it, and how many.
    pub of_family: Vec<Vec<(usize, usize)>>,
}

impl Units {
    /// Links those of `rows` that are equal, equal in any of `views` or of one group, and whatever those are linked to.
    pub fn new(dataset: &Dataset, mut rows: Vec<usize>, copies: Copies, views: &[Vec<u128>]) -> Self {
        let all = dataset.ids.len();
        let mut links = Links::new(all);
        if copies == Copies::Together {
            for view in [&dataset.inputs.fingerprints()].into_iter().chain(views) {
                links.join_equal(rows.iter().map(|&row| (row, view[row])));
            }
            links.join_equal(rows.iter().filter_map(|&row| Some((row, dataset.groups[row].as_ref()?))));
        }
        rows.sort_unstable_by_key(|&row| &dataset.ids[row]);
        let (mut of_root, mut of_row, mut sizes) = (vec![None; all], vec![0; all], Vec::new());
        let mut members = vec![Vec::new(); dataset.families.len()];
        for &row in &rows {
            let unit = *of_root[links.first(row)].get_or_insert_with(|| {
                sizes.push(0);
                sizes.len() - 1
            });
            of_row[row] = unit;
            sizes[unit] += 1;
            if let Label::Family(family) = dataset.labels[row] {
                members[family as usize].push(unit);
            }
        }
        let tally = |mut units: Vec<usize>| {
            units.sort_unstable();
            units.chunk_by(usize::eq).map(|same| (same[0], same.len())).collect()
        };
        Self { rows, of_row, sizes, of_family: members.into_iter().map(tally).collect() }
    }
}
