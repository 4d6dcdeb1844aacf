from tailkeeper_cli.folders import Data


def run(data: Data) -> None:
    """Run your keeper and its site, until Ctrl-C or SIGTERM."""
    from tailkeeper.operations.folder import Folder
    from tailkeeper_cli.process import run_until_signalled, start_logging
    from tailkeeper_cli.running import serve

    start_logging()
    run_until_signalled(serve(Folder(data)))
