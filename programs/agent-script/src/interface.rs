//! The call that the companion program makes of a script.

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;

use crate::caps::Amounts;

/// Anchor's, for an instruction named `companion_step`.
pub const COMPANION_STEP: [u8; 8] = [0x5e, 0x15, 0xaa, 0xa1, 0xf6, 0x6e, 0x15, 0x28];

/// What the companion tells a script, and holds it to afterwards.
#[derive(AnchorSerialize, AnchorDeserialize)]
pub struct StepTerms {
    /// The published agent key. If the header has another, the script replaces it and zeroes the tail.
    pub agent: Pubkey,
    /// Whether the tail's decision is to be spent. If not, the pot must not fall.
    pub spend: bool,
    /// Lamports that the treasury must gain.
    pub bill: u64,
    /// The pot before the step.
    pub balance: Amounts,
    /// What the pot has spent in the last day. Zero unless `spend`.
    pub spent: Amounts,
    /// The most that the pot may fall under the approved caps, the bill included.
    pub allowance: Amounts,
    /// Lamports that must stay in the pot's own account.
    pub pot_rent: u64,
    /// How many of the remaining accounts are a trade's. Holders' token accounts follow them.
    pub swap_accounts: u8,
}

/// The call, and its accounts. The first of `fixed` is the pot, which alone signs.
///
/// It is in this crate, which is compiled for speed, because the companion program is compiled for size.
#[inline(never)]
pub fn call<'a, 'info>(
    script: Pubkey,
    fixed: [&AccountInfo<'info>; 11],
    remaining: &[AccountInfo<'info>],
    terms: &StepTerms,
) -> Result<(Instruction, &'a [AccountInfo<'info>])> {
    let mut accounts = Vec::with_capacity(fixed.len() + remaining.len());
    accounts.extend(fixed.iter().copied().cloned());
    accounts.extend_from_slice(remaining);
    let metas = accounts.iter().map(|account| AccountMeta {
        pubkey: *account.key,
        // The runtime gives every mention of one account the same `AccountInfo`.
        is_signer: core::ptr::eq(account.key, fixed[0].key),
        is_writable: account.is_writable,
    });
    let mut data = Vec::with_capacity(COMPANION_STEP.len() + size_of::<StepTerms>());
    (COMPANION_STEP, terms).serialize(&mut data)?;
    // The heap frees nothing, so dropping the accounts would only cost.
    Ok((Instruction { program_id: script, accounts: metas.collect(), data }, accounts.leak()))
}
