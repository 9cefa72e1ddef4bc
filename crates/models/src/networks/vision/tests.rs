use std::process::Command;

use kinless_core::{Choice, Part, Seed};
use tch::nn::{ModuleT, VarStore};
use tch::{Device, vision};

use super::*;
use crate::device::Placement;
use crate::weights::{Named, from_safetensors, to_safetensors};
use crate::{Net, pretrained};

/// The embedding of `[rows, side²]` grey levels under the weights in `file`.
fn embedding(network: &str, file: &Path, grey: &Tensor) -> Result<Tensor> {
    let network: Part<dyn Network> = register(Registry::default()).build(&mut Choice(network.parse().unwrap()))?;
    let _entered = crate::device::enter(Device::Cpu)?;
    let mut weights = Weights::new(Placement::CPU, Seed(0));
    let net = Net::new(&*network, &mut weights, "net", grey.size()[1], 2);
    pretrained::load(file, "net", &weights.named())?;
    Ok(net.body.embed(grey, &mut Pass::Score))
}

fn relative_error(ours: &Tensor, theirs: &Tensor) -> f64 {
    ((ours - theirs).abs().max() / theirs.abs().max()).double_value(&[])
}

#[test]
fn all_three_equal_the_models_of_tch() {
    let _no_grad = tch::no_grad_guard();
    let file = tempfile::NamedTempFile::new().unwrap();
    for (index, Architecture { name, colours, .. }) in ARCHITECTURES.into_iter().enumerate() {
        let (store, side) = (VarStore::new(Device::Cpu), [64, 64, 96][index]);
        let grey = Tensor::linspace(0, 999, side * side, (Kind::Float, Device::Cpu)).sin().abs().view([1, -1]);
        let [mean, deviation] = colours.map(|values| Tensor::from_slice(&values).view([3, 1, 1]));
        let image = (grey.view([1, 1, side, side]) - mean) / deviation;
        let theirs: Box<dyn Fn(bool) -> Tensor> = match name {
            "vgg-16" => {
                // Its dense layers fit only 224 pixels, and come after the first 32 steps.
                let model = vision::vgg::vgg16(&store.root(), 1);
                Box::new(move |_| model.forward_all_t(&image, false, Some(32)).remove(31))
            }
            "resnet-50" => {
                let model = vision::resnet::resnet50(&store.root(), 10);
                Box::new(move |training| model.forward_t(&image, training))
            }
            _ => {
                let model = vision::inception::v3(&store.root(), 10);
                Box::new(move |_| model.forward_t(&image, false))
            }
        };
        // This moves the running statistics off their first values.
        let _ = theirs(true);
        let saved: Named = store.variables().into_iter().filter(|(name, _)| !name.starts_with("classifier")).collect();
        std::fs::write(&file, to_safetensors(&saved).unwrap()).unwrap();
        let mut ours = embedding(&format!("{{ kind = '{name}', hidden = [] }}"), file.path(), &grey).unwrap();
        if let Some(weight) = saved.get("fc.weight") {
            // The bias is taken off, since it would hide a faint signal.
            ours = ours.linear::<Tensor>(weight, None);
            let _ = saved["fc.bias"].shallow_clone().zero_();
        }
        assert!(relative_error(&ours, &theirs(false)) < 1e-4, "{name}");

        let other = format!("'{}'", ARCHITECTURES[if index == 0 { 2 } else { 0 }].name);
        assert!(embedding(&other, file.path(), &grey).unwrap_err().to_string().contains("is it for another?"));
    }
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON"]
fn imagenet_weights_give_the_embedding_that_pytorch_gives() {
    let folder = tempfile::tempdir().unwrap();
    let [weights, expected] = ["weights", "expected"].map(|name| folder.path().join(name));
    // With KINLESS_TEST_RESNET50, a published file stands in for the script's random weights.
    let weights = std::env::var_os("KINLESS_TEST_RESNET50").map_or(weights, PathBuf::from);
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/resnet_reference.py");
    let python = std::env::var("KINLESS_TEST_PYTHON").unwrap();
    assert!(Command::new(python).arg(script).args([&weights, &expected]).status().unwrap().success());
    let expected = from_safetensors(&std::fs::read(expected).unwrap()).unwrap();
    let error = relative_error(&embedding("'resnet-50'", &weights, &expected["grey"]).unwrap(), &expected["embedding"]);
    println!("the largest difference is {error:e} of the largest value");
    assert!(error < 1e-4);
}

#[test]
fn the_colour_map_runs_from_blue_through_green_to_red() {
    let [mean, deviation, peaks] = [[0.0; 3], [1.0; 3], JET].map(|values| Tensor::from_slice(&values));
    let painter = Painter { side: 2, least_side: 2, mean, deviation, peaks: Some(peaks), augment: true };
    let image = painter.paint(&Tensor::from_slice2(&[[0.0_f32, 0.25, 0.5, 1.0]]), &mut Pass::Score);
    let pixels = crate::arrays::to_vec(&image.permute([0, 2, 3, 1]));
    assert_eq!(pixels, [[0.0, 0.0, 0.5], [0.0, 0.5, 1.0], [0.5, 1.0, 0.5], [0.5, 0.0, 0.0]].as_flattened());
}
