use agent_script::caps::share;
use agent_script::token::{self, TOKEN_PROGRAM, WSOL};
use anchor_lang::prelude::*;
use anchor_lang::solana_program::program::invoke_signed;

use crate::errors::CompanionError;
use crate::lamports;
use crate::state::*;

#[derive(Accounts)]
pub struct Split<'info> {
    #[account(
        mut,
        has_one = creator @ CompanionError::WrongAccount,
        has_one = pot @ CompanionError::WrongAccount,
        has_one = payee @ CompanionError::WrongAccount,
    )]
    pub companion: AccountLoader<'info, Companion>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub creator: UncheckedAccount<'info>,
    /// CHECK: Any wrapped SOL account of the creator's, since PumpSwap pays into any. It need not exist.
    #[account(mut)]
    pub creator_wsol: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub payee: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
    /// CHECK: By its address.
    #[account(address = TOKEN_PROGRAM)]
    pub token_program: UncheckedAccount<'info>,
}

impl Split<'_> {
    pub fn split(&self) -> Result<()> {
        let companion = &mut *self.companion.load_mut()?;
        let retired = companion.retired == 1;
        require!(retired || companion.opened == 1, CompanionError::NotOpen);
        let creator = companion.creator_signer();
        self.unwrap(&creator)?;

        let fees = self.creator.lamports().saturating_sub(lamports::rent(0)? + companion.payee_owed);
        let pots_share = if retired { 0 } else { share(fees, companion.pot_bps) };
        let to_pot = lamports::pay(&self.creator, &creator, &self.pot, pots_share)?;
        let due = companion.payee_owed + fees - to_pot;
        let to_payee = lamports::pay(&self.creator, &creator, &self.payee, due)?;
        companion.payee_owed = due - to_payee;
        companion.fees_to_pot = companion.fees_to_pot.saturating_add(to_pot);
        companion.fees_to_payee = companion.fees_to_payee.saturating_add(to_payee);
        if retired {
            lamports::pay(&self.pot, &companion.pot_signer(), &self.payee, self.pot.lamports())?;
        }
        Ok(())
    }

    fn unwrap(&self, creator: &Signature) -> Result<()> {
        let Some(wrapped) = token::TokenAccount::read(&self.creator_wsol, &TOKEN_PROGRAM, &WSOL) else {
            return Ok(());
        };
        require!(wrapped.owner == self.creator.key(), CompanionError::WrongAccount);
        let close = token::close(self.creator_wsol.key(), self.creator.key(), TOKEN_PROGRAM);
        let accounts = [self.creator_wsol.to_account_info(), self.creator.to_account_info()];
        Ok(invoke_signed(&close, &accounts, &[&creator.seeds()])?)
    }
}
