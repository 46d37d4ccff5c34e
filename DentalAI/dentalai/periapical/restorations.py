"""An intraoral image's restorations, tooth by tooth. They follow from the outlines of their classes."""

from collections.abc import Iterator, Mapping
from functools import reduce

import numpy as np

from dentalai import teeth
from dentalai.findings import RadiographFindings, Restoration, Tooth
from dentalai.imaging.masks import Mask
from dentalai.periapical.films import Film
from dentalai.periapical.places import note_unnumbered

#: Less than this on a tooth is no restoration. An implant comes first, since it may carry a crown.
LEAST_MM2 = {"implant": 10.0, "crown": 14.0, "filling": 1.0, "root_canal_filling": 1.8, "orthodontic_device": 3.0}
#: So much of a crown that lies on no tooth and no implant is a pontic.
_PONTIC_MM2 = 28.0


def find_restorations(findings: RadiographFindings, masks: Mapping[str, Mask]) -> None:
    """They are made anew. Each is named after its tooth, so what the user has said of it still applies."""
    findings.items = [one for one in findings.items if not (isinstance(one, Restoration) and one.part)]
    # The first release found no single teeth, and its results keep their classes alone.
    has_teeth = any(model["task"] == "intraoral-teeth" for model in findings.models) or bool(findings.teeth)
    for number, film in enumerate(Film.all_of(findings) if has_teeth else (), 1):
        implants: list[Mask] = []
        for concept in (concept for concept in LEAST_MM2 if concept in masks):
            for index, (part, carriers) in enumerate(_parts(film, concept, masks), 1):
                own_id = f"{concept}:{carriers[0].id if carriers else f'{number}_{index}'}"
                sources, numbers = [concept, *(one.id for one in carriers)], [one.fdi for one in carriers if one.fdi]
                found = Restoration(id=own_id, concept=concept, teeth=numbers, part=part.encoded(), sources=sources)
                note_unnumbered(found, carriers)
                if concept == "implant":
                    implants.append(part)
                    found.teeth = _free_places(film, part)[:1]
                elif concept == "crown":
                    _add_free_units(found, film, reduce(Mask.without, (masks[t.id] for t in carriers), part), implants)
                if own_id in findings.reviews and findings.reviews[own_id].found_as:
                    found.concept = "filling" if concept == "crown" else "crown"
                findings.items.append(found)


def _parts(film: Film, concept: str, masks: Mapping[str, Mask]) -> Iterator[tuple[Mask, list[Tooth]]]:
    """Each restoration's pixels, and the teeth that carry it."""
    least, outline = LEAST_MM2[concept] / film.area_mm2(1), masks[concept].within(film.rectangle)
    present = [tooth for tooth in film.teeth if tooth.id in masks]
    if concept in ("implant", "crown"):
        for piece in (piece for piece in outline.pieces() if piece.area > least):
            carriers = [tooth for tooth in present if piece.shared(masks[tooth.id]) > 0.7 * least]
            yield piece, carriers if concept == "crown" else []
        return
    for tooth in present:
        if outline.shared(masks[tooth.id]) > least:
            yield outline.both(masks[tooth.id]), [tooth]


def _add_free_units(crown: Restoration, film: Film, beside_teeth: Mask, implants: list[Mask]) -> None:
    """What rests on no tooth stands on an implant, or else is a bridge's pontic."""
    for unit in (piece for piece in beside_teeth.pieces() if film.area_mm2(piece.area) > _PONTIC_MM2):
        if carrying := [implant for implant in implants if film.gap_mm(implant, unit) < 2.5]:
            crown.teeth += [fdi for implant in carrying for fdi in _free_places(film, implant)[:1]]
        elif len(crown.sources) > 1 and not any(map(film.is_at_edge, unit.rectangle.reshape(2, 2)[:, None, :1])):
            crown.concept, crown.pontics = "bridge", crown.pontics + _free_places(film, unit)


def _free_places(film: Film, mask: Mask) -> list[int]:
    """Those that it stands at, the nearest to its middle first, as counted from the nearest tooth of its jaw."""
    points = mask.sample(200)
    numbered = [tooth for tooth in film.teeth if tooth.fdi and tooth.mesial]
    beside = [tooth for tooth in numbered if film.in_tooth(tooth, points)[:, 1].mean() > -4.5]
    if not beside:
        return []
    tooth = min(beside, key=lambda tooth: abs(film.in_tooth(tooth, points)[:, 0].mean()))
    row, place = teeth.ARCH[tooth.jaw], teeth.successor(tooth.fdi or 0)
    leftward = film.in_tooth(tooth, points)[:, 0] * tooth.mesial * (-1 if teeth.is_left(place) else 1)
    widths = np.array([teeth.width_mm(fdi) for fdi in row])
    middles = np.cumsum(widths) - widths / 2
    offsets = dict(zip(row, np.abs(middles - middles[row.index(place)] - leftward.mean()).tolist(), strict=True))
    taken = {teeth.successor(one.fdi or 0) for one in numbered}
    free = sorted((fdi for fdi in row if fdi not in taken), key=offsets.__getitem__)
    return [fdi for rank, fdi in enumerate(free) if offsets[fdi] < (np.ptp(leftward) / 2 - 2 if rank else 7)]
