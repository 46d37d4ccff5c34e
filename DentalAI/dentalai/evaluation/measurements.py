"""How far a scan's measurements are from those that its true outlines give."""

from dentalai import teeth
from dentalai.cbct.outlines import ScanOutlines
from dentalai.cbct.rules import apply_rules
from dentalai.datasets.cases import ScanCase
from dentalai.evaluation.bootstrap import Ratio, summed
from dentalai.findings import ScanFindings
from dentalai.findings.result import ScanResult
from dentalai.imaging.segments import Drawn, cut_out

_WITHIN_MM = 0.5


def measurement_errors(result: ScanResult, case: ScanCase) -> dict[str, Ratio]:
    """The same rules run on the labels, for the places that both measure. Without labelled teeth there is nothing."""
    labelled = {teeth.IDS[fdi]: Drawn("", *own) for fdi, own in cut_out(case.numbers).items()}
    if not labelled:
        return {}
    labelled.update({drawn.name: drawn for drawn in case.structures or ()})
    truth = ScanFindings.from_dict(result.findings.to_dict())
    truth.items = [one for one in truth.items if not one.definition.describes_tooth]
    apply_rules(truth, ScanOutlines(truth.frame, lambda: labelled))
    true_lines, rows = truth.lines, []
    for key, (finding, found) in result.findings.lines.items():
        if key in true_lines and found.unit == "mm":
            true_finding, true = true_lines[key]
            name = "ridge_width" if found.quantity.startswith("ridge_width") else found.quantity
            error = abs(found.value - true.value)
            rows.append({f"{name}_error_mm": (error, 1), f"{name}_within_half_mm": (int(error <= _WITHIN_MM), 1)})
            if name == "canal_distance" and not found.doubt:
                rows.append({"unflagged_canal_distance_error_mm": (error, 1)})
            if "course" in finding.attributes:
                rows.append({"canal_course_right": (int(finding.attributes == true_finding.attributes), 1)})
    return summed(rows)
