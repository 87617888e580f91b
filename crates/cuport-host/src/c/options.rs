//! `getopt`. As in glibc, it moves the words that are no options to the end.

use std::cell::Cell;

use cuport_kernel::Ptr;

use super::{HEAP, STDERR, Source, Static};

pub static OPTARG: Static<Ptr<i8>> = Static::zeroed();
pub static OPTIND: Static<i32> = Static::new(|| OPTIND.set(1));
pub static OPTERR: Static<i32> = Static::new(|| OPTERR.set(1));
pub static OPTOPT: Static<i32> = Static::new(|| OPTOPT.set(b'?'.into()));

thread_local! {
    /// The letters of the present word that have yet to be returned.
    static LETTERS: Cell<Ptr<i8>> = const { Cell::new(Ptr::NULL) };
    /// How many words that are no options have been passed over. They end before `optind` or the
    /// words that were taken last.
    static SKIPPED: Cell<[i32; 2]> = const { Cell::new([1; 2]) };
}

struct Words {
    count: i32,
    all: Ptr<Ptr<i8>>,
    letters: Vec<u8>,
}

impl Words {
    fn word(&self, index: i32) -> Option<Ptr<i8>> {
        (index < self.count).then(|| HEAP[self.all + index].get())
    }

    fn take(&self) -> Option<Ptr<i8>> {
        self.word(OPTIND.get()).inspect(|_| OPTIND.update(|it| it + 1))
    }

    /// Moves the skipped words behind those that have been taken since.
    fn gather(&self) -> i32 {
        let [first, last] = SKIPPED.get().map(|it| it.min(OPTIND.get()));
        let mut words = Vec::from_iter((first..OPTIND.get()).filter_map(|index| self.word(index)));
        words.rotate_left((last - first) as usize);
        (first..).zip(words).for_each(|(index, word)| HEAP[self.all + index].set(word));
        OPTIND.get() - (last - first)
    }

    /// Goes to the next word that is an option. At the end, `optind` is that of the first other word.
    fn next_option(&self) -> Option<Ptr<i8>> {
        let first = self.gather();
        let is_option = |word: &Ptr<i8>| matches!(word.text()[..], [b'-', _, ..]);
        while !self.letters.starts_with(b"+")
            && self.word(OPTIND.get()).is_some_and(|it| !is_option(&it))
        {
            self.take();
        }
        SKIPPED.set([first, OPTIND.get()]);
        match self.word(OPTIND.get()).filter(is_option) {
            Some(word) if word.text() != b"--" => return Some(word),
            Some(_) => _ = self.take(),
            None => {}
        }
        OPTIND.set(self.gather());
        SKIPPED.set([OPTIND.get(); 2]);
        None
    }

    fn refuse(&self, message: &str, lacks_value: bool) -> i32 {
        let is_quiet = self.letters.strip_prefix(b"+").unwrap_or(&self.letters).starts_with(b":");
        if OPTERR.get() != 0 && !is_quiet {
            STDERR.print(
                &[&HEAP[self.all].get().text()[..], b": ", message.as_bytes(), b"\n"].concat(),
            );
        }
        if is_quiet && lacks_value { b':' } else { b'?' }.into()
    }

    fn short(&self, letters: Ptr<i8>) -> i32 {
        let (letter, rest) = (HEAP[letters].get() as u8, letters + 1);
        let rule = self
            .letters
            .iter()
            .position(|&it| it == letter && it != b':')
            .map(|at| &self.letters[at + 1..]);
        let has_rest = HEAP[rest].get() != 0;
        let takes_value = rule.is_some_and(|it| it.starts_with(b":"));
        if has_rest && !takes_value {
            LETTERS.set(rest)
        } else {
            _ = self.take()
        }
        let value = match rule {
            Some([b':', ..]) if has_rest => Some(rest),
            Some([b':', b':', ..]) => Some(Ptr::NULL),
            Some([b':', ..]) => self.take(),
            other => other.map(|_| Ptr::NULL),
        };
        let Some(value) = value else {
            OPTOPT.set(letter.into());
            let why = if takes_value { "option requires an argument" } else { "invalid option" };
            return self.refuse(&format!("{why} -- '{}'", char::from(letter)), takes_value);
        };
        OPTARG.set(value);
        letter.into()
    }

    /// `table` leads to C's `struct option`s, each of which is four words.
    fn long(&self, given: Ptr<i8>, table: Ptr<Ptr<i8>>, found: Ptr<i32>) -> i32 {
        self.take();
        let text = given.text();
        let name = text.split(|&byte| byte == b'=').next().unwrap_or_default();
        let names = (0..)
            .map(|index| (index, HEAP[table + 4 * index].get()))
            .take_while(|it| !it.1.is_null());
        let fitting = Vec::from_iter(names.filter(|it| it.1.text().starts_with(name)));
        let shown = String::from_utf8_lossy(name);
        let Some(&(index, _)) = fitting.iter().find(|it| fitting.len() == 1 || it.1.text() == name)
        else {
            return self.refuse(&format!("unrecognized option '--{shown}'"), false);
        };
        let entry = table + 4 * index;
        let attached = (name.len() < text.len()).then(|| given + name.len() + 1);
        let flag = HEAP[entry + 2].get().cast::<i32>();
        let value = HEAP[entry.part::<i32>(24)].get();
        match (HEAP[entry.part::<i32>(8)].get(), attached) {
            (0, Some(_)) => {
                return self
                    .refuse(&format!("option '--{shown}' doesn't allow an argument"), false);
            }
            (1, None) => match self.take() {
                Some(word) => OPTARG.set(word),
                None => {
                    return self.refuse(&format!("option '--{shown}' requires an argument"), true);
                }
            },
            _ => OPTARG.set(attached.unwrap_or_default()),
        }
        [(found, index), (flag, value)]
            .into_iter()
            .filter(|it| !it.0.is_null())
            .for_each(|(to, value)| HEAP[to].set(value));
        if flag.is_null() { value } else { 0 }
    }
}

pub fn getopt_long<T>(
    count: i32,
    all: Ptr<Ptr<i8>>,
    letters: impl Source,
    table: Ptr<T>,
    found: Ptr<i32>,
) -> i32 {
    let (words, rest) = (Words { count, all, letters: letters.text() }, LETTERS.take());
    OPTARG.set(Ptr::NULL);
    OPTIND.update(|it| it.max(1));
    match Some(rest).filter(|it| !it.is_null()).or_else(|| words.next_option().map(|word| word + 1))
    {
        None => -1,
        Some(word) if rest.is_null() && !table.is_null() && HEAP[word].get() == b'-' as i8 => {
            words.long(word + 1, table.cast(), found)
        }
        Some(letters) => words.short(letters),
    }
}

pub fn getopt(count: i32, all: Ptr<Ptr<i8>>, letters: impl Source) -> i32 {
    getopt_long(count, all, letters, Ptr::<u8>::NULL, Ptr::NULL)
}
