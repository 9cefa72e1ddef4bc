//! What a command may replace and delete.

use std::fs;
use std::path::Path;

use kinless_core::{Error, Result};
use kinless_store::{LEDGER, OutputFile, Owned, write_file};

fn extract(path: &Path, text: &str) -> Result<()> {
    OutputFile::claim(path, "extract")?.save(|draft| write_file(draft, text.as_bytes()))
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name()).collect();
    names.sort();
    names.into_iter().map(|name| name.into_string().unwrap()).collect()
}

#[test]
fn an_output_is_replaced_only_by_its_command_and_only_while_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.csv");
    fs::write(&path, "").unwrap();
    extract(&path, "first").unwrap();
    extract(&path, "second").unwrap();
    assert!(OutputFile::claim(&path, "train").err().unwrap().to_string().contains("`kinless train` did not write"));

    let failed = OutputFile::claim(&path, "extract").unwrap().write(|_| Err::<(), _>(Error::failed("no")));
    assert!(failed.is_err() && fs::read(&path).unwrap() == b"second");
    assert_eq!(names(folder.path()), [LEDGER, "table.csv"]);

    fs::write(&path, "edited").unwrap();
    std::os::unix::fs::symlink(&path, folder.path().join("link.csv")).unwrap();
    for spelling in ["table.csv", "new/../table.csv", "link.csv"] {
        assert!(extract(&folder.path().join(spelling), "third").unwrap_err().to_string().contains("was changed"));
    }
    assert_eq!(fs::read(&path).unwrap(), b"edited");
}

#[test]
fn a_set_of_files_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let report = |names: &[&str], text: &str| {
        let files: Vec<_> = names.iter().map(|name| (name.to_string(), text)).collect();
        Owned::open(folder.path(), "report").replace_all(&files)
    };
    fs::write(folder.path().join("main.tex"), "mine").unwrap();
    extract(&folder.path().join("table.csv"), "another command's").unwrap();
    report(&["a", "b", "c", "deep/d"], "old").unwrap();
    assert!(report(&["a", "main.tex"], "new").is_err());
    assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"old");

    fs::write(folder.path().join("b"), "edited").unwrap();
    report(&["a"], "new").unwrap();
    assert_eq!(names(folder.path()), [LEDGER, "a", "b", "main.tex", "table.csv"]);
}

#[test]
fn a_damaged_ledger_leads_nowhere_outside_its_folder() {
    let root = tempfile::tempdir().unwrap();
    let (folder, outside) = (root.path().join("run"), root.path().join("thesis"));
    fs::write(&outside, "mine").unwrap();
    fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(root.path(), folder.join("up")).unwrap();
    let lines = ["../thesis", "up/thesis", outside.to_str().unwrap()].map(|name| format!(r#"["run","{name}","any"]"#));
    fs::write(folder.join(LEDGER), lines.join("\n") + "\n[\"run\",\"cut sh").unwrap();

    Owned::open(&folder, "run").write_file("later", b"written after the cut").unwrap();
    Owned::open(&folder, "run").remove(|_| true).unwrap();
    assert!(outside.exists() && !folder.join("later").exists());
}
