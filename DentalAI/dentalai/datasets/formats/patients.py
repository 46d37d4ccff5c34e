"""`patients.csv`, which says whose each image is."""

import csv
import unicodedata
from pathlib import Path

from dentalai.errors import DentalAIError


def read_patients(path: Path) -> dict[str, str]:
    """Each case's patient, by its name as `comparable` gives it. Empty if there is no such file."""
    if not path.exists():
        return {}
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        table = csv.DictReader(lines, delimiter=csv.Sniffer().sniff(lines[0], ",;\t").delimiter, restval="")
        rows = [{comparable(key).lower(): comparable(text) for key, text in row.items()} for row in table]
        pairs = [(row["case"], row["patient"].casefold()) for row in rows if any(row.values())]
    except (LookupError, TypeError, UnicodeDecodeError, csv.Error) as error:
        raise DentalAIError(
            f"{path} must be UTF-8, and its first line must name the columns case and patient"
        ) from error
    patients = dict(pairs)
    for case, patient in pairs:
        if patients[case] != patient:
            raise DentalAIError(f"{path} gives the case {case!r} two patients")
    return patients


def comparable(text: str) -> str:
    """Without the differences that cannot be seen, such as a no-break space or an accent that is typed apart."""
    visible = "".join(letter for letter in unicodedata.normalize("NFKC", text) if unicodedata.category(letter) != "Cf")
    return " ".join(visible.split())
