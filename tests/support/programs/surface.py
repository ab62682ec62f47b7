"""Prints, as JSON, every command, flag, name and parameter that the installed release offers."""

import inspect
import json
from importlib.metadata import entry_points

import click
from counterchain import coordinator


def commands(path, command, parent=None):
    """Options go by each of their spellings, and arguments by their place."""
    context = click.Context(command, parent, **command.context_settings)
    parameters = command.get_params(context)
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    named = {f"argument {place}": each for place, each in enumerate(arguments, 1)}
    for each in parameters:
        if isinstance(each, click.Option):
            named |= dict.fromkeys(each.opts + each.secondary_opts, each)
    yield path, {key: each.to_info_dict() for key, each in named.items()}
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from commands(f"{path} {child}", command.get_command(context, child), context)


def signature(function):
    return {
        each.name: {
            "place": None if each.kind is each.KEYWORD_ONLY else place,
            "by_name": each.kind is not each.POSITIONAL_ONLY,
            "default": None if each.default is each.empty else repr(each.default),
        }
        for place, each in enumerate(inspect.signature(function).parameters.values())
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def functions(name, value):
    yield name, signature(value)
    if inspect.isclass(value):
        for method, function in inspect.getmembers(value, inspect.isfunction):
            if not method.startswith("_"):
                yield f"{name}.{method}", signature(function)


surface = {"commands": {}, "functions": {}, "ancestors": {}}
for program in "counterchain", "counterchain-worker":
    main = entry_points(group="console_scripts")[program].load()
    surface["commands"].update(commands(program, main))
for name in coordinator.__all__:
    surface["functions"].update(functions(name, value := getattr(coordinator, name)))
    surface["ancestors"][name] = [each.__name__ for each in getattr(value, "__mro__", ())]
print(json.dumps(surface, default=str))
