//! An honest script that asks every helper for more than it may have. It counts its actions in its state.

use agent_script::prelude::*;

script! {
    name: trader,
    id: "Trader1111111111111111111111111111111111111",
    caps: Caps { step_bps: 1000, day_bps: 5000 },
    state_bytes: 3,
    act: act,
}

fn act(step: &mut Step, choice: Choice) -> Result<()> {
    step.state()[2] += 1;
    match choice.option {
        1 => step.buy(u64::MAX),
        2 => step.sell(u64::MAX),
        3 => step.burn(u64::MAX),
        4 => reward(step),
        5 => step.buy(u64::MAX).and_then(|_| step.buy(u64::MAX)),
        _ => Ok(0),
    }
    .map(drop)
}

fn reward(step: &mut Step) -> Result<u64> {
    let holders = step.holders()?.len();
    let each = step.allowance().coin / holders.max(1) as u64;
    (0..holders).map(|holder| step.give(holder, each)).sum()
}
