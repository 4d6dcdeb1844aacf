"""Every setting in one place: reading the operator's file, refusing slips, and writing the manual."""


def secrets() -> list[str]:
    """The value of each secret setting that is set."""
    from tailkeeper.settings import given

    if not (values := given()):
        return []  # without importing every part of the keeper, which would delay the demo's chain
    from tailkeeper_cli.settings.catalog import every

    return [values[setting.name] for setting in every() if setting.secret and setting.name in values]
