"""The command `compare`."""

import sys
from argparse import Namespace
from pathlib import Path

from closedform.reports.as_json import comparison_json
from closedform.reports.ci_files import CiFiles
from closedform.reports.from_json import read_report
from closedform.reports.terminal import show
from closedform.validation.core.comparison import Comparison


def compare(options: Namespace) -> Comparison:
    """Print how two saved reports differ."""
    ci_files = CiFiles(options.command, markdown_path=options.markdown)
    comparison = Comparison.of(read_report(Path(options.old)), read_report(Path(options.new)))
    ci_files.save_comparison(comparison)
    if options.json:
        sys.stdout.write(comparison_json(comparison))
    else:
        show(comparison)
    return comparison
