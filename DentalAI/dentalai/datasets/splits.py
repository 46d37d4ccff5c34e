"""Dividing cases into training, validation and test, so that no patient is in two of them."""

import hashlib
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dentalai.datasets.image_hash import HashIndex
from dentalai.datasets.index import Entry
from dentalai.errors import DentalAIError

_VALIDATION_SHARE = 0.15


def patients_of(entries: Sequence[Entry], hashes: Sequence[str]) -> list[int]:
    """A number for each case. Two that show the same image have the same patient, whatever they are called."""
    known, first = HashIndex(hashes), dict[str, int]()
    links = [
        (index, other)
        for index, entry in enumerate(entries)
        for other in (first.setdefault(entry.patient, index), *known.like(hashes[index]))
    ]
    graph = coo_array((np.ones(len(links)), np.reshape(links, (-1, 2)).T), shape=(len(entries),) * 2)
    return list(connected_components(graph, directed=False)[1].tolist())


def split(entries: Sequence[Entry], hashes: Sequence[str], *, folds: int, fold: int, seed: int) -> list[str]:
    """`train`, `validation`, `test`, or nothing for a case that lies beside the folders that give the split.

    With `folds`, what those folders do not give is drawn by patient: the test cases are that `fold`, counted from 1.
    """
    given = {entry.split for entry in entries}
    roles = [entry.split or ("" if "train" in given else "train") for entry in entries]
    if not folds:
        return roles
    patients = patients_of(entries, hashes)
    lots = {
        patient: hashlib.sha256(f"{seed} {entry.patient}".encode()).digest()
        for entry, patient, role in zip(entries[::-1], patients[::-1], roles[::-1], strict=True)
        if role == "train"
    }
    order = sorted(lots, key=lots.__getitem__)
    tested = set(order[fold - 1 :: folds]) if "test" not in given and len(order) > 1 else set()
    if not tested and fold > 1:
        raise DentalAIError(f"there is no fold {fold}: the data has its own test folder, or too few patients")
    rest = [patient for patient in order if patient not in tested]
    count = round(_VALIDATION_SHARE * len(rest)) * ("validation" not in given)
    drawn = {**dict.fromkeys(rest[:count], "validation"), **dict.fromkeys(tested, "test")}
    return [
        drawn.get(patient, role) if role == "train" else role for patient, role in zip(patients, roles, strict=True)
    ]


def leaks(entries: Sequence[Entry], hashes: Sequence[str], roles: Sequence[str]) -> dict[int, str]:
    """By its place, why each case that is learned from is also held out."""
    found, known = {}, HashIndex(hashes)
    order = ["", "train", "validation", "test"].index
    latest = {entries[i].patient: i for i in sorted(range(len(entries)), key=lambda i: order(roles[i]))}
    for index, entry in enumerate(entries):
        same = known.like(hashes[index])
        other = max([*same, latest[entry.patient]], key=lambda i: order(roles[i]))
        if roles[index] and order(roles[other]) > order(roles[index]):
            what = "is a duplicate of" if other in same else "has the same patient as"
            found[index] = (
                f"{entry.image}: it is in {roles[index]}, and {what} {entries[other].image} in {roles[other]}"
            )
    return found
