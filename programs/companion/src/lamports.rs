use agent_script::token;
use anchor_lang::prelude::*;
use anchor_lang::solana_program::program::{invoke, invoke_signed};

use crate::state::Signature;

pub fn rent(data_len: usize) -> Result<u64> {
    Ok(Rent::get()?.minimum_balance(data_len))
}

/// False where the runtime would fail the whole transaction over this payment.
pub fn can_receive(account: &AccountInfo, lamports: u64) -> Result<bool> {
    Ok(!account.executable && account.lamports() + lamports >= rent(account.data_len())?)
}

/// Brings an account up to `lamports`. Whatever a stranger sent there first only makes it cheaper.
pub fn top_up<'info>(payer: &AccountInfo<'info>, account: &AccountInfo<'info>, lamports: u64) -> Result<()> {
    let lacking = lamports.saturating_sub(account.lamports());
    if lacking > 0 {
        invoke(&token::pay(*payer.key, *account.key, lacking), &[payer.clone(), account.clone()])?;
    }
    Ok(())
}

/// Pays out of the pot or the creator's account, if `to` can receive it. Returns what was paid.
pub fn pay<'info>(
    from: &AccountInfo<'info>,
    signature: &Signature,
    to: &AccountInfo<'info>,
    lamports: u64,
) -> Result<u64> {
    if lamports == 0 || !can_receive(to, lamports)? {
        return Ok(0);
    }
    invoke_signed(
        &token::pay(*from.key, *to.key, lamports),
        &[from.clone(), to.clone()],
        &[&signature.seeds()],
    )?;
    Ok(lamports)
}
