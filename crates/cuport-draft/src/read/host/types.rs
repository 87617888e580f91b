//! The types that are different on the host: handles, and what the libraries of C++ define.

use clang_sys::*;

use crate::read::Reader;
use crate::read::clang::{self, Cursor};
use crate::tree::{BYTE, Field, INT, Record, RecordId, SIZE, Type};

pub(super) const FILE: Type = Type::Handle("c::File");
/// The streams that their variables own. In Rust, these are other names for a `File`.
pub(super) const FILE_STREAM: Type = Type::Handle("c::FileStream");
pub(super) const STRING_STREAM: Type = Type::Handle("c::StringStream");

/// The headers of C++'s library that are drafted as they are, since they only have such as `pair`, `less` and `swap`.
const PLAIN_HEADERS: [&str; 4] = ["/stl_pair.h", "/stl_function.h", "/move.h", "/limits"];

fn stream_type(class: clang::Type<'_>) -> Option<Type> {
    let class =
        class.declaration().filter(|it| class.kind() == CXType_Record && it.is_in_system())?;
    match &*class.name() {
        "basic_ofstream" | "basic_ifstream" | "basic_fstream" => Some(FILE_STREAM),
        "ostringstream" | "istringstream" | "stringstream" => Some(STRING_STREAM),
        "ios_base" | "basic_ios" | "basic_ostream" | "basic_istream" | "basic_iostream" => {
            Some(FILE)
        }
        _ => None,
    }
}

/// The fields of `cuport_host::cuda::Properties` after its arrays: those of 64 bits, and those of 32.
const WIDE_PROPERTIES: &str = "sharedMemPerBlock totalConstMem memPitch textureAlignment";
const PROPERTIES: &str = "maxThreadsPerBlock warpSize regsPerBlock clockRate deviceOverlap multiProcessorCount \
    kernelExecTimeoutEnabled integrated canMapHostMemory computeMode concurrentKernels ECCEnabled \
    pciBusID pciDeviceID tccDriver memoryClockRate memoryBusWidth l2CacheSize \
    maxThreadsPerMultiProcessor asyncEngineCount unifiedAddressing pciDomainID major minor";

fn properties() -> Record {
    let array = |element: Type, length: u64| Type::Array(element.into(), length);
    let first = [
        ("name", array(Type::Whole(true, 8), 256), 256),
        ("totalGlobalMem", SIZE, 8),
        ("maxThreadsDim", array(INT, 3), 12),
        ("maxGridSize", array(INT, 3), 12),
    ];
    let wide = WIDE_PROPERTIES.split(' ').map(|it| (it, SIZE, 8));
    let narrow = PROPERTIES.split_whitespace().map(|it| (it, INT, 4));
    let mut record = Record {
        name: "cuda::Properties".into(),
        alignment: 8,
        is_vector: true,
        ..Record::default()
    };
    for (name, ty, size) in
        first.into_iter().chain(wide).chain(narrow).chain([("reserved", array(BYTE, 1024), 1024)])
    {
        record.fields.push(Field {
            name: name.into(),
            ty,
            offset: record.size,
            ..Field::default()
        });
        record.size += size;
    }
    record
}

/// Whether it belongs to C++'s own library or to Thrust, whose code is not drafted.
pub(super) fn is_foreign(declaration: Cursor<'_>) -> bool {
    let file = if declaration.is_in_system() { declaration.position().file } else { return false };
    ["/c++/", "/cccl/"].iter().any(|folder| file.contains(folder))
        && !PLAIN_HEADERS.iter().any(|it| file.ends_with(it))
}

impl<'a> Reader<'a> {
    pub(in crate::read) fn host_type(&mut self, ty: clang::Type<'a>) -> Option<Type> {
        let name = |ty: clang::Type<'_>| {
            ty.declaration()
                .filter(|_| ty.kind() == CXType_Record)
                .map(Cursor::name)
                .unwrap_or_default()
        };
        match ty.kind() {
            _ if !self.program.is_host => None,
            CXType_LongDouble => Some(Type::Other("long double".into())),
            CXType_LValueReference if stream_type(ty.pointee()).is_some() => Some(FILE),
            CXType_Pointer => match &*name(ty.pointee()) {
                "_IO_FILE" => Some(FILE),
                "CUevent_st" => Some(Type::Handle("cuda::Event")),
                "CUstream_st" => Some(Type::Address),
                "cudaArray" => Some(Type::Void.pointer()),
                _ => None,
            },
            CXType_Record if let Some(stream) = stream_type(ty) => Some(stream),
            CXType_Record if name(ty) == "fpos" => Some(Type::Whole(true, 64)),
            CXType_Record if name(ty) == super::variadic::LIST => Some(SIZE.pointer()),
            CXType_Record if is_foreign(ty.declaration()?) => {
                Some(Type::Other(ty.spelling().split('<').next()?.into()))
            }
            CXType_Record => Some(Type::Record(self.record(ty.declaration()?))),
            _ => None,
        }
    }

    fn twin_key(class: Cursor<'_>) -> String {
        let ty = class.ty();
        let is_properties = ["cudaDeviceProp", "cuportDeviceProp"].contains(&&*class.name());
        let name = ty.spelling().replace("struct ", "").replace("union ", "");
        if is_properties {
            String::new()
        } else {
            format!(
                "{name} {:?} {:?}",
                ty.size(),
                Vec::from_iter(ty.fields().into_iter().map(Cursor::name))
            )
        }
    }

    /// The record that another source has for this class, or that `cuport-host` defines.
    pub(in crate::read) fn known_record(&mut self, class: Cursor<'a>) -> Option<RecordId> {
        let key = self.host.as_ref().map(|_| Self::twin_key(class))?;
        let known = self.host.as_ref()?.records.get(&key).copied();
        if !key.is_empty() {
            self.records.extend(known.map(|id| (class.identity(), id)));
            return known;
        }
        let id = known.unwrap_or_else(|| self.program.add(properties()));
        self.note_record(class, id);
        self.records.insert(class.identity(), id);
        self.classes.insert(id, class.ty());
        Some(id)
    }

    pub(in crate::read) fn note_record(&mut self, class: Cursor<'a>, id: RecordId) {
        self.host.as_mut().map(|host| host.records.insert(Self::twin_key(class), id));
    }
}
