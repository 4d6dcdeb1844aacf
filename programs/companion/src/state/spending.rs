use agent_script::caps::Amounts;
use anchor_lang::prelude::*;

/// One more than a day has, so that any 24 hours lie within them.
const BUCKETS: u64 = 25;

/// What a pot spent in each of the last 25 clock hours. Hour `h` is in bucket `h % 25`.
#[zero_copy]
pub struct Spending {
    /// The latest hour that was written, counted from 1970.
    pub hour: u64,
    /// Lamports.
    pub sol: [u64; 25],
    /// Base units.
    pub coin: [u64; 25],
}

impl Spending {
    /// Empties the buckets that have left the window, and sums the rest. A clock that steps back frees nothing.
    pub fn roll_to(&mut self, now: i64) -> Amounts {
        let hour = self.hour.max(u64::try_from(now).unwrap_or(0) / 3600);
        for fresh in (self.hour + 1..=hour).take(BUCKETS as usize) {
            self.sol[bucket(fresh)] = 0;
            self.coin[bucket(fresh)] = 0;
        }
        self.hour = hour;
        Amounts { sol: self.sol.iter().sum(), coin: self.coin.iter().sum() }
    }

    pub fn add(&mut self, fall: Amounts) {
        self.sol[bucket(self.hour)] += fall.sol;
        self.coin[bucket(self.hour)] += fall.coin;
    }
}

fn bucket(hour: u64) -> usize {
    (hour % BUCKETS) as usize
}
