//! No text may make the parser, the decoder or the executor panic. White space and comments must
//! not change a kernel's result.

use cuport_ptx::{
    AllocationKind, Argument, Cores, Decoding, Fault, Host, Launch, Location, Memory, Module, Site,
    Stop,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// The kernel that the tests mutate. Spaces separate all its tokens, so that the tests can split
/// it. It has no backward branch and no endless recursion, so that a damaged copy still ends.
const PTX: &str = r#".version 8.0 .target sm_75 .address_size 64
    .file 1 "k.cu"
    .extern .func ( .param .b32 r ) vprintf ( .param .b64 a , .param .b64 b ) ;
    .global .align 4 .u32 table [ 4 ] = { 1 , 0x2 , -3 , 4 } ;
    .const .align 8 .u64 pointer = generic ( table ) + 4 ;
    .extern .shared .align 16 .b8 pool [ ] ;
    .func ( .param .b32 out ) twice ( .param .b32 in ) {
    .reg .b32 %x ; ld.param.b32 %x , [ in ] ; shl.b32 %x , %x , 1 ; st.param.b32 [ out + 0 ] , %x ; ret ; }
    .visible .entry k ( .param .u64 to ) .maxntid 64 , 1 , 1 {
    .reg .pred %p<2> ; .reg .b32 %r<6> ; .reg .b64 %rd<4> ; .reg .f32 %f ;
    .shared .align 4 .b8 tile [ 160 ] ; .local .align 8 .b8 depot [ 16 ] ;
    .loc 1 7 3
    ld.param.u64 %rd1 , [ to ] ; mov.u32 %r1 , %tid.x ; mov.u32 %r2 , tile ; mad.lo.s32 %r2 , %r1 , 4 , %r2 ;
    ld.const.u64 %rd2 , [ pointer ] ; ld.u32 %r3 , [ %rd2 + 4 ] ; st.shared.u32 [ %r2 ] , %r3 ; bar.sync 0 ;
    st.local.v2.u32 [ depot + 8 ] , { %r1 , %r3 } ; ld.shared.u32 %r3 , [ tile ] ; ld.local.u32 %r4 , [ depot + 8 ] ;
    shfl.sync.bfly.b32 %r4 | %p1 , %r4 , 1 , 31 , -1 ; cvt.rn.f32.s32 %f , %r4 ; fma.rz.f32 %f , %f , 0f3F000000 , 1.5 ;
    cvt.rzi.s32.f32 %r4 , %f ; setp.lt.u32 %p0 , %r1 , 3 ; @ ! %p0 bra END ;
    { .param .b32 a ; .param .b32 b ; st.param.b32 [ a ] , %r4 ; call.uni ( b ) , twice , ( a ) ; ld.param.b32 %r4 , [ b ] ; }
    add.s32 %r4 , %r4 , %r3 ; atom.global.add.u32 %r5 , [ %rd1 ] , %r4 ;
    END : ret ; }"#;

const ODD: [&str; 14] = [
    "",
    "0",
    "-1",
    "4294967295",
    "18446744073709551615",
    "99999999999999999999",
    "0f7F",
    "1e999",
    "\"",
    "/*",
    "é",
    "\0",
    ".b128",
    "%r<4000000000>",
];

struct Strict;

impl Host for Strict {
    fn fault(&mut self, _: Fault, _: &Memory) -> Result<(), Stop> {
        Err(Stop::Trap)
    }
    fn print(&mut self, _: &[u8], _: Option<Argument>) {}
    fn assertion(&mut self, _: &str) {}
    fn site(&mut self, _: Vec<Location>) -> Site {
        Site(0)
    }
}

/// Loads and launches the kernel `k`, and returns the word that its parameter points to. Returns
/// `None` if any step fails.
fn run(text: String) -> Option<i32> {
    let mut memory = Memory::new(1 << 20);
    let kernel = Module::load(vec![text], &mut memory, |_, _| None)
        .ok()?
        .kernel("k", Decoding::default())?;
    let word = memory.allocate(4, AllocationKind::Variable(String::new()), Site(0))?;
    let mut parameters = word.to_le_bytes().to_vec();
    parameters.resize(kernel.parameters.last().map_or(0, |last| last.end).min(1 << 15), 0);
    let launch = Launch {
        grid: [1; 3],
        block: [40, 1, 1],
        dynamic_shared: 0,
        parameters: &parameters,
        stack_limit: 1024,
        heap_limit: 0,
        workspace: 0,
        number: 1,
        has_full_footprint: true,
        cores: Cores::ONE,
    };
    kernel.launch(launch, &mut memory, &mut Strict).ok()?;
    Some(i32::from_le_bytes(memory.read(word, 4)?.try_into().ok()?))
}

fn cases(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(cases(64))]

    #[test]
    fn white_space_and_comments_change_nothing(gaps in vec(prop::sample::select(&[" ", "\t ", "  ", " /* ; } */ "][..]), 1..9), windows: bool) {
        let mut gaps = gaps.iter().cycle();
        let text: String = PTX.split(' ').flat_map(|token| [token, gaps.next().unwrap()]).collect();
        let text = text.replace('\n', if windows { " // {\r\n" } else { "\n" });
        // Threads 0 to 2 add 2 * trunc((thread ^ 1) / 2 + 1.5) - 3, which is 1, -1 and 3.
        prop_assert_eq!(run(text), Some(3));
    }
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn damaged_text_never_panics(edits in vec(any::<(Index, Index, bool)>(), 1..4), cut: Option<Index>) {
        let mut tokens: Vec<&str> = PTX.split(' ').filter(|token| !token.is_empty()).collect();
        for (at, from, odd) in edits {
            let at = at.index(tokens.len());
            tokens[at] = *from.get(if odd { &ODD } else { &tokens });
        }
        tokens.truncate(cut.map_or(usize::MAX, |cut| cut.index(8 * tokens.len())));
        run(tokens.join(" "));
    }

    #[test]
    fn noise_is_refused(text in vec(any::<char>(), 0..32).prop_map(String::from_iter)) {
        prop_assert_eq!(run(text), None);
    }
}
