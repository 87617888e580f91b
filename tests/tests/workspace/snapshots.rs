use std::fs;

#[test]
fn every_snapshot_of_a_result_comes_from_a_real_gpu() {
    let mut seen = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let is_finding = text.contains(", legacy-emu") && text.contains("\nhelp: ");
        assert!(is_finding || text.contains(", legacy-gpu, NVIDIA "), "{}", path.display());
        seen += 1;
    }
    assert!(seen > 0);
}
