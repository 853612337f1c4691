"""Has `cf.check` judge a situation, with and without faults, and counts the outcomes."""

import traceback
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import closedform as cf
from simulation.situation import make_situation

ALPHA, STRICT_ALPHA = 0.01, 0.001
ENOUGH_ESS = 500
FAULT_MULTIPLES = {"stated": 1, "tripled": 3}

LEAST_PASS_RATE = 0.95
MOST_MISSED = {"stated": 0.15, "tripled": 0.001}


def run_trial(label, index, with_faults=True, show=None):
    """One record of plain data. `show` is called with each result that `cf.check` returns."""
    start = perf_counter()
    situation = make_situation(label, index)
    record = situation.description()
    record["seconds_to_make"] = perf_counter() - start

    right = record["right"] = judged(situation, ALPHA, show=show)
    if right["verdict"] == "fail" and (right["p_value"] or 0) < STRICT_ALPHA:
        record["strict"] = judged(situation, STRICT_ALPHA, show=show)
    if right["verdict"] == "pass" and with_faults:
        for key, multiple in FAULT_MULTIPLES.items():
            sizes = multiple * right["resolution"], multiple * right["spread_resolution"]
            if fault := situation.fault(*sizes):
                facts = {k: getattr(fault, k) for k in ("kind", "size", "name", "index", "method")}
                record[key] = {"fault": facts} | judged(situation, ALPHA, fault, show)
            else:
                record.setdefault("out_of_reach", []).append(key)
    return record


def judged(situation, alpha, fault=None, show=None):
    with TemporaryDirectory() as folder:
        start = perf_counter()
        arguments = situation.save(Path(folder), fault)
        saved = perf_counter()
        try:
            result = cf.check(**arguments, alpha=alpha)
            outcome = _facts(result)
        except cf.InputError as error:
            outcome = {"verdict": "refused", "exception": str(error)}
        except Exception:
            outcome = {"verdict": "crash", "exception": traceback.format_exc(limit=-3)}
        else:
            if show:
                show(result)
        return outcome | {"seconds_to_save": saved - start, "seconds": perf_counter() - saved}


def _facts(result):
    names = "verdict", "p_value", "summary", "ess", "resolution", "spread_resolution"
    cause = result.cause.key if result.cause else None
    return {name: getattr(result, name) for name in names} | {"cause": cause}


@dataclass(frozen=True)
class Share:
    """The indexes of the situations in which something happened, and how many it could have."""

    indexes: list[int]
    out_of: int

    @property
    def count(self):
        return len(self.indexes)


def _verdict(record, key):
    return record.get(key, {}).get("verdict")


def _share(records, happened):
    return Share([record["index"] for record in records if happened(record)], len(records))


def false_alarms(records, alpha):
    key = {ALPHA: "right", STRICT_ALPHA: "strict"}[alpha]
    return _share(records, lambda record: _verdict(record, key) == "fail")


def withheld_passes(records):
    """Right draws that did not pass, among those with enough ESS, a known order and the digits."""
    deserving = [
        record
        for record in records
        if (record["right"].get("ess") or 0) >= ENOUGH_ESS
        and record["order_known"]
        and record["digits_suffice"]
    ]
    return _share(deserving, lambda record: _verdict(record, "right") != "pass")


def missed_faults(records, key):
    faulted = [record for record in records if key in record]
    return _share(faulted, lambda record: _verdict(record, key) == "pass")


def ended_in(records, verdict):
    """The situations in which any check was refused, or crashed."""
    keys = "right", "strict", *FAULT_MULTIPLES
    return _share(records, lambda record: any(_verdict(record, key) == verdict for key in keys))
