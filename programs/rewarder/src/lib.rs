use agent_script::prelude::*;

// Keep the caps and the state's size equal to keeper.json's.
script! {
    name: rewarder,
    id: "Rewarder11111111111111111111111111111111111",
    caps: Caps { step_bps: 1000, day_bps: 5000 },
    state_bytes: 0,
    act: act,
}

// The codes of agent.json's options. Code 0 is hold.
const STOCK: u8 = 1;
const REWARD: u8 = 2;

/// For each of agent.json's sizes: basis points of the largest buy, and of each holder's balance.
const SIZES: [(u16, u16); 3] = [(2_500, 10), (5_000, 25), (10_000, 50)];

fn act(step: &mut Step, choice: Choice) -> Result<()> {
    match (choice.option, SIZES.get(usize::from(choice.size))) {
        (STOCK, Some(&(size, _))) => {
            let lamports = share(step.max_buy()?, size);
            step.buy(lamports).map(drop)
        }
        (REWARD, Some(&(_, rate))) => reward(step, rate),
        _ => Ok(()),
    }
}

/// Each gets a share of what they hold. Where the caps leave less, all are cut in proportion.
fn reward(step: &mut Step, rate: u16) -> Result<()> {
    let balances = step.holders()?;
    let held: u64 = balances.iter().sum();
    let budget = share(held, rate).min(step.allowance().coin);
    for (holder, balance) in balances.into_iter().enumerate() {
        let coins = u128::from(budget) * u128::from(balance) / u128::from(held.max(1));
        step.give(holder, coins as u64)?;
    }
    Ok(())
}
