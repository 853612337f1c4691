"""Samplers that are programs of their own."""

import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, program
from support.docs import blocks

import closedform as cf
from closedform.testing import assert_sampler
from closedform.validation.samplers import pipes
from closedform.validation.samplers.program import Program
from closedform.validation.workflows.calibration.against_exact import CaseStudy
from closedform.validation.workflows.calibration.store import Store

MODEL = cf.from_log_density(lambda x: -((x - 3) ** 2) / 8, shapes={"x": ()})
HEADER = "import os, sys\nheader = [input() for _ in range(5)]\n"


def in_python(code):
    return "exec:" + shlex.join([sys.executable, "-S", "-c", HEADER + code])


def in_shell(code):
    return "exec:" + shlex.join(["sh", "-c", f"echo last words >&2; {code}"])


def one_chain(sampler, target=MODEL, draws=10):
    return Program.of(sampler)(target, draws, np.random.default_rng(0))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The manual's example, and its twin with no Hastings correction."""
    page, folder = ROOT / "docs" / "other-languages.md", tmp_path_factory.mktemp("with space")
    (source,) = (text for language, _, text in blocks(page) if language == "c")
    samplers = {}
    for name, text in {"right": source, "broken": source.replace(" + correction", "")}.items():
        (folder / f"{name}.c").write_text(text)
        words = [program("cc"), "-O2", "-o", name, f"{name}.c", "-lm"]
        subprocess.run(words, cwd=folder, check=True)
        samplers[name] = "exec:" + shlex.quote(str(folder / name))
    return samplers


def test_the_example_passes_and_its_twin_fails(compiled, seed):
    """Its false-alarm rate is 1e-6."""
    assert_sampler(compiled["right"], MODEL, draws=2000, seed=seed)
    with pytest.raises(AssertionError, match=r"^fail"):
        assert_sampler(compiled["broken"], MODEL, draws=2000, seed=seed)


def test_a_seed_repeats_a_run_on_workers(compiled, seed):
    options = {"draws": 200, "seed": seed}
    here = cf.run(MODEL, compiled["right"], **options)
    assert here.tests
    assert cf.run_all(MODEL, compiled["right"], **options).results == (here,)
    assert cf.run(MODEL, compiled["right"], draws=200, seed=seed + 1).tests != here.tests


def test_a_calibration_passes_the_example_and_fails_its_twin(compiled, seed):
    """Its false-alarm rate is 1e-4."""
    options = {"fits": 60, "seed": seed, "alpha": 1e-4, "jobs": 1}
    assert cf.calibrate("cavendish", compiled["right"], **options).verdict == "pass"
    assert cf.calibrate("cavendish", compiled["broken"], **options).verdict == "fail"


def test_numbers_keep_every_digit_both_ways():
    code = "for word in ['0.1234567890123456', '5e-324', '1e200', '-nan']:\n"
    code += "    print('gradient', word, flush=True); value, slope = input().split()\n"
    code += "    print('density', word, flush=True); assert input() == value\n"
    code += "    print(f'draw {word}\\r\\ndraw {value}\\ndraw {slope}')\n"
    code += "print('draw', header[4].split()[1], end='')"
    expected = []
    with np.errstate(all="ignore"):
        for x in (0.1234567890123456, 5e-324, 1e200):
            value, (slope,) = MODEL.log_density_and_gradient(np.array([x]))
            expected += [x, value, slope]
    expected += [np.nan, -np.inf, np.nan, *MODEL.start]
    np.testing.assert_array_equal(one_chain(in_python(code), draws=13)[:, 0], expected)


def test_the_program_gets_its_header_and_its_arguments_as_written(tmp_path):
    record = tmp_path / "record"
    code = f"open({str(record)!r}, 'w').write('\\n'.join(header + sys.argv[1:]))\n"
    code += "print('draw 0', flush=True); assert not sys.stdin.read()"
    one_chain(in_python(code) + " $HOME ; 'a b'", draws=1)
    seed = np.random.default_rng(0).integers(2**31 - 1)
    header = ["closedform 1", "dim 1", "draws 1", f"seed {seed}", f"start {MODEL.start[0]}"]
    assert record.read_text().splitlines() == [*header, "$HOME", ";", "a b"]


def test_lines_may_be_longer_than_a_pipe_holds(rng):
    wide = cf.from_log_density(lambda x: -(x @ x) / 2, shapes={"x": (10_000,)})
    wide = replace(wide, start=rng.normal(size=wide.dim))
    chain = one_chain(in_python("print('draw', *header[4].split()[1:])"), wide, draws=1)
    np.testing.assert_array_equal(chain[0], wide.start)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("exit 3", "exited with status 3"),
        ("kill -s SEGV $$", "killed by signal 11"),
        ("echo draw 1", "after 1 of its 10 draws"),
        ("sleep 600 & echo draw 1", "after 1 of its 10 draws"),
        ("yes draw 1 | head -n 10; exit 1", "exited with status 1"),
        ("yes draw 1", "after the last of its 10 draws"),
        ("yes", "'y', but a line must begin with"),
        ("yes ''", "a line must begin with"),
        ("echo draw 1 2", "is 2 where dim is 1"),
        ("echo density 1,5", "other than a decimal number"),
        ("cat /dev/zero", "no end of line"),
        ("yes density 0.123", "without reading the answers"),
        ("exec <&-; yes density 0.123", "without reading the answers"),
        ("yes last words >&2", "64 MB of error output"),
    ],
)
def test_a_fault_is_named_beside_the_error_output(code, cause):
    with pytest.raises(cf.SamplerError, match=f"{cause}.*last words") as caught:
        one_chain(in_shell(code))
    assert len(str(caught.value)) < 2000


@pytest.mark.parametrize("code", ["cat >/dev/null", "exec >&- 2>&-; sleep 600"])
def test_a_hang_is_found_with_no_timeout(code, monkeypatch):
    monkeypatch.setattr(pipes, "IDLE_SECONDS", 0.5)
    with pytest.raises(cf.SamplerError, match=r"hung.*flush"):
        one_chain(in_shell(code))


def test_a_silent_program_whose_child_is_working_has_not_hung(monkeypatch):
    monkeypatch.setattr(pipes, "IDLE_SECONDS", 0.5)
    work = shlex.join([sys.executable, "-c", "import time\nwhile time.process_time() < 1.2: pass"])
    assert one_chain(in_shell(f"{work}; echo draw 7"), draws=1) == 7


def test_a_hang_ends_a_calibration_at_once(monkeypatch, tmp_path):
    monkeypatch.setattr(pipes, "IDLE_SECONDS", 0.2)
    monkeypatch.chdir(tmp_path)
    result = cf.calibrate("cavendish", in_shell("printf . >> starts; sleep 600"), jobs=1)
    assert (result.verdict, result.fits) == ("crash", None)
    assert "hung" in result.summary
    assert len(Path("starts").read_text()) == 1


def test_error_output_stays_text(cli):
    Path("model.py").write_text(
        "import closedform as cf\nmodel = cf.from_log_density(lambda x: -x * x, shapes={'x': ()})"
    )
    Path("dies").write_text("printf '<script>\\033[2J\\377[red]' >&2; exit 1")
    done = cli("run", "model.py:model", "--sampler", "exec:sh dies", "--out", "out")
    assert done.status == 4
    assert "<script>\\x1b[2J" in done.out
    assert "&lt;script&gt;" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "give a command"),
        ("'open", "no closing quotation"),
        ("no-such-sampler", "no program 'no-such-sampler' on the PATH"),
        ("./absent", "no program './absent'"),
        ("./plain", "not executable"),
        ("plain", "write ./plain"),
    ],
)
def test_a_bad_command_is_an_input_error(cli, command, cause):
    Path("plain").touch()
    done = cli("run", "cavendish", "--sampler", f"exec:{command}")
    assert done.status == 2
    assert cause in done.err


def test_a_file_that_is_no_program_says_so(tmp_path):
    (script := tmp_path / "script").write_text("echo draw 1")
    script.chmod(0o755)
    with pytest.raises(cf.SamplerError, match="could not start"):
        one_chain(f"exec:{script}")


def test_an_edited_script_does_not_resume_a_calibration(tmp_path, cavendish):
    script = tmp_path / "script"
    options = {"fits": 20, "draws": 10, "alpha": 0.01, "seed": 1}
    study = CaseStudy(case=cavendish, sampler=f"exec:sh {script}", **options)
    folders = []
    for text in ("one", "one", "two"):
        script.write_text(text)
        folders.append(Store(tmp_path, study).folder)
    assert folders[0] == folders[1] != folders[2]
