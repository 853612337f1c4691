"""False alarms and passes on right draws of the zoo."""

from common import print_table, within_alpha
from support.zoo.models import ZOO
from support.zoo.pools import kind_of, right_run

from any_model_sections.trials import Trial, checked, count, grouped, median, share, zoo_case

ALPHA = 0.01
ENOUGH_ESS = 500
HEADINGS = [
    *(f"False alarms at {ALPHA}", "Within alpha", f"Passes, given an ESS of {ENOUGH_ESS}"),
    *("Crashes", "Median ESS", "Median resolution", "Median spread resolution", "Median seconds"),
]


def plan():
    return [Trial(name, run) for name, entry in ZOO.items() for run in range(entry.right_runs)]


def perform(trial, show=None):
    record = checked(right_run(trial.model, trial.run), zoo_case(trial), show, alpha=ALPHA)
    return [record | {"chains": kind_of(trial.run).name}]


def tables(records):
    groupings = {key: grouped(records, key) for key in ("model", "chains", "reference")}
    rates_measured = 1 + sum(map(len, groupings.values()))
    print_table("All right runs", HEADINGS, [row(records, rates_measured)])
    for key, groups in groupings.items():
        rows = [[name, *row(group, rates_measured)] for (name,), group in groups.items()]
        print_table(f"By {key}", [key.capitalize(), *HEADINGS], rows)


def row(records, rates_measured):
    is_within = within_alpha(count(records, "fail"), len(records), ALPHA, rates_measured)
    return [
        share(records, "fail"),
        "yes" if is_within else "no",
        share([record for record in records if (record["ess"] or 0) >= ENOUGH_ESS], "pass"),
        count(records, "crash"),
        median(records, "ess", ",.0f"),
        *(median(records, key) for key in ("resolution", "spread_resolution", "seconds")),
    ]
