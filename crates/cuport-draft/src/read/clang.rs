//! libclang's C interface, as safe calls.
//!
//! A cursor or a type borrows the [`Source`] that it comes from, so the translation unit outlives
//! it. That is libclang's only requirement, and it justifies each `unsafe` block here that has no
//! comment.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

use std::ffi::{CStr, CString, OsStr, c_ulong};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use clang_sys::*;

use crate::tree::{Number, Position};

fn owned(text: CXString) -> String {
    unsafe {
        let start = clang_getCString(text);
        let copy = if start.is_null() {
            String::new()
        } else {
            CStr::from_ptr(start).to_string_lossy().into()
        };
        clang_disposeString(text);
        copy
    }
}

/// The file position of `location`. For a macro's argument, that is where the argument is written.
/// For the rest of a macro's expansion, it is where the macro is used.
fn position(location: CXSourceLocation) -> Position {
    let (mut file, mut line, mut offset) = (null_mut(), 0, 0);
    unsafe {
        clang_getFileLocation(location, &mut file, &mut line, null_mut(), &mut offset);
        Position { file: owned(clang_getFileName(file)).into(), line, offset: offset as usize }
    }
}

/// The file and the offsets of a piece of source, which are cheaper to get than its positions.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Span([(usize, u32); 2]);

impl Span {
    pub(super) fn overlaps(self, Self([start, end]): Self) -> bool {
        start < self.0[1] && self.0[0] < end
    }

    pub(super) fn is_empty(self) -> bool {
        self.0[0].0 == 0
    }
}

/// A parsed file with all that it includes.
pub(super) struct Source(CXIndex, CXTranslationUnit);

/// Loads libclang for this thread.
pub(super) fn load(library: &Path) -> Result<(), String> {
    if is_loaded() {
        return Ok(());
    }
    // The variable is the only way to tell clang-sys where the library is. It is put back, since a
    // cargo that inherited it would build bindgen again.
    const VARIABLE: &str = "LIBCLANG_PATH";
    let before = std::env::var_os(VARIABLE);
    // SAFETY: no other thread of cuport is at work at this point.
    unsafe { std::env::set_var(VARIABLE, library) };
    let loaded = clang_sys::load();
    // SAFETY: as above.
    unsafe {
        match before {
            Some(value) => std::env::set_var(VARIABLE, value),
            None => std::env::remove_var(VARIABLE),
        }
    }
    loaded?;
    let is_recent = clang_getCursorBinaryOperatorKind::is_loaded();
    is_recent.then_some(()).ok_or(
        "this libclang is older than 17; unset LIBCLANG_PATH, and cuport installs one".into(),
    )
}

impl Source {
    /// `files` are the names and the texts of files that are not on disk. The first is the one to parse.
    pub(super) fn parse(arguments: &[&OsStr], files: &[(&OsStr, &[u8])]) -> Option<Self> {
        let c = |text: &OsStr| CString::new(text.as_bytes()).ok();
        let arguments: Vec<CString> =
            arguments.iter().map(|word| c(word)).collect::<Option<_>>()?;
        let pointers = Vec::from_iter(arguments.iter().map(|word| word.as_ptr()));
        let names = files.iter().map(|(name, _)| c(name)).collect::<Option<Vec<CString>>>()?;
        let mut unsaved = Vec::from_iter((0..files.len()).map(|index| CXUnsavedFile {
            Filename: names[index].as_ptr(),
            Contents: files[index].1.as_ptr().cast(),
            Length: files[index].1.len() as c_ulong,
        }));
        // SAFETY: the strings outlive the call, which copies them.
        let source = unsafe {
            let (index, count) = (clang_createIndex(0, 0), pointers.len() as i32);
            let options = CXTranslationUnit_KeepGoing;
            Self(
                index,
                clang_parseTranslationUnit(
                    index,
                    names[0].as_ptr(),
                    pointers.as_ptr(),
                    count,
                    unsaved.as_mut_ptr(),
                    files.len() as u32,
                    options,
                ),
            )
        };
        (!source.1.is_null()).then_some(source)
    }

    pub(super) fn root(&self) -> Cursor<'_> {
        Cursor(unsafe { clang_getTranslationUnitCursor(self.1) }, PhantomData)
    }

    pub(super) fn errors(&self) -> Vec<(Position, String)> {
        let read = |index: u32| unsafe {
            let diagnostic = clang_getDiagnostic(self.1, index);
            let error =
                (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error).then(|| {
                    (
                        position(clang_getDiagnosticLocation(diagnostic)),
                        owned(clang_getDiagnosticSpelling(diagnostic)),
                    )
                });
            clang_disposeDiagnostic(diagnostic);
            error
        };
        (0..unsafe { clang_getNumDiagnostics(self.1) }).filter_map(read).collect()
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        unsafe {
            clang_disposeTranslationUnit(self.1);
            clang_disposeIndex(self.0);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(CXCursor, PhantomData<&'a Source>);

#[derive(Clone, Copy)]
pub(super) struct Type<'a>(CXType, PhantomData<&'a Source>);

/// Defines methods that each call one libclang function on `self` and convert its result.
macro_rules! queries {
    ($($name:ident($($index:ident)?) -> $result:ty = $call:ident, $convert:expr;)*) => {$(
        pub(super) fn $name(self $(, $index: u32)?) -> $result {
            $convert(unsafe { $call(self.0 $(, $index)?) })
        }
    )*};
}

fn cursor<'a>(raw: CXCursor) -> Option<Cursor<'a>> {
    (unsafe { clang_isInvalid(raw.kind) } == 0).then_some(Cursor(raw, PhantomData))
}

fn canonical<'a>(raw: CXType) -> Type<'a> {
    Type(unsafe { clang_getCanonicalType(raw) }, PhantomData)
}

fn size(answer: i64) -> Option<u64> {
    answer.try_into().ok()
}

impl<'a> Cursor<'a> {
    queries! {
        kind() -> CXCursorKind = clang_getCursorKind, std::convert::identity;
        // `standard.h` gives some names this prefix.
        name() -> String = clang_getCursorSpelling, |name| owned(name).replace("cuport_std_", "");
        first_declaration() -> Self = clang_getCanonicalCursor, |first| Cursor(first, PhantomData);
        is_inline() -> bool = clang_Cursor_isFunctionInlined, |answer: u32| answer != 0;
        symbol() -> String = clang_Cursor_getMangling, owned;
        ty() -> Type<'a> = clang_getCursorType, canonical;
        result() -> Type<'a> = clang_getCursorResultType, canonical;
        underlying() -> Type<'a> = clang_getEnumDeclIntegerType, canonical;
        referenced() -> Option<Self> = clang_getCursorReferenced, cursor;
        definition() -> Option<Self> = clang_getCursorDefinition, cursor;
        parent() -> Option<Self> = clang_getCursorSemanticParent, cursor;
        template() -> Option<Self> = clang_getSpecializedCursorTemplate, cursor;
        initializer() -> Option<Self> = clang_Cursor_getVarDeclInitializer, cursor;
        argument(index) -> Option<Self> = clang_Cursor_getArgument, cursor;
        argument_count() -> u32 = clang_Cursor_getNumArguments, |count: i32| count.max(0) as u32;
        template_argument_count() -> u32 = clang_Cursor_getNumTemplateArguments, |count: i32| count.max(0) as u32;
        template_argument_kind(index) -> CXTemplateArgumentKind = clang_Cursor_getTemplateArgumentKind, std::convert::identity;
        template_type(index) -> Type<'a> = clang_Cursor_getTemplateArgumentType, canonical;
        template_value(index) -> i64 = clang_Cursor_getTemplateArgumentValue, std::convert::identity;
        storage() -> CX_StorageClass = clang_Cursor_getStorageClass, std::convert::identity;
        bit_offset() -> Option<u64> = clang_Cursor_getOffsetOfField, size;
        is_bit_field() -> bool = clang_Cursor_isBitField, |answer: u32| answer != 0;
        is_static_method() -> bool = clang_CXXMethod_isStatic, |answer: u32| answer != 0;
        width() -> u32 = clang_getFieldDeclBitWidth, |width: i32| width.max(0) as u32;
        is_virtual_base() -> bool = clang_isVirtualBase, |answer: u32| answer != 0;
        is_dynamic_call() -> bool = clang_Cursor_isDynamicCall, |answer: i32| answer != 0;
        is_pure_virtual() -> bool = clang_CXXMethod_isPureVirtual, |answer: u32| answer != 0;
        is_const_method() -> bool = clang_CXXMethod_isConst, |answer: u32| answer != 0;
        is_virtual() -> bool = clang_CXXMethod_isVirtual, |answer: u32| answer != 0;
        is_defaulted() -> bool = clang_CXXMethod_isDefaulted, |answer: u32| answer != 0;
        is_external() -> bool = clang_getCursorLinkage, |linkage| linkage == CXLinkage_External;
        // What tells its `Source` from the others.
        unit() -> usize = clang_Cursor_getTranslationUnit, |unit: CXTranslationUnit| unit.addr();
        is_definition() -> bool = clang_isCursorDefinition, |answer: u32| answer != 0;
        is_in_system() -> bool = clang_getCursorLocation, |at| unsafe { clang_Location_isInSystemHeader(at) } != 0;
        position() -> Position = clang_getCursorLocation, position;
        binary_operator() -> String = clang_getCursorBinaryOperatorKind, |kind| owned(unsafe { clang_getBinaryOperatorKindSpelling(kind) });
        unary_operator() -> CXUnaryOperatorKind = clang_getCursorUnaryOperatorKind, std::convert::identity;
        // A key that all declarations of one entity share, within one `Source`.
        identity() -> usize = clang_getCanonicalCursor, |first: CXCursor| first.data[0] as usize;
    }

    pub(super) fn is_expression(self) -> bool {
        unsafe { clang_isExpression(self.0.kind) != 0 }
    }

    pub(super) fn is_statement(self) -> bool {
        unsafe { clang_isStatement(self.0.kind) != 0 }
    }

    /// Whether both are the same expression or statement.
    pub(super) fn is(self, other: Self) -> bool {
        self.key() == other.key()
    }

    /// What tells an expression or a statement from all others.
    pub(super) fn key(self) -> usize {
        self.0.data[1] as usize
    }

    /// A declaration as Clang prints it, with its macros expanded.
    pub(super) fn printed(self) -> String {
        owned(unsafe { clang_getCursorPrettyPrinted(self.0, null_mut()) })
    }

    pub(super) fn span(self) -> Span {
        let place = |location: CXSourceLocation| {
            let (mut file, mut offset) = (null_mut(), 0);
            unsafe {
                clang_getFileLocation(location, &mut file, null_mut(), null_mut(), &mut offset)
            };
            (file as usize, offset)
        };
        let range = unsafe { clang_getCursorExtent(self.0) };
        Span(unsafe { [clang_getRangeStart(range), clang_getRangeEnd(range)] }.map(place))
    }

    /// The children that are expressions.
    pub(super) fn operands(self) -> Vec<Self> {
        self.children().into_iter().filter(|child| child.is_expression()).collect()
    }

    pub(super) fn arguments(self) -> Vec<Self> {
        (0..self.argument_count()).filter_map(|index| self.argument(index)).collect()
    }

    /// The expression without parentheses and implicit conversions.
    pub(super) fn stripped(self) -> Self {
        match (self.kind(), &self.operands()[..]) {
            (CXCursor_UnexposedExpr | CXCursor_ParenExpr, [inner]) => inner.stripped(),
            _ => self,
        }
    }

    pub(super) fn extent(self) -> [Position; 2] {
        unsafe {
            let range = clang_getCursorExtent(self.0);
            [clang_getRangeStart(range), clang_getRangeEnd(range)].map(position)
        }
    }

    /// Whether it belongs to the stand-in for C++'s library or for Thrust.
    pub(super) fn is_stand_in(self) -> bool {
        self.is_in_system() && crate::tree::stand_in(&self.position().file).is_some()
    }

    pub(super) fn children(self) -> Vec<Self> {
        extern "C" fn collect(
            child: CXCursor,
            _: CXCursor,
            all: CXClientData,
        ) -> CXChildVisitResult {
            // SAFETY: `all` points to the vector that `children` passes to libclang below.
            unsafe { &mut *all.cast::<Vec<CXCursor>>() }.push(child);
            CXChildVisit_Continue
        }
        let mut all = Vec::<CXCursor>::new();
        unsafe { clang_visitChildren(self.0, collect, (&raw mut all).cast()) };
        all.into_iter().filter_map(cursor).collect()
    }

    pub(super) fn value(self) -> Option<Number> {
        unsafe {
            let result = Some(clang_Cursor_Evaluate(self.0)).filter(|result| !result.is_null())?;
            let kind = clang_EvalResult_getKind(result);
            let number = match kind == CXEval_Int {
                true if clang_EvalResult_isUnsignedInt(result) != 0 => {
                    Some(Number::Whole(clang_EvalResult_getAsUnsigned(result).into()))
                }
                true => Some(Number::Whole(clang_EvalResult_getAsLongLong(result).into())),
                false => (kind == CXEval_Float)
                    .then(|| Number::Real(clang_EvalResult_getAsDouble(result))),
            };
            clang_EvalResult_dispose(result);
            number
        }
    }
}

impl<'a> Type<'a> {
    queries! {
        spelling() -> String = clang_getTypeSpelling, owned;
        pointee() -> Self = clang_getPointeeType, canonical;
        element() -> Self = clang_getArrayElementType, canonical;
        length() -> Option<u64> = clang_getArraySize, size;
        size() -> Option<u64> = clang_Type_getSizeOf, size;
        alignment() -> Option<u64> = clang_Type_getAlignOf, size;
        declaration() -> Option<Cursor<'a>> = clang_getTypeDeclaration, cursor;
        template_argument(index) -> Self = clang_Type_getTemplateArgumentAsType, canonical;
        is_const() -> bool = clang_isConstQualifiedType, |answer: u32| answer != 0;
        is_plain_data() -> bool = clang_isPODType, |answer: u32| answer != 0;
        result() -> Self = clang_getResultType, canonical;
        parameter(index) -> Self = clang_getArgType, canonical;
        is_volatile() -> bool = clang_isVolatileQualifiedType, |answer: u32| answer != 0;
    }

    pub(super) fn kind(self) -> CXTypeKind {
        self.0.kind
    }

    pub(super) fn is_reference(self) -> bool {
        matches!(self.kind(), CXType_LValueReference | CXType_RValueReference)
    }

    /// Whether a function's parameters end in `...`.
    pub(super) fn is_variadic(self) -> bool {
        self.kind() == CXType_FunctionProto && unsafe { clang_isFunctionTypeVariadic(self.0) != 0 }
    }

    pub(super) fn is_function(self) -> bool {
        matches!(self.kind(), CXType_FunctionProto | CXType_FunctionNoProto)
    }

    pub(super) fn fields(self) -> Vec<Cursor<'a>> {
        extern "C" fn collect(field: CXCursor, all: CXClientData) -> CXVisitorResult {
            // SAFETY: `all` points to the vector that `fields` passes to libclang below.
            unsafe { &mut *all.cast::<Vec<CXCursor>>() }.push(field);
            CXVisit_Continue
        }
        let mut all = Vec::<CXCursor>::new();
        unsafe { clang_Type_visitFields(self.0, collect, (&raw mut all).cast()) };
        all.into_iter().filter_map(cursor).collect()
    }
}
