from typing import Annotated

from typer import Option

from tailkeeper_cli.folders import Data, Offline
from tailkeeper_sdk.errors import BadInput


def init(
    data: Data,
    rpc: Annotated[
        str | None, Option(metavar="URL", help="Your RPC. By default, mainnet's public one.")
    ] = None,
    ws: Annotated[str | None, Option(metavar="URL", help="Its websocket, if that is elsewhere.")] = None,
    offline: Offline = None,
) -> None:
    """Make a keeper's keys and its settings file. Nothing that exists is overwritten, and nothing is sent."""
    import secrets

    from tailkeeper.chain import ChainSettings
    from tailkeeper.keystore.keystore import FOLDER
    from tailkeeper.operations.folder import Folder, explained, make_key, write_once
    from tailkeeper.settings import given, variable
    from tailkeeper_cli.settings.manual import settings_file
    from tailkeeper_sdk.loader import program_address

    folder = Folder(data, offline)
    urls = {
        name: ",".join(url.replace(",", " ").split())
        for name, url in (("rpc_url", rpc), ("rpc_ws_url", ws))
        if url
    }
    ChainSettings.load(**urls)
    with explained():
        is_new = not folder.settings.exists()
        if urls and not is_new:
            raise BadInput(f"{folder.settings} exists already: change the RPC's address there")
        if is_new and (data / FOLDER).exists():
            raise BadInput(
                f"{data} has been used, and a new keystore key would not open it: put back its settings"
            )
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
    agent, fee_payer = make_key(folder.agent).pubkey(), make_key(folder.fee_payer).pubkey()
    print(f"Agent key  {agent}  signs decisions, and needs no SOL")
    print(f"Fee payer  {fee_payer}  pays the keeper's fees: send it 0.5 SOL")
    if not is_new:
        return
    admin, upgrade = make_key(folder.admin).pubkey(), make_key(folder.upgrade).pubkey()
    write_once(folder.seed, secrets.token_hex(16).encode())
    values = urls | {"program": str(program_address(admin, folder.read_seed()))}
    if not given().get(variable("keystore_key")):
        values["keystore_key"] = secrets.token_urlsafe(32)
    write_once(
        folder.settings, settings_file({variable(name): text for name, text in values.items()}).encode()
    )
    print(f"Admin      {admin}  pays for deployments: send it 4 SOL")
    print(f"Upgrade    {upgrade}  can change the program, and needs no SOL")
    print(f"\nCopy {folder.settings}, {folder.keys} and {folder.offline} somewhere safe: no backup has them.")
    print("Then run `tailkeeper deploy`.")
