"""Turns a group of settings into click options."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from utrswitch.settings.base import Group, as_path, flag, is_list, own_first, value_type

Callback = Callable[..., None]


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # as from an unset shell variable; it would mean the working folder
            self.fail("it is empty. Give a path.", param, ctx)
        return super().convert(as_path(value), param, ctx)


PATH = _Path(path_type=Path, readable=False)  # readers check files themselves, so that all fail alike


def path_option(*names: str, help: str, required: bool = True, **details: Any) -> Callable[[Callback], Callback]:
    return click.option(*names, type=PATH, required=required, help=help, **{"callback": _check_path, **details})


def results_options(command: Callback) -> Callback:
    """For a step that reads a finished folder, and adds to it unless told otherwise."""
    command = path_option("--outdir", help="Where to write. Default: the results folder.", required=False)(command)
    return path_option("--results", help="Results folder of a run.")(command)


def _check_path(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    """Refuse an --output that is also an input, whichever of the two comes first."""
    paths = {
        key: [path for path in (given if isinstance(given, tuple) else [given]) if isinstance(path, Path)]
        for key, given in {**context.params, parameter.name: value}.items()
    }
    for output in filter(Path.is_file, paths.pop("output", [])):
        if any(path.is_file() and path.samefile(output) for given in paths.values() for path in given):
            raise click.UsageError(f"--output {output} is also an input, and would be lost. Choose another name.")
    return value


def settings_options(group: type[Group]) -> Callable[[Callback], Callback]:
    """Add the group's options to a command, which receives them as one `settings` argument."""

    def decorate(callback: Callback) -> Callback:
        @functools.wraps(callback)
        def with_settings(**values: Any) -> None:
            settings = group(**{setting.name: values.pop(setting.name) for setting in fields(group)})
            callback(settings=settings, **values)

        command: Callback = with_settings
        for setting in reversed(own_first(group)):
            details, kind = setting.metadata["option"], value_type(setting)
            command = click.option(
                *map(flag, (setting.name, *details.aliases)),
                setting.name,
                type=PATH if kind is Path else str if is_list(setting) else kind,  # the group splits lists at commas
                is_flag=kind is bool,
                multiple=is_list(setting),
                default=setting.default,
                show_default=setting.default not in (None, ()) and kind is not bool,
                metavar=f"[{'|'.join(details.choices)}]" if details.choices else None,
                help=details.help,
                callback=_check_path if kind is Path else None,
            )(command)
        return command

    return decorate
