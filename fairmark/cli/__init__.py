"""The `fairmark` command. Each subcommand is the `command` of the module that has its name."""

from importlib import import_module
from pkgutil import iter_modules

import click


class LazyGroup(click.Group):
    """Imports only the subcommand that runs, so that those which read files never load Django."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=LazyGroup)
@click.version_option(package_name="fairmark")
def main() -> None:
    """Fairmark: peer grading, with grades that an instructor can defend."""
