//! Turns the program's calls into a log.

use std::cell::Cell;
use std::collections::HashMap;
use std::io;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cuport_data::{Element, Event, Log, OriginId, TRANSFERS_VARIABLE, Transfer};

use super::allocations::{AllocationKind, Allocations};
use super::debug::Guess;
use super::process::{self, Host};
use super::rows::Rows;
use super::sites::{Purpose, Site, Sites};
use super::{FOLDER, SETTINGS, unwritten};

/// Where a copy reads.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// Memory that may be the host's own.
    Anywhere(Rows),
    Device(Rows),
    /// A symbol or an array.
    Opaque,
}

/// A `__managed__` variable: its module, where its address is put, its size and its name.
pub(crate) type Managed = (u64, Host, u64, String);

/// What identifies the origin of a transfer: the site's number, the variable's name and the element
/// type.
type OriginKey = (usize, Option<Arc<str>>, Option<Arc<Element>>);

/// What identifies writes of one kind: the file's name, the variable's name and the element type.
type WrittenKey = (String, Option<Arc<str>>, Arc<Element>);

#[derive(Default)]
pub(crate) struct Recorder {
    log: Option<Log>,
    pub(crate) allocations: Allocations,
    pub(crate) managed: Vec<Managed>,
    /// The host function of each kernel, by its handle.
    pub(crate) stubs: HashMap<u64, u64>,
    sites: Sites,
    /// The log's id for each origin, or `None` if the matrix case skips that origin.
    origins: HashMap<OriginKey, Option<OriginId>>,
    written: HashMap<WrittenKey, OriginId>,
}

static RECORDER: LazyLock<Mutex<Recorder>> = LazyLock::new(Mutex::default);
static WANTS_TRANSFERS: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os(TRANSFERS_VARIABLE).is_some());

thread_local! {
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Runs a hook, and tells it whether to record. It does not record if there is no folder, or if the
/// hook is nested in another, which happens when CUDA calls its own functions.
pub(crate) fn entered<R>(call: impl FnOnce(bool) -> R) -> R {
    let was_inside = IS_INSIDE.replace(true);
    let status = call(!was_inside && FOLDER.is_some());
    IS_INSIDE.set(was_inside);
    status
}

impl Recorder {
    fn locked(work: impl FnOnce(&mut Self) -> io::Result<()>) {
        let outcome =
            process::unseen(|| work(&mut RECORDER.lock().unwrap_or_else(PoisonError::into_inner)));
        outcome.unwrap_or_else(|cause| process::give_up(&cause));
    }

    /// Does `work` if transfers are recorded.
    pub(crate) fn with(work: impl FnOnce(&mut Self) -> io::Result<()>) {
        if *WANTS_TRANSFERS {
            Self::locked(work);
        }
    }

    fn log(&mut self) -> io::Result<&mut Log> {
        Ok(match &mut self.log {
            Some(log) => log,
            none => {
                none.insert(Log::create(FOLDER.as_deref().ok_or(io::ErrorKind::NotFound)?, "cuda")?)
            }
        })
    }

    pub(crate) fn launched() {
        Self::locked(|recorder| recorder.log()?.note(Event::Launch));
    }

    /// Called before a launch, to note which allocations the kernel can reach. `kernel` is a handle or
    /// a host function. `arguments` is an array of pointers to the arguments, or null.
    pub(crate) fn launching(&mut self, kernel: u64, arguments: Host) -> io::Result<()> {
        let stub = self.stubs.get(&kernel).copied().unwrap_or(kernel);
        for (module, slot, size, name) in self.managed.clone() {
            if self.allocations.kind(slot.word()) != Some(AllocationKind::Managed) {
                process::load_module(module);
                let size = if slot.word() == 0 { 0 } else { size };
                self.allocations.add(
                    slot.word(),
                    size,
                    AllocationKind::Managed,
                    self.sites.managed(&name),
                );
            }
        }
        for pointer in self.sites.pointers(stub).iter().filter(|_| arguments.0 != 0) {
            let argument = Host(arguments.at(8 * pointer.parameter).word());
            self.allocations.hand_over(argument.at(pointer.offset).word(), pointer.guess.as_ref());
        }
        self.allocations.before_launch();
        Ok(())
    }

    pub(crate) fn allocated(
        &mut self,
        base: u64,
        size: u64,
        kind: AllocationKind,
    ) -> io::Result<()> {
        if kind == AllocationKind::Device && size > 0 {
            unwritten::prepare(base, size);
        }
        let declared = self.sites.here(Purpose::Allocation).guesses.clone();
        self.allocations.add(base, size, kind, declared);
        Ok(())
    }

    /// Called when the host has waited for the device. Records the managed and mapped allocations that
    /// kernels have changed, since the host may now read them.
    pub(crate) fn waited(&mut self) -> io::Result<()> {
        if !self.allocations.may_have_changed() {
            return Ok(());
        }
        process::wait();
        let site = self.sites.here(Purpose::Wait);
        self.allocations.changed().into_iter().try_for_each(|[base, size]| {
            let guesses = self.allocations.guesses(base);
            let home = self.allocations.home(base);
            self.record(&site, &guesses, Rows::flat(base, size), None, home)
        })
    }

    /// Called when a copy has succeeded, and records it if it brings data from the device to the host.
    /// With `is_done`, the host has waited for the copy.
    pub(crate) fn copied(&mut self, to: Rows, from: Source, is_done: bool) -> io::Result<()> {
        let rows = match from {
            Source::Anywhere(rows) | Source::Device(rows) => Some(rows),
            Source::Opaque => None,
        };
        let kind = rows.and_then(|rows| self.allocations.kind(rows.start));
        let is_from_device = !matches!(from, Source::Anywhere(_))
            || matches!(kind, Some(AllocationKind::Device | AllocationKind::Managed));
        // A copy into managed memory reaches the host, unless it only moves what is managed already.
        let stays = match self.allocations.kind(to.start) {
            Some(AllocationKind::Managed) => kind == Some(AllocationKind::Managed),
            target => target == Some(AllocationKind::Device),
        };
        if !is_from_device || stays || to.size() == 0 {
            return if is_done { self.waited() } else { Ok(()) };
        }
        // The copy itself is recorded, so its two allocations must not be recorded again as changed at
        // the next wait.
        for address in rows.iter().chain([&to]).map(|rows| rows.start) {
            self.allocations.find(address).into_iter().for_each(|(_, found)| found.before = None);
        }
        if is_done {
            self.waited()?
        } else {
            process::wait()
        }

        let site = self.sites.here(Purpose::Copy);
        let inherited = rows.map(|rows| self.allocations.guesses(rows.start)).unwrap_or_default();
        let device = rows.filter(|_| kind == Some(AllocationKind::Device));
        let home = rows.and_then(|rows| self.allocations.home(rows.start));
        self.record(&site, &[&site.guesses[..], &inherited].concat(), to, device, home)
    }

    /// Called when the program has written `size` bytes at the offset `start` of a file. Records
    /// their type, if the call shows one.
    pub(crate) fn wrote(&mut self, file: &str, start: u64, size: u64) -> io::Result<()> {
        let site = self.sites.here(Purpose::Write);
        let Some(guess) = site.guesses.iter().find(|it| !it.element.is_byte() && it.fits(size))
        else {
            return Ok(());
        };
        let key = (file.to_owned(), guess.variable.clone(), guess.element.clone());
        if !self.written.contains_key(&key) {
            let origin = self.log()?.origin(file, Some(&guess.element), false)?;
            self.log()?.names(guess.variable.as_deref().as_slice())?;
            self.written.insert(key.clone(), origin);
        }
        let origin = self.written[&key];
        self.log()?.wrote(origin, start, size)
    }

    fn record(
        &mut self,
        site: &Site,
        guesses: &[Guess],
        host: Rows,
        device: Option<Rows>,
        home: Option<[u64; 2]>,
    ) -> io::Result<()> {
        let fitting = || guesses.iter().filter(|guess| guess.fits(host.shape[0]));
        let element = fitting().find(|guess| !guess.element.is_byte()).or(fitting().next());
        let variable = guesses.iter().find_map(|guess| guess.variable.clone());
        let key = (site.number, variable, element.map(|guess| guess.element.clone()));
        if !self.origins.contains_key(&key) {
            let origin = self.origin(site, key.1.as_deref(), key.2.as_deref())?;
            if origin.is_some() {
                let names = guesses.iter().filter_map(|guess| guess.variable.as_deref());
                self.log()?.names(&Vec::from_iter(names))?;
            }
            self.origins.insert(key.clone(), origin);
        }
        let Some(origin) = self.origins[&key] else { return Ok(()) };
        let gaps = device.and_then(|device| unwritten::gaps(host, device));
        let row = if host.size() > host.shape[0] { host.shape[0] } else { 0 };
        let transfer = Transfer { origin, size: host.size(), row, gaps: gaps.as_deref(), home };
        self.log()?.add(transfer, |out| host.bytes().try_for_each(|row| out.write_all(row)))
    }

    fn origin(
        &mut self,
        site: &Site,
        variable: Option<&str>,
        element: Option<&Element>,
    ) -> io::Result<Option<OriginId>> {
        let rules = &SETTINGS.rules;
        let applies = |rule: &String| site.is_at(rule) || variable == Some(rule);
        if rules.skip.iter().any(applies) {
            return Ok(None);
        }
        let stated = rules.types.iter().find(|(rule, _)| applies(rule));
        let stated = stated.and_then(|(_, name)| name.parse().ok()).map(Element::Number);
        let keeps_only_last = rules.last.iter().any(applies);
        self.log()?
            .origin(&site.label(variable), stated.as_ref().or(element), keeps_only_last)
            .map(Some)
    }
}
