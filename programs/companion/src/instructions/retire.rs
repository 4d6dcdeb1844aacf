use agent_script::token::{self, TOKEN_2022_PROGRAM, TOKEN_PROGRAM};
use anchor_lang::prelude::*;
use anchor_lang::solana_program::program::invoke_signed_unchecked;

use crate::errors::CompanionError;
use crate::lamports;
use crate::state::*;

const DAY_SECS: i64 = 86_400;
const REVOKED_SECS: i64 = 7 * DAY_SECS;
const IDLE_SECS: i64 = 90 * DAY_SECS;

#[derive(Accounts)]
pub struct Retire<'info> {
    pub launcher: Signer<'info>,
    #[account(constraint = approval.script == companion.load()?.script @ CompanionError::WrongAccount)]
    pub approval: Box<Account<'info, Approval>>,
    #[account(
        mut,
        has_one = launcher @ CompanionError::NotTheLauncher,
        has_one = mint @ CompanionError::WrongAccount,
        has_one = pot @ CompanionError::WrongAccount,
        has_one = pot_coin @ CompanionError::WrongAccount,
        has_one = pot_wsol @ CompanionError::WrongAccount,
        has_one = payee @ CompanionError::WrongAccount,
    )]
    pub companion: AccountLoader<'info, Companion>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub mint: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot_coin: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot_wsol: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub payee: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
    /// CHECK: By its address.
    #[account(address = TOKEN_PROGRAM)]
    pub token_program: UncheckedAccount<'info>,
    /// CHECK: By its address.
    #[account(address = TOKEN_2022_PROGRAM)]
    pub token_2022_program: UncheckedAccount<'info>,
}

impl Retire<'_> {
    fn validate(&self, companion: &Companion) -> Result<()> {
        require!(companion.retired == 0, CompanionError::Retired);
        let now = Clock::get()?.unix_timestamp;
        let long_revoked = self.approval.revoked && now - self.approval.revoked_at >= REVOKED_SECS;
        require!(long_revoked || now - companion.last_spent_at >= IDLE_SECS, CompanionError::TooSoonToRetire);
        Ok(())
    }

    pub fn retire(&self) -> Result<()> {
        let companion = &mut *self.companion.load_mut()?;
        self.validate(companion)?;
        companion.retired = 1;

        let (pot, signature) = (self.pot.key(), companion.pot_signer());
        // None of these calls names the companion's account, which is the only one borrowed.
        let (accounts, signers) = (self.to_account_infos(), [&signature.seeds()[..]]);
        let as_pot = |call| invoke_signed_unchecked(&call, &accounts, &signers);
        // A companion that was never opened may have neither token account.
        if *self.pot_coin.owner == TOKEN_2022_PROGRAM {
            as_pot(token::burn(self.pot_coin.key(), self.mint.key(), pot, token::amount(&self.pot_coin)))?;
            as_pot(token::close(self.pot_coin.key(), pot, TOKEN_2022_PROGRAM))?;
        }
        if *self.pot_wsol.owner == TOKEN_PROGRAM {
            as_pot(token::close(self.pot_wsol.key(), pot, TOKEN_PROGRAM))?;
        }
        lamports::pay(&self.pot, &signature, &self.payee, self.pot.lamports())?;
        Ok(())
    }
}
