"""Files that CmdStan, JAGS and R really wrote."""

import shutil

import pytest
from conftest import SAMPLES, python

import closedform as cf
from closedform.validation.readers.sources import read_draws

CASE = SAMPLES / "cavendish8.toml"


@pytest.mark.parametrize(
    ("pattern", "status", "cause"),
    [
        ("stan-right/*", 0, None),
        ("stan-warmup-saved/*", 0, None),
        ("stan-rate-as-scale/*", 1, "rate-as-scale"),
        ("stan-missing-jacobian/*", 1, "missing-jacobian"),
        ("jags-right/*", 0, None),
        ("jags-right/CODAindex.txt", 0, None),
        ("jags-right/CODAchain*", 0, None),
        ("jags-right", 0, None),
        ("jags-with-dic", 0, None),
        ("jags-with-dic/*", 0, None),
        ("jags-with-dic/CODAindex.txt", 0, None),
        ("cmdstanpy-folder", 0, None),
        ("cmdstanpy-folder/*", 0, None),
        ("jags-sd-as-precision/*", 1, None),
        ("jags-six-digits/*", 0, None),
        *((f"r/{path.name}", 0, None) for path in sorted(SAMPLES.glob("r/*"))),
    ],
)
def test_verdicts(cli, pattern, status, cause):
    case = SAMPLES / "michelson.toml" if "six-digits" in pattern else CASE
    done = cli("check", case, *SAMPLES.glob(pattern), "--json")
    named = done.json["results"][0]["cause"]
    assert (done.status, named and named["key"]) == (status, cause)


def test_the_layouts_of_r_give_one_result():
    results = [cf.check(path, CASE) for path in SAMPLES.glob("r/*") if path.stem != "stacked"]
    assert {(r.chains, r.draws, r.p_value) for r in results} == {(4, 2000, results[0].p_value)}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("r/stacked.csv", "sequence"),
        ("stan-right/chain-1.csv", "chains"),
        ("jags-with-dic", "chains"),
    ],
)
def test_kinds_and_bookkeeping(name, kind):
    draws = read_draws(SAMPLES / name, cf.load_case(CASE).posterior)
    assert (draws.kind, draws.unread) == (kind, ())


def test_stans_diagnostic_file_is_named(cli):
    done = cli("check", CASE, SAMPLES / "stan-diagnostic-file")
    assert done.status == 2
    assert "Stan's diagnostic file" in done.err


def test_rstans_settings_are_understood(tmp_path):
    """The rows are CmdStan's, under the settings as RStan spells them."""
    lines = (SAMPLES / "stan-right" / "chain-1.csv").read_text().splitlines(keepends=True)
    rows = [line for line in lines if not line.startswith("#")][:101]
    settings = "stan_version_major=2 iter=400 warmup=200 save_warmup=0 thin=2 max_treedepth=3"
    header = [f"# {setting}\n" for setting in settings.split()]
    posterior, path = cf.load_case(CASE).posterior, tmp_path / "chain.csv"
    path.write_text("".join(header + rows))
    stats = read_draws(path, posterior).stats
    assert stats["depth_limited"].sum() == (stats["depth"] >= 3).sum() > 0
    path.write_text("".join(header + rows[:-1]))
    with pytest.raises(cf.InputError, match="99 of its 100 rows"):
        read_draws(path, posterior)


def test_saved_warm_up_is_dropped():
    assert cf.check(SAMPLES / "stan-warmup-saved", CASE).draws == 2 * 334


def test_a_spreadsheets_error_is_no_comment(tmp_path):
    """If it were, one row too few would be dropped as warm-up."""
    lines = (SAMPLES / "stan-warmup-saved" / "chain-1.csv").read_text().splitlines(keepends=True)
    first_row = 1 + next(i for i, line in enumerate(lines) if line.startswith("lp__"))
    lines[first_row] = "#DIV/0!," + lines[first_row].partition(",")[2]
    (path := tmp_path / "chain.csv").write_text("".join(lines))
    assert cf.check(path, CASE).draws == 334


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("stan-right/chain-2.csv", lambda t: t[:40_000], "truncated"),
        ("stan-right/chain-2.csv", lambda t: "".join(t.splitlines(True)[:500]), "truncated"),
        ("stan-right/chain-2.csv", lambda t: t.replace("ng_model", "other"), "different models"),
        ("stan-right/chain-2.csv", lambda t: t.replace(",mu,", ",nu,"), "only one of them has mu"),
        ("stan-right/chain-2.csv", lambda t: t.replace(",5.3", ",x5.3", 1), "not a number"),
        ("jags-right/CODAchain2.txt", lambda t: t[:20_000].rpartition("\n")[0], "truncated"),
        ("jags-right/CODAchain2.txt", lambda t: t[:-7], "truncated"),
        ("jags-right/CODAchain2.txt", lambda t: t.replace("5.4039", "oops", 1), "oops"),
    ],
)
def test_a_damaged_file_gets_a_message_and_no_verdict(cli, tmp_path, name, damage, message):
    folder = shutil.copytree((SAMPLES / name).parent, tmp_path / "draws")
    path = folder / (SAMPLES / name).name
    path.write_text(damage(path.read_text()))
    done = cli("check", CASE, folder)
    assert (done.status, done.out) == (2, "")
    assert path.name in done.err
    assert message in done.err


def test_checking_never_imports_pymc(tmp_path):
    words = ["check", str(CASE), str(SAMPLES / "stan-right"), "--out", str(tmp_path)]
    code = f"import sys; from closedform.cli.main import execute; execute({words})\n"
    code += "print(sorted({'pymc', 'pytensor', 'nutpie'} & set(sys.modules)))"
    assert python(code).endswith("[]")
