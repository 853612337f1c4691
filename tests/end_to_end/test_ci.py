from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support.outcomes import report, result

import closedform as cf
from closedform import commands

FILES = ["--junit", "ci/junit.xml", "--markdown", "ci/summary.md"]
QUICK = ["--sampler", "exact", "--jobs", 1, "--draws", 50]
RUN = ["run", "cavendish", *QUICK]
CHECK = ["check", "cavendish", "draws.npz"]
CALIBRATE = ["calibrate", "small-n", *QUICK, "--fits", 20]


def outcomes():
    tests = ElementTree.parse("ci/junit.xml").iter("testcase")
    return [(test.get("name"), test[0].tag) for test in tests]


@pytest.mark.parametrize("command", [RUN, CHECK, CALIBRATE], ids=lambda words: words[0])
def test_each_command_writes_both_files(command, cli, right):
    np.savez("draws.npz", mu=right["mu"] + 1, tau=right["tau"])
    (judged,) = cli(*command, *FILES, "--json").json["results"]
    tag = {"pass": "system-out", "fail": "failure", "inconclusive": "skipped"}[judged["verdict"]]
    assert outcomes() == [(f"{judged['case']} [{judged['sampler']}]", tag)]
    assert f"closedform: {judged['verdict']}" in Path("ci/summary.md").read_text()
    assert sorted(file.name for file in Path("ci").iterdir()) == ["junit.xml", "summary.md"]


@pytest.mark.parametrize("finished", [0, 1])
def test_an_interrupted_run_is_an_error(finished, cli, monkeypatch):
    def run_jobs(jobs, workers):
        yield from [(0, result("pass"))][:finished]
        raise KeyboardInterrupt

    monkeypatch.setattr(commands, "run_jobs", run_jobs)
    assert cli(*RUN, "newcomb", *FILES).status == 130
    passed = [("case [sampler]", "system-out")][:finished]
    assert outcomes() == [*passed, ("unfinished", "error")]


def test_bad_input_does_not_leave_the_last_outcome_in_place(cli):
    cli(*RUN, *FILES)
    assert cli(*CHECK, *FILES).status == 2
    assert outcomes() == [("unfinished", "error")]
    assert "no verdict" in Path("ci/summary.md").read_text()


@pytest.mark.parametrize("command", [RUN, CHECK, CALIBRATE], ids=lambda words: words[0])
@pytest.mark.parametrize("option", ["--junit", "--markdown"])
@pytest.mark.parametrize(
    "path", ["", ".", "mine.txt", "mine.txt/below", "link", "closedform-report/results.json"]
)
def test_a_path_that_cannot_be_used_is_refused_before_any_work(command, option, path, cli):
    Path("mine.txt").write_text("mine")
    Path("link").symlink_to("mine.txt")
    done = cli(*command, option, path)
    assert (done.status, option in done.err) == (2, True)
    assert Path("mine.txt").read_text() == "mine"
    assert not Path("closedform-report").exists()


def test_one_path_cannot_take_both_formats(cli):
    assert "something else" in cli(*RUN, "--junit", "a", "--markdown", "./a").err


def test_compare(cli):
    cf.save(report(result("pass"), result("fail", "known")), "old")
    cf.save(report(result("inconclusive"), result("fail", "known")), "new")
    Path("summary.md").touch()
    done = cli("compare", "old", "new/results.json", "--json", "--markdown", "summary.md")
    assert (done.status, done.json["worse"]) == (1, True)
    first, second = done.json["changes"]
    assert (first["old"]["resolution"], first["new"]["verdict"]) == (0.05, "inconclusive")
    assert (second["case"], second["status"], second["worse"]) == ("known", "same", False)
    assert "pass → inconclusive" in Path("summary.md").read_text()
    done = cli("compare", "new", "old")
    assert (done.status, done.out.splitlines()[-1]) == (0, "NO WORSE: 1 better, 1 same.")
    assert cli("compare", "old", "summary.md").status == 2
    assert cli("compare", "old", "missing").status == 2
