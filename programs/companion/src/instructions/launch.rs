use agent_script::addresses::{POT_SEED, STATE_SEED};
use agent_script::caps::BPS;
use agent_script::token::{associated, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL};
use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::lamports;
use crate::state::*;

#[derive(Accounts)]
pub struct Launch<'info> {
    #[account(mut)]
    pub launcher: Signer<'info>,
    pub mint: Signer<'info>,
    #[account(constraint = !approval.revoked @ CompanionError::Revoked)]
    pub approval: Box<Account<'info, Approval>>,
    #[account(init, payer = launcher, space = 8 + size_of::<Companion>(), seeds = [COMPANION_SEED, mint.key.as_ref()], bump)]
    pub companion: AccountLoader<'info, Companion>,
    /// CHECK: By its seeds. It never holds data.
    #[account(mut, seeds = [CREATOR_SEED, mint.key.as_ref()], bump)]
    pub creator: UncheckedAccount<'info>,
    /// CHECK: Any address that can be written. One that cannot would fail every `split`.
    #[account(mut)]
    pub payee: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl Launch<'_> {
    pub fn launch(&mut self, pot_bps: u16, creator_bump: u8) -> Result<()> {
        require!(pot_bps <= BPS, CompanionError::InvalidShare);
        // pump.fun pays nothing small into an empty account.
        lamports::top_up(&self.launcher, &self.creator, lamports::rent(0)?)?;

        let mint = self.mint.key();
        let derive = |seed| Pubkey::find_program_address(&[seed, mint.as_ref()], &crate::ID);
        let companion = &mut *self.companion.load_init()?;
        companion.version = VERSION;
        companion.mint = mint;
        companion.script = self.approval.script;
        companion.launcher = self.launcher.key();
        companion.payee = self.payee.key();
        companion.pot_bps = pot_bps;
        (companion.creator, companion.creator_bump) = (self.creator.key(), creator_bump);
        (companion.state, companion.state_bump) = derive(STATE_SEED);
        (companion.pot, companion.pot_bump) = derive(POT_SEED);
        companion.pot_coin = associated(&companion.pot, &mint, &TOKEN_2022_PROGRAM);
        companion.pot_wsol = associated(&companion.pot, &WSOL, &TOKEN_PROGRAM);
        companion.launched_at = Clock::get()?.unix_timestamp;
        companion.last_spent_at = companion.launched_at;
        companion.note_rent()
    }
}
