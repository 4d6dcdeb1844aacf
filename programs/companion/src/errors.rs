use anchor_lang::prelude::*;

// pump.fun's codes start at 6000 and a script's at 8000, so a failed step's code says who refused it.
#[error_code(offset = 7000)]
pub enum CompanionError {
    #[msg("The signer is not the program's upgrade authority")]
    NotTheUpgradeAuthority,
    #[msg("The signer is not the admin")]
    NotTheAdmin,
    #[msg("The signer is not the launcher")]
    NotTheLauncher,
    #[msg("Only the keeper's key may spend this script's decisions")]
    NotTheKeeper,
    #[msg("An agent key is never used twice, and is never all zero")]
    AgentKeyUsed,
    #[msg("Not a deployed program and its data account")]
    NotAProgram,
    #[msg("The script still has an upgrade authority")]
    ScriptIsUpgradeable,
    #[msg("The deployed binary does not have that length and hash")]
    WrongBinary,
    #[msg("The caps must rise from step to day, within 1 to 10,000 basis points")]
    InvalidCaps,
    #[msg("A share is at most 10,000 basis points")]
    InvalidShare,
    #[msg("A script has at most 8,192 bytes of its own state")]
    StateTooLarge,
    #[msg("The approval is revoked")]
    Revoked,
    #[msg("The approval is not revoked")]
    NotRevoked,
    #[msg("The mint exists")]
    MintExists,
    #[msg("Not this mint's ordinary SOL curve, made by create_v2")]
    NotAnOrdinaryCurve,
    #[msg("The curve's creator is not this mint's creator address")]
    WrongCreator,
    #[msg("The companion is open already")]
    AlreadyOpen,
    #[msg("The companion is not open")]
    NotOpen,
    #[msg("The companion is retired")]
    Retired,
    #[msg("Retirement needs 7 days revoked or 90 days without a spent decision")]
    TooSoonToRetire,
    #[msg("An account is not this companion's")]
    WrongAccount,
    #[msg("The step's remaining accounts are not those that the approval calls for")]
    WrongRemainingAccounts,
    #[msg("That seq was spent before")]
    AlreadySpent,
    #[msg("The script changed the state's size, owner or header")]
    StateTampered,
    #[msg("The script did not clear the decision, or changed more of it")]
    DecisionNotCleared,
    #[msg("The script changed the tail with no decision to spend")]
    TailTampered,
    #[msg("The treasury did not gain exactly the bill")]
    WrongBill,
    #[msg("The pot fell with no standing decision")]
    SpentWithoutDecision,
    #[msg("The pot fell by more than the step cap")]
    StepCapExceeded,
    #[msg("The pot fell by more than the day cap")]
    DayCapExceeded,
    #[msg("The pot is no longer an empty system account with its rent")]
    PotTampered,
    #[msg("One of the pot's token accounts was closed, resized, or put in another's power")]
    TokenAccountTampered,
}
