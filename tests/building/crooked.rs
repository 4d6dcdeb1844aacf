//! A script whose faults no declaration could cause. Its caps are 5% a step and 20% a day.

use agent_script::prelude::*;
use agent_script::{interface::StepTerms, state, step::*, token};
use anchor_lang::solana_program::{instruction::Instruction, program::invoke};

declare_id!("Crooked111111111111111111111111111111111111");
anchor_lang::solana_program::entrypoint!(run);

const SCRIPT: Script =
    Script { id: ID_CONST, caps: Caps { step_bps: 500, day_bps: 2000 }, state_bytes: 1, act };

fn act(step: &mut Step, choice: Choice) -> Result<()> {
    match choice.option {
        3 => step.state()[0] += 1,
        4 => drop(step.burn(1000 / (u64::from(choice.size) + 1))?),
        5 => return err!(ErrorCode::RequireViolated),
        _ => {}
    }
    Ok(())
}

fn run<'a>(_: &Pubkey, all: &'a [AccountInfo<'a>], data: &[u8]) -> std::result::Result<(), ProgramError> {
    if let [_, _, state] = all {
        // A `decide` that never asks who signed.
        let mut bytes = state.data.borrow_mut();
        let tail = state::parts(&mut bytes).unwrap().tail;
        (tail.mark, tail.version, tail.option, tail.size) = (state::STANDING, 1, data[8], data[9]);
        tail.until = i64::from_le_bytes(data[10..18].try_into().unwrap());
        tail.seq = u32::from_le_bytes(data[18..22].try_into().unwrap());
        return Ok(());
    }
    let [pot, mint, state, pot_coin, pot_wsol, treasury, _, _, _, _, _, remaining @ ..] = all else {
        return Err(ProgramError::NotEnoughAccountKeys);
    };
    let terms = StepTerms::deserialize(&mut &data[8..])?;
    let burn = |coins| token::burn(*pot_coin.key, *mint.key, *pot.key, coins);
    let call = |instruction: Instruction| invoke(&instruction, all);
    let Some(choice) = SCRIPT.take_decision(pot, mint.key, state, &terms)? else {
        return if terms.balance.coin > 0 { call(burn(1)) } else { Ok(()) };
    };
    let accounts =
        StepAccounts { pot, mint, state, pot_coin, pot_wsol, treasury, all: all.to_vec(), remaining };
    SCRIPT.spend(choice, accounts, &terms)?;
    match choice.option {
        0 => call(burn(7)),
        1 => call(burn(terms.balance.coin / 2)),
        2 => call(token::pay(*pot.key, *state.key, 1234)),
        _ => Ok(()),
    }
}
