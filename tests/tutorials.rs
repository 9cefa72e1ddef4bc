//! The tutorials work as they are written.

use std::fs;

use crate::workdir::{Workdir, assert_says, exits, program, project};

/// Runs a page's commands in one shell, and saves each TOML block under the name in its first line.
fn follow(page: &str) -> Workdir {
    let text = fs::read_to_string(project().join("docs").join(page)).unwrap();
    let step = |block: &str| match block.split_once('\n').unwrap() {
        ("sh", commands) => commands.to_owned(),
        ("console", lines) => {
            lines.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix("$ ")?))).collect()
        }
        ("toml", file) => format!("cat > {} <<'END'\n{file}END\n", &file.lines().next().unwrap()[2..]),
        (language, _) => panic!("{page} has a block of {language}"),
    };
    let script: String = text.split("```").skip(1).step_by(2).map(step).collect();
    let (workdir, path) = (Workdir::new(&[]), std::env::var("PATH").unwrap());
    let mut shell = workdir.tool("bash");
    // pip needs the user's own settings.
    shell.envs(std::env::vars_os().filter(|(name, _)| name != "XDG_CACHE_HOME" && name != "CUDA_VISIBLE_DEVICES"));
    shell.env("PATH", format!("{}:{path}", program().parent().unwrap().display()));
    workdir.write("said.txt", exits(0, shell.args(["-e", "-o", "pipefail", "-c", &script])).out);
    workdir
}

#[test]
fn the_researchers_ends_in_a_papers_table() {
    let workdir = follow("tutorial-researcher.md");
    assert_says(&workdir.read("study/paper/leaderboard.tex"), &["Random forest", "MLP", "Ensemble", "knn"]);
    assert!(workdir.path("study/paper/roc.pdf").exists());
    assert_says(&workdir.read("said.txt"), &["(together)"]);
}

#[test]
#[ignore = "needs pip and unzip, and downloads 40 MB"]
fn the_analysts_ends_in_a_model_that_knows_the_new_family() {
    let workdir = follow("tutorial-analyst.md");
    let before = workdir.rows("findings.csv");
    let known =
        |package: &str| before.iter().filter(|row| row["path"].contains(package) && row["verdict"] == "known").count();
    assert!(known("pygame") > 30 && known("pyqt5") < 3, "{before:?}");
    assert!(workdir.files("labelled/pyqt5").len() > 18);
    assert_says(&workdir.read("said.txt"), &["Import hash", "pyqt5,known"]);
}
