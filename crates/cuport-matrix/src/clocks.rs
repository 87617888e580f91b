//! The fake clocks under which a program is run again, to see what depends on the time.

use cuport_data::Clock;

/// Two start times, in microseconds since 1970. They differ in each field of a date, in any time
/// zone.
const STARTS: [u64; 2] = [1_234_567_890_123_456, 1_339_417_025_654_321];

/// A clock for each start time that moves by about a millisecond at each reading.
pub(crate) const QUICK: [Clock; 2] = [
    Clock { start: STARTS[0], step: 1_001, is_total: true },
    Clock { start: STARTS[1], step: 1_001, is_total: true },
];
/// A clock whose steps are long enough to show in a program that counts whole seconds.
pub(crate) const SLOW: Clock = Clock { start: STARTS[1], step: 7_345_678, is_total: true };
