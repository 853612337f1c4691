"""Checks of models that have no closed form. The models and their draws are in tests/support/zoo.

any_model.py SECTION                     add its trials to a file, and print its tables
any_model.py SECTION --tables            print the tables of that file, even if it was cut short
any_model.py replay SECTION MODEL RUN    print the results of one run

Trials that the file already holds are skipped, so a section can be taken up again.
"""

import argparse
import json
import time
from collections import Counter
from math import ceil
from pathlib import Path
from tempfile import gettempdir

from any_model_sections import families, faults, hard, right, rivals, speed
from any_model_sections.trials import Trial

SECTIONS = {
    "right": right,
    "faults": faults,
    "families": families,
    "hard": hard,
    "rivals": rivals,
    "speed": speed,
}


def chosen_trials(options, share=1.0):
    """The models take turns, so that a section which is cut short still covers them all."""
    trials = [
        trial
        for trial in SECTIONS[options.section].plan()
        if options.model in (None, trial.model) and options.fault in (None, trial.fault)
    ]
    if not trials:
        raise SystemExit(f"{options.section} has no trial of that model and fault")
    runs = Counter((trial.model, trial.fault) for trial in trials)
    kept = [trial for trial in trials if trial.run < ceil(share * runs[trial.model, trial.fault])]
    return sorted(kept, key=lambda trial: trial.run / runs[trial.model, trial.fault])


def read_records(path):
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def run(options):
    section = SECTIONS[options.section]
    path = options.file or Path(gettempdir()) / f"closedform-any-model-{options.section}.jsonl"
    done = {Trial(r["model"], r["run"], r["fault"]) for r in read_records(path)}
    deadline = time.monotonic() + 60 * options.minutes
    for trial in [] if options.tables else chosen_trials(options, options.share):
        if time.monotonic() > deadline:
            break
        if trial not in done:
            lines = [json.dumps(vars(trial) | record) + "\n" for record in section.perform(trial)]
            # One unbuffered write keeps a trial whole, and the lines of several processes apart.
            with path.open("ab", buffering=0) as file:
                file.write("".join(lines).encode())
    if not (records := read_records(path)):
        raise SystemExit(f"{path} has no records")
    section.tables(records)
    minutes = sum(record["seconds"] for record in records) / 60
    print(f"\nThe checks took {minutes:.1f} minutes. The records are in {path}.")


def replay(options):
    for trial in chosen_trials(options):
        if trial.run == options.run:
            print(f"\n{trial}")
            for record in SECTIONS[options.section].perform(trial, show=print):
                print(record)


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    subparsers = parser.add_subparsers(required=True)
    for name, section in SECTIONS.items():
        command = subparsers.add_parser(name, help=section.__doc__.splitlines()[0])
        command.set_defaults(command=run, section=name)
        command.add_argument("--model", help="only this model")
        command.add_argument("--fault", help="only this fault")
        command.add_argument("--share", type=float, default=1.0, help="of each model's runs")
        command.add_argument("--minutes", type=float, default=float("inf"), help="stop after these")
        command.add_argument("--tables", action="store_true", help="check nothing")
        command.add_argument("--file", type=Path, help="the records, one JSON line for each check")
    command = subparsers.add_parser("replay", help="Print the results of one run.")
    command.set_defaults(command=replay)
    command.add_argument("section", choices=SECTIONS)
    command.add_argument("model")
    command.add_argument("run", type=int)
    command.add_argument("--fault", help="only this fault")
    return parser.parse_args()


if __name__ == "__main__":
    options = parse()
    options.command(options)
