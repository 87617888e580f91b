//! The findings about the arrays that a library's routine is given.

use cuport_finding::{Finding, FindingKind};
use cuport_ptx::Memory;

use super::words;
use crate::device::Device;

impl Device {
    /// Reports that the operand `name` is misaligned or does not lie within one live allocation. It
    /// spans `size` bytes, in elements of `element` bytes.
    pub(crate) fn report_operand(&mut self, name: &str, address: u64, size: u64, element: u64) {
        let what = format!("`{name}` of `{}`", self.call);
        let finding = match self.memory.nearest(address) {
            None if address == 0 || Memory::ADDRESSES.contains(&address) => Finding::new(
                FindingKind::OutOfBounds,
                format!(
                    "{what} is {}",
                    if address == 0 { "a null pointer" } else { "in no allocation" }
                ),
                "allocate it first, and check that the allocation succeeded",
            ),
            None => Finding::new(
                FindingKind::HostPointerOnDevice,
                format!("{what} has to be device memory, but is the host's"),
                "allocate it with `cudaMalloc`, and copy the data there",
            ),
            Some(found) => {
                let offset = address.wrapping_sub(found.base) as i64;
                let memory = words::allocation(found);
                let finding = if found.freed.is_some() {
                    let help = "free it only after its last use";
                    Finding::new(
                        FindingKind::UseAfterFree,
                        format!("{what} is {memory} that has been freed"),
                        help,
                    )
                } else if found.holds(address, size) {
                    let message = format!(
                        "{what} is at offset {offset} of {memory}, which is not aligned for its type"
                    );
                    Finding::new(
                        FindingKind::Misaligned,
                        message,
                        "count the offset in elements, not in bytes",
                    )
                } else {
                    Finding::new(
                        FindingKind::OutOfBounds,
                        format!("{what} spans {} from offset {offset}, and so runs off {memory}", words::bytes(size)),
                        "check the sizes, strides and leading dimensions against what was allocated",
                    )
                    .noting(format!("that is {} elements of {} each", size / element, words::bytes(element)))
                };
                words::with_history(finding, found, &self.sites)
            }
        };
        let site = self.here();
        self.report_at(site, finding, Some(address));
    }

    pub(crate) fn report_unwritten_operand(&mut self, name: &str, index: u64, address: u64) {
        let site = self.here();
        let Some(found) =
            self.memory.live(address, 1).filter(|_| self.journal.remarked.insert(site))
        else {
            return;
        };
        let finding = Finding::new(
            FindingKind::UninitializedRead,
            format!("`{}` reads element {index} of `{name}`, which nothing has written", self.call),
            "memory from `cudaMalloc` holds anything; fill or clear all that is read, and check the sizes of the copies",
        );
        self.report_at(site, words::with_history(finding, found, &self.sites), Some(address));
    }
}
