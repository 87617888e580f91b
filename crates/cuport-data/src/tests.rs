use crate::{
    Criteria, Difference, Element, Field, Log, Number, Recording, Summary, Tolerance, Transfer,
};

const INT: Element = Element::Number(Number::Signed(4));
const FLOAT: Element = Element::Number(Number::Float(4));

fn ints(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    values.into_iter().flat_map(i32::to_le_bytes).collect()
}

fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// Records `transfers`. An origin whose label ends with `!` keeps only its last transfer.
fn recorded(
    element: Option<&Element>,
    transfers: &[(&str, Vec<u8>)],
    gaps: Option<&[u8]>,
) -> Recording {
    let folder = tempfile::tempdir().unwrap();
    let (mut log, mut origins) = (Log::create(folder.path(), "test").unwrap(), Vec::new());
    for (label, bytes) in transfers {
        if origins.iter().all(|(known, _)| known != label) {
            origins.push((*label, log.origin(label, element, label.ends_with('!')).unwrap()));
        }
        let origin = origins.iter().find(|(known, _)| known == label).unwrap().1;
        let transfer = Transfer { origin, size: bytes.len() as u64, row: 0, gaps, home: None };
        log.add(transfer, |out| out.write_all(bytes)).unwrap();
    }
    Recording::open(folder.path()).unwrap()
}

fn within(tolerance: Tolerance) -> Criteria<'static> {
    Criteria { tolerance: Some(tolerance), noise: None }
}

impl Recording {
    fn differences(&self, port: &Self, tolerance: Tolerance) -> std::io::Result<Vec<Difference>> {
        Ok(self.compare(port, &[within(tolerance); 8], true)?.differences)
    }
}

fn compared(
    element: &Element,
    legacy: &[(&str, Vec<u8>)],
    port: &[(&str, Vec<u8>)],
) -> Vec<Difference> {
    let [legacy, port] = [legacy, port].map(|side| recorded(Some(element), side, None));
    legacy.differences(&port, Tolerance::new(0.01, 0.0)).unwrap()
}

fn summary(element: &Element, bytes: Vec<u8>) -> String {
    recorded(Some(element), &[("a", bytes)], None).summaries().unwrap()[0].to_string()
}

#[test]
fn a_difference_has_its_count_its_first_its_worst_and_its_place() {
    let wrong = (0..1_000_000).map(|i| i + [0, 1, 7, 0][(i / 250_000) as usize]);
    let [found] =
        &compared(&INT, &[("a.cu:3", ints(0..1_000_000))], &[("lib.rs:9", ints(wrong))])[..]
    else {
        panic!()
    };
    assert_eq!(found.headline, "a.cu:3: 500000 of 1000000 elements differ");
    assert_eq!(
        found.notes[0],
        "first: [250000] is 250000 in the legacy program and 250001 in the port"
    );
    assert!(
        found.notes[1].starts_with("worst: [500000] is 500000")
            && found.notes[2].ends_with("lib.rs:9")
    );
    let strip = &found.picture.as_ref().unwrap().rows[0];
    assert_eq!(
        [&strip[..63], &strip[65..191], &strip[193..]].map(|part| part.contains('9')),
        [false, true, false]
    );
}

#[test]
fn the_port_may_download_in_other_portions_and_more() {
    let legacy = [("a", ints(0..6)), ("b", ints(10..16))];
    for port in [
        vec![("x", ints(0..6)), ("y", ints(50..56)), ("z", ints(10..16))],
        vec![("x", ints((0..6).chain(10..16)))],
        vec![("x", ints(0..2)), ("x", ints(2..6)), ("y", ints(10..19))],
    ] {
        assert_eq!(compared(&INT, &legacy, &port), []);
    }
    let rows = [0, 2, 4, 0, 2, 4].map(|start| ("a", ints(start..start + 2)));
    assert_eq!(compared(&INT, &rows, &[("x", ints(0..6)), ("x", ints(0..6))]), []);
}

#[test]
fn another_order_passes_only_where_it_is_unambiguous() {
    let port = [("x", ints(10..16)), ("y", ints(0..6))];
    let found = compared(&INT, &[("a", ints(0..6)), ("b", ints(10..16))], &port);
    assert!(found[0].notes.last().unwrap().contains("ambiguous"), "{found:?}");
    let port = [("x", ints(10..15)), ("y", ints(0..6))];
    assert_eq!(compared(&INT, &[("a", ints(0..6)), ("b", ints(10..15))], &port), []);
}

#[test]
fn a_loop_has_to_end_where_the_legacy_program_s_does() {
    let steps = |label: &'static str, last: i32| {
        Vec::from_iter((0..=last).map(|step| (label, ints([step.min(4)]))))
    };
    assert_eq!(compared(&INT, &steps("a", 2), &steps("x", 3)).len(), 1);
    // A step that changes nothing leaves the last state as it is.
    assert_eq!(compared(&INT, &steps("a", 4), &steps("x", 5)), []);
}

#[test]
fn each_download_counts_once_and_a_line_s_transfers_keep_their_order() {
    let twice = [("a", ints([1])), ("b", ints([1]))];
    let found = compared(&INT, &twice, &[("x", ints([1]))]);
    assert_eq!(found[0].headline, "b: the port never produced these 1 x i32");
    let steps = [("a", ints([1])), ("a", ints([2]))];
    assert_eq!(compared(&INT, &steps, &[("x", ints([2])), ("x", ints([1]))]).len(), 1);
    // A longer array that happens to start with the right number must not count as the twin.
    let found = compared(&INT, &[("a", ints([1]))], &[("x", ints(1..9)), ("y", ints([2]))]);
    assert_eq!(found[0].headline, "a: 1 of 1 elements differ");
}

#[test]
fn only_the_last_is_kept_where_that_is_asked_for() {
    let legacy = [
        ("a!", ints([1])),
        ("b", ints([5])),
        ("a!", ints([2, 2])),
        ("b", ints([6])),
        ("a!", ints([3, 3])),
    ];
    assert_eq!(compared(&INT, &legacy, &[("x", ints([5, 6])), ("y", ints([3, 3]))]), []);
    assert_eq!(
        compared(&INT, &legacy, &[("x", ints([5])), ("x", ints([6])), ("y", ints([2, 2]))]).len(),
        1
    );
}

#[test]
fn floats_have_a_tolerance_and_integers_never_pass_for_them() {
    let legacy = [("a", floats([0.0, 1.0, f32::NAN, f32::INFINITY]))];
    for (port, differing) in [
        ([-0.0, 1.005, -f32::NAN, f32::INFINITY], 0),
        ([0.0, 1.02, f32::NAN, f32::INFINITY], 1),
        ([0.0, f32::NAN, f32::NAN, f32::INFINITY], 1),
        ([0.0, 1.0, 0.0, f32::INFINITY], 1),
        ([0.0, 1.0, f32::NAN, f32::MAX], 1),
    ] {
        assert_eq!(compared(&FLOAT, &legacy, &[("x", floats(port))]).len(), differing, "{port:?}");
    }
    let zeros = recorded(Some(&FLOAT), &[("a", floats([0.0]))], None);
    let port = recorded(Some(&INT), &[("x", ints([3]))], None);
    assert_eq!(zeros.differences(&port, Tolerance::new(0.01, 0.0)).unwrap().len(), 1);
    let unknown = recorded(None, &[("a", floats([1.0]))], None);
    let port = recorded(Some(&FLOAT), &[("x", floats([1.001]))], None);
    assert_eq!(unknown.differences(&port, Tolerance::new(0.01, 0.0)).unwrap(), []);
}

#[test]
fn padding_pointers_and_unwritten_bytes_are_left_out() {
    let field = |name: &str, offset, element| Field { name: name.into(), offset, element };
    let fields = vec![
        field("low", 0, Element::Number(Number::Bits { shift: 0, width: 3 })),
        field("high", 0, Element::Number(Number::Bits { shift: 3, width: 2 })),
        field("next", 4, Element::Ignored(4)),
        field("ids", 8, Element::Array(INT.into(), 2)),
    ];
    let node = Element::Struct("Node".into(), 16, fields);
    let legacy = [("a", ints([0, 0, 0, 0, 0b0_1001, 9, 4, 5]))];
    let first = |port: [i32; 4]| {
        let found = compared(&node, &legacy, &[("x", ints([0; 4].into_iter().chain(port)))]);
        found.first().map(|found| found.notes[0].split(" in the").next().unwrap().to_owned())
    };
    assert_eq!(first([0x7700 | 0b1110_1001, 8, 4, 5]), None);
    assert_eq!(first([0b1_1001, 9, 4, 5]).unwrap(), "first: [1].high is 1");
    assert_eq!(first([0b0_1001, 9, 4, 6]).unwrap(), "first: [1].ids[1] is 5");

    let holed =
        |middle: i32| recorded(Some(&INT), &[("a", ints([1, middle, 3]))], Some(&[0xf0, 0]));
    let differs = |port| {
        !holed(2)
            .differences(&recorded(Some(&INT), &[("x", ints(port))], None), Tolerance::default())
            .unwrap()
            .is_empty()
    };
    assert!(!differs([1, 77, 3]) && differs([1, 2, 4]));
    assert_eq!(holed(2).summaries().unwrap(), holed(99).summaries().unwrap());
}

#[test]
fn any_change_or_swap_of_integers_alters_the_summary() {
    let values = Vec::from_iter((0..40).map(|i| i * i % 7));
    let right = summary(&INT, ints(values.clone()));
    assert!(right.starts_with("a: 40 x i32; 40 integers from 0 to 4, digest "), "{right}");
    for (i, j) in (0..40).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let mut changed = values.clone();
        changed.swap(i, j);
        changed[i] ^= i32::from(i == j) << (i % 32);
        let agrees = Summary::lines_agree(
            &right,
            &summary(&INT, ints(changed.clone())),
            within(Tolerance::new(1e9, 1e9)),
        );
        assert_eq!(agrees, changed == values);
    }
}

#[test]
fn floats_that_agree_have_summaries_that_agree() {
    let values = || (0..1000).map(|i| (i as f32).sin() * 50.0);
    let right = summary(&FLOAT, floats(values()));
    let agrees = |tolerance, change: &dyn Fn(f32) -> f32| {
        Summary::lines_agree(
            &right,
            &summary(&FLOAT, floats(values().map(change))),
            within(tolerance),
        )
    };
    assert!(
        agrees(Tolerance::new(0.01, 0.0), &|x| x + 0.0099)
            && !agrees(Tolerance::new(0.01, 0.0), &|x| x + 0.011)
    );
    assert!(agrees(Tolerance::new(0.0, 1e-3), &|x| x + x.abs() * 0.00099));
    assert!(
        !agrees(Tolerance::new(0.0, 1e-3), &|x| -x)
            && !agrees(Tolerance::default(), &|x| x.next_up())
    );
}
