"""`dentalai export`."""

from argparse import Namespace

from dentalai.commands.analyse import deliver
from dentalai.errors import DentalAIError
from dentalai.findings import ScanFindings
from dentalai.findings.result import AnyImage
from dentalai.io import radiographs, scans
from dentalai.io.corrected import read_findings, read_result
from dentalai.io.exports import FORMATS
from dentalai.io.naming import input_name


def run(options: Namespace) -> int:
    is_scan = isinstance(read_findings(options.result), ScanFindings)
    try:
        found = (scans.find_scan if is_scan else radiographs.find_radiograph)(options.image, options.choose)
        image: AnyImage = (scans if is_scan else radiographs).read_found(found)
    except DentalAIError as error:
        raise DentalAIError(f"{options.image}: {error}") from error
    options.formats = options.formats or list(FORMATS)
    deliver(read_result(options.result, image), found, input_name(options.result), options)
    return 0
