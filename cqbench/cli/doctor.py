import click


@click.command("doctor")
@click.option("--install", is_flag=True, help="Install what is missing now, for use offline later.")
@click.option("--suites", is_flag=True, help="Include the libraries that `cqbench suites` needs.")
@click.option("--address", metavar="ADDRESS", help="Test the sandbox on each node of this cluster.")
def command(install: bool, suites: bool, address: str | None) -> int:
    """Test the tools, and say how to get what is missing.

    Lists their versions, and scores a faulty sample with each installed analyzer. With --suites,
    or once it is installed, the sandbox is tested too; that sets the exit status only with
    --address.
    """
    from cqbench.doctor.checks import examine, examine_cluster

    if address and address != "local":
        return 0 if examine_cluster(address) else 1
    return 0 if examine(install=install, suites=suites) else 1
