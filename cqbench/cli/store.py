import click

from cqbench.cli import options


@click.group("store")
def command() -> None:
    """Look after a store."""


@command.command()
@options.store
def recover(store: str) -> None:
    """Give a store its lost or damaged manifest back."""
    from cqbench.core.locations import Location
    from cqbench.core.terminal import tell
    from cqbench.store import recovery

    location = Location.of(store)
    was_lost = recovery.recover(location)
    tell(f"Recovered {location}." if was_lost else f"{location} has its manifest. Nothing changed.")
