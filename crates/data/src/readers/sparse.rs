//! A matrix as `scipy.sparse.save_npz` writes it. Only the places of its values are kept.

use super::npy::Array;

/// The arrays that make it up.
pub const PARTS: [&str; 7] = ["format", "shape", "data", "indices", "indptr", "row", "col"];

/// The cells that are not zero.
pub struct Sparse {
    pub rows: usize,
    pub width: usize,
    /// Whether any holds another value than 1.
    pub weighted: bool,
    /// Row and column, in order.
    cells: Vec<(u32, u32)>,
}

impl Sparse {
    /// From its `parts`, which are loaded.
    pub fn new(parts: &[Array]) -> Result<Self, String> {
        let damaged = || "its sparse matrix is damaged".to_owned();
        let part = |name: &str| parts.iter().find(|it| it.name == name).ok_or_else(damaged);
        let index = |array: &Array, at: usize, end: u32| {
            let number = (at < array.len()).then(|| array.header.element.number(array.entry(at)).ok()).flatten();
            number.filter(|it| (0.0..f64::from(end)).contains(it)).map(|it| it as u32).ok_or_else(damaged)
        };
        let (format, shape, data) = (part("format")?, part("shape")?, part("data")?);
        if (format.len(), shape.len()) != (1, 2) {
            return Err(damaged());
        }
        let (rows, width) = (index(shape, 0, u32::MAX)?, index(shape, 1, u32::MAX)?);

        let (mut cells, mut weighted) = (Vec::new(), false);
        let mut add = |at: usize, cell: (u32, u32)| {
            let value = data.header.element.number(data.entry(at))?;
            weighted |= value != 0.0 && value != 1.0;
            cells.extend((value != 0.0).then_some(cell));
            if value.is_finite() { Ok(()) } else { Err(format!("row {}: a value is NaN or infinite", cell.0 + 1)) }
        };
        match format.header.element.text(format.entry(0))?.as_str() {
            "coo" => {
                let (down, across) = (part("row")?, part("col")?);
                (0..data.len()).try_for_each(|at| add(at, (index(down, at, rows)?, index(across, at, width)?)))?;
            }
            order @ ("csr" | "csc") => {
                let (outer, inner) = if order == "csr" { (rows, width) } else { (width, rows) };
                let (starts, indices) = (part("indptr")?, part("indices")?);
                let end = u32::try_from(data.len() + 1).map_err(|_| damaged())?;
                for line in 0..outer {
                    let (from, to) = (index(starts, line as usize, end)?, index(starts, line as usize + 1, end)?);
                    if from > to {
                        return Err(damaged());
                    }
                    for at in from as usize..to as usize {
                        let other = index(indices, at, inner)?;
                        add(at, if order == "csr" { (line, other) } else { (other, line) })?;
                    }
                }
            }
            _ => return Err("holds a sparse matrix in a format other than csr, csc or coo; use tocsr()".into()),
        }
        cells.sort_unstable();
        Ok(Self { rows: rows as usize, width: width as usize, weighted, cells })
    }

    /// The columns in which `row` has a value.
    pub fn columns(&self, row: usize) -> impl Iterator<Item = usize> {
        let start = self.cells.partition_point(|cell| (cell.0 as usize) < row);
        self.cells[start..].iter().take_while(move |cell| cell.0 as usize == row).map(|cell| cell.1 as usize)
    }
}
