use kinless::core::{Seed, Unattended};
use kinless::ndarray::{Array2, array};
use kinless::{KnownRows, Method};

fn main() -> kinless::Result<()> {
    let rows = Array2::from_shape_fn((60, 2), |(row, column)| (row % 3 * 10 * column) as f32 + row as f32 / 100.0);
    let labels: Vec<&str> = (0..60).map(|row| ["ant", "bee", "cat"][row % 3]).collect();
    let method = Method::preset("default", &kinless::registry())?;
    let recogniser = method.fit(&KnownRows::new(rows, &labels)?, Seed(0), &Unattended)?;
    for finding in recogniser.judge(array![[0.3, 10.3], [9.0, -40.0]])? {
        println!("row {} is {}", finding.id, finding.family().unwrap_or("new"));
    }
    Ok(())
}
