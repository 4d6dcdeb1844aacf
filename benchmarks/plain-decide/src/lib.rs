//! `decide` as a competent Anchor user writes it: the same bytes and checks, and no address derived.

use anchor_lang::prelude::*;

declare_id!("P1ainDecide11111111111111111111111111111111");

#[program]
pub mod plain_decide {
    use super::*;

    pub fn decide(ctx: Context<Decide>, decision: Decision) -> Result<()> {
        let Decision { option, size, until, seq, confidence, record_hash, bill } = decision;
        let now = Clock::get()?.unix_timestamp;
        let tail = &mut ctx.accounts.state.tail;
        require!(seq > tail.seq, DecideError::StaleDecision);
        require!(seq - tail.seq <= 65_536, DecideError::SeqTooFar);
        require!(until >= now, DecideError::UntilPassed);
        require!(until <= now + 600, DecideError::UntilTooFar);
        let (mark, version, decided_at, reserved) = (0xA6, 1, now, [0; 2]);
        *tail = Tail {
            mark,
            version,
            option,
            size,
            bill,
            until,
            decided_at,
            seq,
            confidence,
            reserved,
            record_hash,
        };
        Ok(())
    }
}

#[derive(Accounts)]
pub struct Decide<'info> {
    pub agent: Signer<'info>,
    /// CHECK: The state names it.
    pub mint: UncheckedAccount<'info>,
    #[account(mut, has_one = mint @ DecideError::WrongState, has_one = agent @ DecideError::NotTheAgentKey)]
    pub state: Account<'info, ScriptState>,
}

#[derive(AnchorSerialize, AnchorDeserialize)]
pub struct Decision {
    option: u8,
    size: u8,
    until: i64,
    seq: u32,
    confidence: u16,
    record_hash: [u8; 32],
    bill: u32,
}

#[account]
pub struct ScriptState {
    version: u8,
    reserved: [u8; 7],
    mint: Pubkey,
    agent: Pubkey,
    tail: Tail,
}

#[derive(AnchorSerialize, AnchorDeserialize, Clone)]
pub struct Tail {
    mark: u8,
    version: u8,
    option: u8,
    size: u8,
    bill: u32,
    until: i64,
    decided_at: i64,
    seq: u32,
    confidence: u16,
    reserved: [u8; 2],
    record_hash: [u8; 32],
}

#[error_code]
pub enum DecideError {
    NotTheAgentKey,
    StaleDecision,
    WrongState,
    UntilPassed,
    UntilTooFar,
    SeqTooFar,
}
