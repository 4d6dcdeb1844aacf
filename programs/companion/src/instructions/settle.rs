use anchor_lang::prelude::*;

use crate::errors::CompanionError;
use crate::lamports;
use crate::state::*;

#[derive(Accounts)]
pub struct Settle<'info> {
    pub config: Account<'info, Config>,
    #[account(mut)]
    pub treasury: AccountLoader<'info, Treasury>,
    #[account(constraint = approval.script == companion.load()?.script @ CompanionError::WrongAccount)]
    pub approval: Box<Account<'info, Approval>>,
    #[account(mut)]
    pub companion: AccountLoader<'info, Companion>,
    /// CHECK: The approval names it.
    #[account(mut, address = approval.terms.builder @ CompanionError::WrongAccount)]
    pub builder: UncheckedAccount<'info>,
    /// CHECK: The config names it. Left out, only the builder is paid, so no operator can stand in their way.
    #[account(mut, address = config.roles.payout @ CompanionError::WrongAccount)]
    pub payout: Option<UncheckedAccount<'info>>,
}

impl<'info> Settle<'info> {
    pub fn settle(&self) -> Result<()> {
        let (companion, treasury) = (&mut *self.companion.load_mut()?, &mut *self.treasury.load_mut()?);
        let paid = self.pay(&self.builder, companion.builder_owed)?;
        companion.builder_owed -= paid;
        treasury.builders_owed -= paid;

        if let Some(payout) = &self.payout {
            let kept = lamports::rent(8 + size_of::<Treasury>())? + treasury.builders_owed;
            self.pay(payout, self.treasury.get_lamports().saturating_sub(kept))?;
        }
        Ok(())
    }

    /// Returns what was paid: nothing, if `to` cannot receive it yet.
    fn pay(&self, to: &AccountInfo<'info>, amount: u64) -> Result<u64> {
        if !lamports::can_receive(to, amount)? {
            return Ok(0);
        }
        self.treasury.sub_lamports(amount)?;
        to.add_lamports(amount)?;
        Ok(amount)
    }
}
