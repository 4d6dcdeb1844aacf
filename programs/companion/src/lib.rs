//! Holds a pump.fun coin's creator fees in a pot, and lets the coin's script spend them only within its caps.

use anchor_lang::prelude::*;

mod errors;
mod instructions;
mod lamports;
mod loader;
mod pot;
mod state;

use instructions::*;
use state::{Roles, Terms};

declare_id!(agent_script::addresses::COMPANION_PROGRAM);

#[program]
pub mod companion {
    use super::*;

    /// Writes the config, once. The program's upgrade authority signs.
    pub fn initialize(ctx: Context<Initialize>, roles: Roles, agent: Pubkey) -> Result<()> {
        ctx.accounts.initialize(roles, agent)
    }

    /// Replaces the admin, the keeper's key and the payout wallet.
    pub fn set_roles(ctx: Context<SetRoles>, roles: Roles) -> Result<()> {
        ctx.accounts.set_roles(roles)
    }

    /// Publishes a new agent key. No decision of an earlier key is spent afterwards.
    pub fn replace_agent(ctx: Context<ReplaceAgent>, agent: Pubkey) -> Result<()> {
        ctx.accounts.replace_agent(agent)
    }

    /// Approves a script that can never change, on terms that can never change.
    pub fn approve(ctx: Context<Approve>, terms: Terms) -> Result<()> {
        ctx.accounts.approve(terms)
    }

    /// Stops a script's launches and steps, or lets them go on.
    pub fn set_revoked(ctx: Context<SetRevoked>, revoked: bool) -> Result<()> {
        ctx.accounts.set_revoked(revoked)
    }

    /// Binds a mint to an approval, and fixes who gets its creator fees.
    pub fn launch(ctx: Context<Launch>, pot_bps: u16) -> Result<()> {
        ctx.accounts.launch(pot_bps, ctx.bumps.creator)
    }

    /// Undoes a launch whose coin was never created.
    pub fn close_launch(ctx: Context<CloseLaunch>) -> Result<()> {
        ctx.accounts.close_launch()
    }

    /// Checks the new coin, creates the state and the pot's accounts, and runs a holding step.
    pub fn open(ctx: Context<Open>) -> Result<()> {
        ctx.accounts.open()
    }

    /// Has the script spend the standing decision or hold, and checks what it did.
    pub fn step<'info>(ctx: Context<'info, Step<'info>>, swap_accounts: u8) -> Result<()> {
        ctx.accounts.step(ctx.remaining_accounts, swap_accounts)
    }

    /// Shares the creator fees that have been collected between the pot and the payee.
    pub fn split(ctx: Context<Split>) -> Result<()> {
        ctx.accounts.split()
    }

    /// Pays the builder their share of one coin's bills, and the operator all that no builder is owed.
    pub fn settle(ctx: Context<Settle>) -> Result<()> {
        ctx.accounts.settle()
    }

    /// Ends a companion that was revoked or left idle: its coins burn and its SOL goes to the payee.
    pub fn retire(ctx: Context<Retire>) -> Result<()> {
        ctx.accounts.retire()
    }
}
