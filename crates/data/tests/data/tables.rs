//! Tables: as people save them, joined, labelled, filtered, and wrong.

use kinless_core::{Error, Label, Values};
use kinless_features::{VectorKind, fold622};

use crate::files::*;

const CLEAN: &str = "id,family,first_seen,x,y\na,Zbot,2020-01-31,0.5,1234\nb,Émotet,2021-02-01,-1.25,0\n";

#[test]
fn a_table_gives_its_rows() {
    let data = table(CLEAN, "").unwrap();
    assert_eq!((data.ids.concat(), labels(&data)), ("ab".into(), vec!["Zbot", "Émotet"]));
    assert_eq!(
        (values(&data), dates(&data).join(" ")),
        (&[0.5, 1234.0, -1.25, 0.0][..], "2020-01-31 2021-02-01".into())
    );
    assert_eq!(table("family,x\na,1\nb,2", "").unwrap().ids, ["1", "2"]);
    assert_eq!(opcodes(&table("family,opcodes\na,mov  push mov\nb,ret", "").unwrap().inputs), ["mov push mov", "ret"]);
    assert_eq!(table("family,text\na,\"x,\ny\"", "").unwrap().inputs, Values::Text(vec!["x,\ny".into()]).into());
}

#[test]
fn tables_as_people_save_them_load_the_same() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("Samples by family,,,,\nFamily,all\n\n{}", CLEAN.replace('\n', "\n,,,,\n\n")),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', " , "),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",").replace("1234", "1.234")),
        ",ID,Family,First Seen,x,y\n7,a,Zbot,1/31/2020 10:00,0.5,\"1,234\"\n7,b,Émotet,2/1/2021,\u{2212}1.25,False"
            .into(),
        ",family,first_seen,x,y\na,Zbot,31.01.2020,\"0,5\",1 234\nb,Émotet,01.02.2021,\"-1,25\",0".into(),
        "Unnamed: 0,sha256,family,first_seen,x,y\n0,a,Zbot,1580428800,5E-1,1234.0\n1,b,Émotet,2021-02,-1.25,0".into(),
        CLEAN.replace("\nb", "\nid,family,first_seen,x,y\nb"),
    ];
    let others = [utf16(&CLEAN.replace(',', "\t")), gzip(CLEAN.as_bytes())];
    for content in texts.map(String::into_bytes).iter().chain(&others) {
        let loaded = table(content, "").map_err(|error| error.to_string());
        assert_eq!(loaded, Ok(table(CLEAN, "").unwrap()), "{}", String::from_utf8_lossy(content));
    }
}

#[test]
fn what_could_mean_two_things_is_refused_until_a_key_settles_it() {
    let numbers = "family;x\na;1.234\nb;5";
    refused(table(numbers, ""), &["line 2", "`1.234`", "`decimal`"]);
    assert_eq!(values(&table(numbers, "decimal = ','").unwrap()), [1234.0, 5.0]);
    assert_eq!(values(&table(numbers, "decimal = '.'").unwrap()), [1.234, 5.0]);
    let days = "family,first_seen,x\na,01/02/2024,1";
    refused(table(days, ""), &["`01/02/2024`", "`date_format`"]);
    assert_eq!(dates(&table(days, "date_format = '%m/%d/%Y'").unwrap()), ["2024-01-02"]);
}

#[test]
fn a_bad_cell_is_refused_by_line_and_column() {
    for cell in ["", "NaN", "inf", "?", "#N/A"] {
        let text = format!("family,x,constant\r\na,1,7\r\n\r\nb,{cell},7\r\n");
        refused(table(&text, ""), &["line 4", "column `x`", "missing"]);
        assert_eq!(values(&table(&text, "missing = 'zero'").unwrap()), [1.0, 7.0, 0.0, 7.0]);
    }
    refused(
        table("family,x\na,1\nb,high", "missing = 'zero'"),
        &["line 3", "`high` is not a number", "ignore_columns"],
    );
    refused(table("family,x,y\na,1,2\nb,1\nc,1,2", ""), &["line 3", "2 cells"]);
    refused(table("family,x,\na,1,stray\nb,2", ""), &["line 2", "3 cells"]);
    refused(table("family,x,x\na,1,2", ""), &["both named `x`"]);
    refused(table(b"family,x\n\xe9,1", ""), &["line 2", "UTF-8"]);
    refused(table("Class,x\na,1", ""), &["no `family` column", "family_column"]);
    refused(table("Class,x\na,1", "family_column = 'clas'"), &["family_column:", "`Class`"]);
    refused(table("family,label,x\na,1,1", "ignore_columns = ['lable']"), &["ignore_columns:", "`label`"]);
    refused(table("family,x\n", ""), &["no labelled samples"]);
    assert!(matches!(Folder::new().load("gone.csv", ""), Err(Error::Settings { key, .. }) if key.0 == ["path"]));
}

#[test]
fn a_long_table_keeps_its_order_and_its_line_numbers() {
    let rows: String = (0..60_000).map(|row| format!("5\" disk {row},a,\"line \"\"{row}\"\"\n,next\"\n")).collect();
    let Values::Text(texts) = table(format!("id,family,text\n{rows}"), "").unwrap().inputs.values().clone() else {
        panic!()
    };
    assert!(texts.into_iter().eq((0..60_000).map(|row| format!("line \"{row}\"\n,next").into())));
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    refused(one_thread.install(|| table(format!("id,family,text\n{rows}x,y"), "")), &["line 120002"]);
}

#[test]
fn benign_unlabelled_and_repeated_rows_are_counted() {
    let text = "id,family,first_seen,x\na,Zbot,2020,1\nb,Benign,,2\nc,,,3\nd,NaN,,4\na,Zbot,2019,1\ne,p,,5\ne,q,,5";
    let data = table(text, "").unwrap();
    assert_eq!((labels(&data), dates(&data), data.intake.merged_ids), (vec!["Zbot"], vec!["2019-01-01".into()], 2));
    assert_eq!(left_out(&data), [("benign", 1), ("no family", 2), ("one id under several families", 1)]);
    let data = table(text, "benign = 'unknown'").unwrap();
    assert_eq!((&data.labels[..], values(&data)), (&[Label::Family(0), Label::Benign][..], &[1.0, 2.0][..]));
}

#[test]
fn a_family_in_two_spellings_and_a_row_without_opcodes_are_flagged() {
    let text = "family,opcodes\nZbot,mov\nzbot.,ret\nzbot.,\n3.0,pop\n3,nop\nv1.0,add";
    let data = table(text, "").unwrap();
    assert_eq!(data.families, ["3", "Zbot", "v1.0", "zbot."]);
    let flags = [("no opcodes", 1), ("the family `zbot.` looks like `Zbot`; `classes` can join them", 2)];
    assert!(data.intake.flagged.iter().map(|(flag, &rows)| (flag.as_str(), rows)).eq(flags), "{:?}", data.intake);
    assert_eq!(table(text, "classes = { 'zbot.' = 'Zbot' }").unwrap().intake.flagged.len(), 1);
}

#[test]
fn filters_choose_families_and_rows() {
    let rows = |order: &[usize]| {
        order.iter().map(|row| format!("r{row},{},{row}\n", &"aaaabbcdd"[*row..=*row])).collect::<String>()
    };
    let keys = "families = ['a', 'b', 'c']\nmin_family_size = 2\nmax_family_size = 3";
    let data = table(format!("id,family,x\n{}", rows(&[0, 1, 2, 3, 4, 5, 6, 7, 8])), keys).unwrap();
    assert_eq!(labels(&data).concat(), "aaabb");
    assert!(data.ids.iter().zip(values(&data)).all(|(id, x)| *id == format!("r{x}")));
    assert_eq!(
        left_out(&data),
        [("not among `families`", 2), ("over `max_family_size`", 1), ("under `min_family_size`", 1)]
    );
    let backwards = table(format!("id,family,x\n{}", rows(&[8, 7, 6, 5, 4, 3, 2, 1, 0])), keys).unwrap();
    assert!(backwards.ids.iter().rev().eq(&data.ids));
    refused(table(CLEAN, "families = ['zbto']"), &["families:", "`Zbot`"]);
}

#[test]
fn tables_join_on_id_and_take_class_names_from_a_label_file() {
    let folder = Folder::new();
    folder.write("set/one.csv", "Id,x\na,1\nb,2\nlone,9\nc,3");
    folder.write("set/two.csv.gz", gzip(b"Id,y,z\nc,30,300\na,10,100\nb,20,200\nstray,0,0"));
    folder.write("labels.csv", "Id,Class,when\nb,2.0,post\na,1,Pre-drift\nlone,1,pre");
    let keys = "join = ['{data}/one.csv', '{data}/two.csv']\nlabels = 'labels.csv'\nperiod_column = 'when'\n\
                classes = { 1 = 'Ramnit', 2 = 'Lollipop' }";
    let data = folder.load("set", keys).unwrap();
    assert_eq!((labels(&data), values(&data)), (vec!["Ramnit", "Lollipop"], &[1.0, 10.0, 100.0, 2.0, 20.0, 200.0][..]));
    assert_eq!(data.later, [Some(false), Some(true)]);
    assert_eq!(left_out(&data), [("no family", 1), ("not in every joined table", 2)]);
    refused(folder.load("set", "join = ['{data}/one.csv', '{data}/three.csv']"), &["join:", "three.csv"]);
    refused(folder.load("set", "labels = 'labels.csv'"), &["same columns", "`join`"]);
    folder.write("labels.csv", "id,family\nz,a");
    refused(folder.load("set/one.csv", "labels = 'labels.csv'"), &["lists none", "`a`"]);
}

#[test]
fn jsonl_keys_come_in_any_order() {
    let folder = Folder::new();
    folder.write(
        "a.jsonl",
        "{\"id\":\"a\",\"family\":\"Zbot\",\"first_seen\":1580428800000,\"x\":0.5,\"y\":1234}\n\n\
        {\"y\":false,\"x\":\"-1.25\",\"first_seen\":\"2021-02-01T00:00:00\",\"family\":\"\\u00c9motet\",\"id\":\"b\"}",
    );
    assert_eq!(folder.load("a.jsonl", "").unwrap(), table(CLEAN, "").unwrap());
    folder.write("b.jsonl", "{\"family\":\"a\",\"x\":1}\n{\"family\":\"a\"}");
    refused(folder.load("b.jsonl", ""), &["line 2", "column `x`"]);
    folder.write("c.json", "[{\"family\":\"a\",\"x\":1}]");
    refused(folder.load("c.json", ""), &["line 1", "lines=True"]);
}

#[test]
fn bodmas_gives_the_622_values_with_labels_row_by_row() {
    let folder = Folder::new();
    let vectors: Vec<f32> = (0..3 * 2381).map(|at| at as f32).collect();
    let bytes: Vec<u8> = vectors.iter().flat_map(|value| value.to_le_bytes()).collect();
    let path = folder.write("bodmas.npz", npz(&[("X", "<f4", "3, 2381", &bytes), ("y", "|i1", "3,", &[1, 0, 1])]));
    let rows = "sha,timestamp,family\naa,2019-08-29 10:00:00+00:00,wacatac\nbb,2007-01-01 08:46:39+00:00,\n";
    folder.write("bodmas_metadata.csv", format!("{rows}cc,2020-01-02 00:00:00+00:00,upatre\n"));
    let data = load_preset("bodmas", &path);
    assert_eq!((data.ids.concat(), labels(&data)), ("aacc".into(), vec!["wacatac", "upatre"]));
    assert_eq!((dates(&data).join(" "), left_out(&data)), ("2019-08-29 2020-01-02".into(), vec![("benign", 1)]));
    assert_eq!(values(&data)[622..], fold622(&vectors[2 * 2381..]));
    assert_eq!(matrix(&data.inputs).features.version.as_deref(), Some(VectorKind::Pe622.version()));
    folder.write("bodmas_metadata.csv", rows);
    refused(kinless_data::load(&preset("bodmas", &path), &Default::default()), &["has 2 rows, but the data has 3"]);
}

#[test]
fn pickles_and_damaged_binary_tables_are_refused() {
    let load = |name, content: &[u8]| {
        let folder = Folder::new();
        folder.write(name, content);
        folder.load(name, "")
    };
    refused(load("malimg.npz", &npz(&[("arr", "|O", "9339, 2", b"\x80\x02")])), &["`arr`", "pickle"]);
    refused(load("a.npz", &npz(&[("X", "<f4", "4000000000, 4000000", b"")])), &["`X`", "damaged"]);
    refused(load("a.npz", &npz(&[("X", "|u1", "2, 1", b"12"), ("y", "|u1", "1,", b"1")])), &["1 entries", "2 rows"]);
    refused(load("a.npz", b"PK\x03\x04 and no more"), &["cannot be read as an .npz"]);
    refused(load("a.parquet", b"PAR1 and no more PAR1"), &["cannot be read as a Parquet"]);
    refused(load("a.xlsx", b"PK\x03\x04\0\0"), &["saved as CSV"]);
}

#[test]
fn gzip_bombs_endless_lines_and_cut_files_are_refused() {
    let bomb = |byte| [gzip(b"family,x\na,1\nb,2\nc,3\n"), gzip(&vec![byte; 4 << 20]).repeat(2_000)].concat();
    refused(table(bomb(b'1'), ""), &["line 5", "limit of 64 MiB"]);
    let spaced = [vec![b' '; 1 << 20], vec![b'\n']].concat();
    refused(table([gzip(b"family,x\na,1\nb,2\nc,3\n"), gzip(&spaced).repeat(8_000)].concat(), ""), &["expands past"]);
    refused(table(&gzip(CLEAN.as_bytes())[..50], ""), &["cut short"]);
}
