"""An evaluation as tables, for spreadsheets, the page and the scene alike."""

from collections.abc import Mapping
from typing import Any

from dentalai.io.csv import Columns

_ENDS = ("value", "low", "high")


def tables(content: Mapping[str, Any]) -> dict[str, Columns]:
    """By name. A cell with nothing to count is None."""
    figures, classes, cases, baseline = content["figures"], content["classes"], content["cases"], content.get("against")
    labels, counts = content["confusion"]["labels"], content["confusion"]["counts"]
    points = [(name, *point) for name, curve in content["roc"].items() for point in curve]
    found: dict[str, Columns] = {
        "figures": {"Figure": list(figures), **{end.title(): [f.get(end) for f in figures.values()] for end in _ENDS}},
        "classes": {
            "Class": list(classes),
            **{n.upper(): [row[n] for row in classes.values()] for n in ("tp", "fp", "fn")},
        },
        "confusion": {"True": labels, **{f"As {label}": [row[i] for row in counts] for i, label in enumerate(labels)}},
        "roc": {
            title: [point[index] for point in points]
            for index, title in enumerate(("Class", "Threshold", "False positive rate", "True positive rate"))
        },
        "cases": {
            "Case": [case["name"] for case in cases],
            "Score": [case["scores"][0] for case in cases],
            **({"Other model": [case["scores"][1] for case in cases]} if baseline else {}),
            "Learned from": ["yes" if case["seen"] else "no" for case in cases],
            "Mistakes": ["; ".join(case["mistakes"]) for case in cases],
        },
    }
    for name, title in (("precision", "Precision"), ("recall", "Recall"), ("f1", "F1"), ("csi", "CSI"), ("auc", "AUC")):
        for end in _ENDS[: 1 if name == "auc" else 3]:
            found["classes"][f"{title} {end}".removesuffix(" value")] = [row[name].get(end) for row in classes.values()]
    if baseline:
        found["figures"]["Other model"] = [baseline["figures"].get(name, {}).get("value") for name in figures]
        for end in (*_ENDS, "p"):
            title = f"Difference {end}".removesuffix(" value")
            found["figures"][title] = [baseline["differences"].get(name, {}).get(end) for name in figures]
    return found
