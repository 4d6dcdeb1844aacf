use anchor_lang::prelude::*;

// pump.fun's codes start at 6000 and the companion's at 7000, so a failed step's code says who refused it.
#[error_code(offset = 8000)]
pub enum ScriptError {
    #[msg("The signer is not the published agent key")]
    NotTheAgentKey,
    #[msg("The seq is not above the stored one")]
    StaleDecision,
    #[msg("This is not that mint's state")]
    WrongState,
    #[msg("The decision's until has passed")]
    UntilPassed,
    #[msg("The decision's until is over 10 minutes ahead")]
    UntilTooFar,
    #[msg("The seq is over 65,536 above the stored one")]
    SeqTooFar,
    #[msg("That mint's pot did not sign")]
    NotThePot,
    #[msg("The approved state size is not the compiled one")]
    WrongStateSize,
    #[msg("A trade needs the curve's or the pool's accounts")]
    MissingSwapAccounts,
    #[msg("These are not the accounts of the pot's trade on this coin's curve or pool")]
    WrongSwapAccounts,
    #[msg("Not a token account of this coin")]
    NotAHolder,
}
