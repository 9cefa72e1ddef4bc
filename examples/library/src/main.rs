//! `sort-samples MODEL PATH...` prints each sample's family, or that it is new.

fn main() -> kinless::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (model, paths) = arguments.split_first().expect("usage: sort-samples MODEL PATH...");
    for finding in kinless::SavedModel::load(model)?.predict(paths)? {
        println!("{} {}", finding.id, finding.family().unwrap_or("is new"));
    }
    Ok(())
}
