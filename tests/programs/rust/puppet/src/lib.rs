//! A hostile script. A test writes a plan into its own bytes of state, and each step does just what that says.
//! With no plan it is honest, and has no options.

use agent_script::caps::Caps;
use agent_script::decide::{self, Decision};
use agent_script::interface::StepTerms;
use agent_script::state;
use agent_script::step::{Script, StepAccounts};
use anchor_lang::prelude::*;
use anchor_lang::solana_program::instruction::Instruction;
use anchor_lang::solana_program::program::invoke;

const PLAN_BYTES: usize = 1024;

/// Accounts are given by their index among the step's.
#[derive(AnchorDeserialize)]
enum Move {
    Call { program: u8, accounts: Vec<(u8, bool, bool)>, data: Vec<u8> },
    Write { account: u8, at: u16, bytes: Vec<u8> },
    Resize { account: u8, len: u16 },
}

anchor_lang::solana_program::entrypoint!(run);

fn run<'a>(
    id: &Pubkey,
    accounts: &'a [AccountInfo<'a>],
    data: &[u8],
) -> std::result::Result<(), ProgramError> {
    let (discriminator, mut arguments) = data.split_at(8);
    if discriminator == decide::DISCRIMINATOR {
        let decision = Decision::deserialize(&mut arguments)?;
        return Ok(decide::handle(&Signer::try_from(&accounts[0])?, &accounts[1], &accounts[2], &decision)?);
    }
    let [pot, mint, state, pot_coin, pot_wsol, treasury, _, _, _, _, _, remaining @ ..] = accounts else {
        return Err(ProgramError::NotEnoughAccountKeys);
    };
    let plan = state::parts(&mut state.data.borrow_mut()).map_or(vec![], |state| state.own.to_vec());
    if let Some(moves) = Option::<Vec<Move>>::deserialize(&mut &plan[..])? {
        return moves.into_iter().try_for_each(|one| make(one, accounts));
    }
    let caps = Caps { step_bps: 10_000, day_bps: 10_000 };
    let honest = Script { id: *id, caps, state_bytes: PLAN_BYTES, act: |_, _| Ok(()) };
    let terms = StepTerms::deserialize(&mut arguments)?;
    let Some(choice) = honest.take_decision(pot, mint.key, state, &terms)? else {
        return Ok(());
    };
    let accounts =
        StepAccounts { pot, mint, state, pot_coin, pot_wsol, treasury, all: accounts.to_vec(), remaining };
    Ok(honest.spend(choice, accounts, &terms)?)
}

fn make(one: Move, all: &[AccountInfo]) -> std::result::Result<(), ProgramError> {
    let at_index = |index: u8| &all[usize::from(index)];
    match one {
        Move::Call { program, accounts, data } => {
            let metas = accounts.into_iter().map(|(index, is_signer, is_writable)| AccountMeta {
                pubkey: *at_index(index).key,
                is_signer,
                is_writable,
            });
            invoke(&Instruction { program_id: *at_index(program).key, accounts: metas.collect(), data }, all)
        }
        Move::Write { account, at, bytes } => {
            at_index(account).data.borrow_mut()[at.into()..][..bytes.len()].copy_from_slice(&bytes);
            Ok(())
        }
        Move::Resize { account, len } => at_index(account).resize(len.into()),
    }
}
