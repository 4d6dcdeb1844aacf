use core::cell::RefMut;

use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke_unchecked;

use crate::addresses::{is_derived, same, COMPANION_PROGRAM, POT_SEED, STATE_SEED};
use crate::caps::{Amounts, Caps};
use crate::errors::ScriptError;
use crate::interface::StepTerms;
use crate::state::{self, Header, Tail};
use crate::token::{self, TokenAccount, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL};
use crate::trade::Market;

/// What the model chose. A code or a level that the script does not know should do nothing.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The option's code in agent.json. Never 0: a hold does not reach the script's own function.
    pub option: u8,
    /// The size level, from 0.
    pub size: u8,
}

/// What a script compiles in.
pub struct Script {
    pub id: Pubkey,
    pub caps: Caps,
    /// The builder's own bytes of state.
    pub state_bytes: usize,
    pub act: fn(&mut Step, Choice) -> Result<()>,
}

/// The accounts of `companion_step`, in order. The companion has checked them all by the time the pot signs.
pub struct StepAccounts<'a, 'info> {
    pub pot: &'a AccountInfo<'info>,
    pub mint: &'a AccountInfo<'info>,
    pub state: &'a AccountInfo<'info>,
    pub pot_coin: &'a AccountInfo<'info>,
    pub pot_wsol: &'a AccountInfo<'info>,
    pub treasury: &'a AccountInfo<'info>,
    /// Those, the programs, and the remaining accounts: whatever a call may name.
    pub all: Vec<AccountInfo<'info>>,
    pub remaining: &'a [AccountInfo<'info>],
}

/// The pot, during one spent decision. Every helper cuts its amount to what the caps leave.
pub struct Step<'a, 'info> {
    pub(crate) accounts: StepAccounts<'a, 'info>,
    pub(crate) swap_accounts: &'a [AccountInfo<'info>],
    pub(crate) market: Option<Market>,
    holders: &'a [AccountInfo<'info>],
    pot_rent: u64,
    /// Lamports in the pot and its wrapped SOL account that are rent.
    rent: u64,
    /// The least that the pot may hold when the step ends.
    floor: Amounts,
}

impl Script {
    /// The first half of `companion_step`: keeps the header, and clears the decision if there is one to spend.
    pub fn take_decision(
        &self,
        pot: &AccountInfo,
        mint: &Pubkey,
        state: &AccountInfo,
        terms: &StepTerms,
    ) -> Result<Option<Choice>> {
        let is_mints = |address, seed| is_derived(address, [seed, mint.as_ref()], &COMPANION_PROGRAM);
        require!(pot.is_signer && is_mints(pot.key, POT_SEED), ScriptError::NotThePot);
        // Another script is lent its own coin's pot, but that coin's state is not ours.
        require!(same(state.owner, &self.id) && is_mints(state.key, STATE_SEED), ScriptError::WrongState);
        let mut data = state.try_borrow_mut_data()?;
        let state = state::parts(&mut data)
            .filter(|state| state.own.len() == self.state_bytes)
            .ok_or(ScriptError::WrongStateSize)?;
        if !same(&state.header.agent, &terms.agent) {
            *state.discriminator = state::DISCRIMINATOR;
            *state.header = Header::new(*mint, terms.agent);
            *state.tail = Tail::default();
        }
        if !terms.spend {
            return Ok(None);
        }
        state.tail.mark = 0;
        Ok(Some(Choice { option: state.tail.option, size: state.tail.size }))
    }

    /// The second half: pays the bill, and hands the pot to the builder's function.
    pub fn spend(&self, choice: Choice, accounts: StepAccounts, terms: &StepTerms) -> Result<()> {
        let (swap_accounts, holders) = accounts
            .remaining
            .split_at_checked(terms.swap_accounts.into())
            .ok_or(ScriptError::MissingSwapAccounts)?;
        let approved = terms.balance.above(terms.allowance);
        let compiled = terms.balance.above(self.caps.allowance(terms.balance, terms.spent));
        let mut step = Step {
            swap_accounts,
            market: None,
            holders,
            pot_rent: terms.pot_rent,
            rent: accounts.pot.lamports() + accounts.pot_wsol.lamports() - terms.balance.sol,
            floor: Amounts { sol: approved.sol.max(compiled.sol), coin: approved.coin.max(compiled.coin) },
            accounts,
        };
        step.pay(*step.accounts.treasury.key, terms.bill)?;
        if choice.option == 0 {
            return Ok(());
        }
        (self.act)(&mut step, choice)
    }
}

impl Step<'_, '_> {
    /// What the pot holds now.
    pub fn balance(&self) -> Amounts {
        let lamports = self.accounts.pot.lamports() + self.accounts.pot_wsol.lamports();
        Amounts { sol: lamports.saturating_sub(self.rent), coin: token::amount(self.accounts.pot_coin) }
    }

    /// What may still leave the pot. Whatever it gained during this step may leave too.
    pub fn allowance(&self) -> Amounts {
        self.balance().above(self.floor)
    }

    /// Burns coins, and returns how many. It needs `mintWritable`.
    pub fn burn(&mut self, coins: u64) -> Result<u64> {
        let StepAccounts { pot, pot_coin, mint, .. } = self.accounts;
        let coins = coins.min(self.allowance().coin);
        if coins > 0 {
            self.invoke(&token::burn(*pot_coin.key, *mint.key, *pot.key, coins))?;
        }
        Ok(coins)
    }

    /// The balances of the holders that the keeper passed for `holdings`, in base units.
    pub fn holders(&self) -> Result<Vec<u64>> {
        let read = |holder| TokenAccount::read(holder, &TOKEN_2022_PROGRAM, self.accounts.mint.key);
        self.holders.iter().map(|holder| Ok(read(holder).ok_or(ScriptError::NotAHolder)?.amount)).collect()
    }

    /// Sends coins to the holder at that index of [`Step::holders`], and returns how many.
    pub fn give(&mut self, holder: usize, coins: u64) -> Result<u64> {
        let StepAccounts { pot, pot_coin, mint, .. } = self.accounts;
        let holder = self.holders.get(holder).ok_or(ScriptError::NotAHolder)?;
        let coins = coins.min(self.allowance().coin);
        if coins > 0 {
            self.invoke(&token::transfer(*pot_coin.key, *holder.key, *mint.key, *pot.key, coins))?;
        }
        Ok(coins)
    }

    /// The builder's own `stateBytes`, zero at first.
    pub fn state(&mut self) -> RefMut<'_, [u8]> {
        let data = self.accounts.state.data.borrow_mut();
        RefMut::map(data, |data| state::parts(data).map_or(&mut [][..], |state| state.own))
    }

    pub(crate) fn pay(&mut self, to: Pubkey, lamports: u64) -> Result<()> {
        if lamports > 0 {
            self.unwrap_for(lamports)?;
            self.invoke(&token::pay(*self.accounts.pot.key, to, lamports))?;
        }
        Ok(())
    }

    /// Unwraps all the pot's wrapped SOL, if it has under `lamports` of the plain kind.
    pub(crate) fn unwrap_for(&mut self, lamports: u64) -> Result<()> {
        let (pot, wsol) = (*self.accounts.pot.key, *self.accounts.pot_wsol.key);
        if self.accounts.pot.lamports().saturating_sub(self.pot_rent) < lamports {
            self.invoke(&token::close(wsol, pot, TOKEN_PROGRAM))?;
            self.invoke(&token::create(pot, wsol, pot, WSOL, TOKEN_PROGRAM))?;
        }
        Ok(())
    }

    /// Only [`Step::state`] lends out account data, and it borrows the step, so nothing is borrowed here.
    pub(crate) fn invoke(&mut self, instruction: &Instruction) -> Result<()> {
        Ok(invoke_unchecked(instruction, &self.accounts.all)?)
    }
}
