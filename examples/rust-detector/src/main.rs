//! The whole kinless command line, with one more detector.

mod nearest_mean;

fn main() -> std::process::ExitCode {
    kinless::main(kinless::registry().with_detector::<nearest_mean::NearestMean>())
}
