use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::lamports;
use crate::state::*;

#[derive(Accounts)]
pub struct CloseLaunch<'info> {
    #[account(mut)]
    pub launcher: Signer<'info>,
    #[account(
        mut,
        close = launcher,
        has_one = launcher @ CompanionError::NotTheLauncher,
        has_one = mint @ CompanionError::WrongAccount,
        has_one = creator @ CompanionError::WrongAccount,
        has_one = pot @ CompanionError::WrongAccount,
    )]
    pub companion: AccountLoader<'info, Companion>,
    /// CHECK: The companion names it. Lamports alone do not make it exist.
    #[account(constraint = mint.data_is_empty() @ CompanionError::MintExists)]
    pub mint: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub creator: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
}

impl CloseLaunch<'_> {
    pub fn close_launch(&self) -> Result<()> {
        let companion = self.companion.load()?;
        lamports::pay(&self.creator, &companion.creator_signer(), &self.launcher, self.creator.lamports())?;
        lamports::pay(&self.pot, &companion.pot_signer(), &self.launcher, self.pot.lamports())?;
        Ok(())
    }
}
