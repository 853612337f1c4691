from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.outcomes import report, result

import closedform as cf
from closedform.reports.junit import report_junit
from closedform.reports.markdown import comparison_markdown, report_markdown
from closedform.reports.printable import printable

VERDICTS = ("pass", "fail", "inconclusive", "crash")
PIECES = [
    *"|`\\\n\r\t *_$&\"'\x00\x1b\ud800\uffff\u202eμ",
    *["```", "~~~", "<b>", "]]>", "-->", "@team", "#1", ":x:", "[a](b)", "www.example.org"],
]
names = st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "Z".join(pieces) + "Z")
texts = st.builds("{}{}{}".format, st.sampled_from(PIECES), names, st.sampled_from(PIECES))


def suite_of(some_report):
    (suite,) = ElementTree.fromstring(report_junit(some_report, "run").encode())
    return suite


def tokens_of(markdown):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return [token for block in blocks for token in block.children or [block]]


def saying(text):
    crash = result("crash", text, text, findings=(text,), notes=(text,), traceback=text)
    return report(crash, command=text, draws=text)


def test_each_verdict_has_its_own_element():
    suite = suite_of(report(*(result(v, f"{v}.toml", seconds=1.23456) for v in VERDICTS)))
    tests = suite.findall("testcase")
    assert [test[0].tag for test in tests] == ["system-out", "failure", "skipped", "error"]
    assert tests[1].attrib == {
        "classname": "closedform.run",
        "name": "fail.toml [sampler]",
        "time": "1.235",
    }
    counts = [suite.get(key) for key in ("tests", "failures", "errors", "skipped", "time")]
    assert counts == ["4", "1", "1", "1", "4.938"]
    skipped = tests[2][0]
    assert (
        skipped.get("message") == skipped.text == "inconclusive: The reason for this inconclusive."
    )


def test_an_interrupted_run_does_not_look_like_a_pass():
    interrupted = report(result("pass"), unfinished=2)
    assert suite_of(interrupted).get("errors") == "1"
    assert "2 of 3 results" in suite_of(interrupted).find("testcase/error").text
    assert "closedform: inconclusive" in report_markdown(interrupted)
    assert "2 of 3 results" in report_markdown(interrupted)


def test_markdown_explains_what_did_not_pass():
    tokens = tokens_of(report_markdown(report(*(result(v, v) for v in VERDICTS))))
    blocks = [token.content.strip() for token in tokens if token.type == "fence"]
    assert blocks == [*(f"The reason for this {v}." for v in VERDICTS[1:]), "closedform run"]


@given(texts)
@settings(deadline=None)
def test_text_stays_text_in_junit(text):
    test = suite_of(saying(text)).find("testcase")
    assert test.get("name") == printable(f"{text} [{text}]")
    assert [(child.tag, len(child)) for child in test] == [("error", 0)]
    assert test[0].get("message") == printable(f"crash: {text}")


def test_text_cannot_attach_a_file():
    text = "[[ATTACHMENT|secret]]"
    assert text not in report_junit(report(result("pass", notes=(text,)), command=text), "run")


@pytest.mark.parametrize(
    "view",
    [report_markdown, lambda new: comparison_markdown(cf.compare(report(draws=1), new))],
    ids=["report", "comparison"],
)
@given(text=texts)
@example(text="a\\|b")
@example(text="Z\n```\n# heading")
@settings(deadline=None)
def test_text_stays_text_in_markdown(view, text):
    """Outside code, the document is the same as for a plain name."""

    def outline(tokens):
        return [(t.type, None if t.type in ("code_inline", "fence") else t.content) for t in tokens]

    tokens = tokens_of(view(saying(text)))
    assert outline(tokens) == outline(tokens_of(view(saying("plain"))))
    assert [t.content for t in tokens if t.type == "code_inline"] == [printable(text)] * 4
