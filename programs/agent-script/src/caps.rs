use anchor_lang::prelude::*;

pub const BPS: u16 = 10_000;

/// `bps` ten-thousandths of `amount`, rounded down.
pub fn share(amount: u64, bps: u16) -> u64 {
    let (whole, bps) = (u64::from(BPS), u64::from(bps));
    // Split, so that no product needs 128 bits.
    (amount / whole).saturating_mul(bps).saturating_add(amount % whole * bps / whole)
}

/// One figure for each of the pot's two assets.
#[derive(AnchorSerialize, AnchorDeserialize, Clone, Copy, Default, PartialEq, Eq)]
pub struct Amounts {
    /// Lamports, wrapped or not.
    pub sol: u64,
    /// Base units of the coin.
    pub coin: u64,
}

impl Amounts {
    /// Each figure less the other's, or 0.
    pub fn above(self, other: Self) -> Self {
        Self { sol: self.sol.saturating_sub(other.sol), coin: self.coin.saturating_sub(other.coin) }
    }
}

/// How fast a pot may fall. Both hold for SOL and for the coin, separately.
#[derive(AnchorSerialize, AnchorDeserialize, InitSpace, Clone, Copy)]
pub struct Caps {
    /// Basis points of the balance, in one step.
    pub step_bps: u16,
    /// Basis points of the balance plus the last day's spend, in any 24 hours.
    pub day_bps: u16,
}

impl Caps {
    /// The most that each asset may fall now, given what the last day spent.
    pub fn allowance(self, balance: Amounts, spent: Amounts) -> Amounts {
        let of = |balance: u64, spent: u64| {
            let today = share(balance.saturating_add(spent), self.day_bps).saturating_sub(spent);
            share(balance, self.step_bps).min(today)
        };
        Amounts { sol: of(balance.sol, spent.sol), coin: of(balance.coin, spent.coin) }
    }
}
