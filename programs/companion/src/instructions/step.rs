use agent_script::addresses::same;
use agent_script::caps::{share, Amounts};
use agent_script::interface::{self, StepTerms};
use agent_script::state::{self as script_state, Header, Tail};
use agent_script::token::{ATA_PROGRAM, TOKEN_2022_PROGRAM, TOKEN_PROGRAM, WSOL};
use anchor_lang::prelude::*;
use anchor_lang::solana_program::program::invoke_signed_unchecked;

use crate::errors::CompanionError;
use crate::pot::Pot;
use crate::state::*;

/// The most of the pot's SOL that one bill takes.
const MAX_BILL_BPS: u16 = 100;

/// The remaining accounts are a trade's, then holders' token accounts.
#[event_cpi]
#[derive(Accounts)]
pub struct Step<'info> {
    pub sender: Signer<'info>,
    /// CHECK: `Config::read_current`.
    pub config: UncheckedAccount<'info>,
    #[account(has_one = script @ CompanionError::WrongAccount)]
    pub approval: Box<Account<'info, Approval>>,
    #[account(mut)]
    pub companion: AccountLoader<'info, Companion>,
    /// CHECK: The companion names it, like the next five.
    pub script: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot: UncheckedAccount<'info>,
    /// CHECK: The companion names it. Pass it as writable if the approval says so.
    pub mint: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub state: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot_coin: UncheckedAccount<'info>,
    /// CHECK: The companion names it.
    #[account(mut)]
    pub pot_wsol: UncheckedAccount<'info>,
    #[account(mut)]
    pub treasury: AccountLoader<'info, Treasury>,
    /// CHECK: By its address.
    #[account(address = WSOL)]
    pub wsol_mint: UncheckedAccount<'info>,
    pub system_program: Program<'info, System>,
    /// CHECK: By its address.
    #[account(address = TOKEN_PROGRAM)]
    pub token_program: UncheckedAccount<'info>,
    /// CHECK: By its address.
    #[account(address = TOKEN_2022_PROGRAM)]
    pub token_2022_program: UncheckedAccount<'info>,
    /// CHECK: By its address.
    #[account(address = ATA_PROGRAM)]
    pub associated_token_program: UncheckedAccount<'info>,
}

impl<'info> Step<'info> {
    fn validate(&self, companion: &Companion) -> Result<()> {
        let given = [&self.script, &self.pot, &self.mint, &self.state, &self.pot_coin, &self.pot_wsol];
        let Companion { script, pot, mint, state, pot_coin, pot_wsol, .. } = companion;
        require!(
            given
                .iter()
                .zip([script, pot, mint, state, pot_coin, pot_wsol])
                .all(|(account, key)| same(account.key, key)),
            CompanionError::WrongAccount
        );
        require!(companion.retired == 0, CompanionError::Retired);
        require!(companion.opened == 1, CompanionError::NotOpen);
        require!(!self.approval.revoked, CompanionError::Revoked);
        Ok(())
    }

    /// So that a stranger cannot have a script spend a decision on accounts that leave it nothing to do.
    fn validate_spending(&self, keeper: &Pubkey, remaining: usize, swap_accounts: usize) -> Result<()> {
        let terms = &self.approval.terms;
        require!(terms.holders_per_step == 0 || self.sender.key == keeper, CompanionError::NotTheKeeper);
        require!(
            terms.swap_accounts == (swap_accounts > 0)
                && (self.mint.is_writable || !terms.mint_writable)
                && remaining.checked_sub(swap_accounts).is_some_and(|n| n <= terms.holders_per_step.into()),
            CompanionError::WrongRemainingAccounts
        );
        Ok(())
    }

    pub fn step(&self, remaining: &[AccountInfo<'info>], swap_accounts: u8) -> Result<()> {
        // Held across the call, which is safe: a script can neither write this account nor call back.
        let companion = &mut *self.companion.load_mut()?;
        self.validate(companion)?;
        let (keeper, agent) = Config::read_current(&self.config)?;
        let now = Clock::get()?.unix_timestamp;

        // Whether the key has changed is read from our own record, not from the script's header.
        let same_key = same(&companion.agent, &agent);
        let tail = if same_key { self.read_state(agent)? } else { Tail::default() };
        if !same_key {
            (companion.agent, companion.last_seq) = (agent, 0);
        }
        let spend = self.approval.terms.has_agent() && tail.stands(now);
        if spend {
            require!(tail.seq > companion.last_seq, CompanionError::AlreadySpent);
            self.validate_spending(&keeper, remaining.len(), swap_accounts.into())?;
        }
        // A hold has no use for them, and each one costs.
        let (remaining, swap_accounts) = if spend { (remaining, swap_accounts) } else { (&[][..], 0) };

        let before = self.read_pot(companion)?;
        let (balance, mut spent, mut allowance) = (before.balance, Amounts::default(), Amounts::default());
        if spend {
            spent = companion.spending.roll_to(now);
            allowance = self.approval.terms.caps.allowance(balance, spent);
        }
        let bill = u64::from(tail.bill).min(share(balance.sol, MAX_BILL_BPS)).min(allowance.sol);
        let pot_rent = companion.pot_rent;
        let terms = StepTerms { agent, spend, bill, balance, spent, allowance, pot_rent, swap_accounts };

        let treasury_due = self.treasury.get_lamports() + bill;
        self.call_script(&companion.pot_signer(), &terms, remaining)?;

        let after = self.read_pot(companion)?;
        self.check_tail(tail, &terms)?;
        require!(self.treasury.get_lamports() == treasury_due, CompanionError::WrongBill);
        let fall = after.fall_since(&before)?;
        self.check_caps(fall, &terms)?;
        if spend {
            // The bill counts even when a sale's proceeds hide it.
            companion.spending.add(Amounts { sol: fall.sol.max(bill), ..fall });
            self.book(companion, &tail, &terms, after.balance, now)?;
        }
        Ok(())
    }

    fn read_pot(&self, companion: &Companion) -> Result<Pot> {
        Pot::read(companion, &self.pot, &self.pot_coin, &self.pot_wsol)
    }

    /// The tail, once the rest of the state is seen to be in order.
    fn read_state(&self, agent: Pubkey) -> Result<Tail> {
        let whole = same(self.state.owner, self.script.key)
            && self.state.data_len() == self.approval.terms.state_len();
        let mut data = self.state.try_borrow_mut_data()?;
        let state = script_state::parts(&mut data).filter(|state| {
            whole
                && *state.discriminator == script_state::DISCRIMINATOR
                && *state.header == Header::new(self.mint.key(), agent)
        });
        Ok(*state.ok_or(CompanionError::StateTampered)?.tail)
    }

    /// The pot signs, and nobody else: not the sender, and no signer among the remaining accounts.
    fn call_script(
        &self,
        pot: &Signature,
        terms: &StepTerms,
        remaining: &[AccountInfo<'info>],
    ) -> Result<()> {
        let fixed: [&AccountInfo; 11] = [
            &self.pot,
            &self.mint,
            &self.state,
            &self.pot_coin,
            &self.pot_wsol,
            self.treasury.as_ref(),
            &self.wsol_mint,
            &self.system_program,
            &self.token_program,
            &self.token_2022_program,
            &self.associated_token_program,
        ];
        let (call, infos) = interface::call(self.script.key(), fixed, remaining, terms)?;
        Ok(invoke_signed_unchecked(&call, infos, &[&pot.seeds()])?)
    }

    fn check_tail(&self, before: Tail, terms: &StepTerms) -> Result<()> {
        let after = self.read_state(terms.agent)?;
        if terms.spend {
            require!(after == Tail { mark: 0, ..before }, CompanionError::DecisionNotCleared);
        } else {
            require!(after == before, CompanionError::TailTampered);
        }
        Ok(())
    }

    fn check_caps(&self, fall: Amounts, terms: &StepTerms) -> Result<()> {
        let within = |limit| fall.above(limit) == Amounts::default();
        if within(terms.allowance) {
            return Ok(());
        }
        require!(terms.spend, CompanionError::SpentWithoutDecision);
        let step_cap = self.approval.terms.caps.allowance(terms.balance, Amounts::default());
        require!(within(step_cap), CompanionError::StepCapExceeded);
        err!(CompanionError::DayCapExceeded)
    }

    fn book(
        &self,
        companion: &mut Companion,
        tail: &Tail,
        terms: &StepTerms,
        after: Amounts,
        now: i64,
    ) -> Result<()> {
        let builders_share = share(terms.bill, self.approval.terms.builder_bps);
        companion.builder_owed += builders_share;
        self.treasury.load_mut()?.builders_owed += builders_share;
        companion.last_seq = tail.seq;
        companion.last_spent_at = now;
        companion.receipts += 1;
        let receipt = Receipt {
            version: VERSION,
            number: companion.receipts,
            mint: companion.mint,
            agent: terms.agent,
            seq: tail.seq,
            option: tail.option,
            size: tail.size,
            record_hash: tail.record_hash,
            bill: terms.bill,
            time: now,
            before: terms.balance,
            after,
        };
        receipt.emit(&self.event_authority)
    }
}
