"""Results with a given verdict, for tests of how they are shown and compared."""

import closedform as cf


def result(verdict, case="case", sampler="sampler", **others):
    if verdict == "pass":
        others = {"resolution": 0.05, "spread_resolution": 0.04} | others
    else:
        others = {"findings": (f"The reason for this {verdict}.",)} | others
    return cf.Result(verdict=verdict, case=case, sampler=sampler, threshold=0.001, **others)


def report(*results, command="closedform run", unfinished=0, **settings):
    return cf.Report(results, {"alpha": 0.001} | settings, command, unfinished)
