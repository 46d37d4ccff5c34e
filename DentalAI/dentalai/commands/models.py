"""`dentalai models`."""

from argparse import Namespace

from dentalai.models import store
from dentalai.models.card import Card


def run(options: Namespace) -> int:
    if options.action == "import":
        print(store.import_model(options.path, options.name))
    elif options.action == "export":
        store.export_model(options.name, options.path)
    elif options.action:
        {"use": store.use_model, "unuse": store.stop_using, "remove": store.remove_model}[options.action](options.name)
    else:
        in_use = store.folders_in_use().values()
        for folder in store.installed().values():
            title, *lines = Card.read(folder).describe()
            print(f"{title} (in use)" if folder in in_use else title, *lines, sep="\n  ")
    return 0
