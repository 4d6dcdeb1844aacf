use agent_script::prelude::*;

// Keep the caps and the state's size equal to keeper.json's.
script! {
    name: starter,
    id: "Starter111111111111111111111111111111111111",
    caps: Caps { step_bps: 500, day_bps: 2000 },
    state_bytes: 0,
    act: act,
}

// The codes of agent.json's options. Code 0 is hold.
const BURN: u8 = 1;
const KEEP: u8 = 2;

/// agent.json's sizes, in basis points of the largest buy that the caps and the market's depth allow.
const SIZES: [u16; 3] = [2_500, 5_000, 10_000];

fn act(step: &mut Step, choice: Choice) -> Result<()> {
    let (BURN | KEEP, Some(&size)) = (choice.option, SIZES.get(usize::from(choice.size))) else {
        return Ok(());
    };
    let lamports = share(step.max_buy()?, size);
    let bought = step.buy(lamports)?;
    if choice.option == BURN {
        step.burn(bought)?;
    }
    Ok(())
}
