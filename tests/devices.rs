//! The program on the CPU, and on CUDA wherever there is a GPU.

use kinless::models::device::cuda_devices;

use crate::desk::{DATA, Desk, NET, assert_says, exits, rows};

#[test]
fn a_model_from_any_device_predicts_on_the_cpu() {
    let gpus = cuda_devices().ok().map(|count| (0..count).map(|gpu| gpu.to_string()).collect::<Vec<_>>().join(","));
    let desk = Desk::new(&[DATA, "repeats = 3\n", NET, "objective = { kind = 'synthesis', hidden = [8] }\n"]);
    for device in ["cpu".to_owned()].into_iter().chain(gpus.map(|gpus| format!("cuda:{gpus}"))) {
        let mut run = desk.command(&format!("run e.toml --out out --fresh --device {device}"));
        run.env_remove("CUDA_VISIBLE_DEVICES").envs(std::env::vars().filter(|(name, _)| name.starts_with("CUDA_")));
        exits(0, &mut run);
        assert_says(&desk.read("out/resolved.toml"), &[&format!("device = \"{device}\"")]);
        assert!(desk.rows("out/results.csv").iter().all(|row| row["c_acc"].parse::<f64>().unwrap() > 90.0));

        let found = rows(&desk.ok("predict out/checkpoints/net-draw2 data.csv --format csv").out);
        for said in desk.rows("out/predictions/net-draw2+max-softmax.csv") {
            let again = found.iter().find(|row| row["id"] == said["id"]).unwrap();
            let [ours, theirs] = [again, &said].map(|row| row["novelty"].parse::<f64>().unwrap());
            assert!((ours - theirs).abs() < 0.05, "on {device}: {again:?}, but {said:?}");
        }
    }
}
