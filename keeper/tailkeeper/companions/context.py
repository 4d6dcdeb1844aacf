"""What all of one keeper's companions share."""

from dataclasses import dataclass

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from tailkeeper.companions.narrator import Narrator
from tailkeeper.companions.settings import CompanionSettings
from tailkeeper.models.interface import Model
from tailkeeper.store.database import Database
from tailkeeper_sdk.clock import Clock
from tailkeeper_sdk.rpc import Rpc, Sender


@dataclass(frozen=True, repr=False)  # a Keypair's repr is its secret
class Context:
    database: Database
    clock: Clock
    rpc: Rpc
    sender: Sender
    settings: CompanionSettings
    cluster: str
    """Its genesis hash."""
    program: Pubkey
    agent_key: Keypair
    """Signs decisions and their records, and holds no SOL."""
    fee_payer: Keypair
    model: Model | None = None
    """Without one, each agent's rules.json answers."""
    narrator: Narrator | None = None
