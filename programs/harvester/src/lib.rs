use agent_script::prelude::*;

// Keep the caps and the state's size equal to keeper.json's.
script! {
    name: harvester,
    id: "Harvester1111111111111111111111111111111111",
    caps: Caps { step_bps: 2500, day_bps: 5000 },
    state_bytes: 1,
    act: act,
}

// The codes of agent.json's options. Code 0 is hold.
const BUY_BACK: u8 = 1;
const TAKE_PROFIT: u8 = 2;

/// agent.json's sizes, in basis points of the largest trade that the caps and the market's depth allow.
const SIZES: [u16; 2] = [5_000, 10_000];

/// The state's one byte counts the sales since the last buy, so that no model can sell the pot out.
const MOST_SALES_IN_A_ROW: u8 = 3;

fn act(step: &mut Step, choice: Choice) -> Result<()> {
    let sales = step.state()[0];
    match (choice.option, SIZES.get(usize::from(choice.size))) {
        (BUY_BACK, Some(&size)) => {
            let lamports = share(step.max_buy()?, size);
            if step.buy(lamports)? > 0 {
                step.state()[0] = 0;
            }
        }
        (TAKE_PROFIT, Some(&size)) if sales < MOST_SALES_IN_A_ROW => {
            let coins = share(step.max_sell()?, size);
            if step.sell(coins)? > 0 {
                step.state()[0] = sales + 1;
            }
        }
        _ => {}
    }
    Ok(())
}
