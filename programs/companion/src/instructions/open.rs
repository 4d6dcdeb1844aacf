use agent_script::addresses::is_derived;
use agent_script::pump::{create_volume_accumulator, Curve, PUMP_PROGRAM, SWAP_PROGRAM};
use agent_script::token::{self, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL};
use anchor_lang::prelude::*;
use anchor_lang::solana_program::program::{invoke, invoke_signed};
use anchor_lang::solana_program::system_instruction::{allocate, assign};

use super::step::*;
use crate::errors::CompanionError;
use crate::lamports;

#[derive(Accounts)]
pub struct Open<'info> {
    #[account(mut)]
    pub payer: Signer<'info>,
    pub step: Step<'info>,
    /// CHECK: `Curve::read`.
    pub curve: UncheckedAccount<'info>,
    /// CHECK: By pump.fun.
    #[account(mut)]
    pub curve_volume: UncheckedAccount<'info>,
    /// CHECK: By pump.fun.
    pub pump_event_authority: UncheckedAccount<'info>,
    /// CHECK: By its address.
    #[account(address = PUMP_PROGRAM)]
    pub pump_program: UncheckedAccount<'info>,
    /// CHECK: By PumpSwap.
    #[account(mut)]
    pub pool_volume: UncheckedAccount<'info>,
    /// CHECK: By PumpSwap.
    pub swap_event_authority: UncheckedAccount<'info>,
    /// CHECK: By its address.
    #[account(address = SWAP_PROGRAM)]
    pub swap_program: UncheckedAccount<'info>,
}

impl Open<'_> {
    fn validate(&self) -> Result<()> {
        let companion = self.step.companion.load()?;
        require!(companion.opened == 0, CompanionError::AlreadyOpen);
        let curve = Curve::read(&self.curve, &companion.mint)
            .filter(|curve| curve.is_ordinary() && *self.step.mint.owner == TOKEN_2022_PROGRAM)
            .ok_or(CompanionError::NotAnOrdinaryCurve)?;
        require!(curve.creator == companion.creator, CompanionError::WrongCreator);
        Ok(())
    }

    pub fn open(&self) -> Result<()> {
        self.validate()?;
        self.create_state()?;
        self.create_pot()?;
        {
            let mut companion = self.step.companion.load_mut()?;
            companion.opened = 1;
            companion.opened_slot = Clock::get()?.slot;
            companion.note_rent()?;
        }
        self.step.step(&[], 0)
    }

    /// In three moves, because `create_account` refuses an address that a stranger has funded.
    fn create_state(&self) -> Result<()> {
        let (state, len) = (&self.step.state, self.step.approval.terms.state_len());
        let signature = self.step.companion.load()?.state_signer();
        lamports::top_up(&self.payer, state, lamports::rent(len)?)?;
        for call in [allocate(state.key, len as u64), assign(state.key, self.step.script.key)] {
            invoke_signed(&call, &[state.to_account_info()], &[&signature.seeds()])?;
        }
        Ok(())
    }

    /// Every account that the pot will trade with, so that no rent ever counts against its caps.
    fn create_pot(&self) -> Result<()> {
        let (payer, step, accounts) = (self.payer.key(), &self.step, self.to_account_infos());
        let pot = step.pot.key();
        // Paid in full, so that a seed which came first stays whole.
        invoke(&token::pay(payer, pot, lamports::rent(0)?), &accounts)?;
        invoke(
            &token::create(payer, step.pot_coin.key(), pot, step.mint.key(), TOKEN_2022_PROGRAM),
            &accounts,
        )?;
        invoke(&token::create(payer, step.pot_wsol.key(), pot, WSOL, TOKEN_PROGRAM), &accounts)?;
        for (program, volume, events) in [
            (PUMP_PROGRAM, &self.curve_volume, &self.pump_event_authority),
            (SWAP_PROGRAM, &self.pool_volume, &self.swap_event_authority),
        ] {
            // Anyone can create it first, but no other account may stand in for it.
            let seeds = [b"user_volume_accumulator", pot.as_ref()];
            if *volume.owner != program || !is_derived(volume.key, seeds, &program) {
                invoke(
                    &create_volume_accumulator(program, payer, pot, volume.key(), events.key()),
                    &accounts,
                )?;
            }
        }
        Ok(())
    }
}
