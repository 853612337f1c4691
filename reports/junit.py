"""Results as JUnit XML.

It keeps to junit-10.xsd, the schema of Jenkins's xUnit plugin, which pytest also writes.
"""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from closedform.reports.as_json import GENERATOR
from closedform.reports.printable import printable
from closedform.reports.reasons import reasons, why_unfinished
from closedform.validation.core.results import Report, Result, Verdict

MARK = f"<!-- JUnit XML from {GENERATOR} -->"
ELEMENTS: dict[Verdict, str] = {"fail": "failure", "inconclusive": "skipped", "crash": "error"}
COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def report_junit(report: Report, command: str) -> str:
    """One test for each result, and an error if any is missing.

    Parameters
    ----------
    report
        It may be unfinished, or have no results at all.
    command
        `run`, `check` or `calibrate`. It names the tests' class, since Jenkins would split a
        case's name at its dots, and GitLab drops tests that have the same class and name.
    """
    group = f"{GENERATOR}.{command}"
    root = Element("testsuites", name=GENERATOR)
    suite = SubElement(root, "testsuite", name=group)
    suite.extend([_test(result, group) for result in report.results])
    if report.unfinished:
        test = SubElement(suite, "testcase", classname=group, name="unfinished", time=_time(0))
        why = why_unfinished(report)
        SubElement(test, "error", type="unfinished", message=why).text = why
    suite.set("tests", str(len(suite)))
    for attribute, tag in COUNTS.items():
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suite.set("time", _time(sum(result.seconds or 0 for result in report.results)))
    if report.command:
        SubElement(suite, "system-out").text = _output([printable(report.command)])
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{MARK}\n{tostring(root, "unicode")}\n'


def _test(result: Result, group: str) -> Element:
    name = printable(f"{result.case} [{result.sampler}]")
    test = Element("testcase", classname=group, name=name, time=_time(result.seconds or 0))
    if result.verdict == "pass":
        SubElement(test, "system-out").text = _output(reasons(result))
    else:
        # Some systems show only the message, and GitLab shows only the text, so both say why.
        message = printable(f"{result.verdict}: {result.summary}")
        outcome = SubElement(test, ELEMENTS[result.verdict], type=result.verdict, message=message)
        outcome.text = f"{result.verdict}: " + "\n".join(reasons(result))
    return test


def _output(lines: list[str]) -> str:
    """CI systems take `[[ATTACHMENT|path]]` in a test's output as an order to publish that file."""
    return "\n".join(lines).replace("[[ATTACHMENT|", "[[ATTACHMENT |")


def _time(seconds: float) -> str:
    """The schema allows three decimals at most."""
    return f"{seconds:.3f}"
