//! The program on the CPU and on CUDA. The tests that need a GPU are ignored unless they are asked for.

use kinless::core::contained;
use kinless::models::device::{self, Devices};
use kinless::models::tch::{Device, Kind, Tensor};

use crate::workdir::{DATA, NET, Said, Workdir, assert_says, exits, rows};

/// Runs the program with the GPUs in sight.
fn with_gpus(workdir: &Workdir, arguments: &str) -> Said {
    let mut command = workdir.command(arguments);
    command.env_remove("CUDA_VISIBLE_DEVICES").envs(std::env::vars().filter(|(name, _)| name.starts_with("CUDA_")));
    exits(0, &mut command)
}

fn passes_the_check(device: &str) {
    let said = with_gpus(&Workdir::new(&[]), &format!("doctor --check --device {device}")).out;
    println!("{said}");
    let registry = kinless::registry();
    let checked = registry.entries().iter().filter(|entry| ["network", "objective"].contains(&entry.kind));
    for name in checked.map(|entry| format!("{} {} ", entry.kind, entry.name)).chain(["8 trials at once".into()]) {
        assert!(said.lines().any(|line| line.starts_with(&name) && line.contains(" ok ")), "{name}");
    }
}

#[test]
fn the_cpu_passes_the_check() {
    passes_the_check("cpu");
}

#[test]
#[ignore = "needs CUDA"]
fn cuda_passes_the_check() {
    passes_the_check("cuda");
}

#[test]
fn the_cuda_library_is_loaded_only_when_it_is_wanted() {
    let workdir = Workdir::new(&[DATA, NET]);
    let run = |arguments| exits(0, workdir.command(arguments).env("LD_DEBUG", "files"));
    for arguments in ["inspect data.csv", "run e.toml --out out --device cpu"] {
        let loaded = run(arguments).err;
        assert!(loaded.contains("libtorch_cpu.so") && !loaded.contains("libtorch_cuda.so"), "{arguments}");
    }
    let has_cuda = device::libtorch_folder().join("libtorch_cuda.so").exists();
    assert_says(&run("doctor").out, &[if has_cuda { "built for CUDA 1" } else { "without CUDA" }]);
    assert_says(&workdir.exits(1, "run e.toml --out gpu --device cuda").err, &["CUDA was asked for, but"]);
}

#[test]
#[ignore = "needs CUDA"]
fn cuda_models_predict_on_the_cpu() {
    let gpus = Devices::Cuda((0..device::cuda_devices().unwrap()).collect());
    let workdir = Workdir::new(&[DATA, "repeats = 3\n", NET, "objective = { kind = 'synthesis', hidden = [8] }\n"]);
    with_gpus(&workdir, &format!("run e.toml --out out --device {gpus}"));
    assert_says(&workdir.read("out/resolved.toml"), &[&format!("device = \"{gpus}\"")]);
    assert!(workdir.rows("out/results.csv").iter().all(|row| row["c_acc"].parse::<f64>().unwrap() > 90.0));

    let predict = "predict out/checkpoints/net-draw2 data.csv --format csv --device";
    let [on_cpu, on_gpu] = ["cpu", "cuda"].map(|device| rows(&with_gpus(&workdir, &format!("{predict} {device}")).out));
    for said in workdir.rows("out/predictions/net-draw2+max-softmax.csv") {
        let novelty = |rows: &[crate::workdir::Row]| -> f64 {
            rows.iter().find(|row| row["id"] == said["id"]).unwrap()["novelty"].parse().unwrap()
        };
        let expected: f64 = said["novelty"].parse().unwrap();
        assert!((novelty(&on_cpu) - expected).abs() < 1e-4, "{said:?}");
        assert_eq!(novelty(&on_gpu), expected, "{said:?}");
    }
}

#[test]
#[ignore = "needs CUDA"]
fn cuda_memory_is_measured_and_running_out_is_recognised() {
    Devices::Cuda(vec![0]).resolve().unwrap();
    let bytes = |count: u64| Tensor::empty(count as i64, (Kind::Uint8, Device::Cuda(0)));
    let (tensor, during) = (bytes(1 << 30), device::gpu_memory(0).unwrap());
    assert!(during.allocated >= 1 << 30 && during.peak >= during.allocated && during.reserved >= during.allocated);
    assert!(during.free + during.reserved <= during.total);
    drop(tensor);
    device::release_gpu_memory().unwrap();

    let failure = contained(|| Ok(bytes(2 * during.total))).unwrap_err().to_string();
    assert!(device::is_out_of_memory(&failure), "{failure}");
    device::try_gpu(0).unwrap();
}
