"""Each coin's agent wallet, encrypted at rest."""

from tailkeeper.keystore.files import KeystoreError
from tailkeeper.keystore.keystore import Keystore, KeystoreSettings

__all__ = ["Keystore", "KeystoreError", "KeystoreSettings"]
