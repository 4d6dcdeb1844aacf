use agent_script::addresses::POT_SEED;
use agent_script::token::TokenAccount;
use anchor_lang::prelude::*;

use super::{Spending, CREATOR_SEED};
use crate::lamports;

/// One coin's companion, at `["companion", mint]`.
#[account(zero_copy)]
pub struct Companion {
    pub version: u8,
    /// 1 once `open` has run, else 0.
    pub opened: u8,
    /// 1 once `retire` has run, else 0.
    pub retired: u8,
    pub pot_bump: u8,
    pub creator_bump: u8,
    pub state_bump: u8,
    /// The pot's share of creator fees, in basis points. The payee gets the rest.
    pub pot_bps: u16,
    pub mint: Pubkey,
    pub script: Pubkey,
    pub launcher: Pubkey,
    pub payee: Pubkey,
    /// The agent key that the last step gave the script. All zero before `open`.
    pub agent: Pubkey,
    /// This and the next four are derived from the mint. They are kept so that no step searches for them.
    pub pot: Pubkey,
    pub pot_coin: Pubkey,
    pub pot_wsol: Pubkey,
    pub state: Pubkey,
    pub creator: Pubkey,
    /// It means nothing unless `opened`.
    pub opened_slot: u64,
    /// Unix seconds.
    pub launched_at: i64,
    /// Unix seconds of the last spent decision; `launched_at` until there is one.
    pub last_spent_at: i64,
    /// How many receipts there are, which is also the last one's number.
    pub receipts: u64,
    /// Lamports of the pot's own account that are rent, at the rate of `launch` and then of `open`.
    pub pot_rent: u64,
    /// The same for its wrapped SOL account.
    pub wsol_rent: u64,
    /// Lamports in the creator's account that the payee could not receive yet.
    pub payee_owed: u64,
    /// Lamports in the treasury that are the builder's.
    pub builder_owed: u64,
    /// Lamports of creator fees that `split` has paid to the pot, in all.
    pub fees_to_pot: u64,
    /// The same for the payee.
    pub fees_to_payee: u64,
    pub spending: Spending,
    /// The last `seq` that was spent under `agent`; 0 if none was.
    pub last_seq: u32,
    pub reserved: [u8; 60],
}

const _: () = assert!(size_of::<Companion>() == 880);

impl Companion {
    pub fn note_rent(&mut self) -> Result<()> {
        self.pot_rent = lamports::rent(0)?;
        self.wsol_rent = lamports::rent(size_of::<TokenAccount>())?;
        Ok(())
    }

    pub fn pot_signer(&self) -> Signature {
        Signature { seed: POT_SEED, mint: self.mint, bump: [self.pot_bump] }
    }

    pub fn creator_signer(&self) -> Signature {
        Signature { seed: CREATOR_SEED, mint: self.mint, bump: [self.creator_bump] }
    }

    pub fn state_signer(&self) -> Signature {
        Signature { seed: agent_script::addresses::STATE_SEED, mint: self.mint, bump: [self.state_bump] }
    }
}

/// The power to sign for one of a mint's addresses. It is a copy, so no account stays borrowed during a call.
pub struct Signature {
    seed: &'static [u8],
    mint: Pubkey,
    bump: [u8; 1],
}

impl Signature {
    pub fn seeds(&self) -> [&[u8]; 3] {
        [self.seed, self.mint.as_ref(), &self.bump]
    }
}
