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
const RESTOCK: u8 = 1;
const REWARD: u8 = 2;

/// For each of agent.json's sizes: basis points of the largest buy, and of each holder's balance.
const SIZES: [(u16, u16); 3] = [(2_500, 10), (5_000, 25), (10_000, 50)];

// Every action moves the turn of holders on, so both options reward: otherwise some would always be skipped.
fn act(step: &mut Step, choice: Choice) -> Result<()> {
    let (RESTOCK | REWARD, Some(&(size, rate))) = (choice.option, SIZES.get(usize::from(choice.size))) else {
        return Ok(());
    };
    if choice.option == RESTOCK {
        let lamports = share(step.max_buy()?, size);
        step.buy(lamports)?;
    }
    reward(step, rate)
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
