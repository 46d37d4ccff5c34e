"""What follows from an intraoral image's outlines. It is worked out after Detect, and again after every correction."""

from collections.abc import Mapping

import numpy as np

from dentalai import teeth
from dentalai.findings import RadiographFindings
from dentalai.imaging.masks import Mask
from dentalai.periapical.bone_levels import find_bone_levels
from dentalai.periapical.classes import ANATOMICAL_CROWN
from dentalai.periapical.films import Film, across
from dentalai.periapical.lesions import relate_lesions
from dentalai.periapical.restorations import find_restorations
from dentalai.radiographs.rules import Rule, bound_teeth, measure_areas


def find_contacts(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """The two sides of each crown. A tooth that the user has drawn takes its direction from its jaw."""
    for tooth in (tooth for tooth in findings.teeth if tooth.id in masks):
        mask, film = masks[tooth.id], Film.around(findings, masks[tooth.id].rectangle)
        tooth.rootward = tooth.rootward or [0, -1 if tooth.jaw == "upper" else 1]
        points, sideways = mask.sample(2000), across(np.array(tooth.rootward))
        in_crown = masks[ANATOMICAL_CROWN].holds(points) if ANATOMICAL_CROWN in masks else np.zeros(len(points), bool)
        if in_crown.mean() < 0.1:
            in_crown = points @ tooth.rootward <= np.quantile(points @ tooth.rootward, 0.3)
        middle = points[in_crown].mean(0)
        reach = (points[in_crown] - middle) @ sideways
        contacts = middle + np.outer([reach.min() - 0.5, reach.max() + 0.5], sideways)
        tooth.contacts, tooth.cut_off = contacts.round(1).tolist(), any(map(film.is_at_edge, contacts))


def account_for_places(findings: RadiographFindings, _: Mapping[str, Mask]) -> None:
    """None is called missing, since a tooth that is absent from a row may lie unerupted beyond the image's edge."""
    unsure = set(teeth.PERMANENT if findings.teeth and not any(tooth.fdi for tooth in findings.teeth) else ())
    for row in (row for film in Film.all_of(findings) for row in film.rows):
        places = {teeth.successor(tooth.fdi) for tooth in row.teeth if tooth.fdi}
        for arch in teeth.ARCH.values():
            if own := [index for index, fdi in enumerate(arch) if fdi in places]:
                unsure.update(arch[min(own) : max(own) + 1])
    free = [fdi for fdi in teeth.PERMANENT if not findings.tooth(fdi)] if findings.teeth else []
    findings.missing, findings.undetermined = [], [fdi for fdi in free if fdi in unsure]
    findings.outside_scan = [fdi for fdi in free if fdi not in unsure]
    findings.mixed_dentition = any(tooth.primary for tooth in findings.teeth)


RULES: tuple[Rule, ...] = (
    bound_teeth,
    find_contacts,
    account_for_places,
    find_restorations,
    relate_lesions,
    find_bone_levels,
    measure_areas,
)


def apply_rules(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    for rule in RULES:
        rule(findings, masks)
