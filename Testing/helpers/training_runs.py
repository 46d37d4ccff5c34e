"""Training within the tests' own process."""

from dentalai.training.plan import Plan
from dentalai.training.progress import Progress
from dentalai.training.train import train


def trained(recipe, out, on_news=None, **options):
    """The card, and all that was reported. `recipe` is a name or a `Recipe`."""
    news, named = [], isinstance(recipe, str)
    options = {name: str(value) if hasattr(value, "parts") else value for name, value in options.items()}
    plan = Plan(recipe=recipe if named else "", out=str(out), **{"workers": 0, **options})
    return train(plan, on_news or news.append, None if named else recipe), news


def losses(news):
    return [sum(one.losses.values()) for one in news if isinstance(one, Progress)]
