"""Draws in each of the forms that `cf.check` reads."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import arviz_base
import emcee
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import xarray as xr

from simulation.chance import pick
from simulation.layouts import RECTANGULAR, UNLABELLED, Layout

MOST_FILES = 64


@dataclass(frozen=True)
class Output:
    """A sampler's draws, and a folder for their files.

    Each method that is named in `READERS` returns the keyword arguments of `cf.check`.
    """

    values: dict[str, np.ndarray]
    layout: Layout
    is_ensemble: bool
    folder: Path | None = None
    seed: int = 0
    """Picks the rows of a subsample."""

    def arrays(self):
        """Of shape (chain, draw, ...), or (draw, ...) if the chains' labels are lost."""
        if not self.layout.is_order_known:
            return self.values
        chains = self.layout.chains
        return {name: x.reshape(chains, -1, *x.shape[1:]) for name, x in self.values.items()}

    def by_chain(self, rows):
        return np.split(rows, np.cumsum(self.layout.lengths)[:-1])

    def columns(self, first_index=0, style="{}[{}]", separator=","):
        """One for each element. A vector of one element goes by its bare name."""
        columns = {}
        for name, rows in self.values.items():
            for index in np.ndindex(rows.shape[1:]):
                place = separator.join(str(i + first_index) for i in index)
                label = style.format(name, place) if rows[0].size > 1 else name
                columns[label] = rows[:, *index]
        return columns

    def table(self):
        """One row a draw, with the labels of its chain and step if those are kept."""
        layout, labels = self.layout, {}
        if layout.is_order_known:
            labels = {"walker" if self.is_ensemble else "chain": layout.chain, "draw": layout.step}
        table = pa.table(labels | self.columns())
        return table.take(self.picked_rows()) if layout.subsample else table

    def picked_rows(self):
        rows = np.arange(len(self.layout.chain))
        if not self.layout.subsample:
            return rows
        return np.random.default_rng(self.seed).permutation(rows)[: self.layout.subsample]

    def tree(self):
        variables = {
            name: (["chain", "draw", *(f"{name}_dim_{i}" for i in range(x.ndim - 2))], x)
            for name, x in self.arrays().items()
        }
        labels = {"chain": np.unique(self.layout.chain), "draw": np.unique(self.layout.step)}
        attributes = {"inference_library": "emcee"} if self.is_ensemble else {}
        return xr.DataTree.from_dict({"posterior": xr.Dataset(variables, labels, attributes)})

    def axis_keywords(self):
        """A bare array with more chains than draws is refused unless its kind is stated."""
        is_ambiguous = self.layout.is_order_known and self.layout.chains > self.layout.lengths[0]
        return {"kind": "chains"} if is_ambiguous else {}

    def emcee_steps(self):
        """Of shape (step, walker, dimension), and the name of each dimension."""
        columns = self.columns()
        rows = np.column_stack(list(columns.values()))
        return rows.reshape(self.layout.chains, -1, len(columns)).swapaxes(0, 1), list(columns)

    def dictionary(self):
        return {"draws": self.arrays()} | self.axis_keywords()

    def ragged_lists(self):
        return {"draws": {name: self.by_chain(rows) for name, rows in self.values.items()}}

    def data_frame(self):
        return {"draws": self.table().to_pandas()}

    def data_tree(self):
        return {"draws": self.tree()}

    def extract(self):
        options = {"num_samples": self.layout.subsample, "random_seed": self.seed}
        return {"draws": arviz_base.extract(self.tree(), keep_dataset=True, **options)}

    def emcee_sampler(self):
        """The ensemble ran on scores, so a new sampler is given the parameters as its chain."""
        steps, names = self.emcee_steps()
        sampler = emcee.EnsembleSampler(*steps.shape[1:], log_prob_fn=None)
        sampler.backend.chain, sampler.backend.iteration = steps, len(steps)
        return {"draws": sampler, "names": names}

    def emcee_file(self):
        steps, names = self.emcee_steps()
        backend = emcee.backends.HDFBackend(self.folder / "draws.h5", dtype=steps.dtype)
        backend.reset(*steps.shape[1:])
        backend.grow(len(steps), blobs=None)
        with backend.open("a") as file:
            file[backend.name]["chain"][:] = steps
            file[backend.name].attrs["iteration"] = len(steps)
        return {"draws": backend.filename, "names": names}

    def npz(self):
        np.savez(path := self.folder / "draws.npz", **self.arrays())
        return {"draws": path} | self.axis_keywords()

    def netcdf(self):
        self.tree().to_netcdf(path := self.folder / "draws.nc", engine="h5netcdf")
        return {"draws": path}

    def csv(self):
        pyarrow.csv.write_csv(self.table(), path := self.folder / "draws.csv")
        return {"draws": path}

    def parquet(self):
        pyarrow.parquet.write_table(self.table(), path := self.folder / "draws.parquet")
        return {"draws": path}

    def long_table(self):
        """As R's ggmcmc writes it, counting from 1."""
        rows = self.picked_rows()
        labels = {"Iteration": self.layout.step[rows] + 1, "Chain": self.layout.chain[rows] + 1}
        parts = [
            pa.table(labels | {"Parameter": pa.repeat(label, len(rows)), "value": column[rows]})
            for label, column in self.columns(first_index=1).items()
        ]
        pyarrow.csv.write_csv(pa.concat_tables(parts), path := self.folder / "draws.csv")
        return {"draws": path}

    def json_chains(self):
        chains = [
            {name: x[rows].tolist() for name, x in self.values.items()}
            for rows in self.by_chain(np.arange(len(self.layout.chain)))
        ]
        (path := self.folder / "draws.json").write_text(json.dumps(chains))
        return {"draws": path}

    def cmdstan(self):
        table = pa.table(self.columns(first_index=1, style="{}.{}", separator="."))
        paths = []
        for number, rows in enumerate(self.by_chain(np.arange(len(table))), start=1):
            settings = {"stan_version_major": 2, "model": "simulated_model", "method": "sample"}
            settings |= {"num_samples": len(rows), "save_warmup": "false", "thin": 1, "id": number}
            lines = [f"# {key} = {value}" for key, value in settings.items()]
            lines += [",".join(table.column_names), "# Adaptation terminated", ""]
            paths.append(self.folder / f"chain-{number}.csv")
            paths[-1].write_bytes("\n".join(lines).encode() + _text_rows(table.take(rows), ","))
        return {"draws": paths}

    def coda(self):
        columns, length = self.columns(first_index=1), self.layout.lengths[0]
        lines = [f"{name} {i * length + 1} {(i + 1) * length}\n" for i, name in enumerate(columns)]
        (index := self.folder / "CODAindex.txt").write_text("".join(lines))
        for number, rows in enumerate(self.by_chain(np.arange(len(self.layout.chain))), start=1):
            steps = np.tile(self.layout.step[rows] + 1, len(columns))
            values = np.concatenate([column[rows] for column in columns.values()])
            text = _text_rows(pa.table({"step": steps, "value": values}), " ")
            (self.folder / f"CODAchain{number}.txt").write_bytes(text)
        return {"draws": index}


def _text_rows(table, delimiter):
    """Arrow prints the fewest digits that give each number back, so rounded ones stay short."""
    buffer = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter)
    pyarrow.csv.write_csv(table, buffer, options)
    return buffer.getvalue().to_pybytes()


@dataclass(frozen=True)
class Reader:
    save: Callable[[Output], dict]
    weight: float
    """Forms that are slow to write or to read are picked less often."""
    layouts: tuple[str, ...]
    has_a_file_for_each_chain: bool = False
    is_for_ensembles: bool = False

    def holds(self, layout, is_ensemble):
        has_too_many_files = self.has_a_file_for_each_chain and layout.chains > MOST_FILES
        suits_sampler = is_ensemble or not self.is_for_ensembles
        return layout.kind in self.layouts and suits_sampler and not has_too_many_files


WHOLE_CHAINS = (*RECTANGULAR, "unequal")
LABELLED = (*WHOLE_CHAINS, "subsampled")
READERS = {
    "dictionary": Reader(Output.dictionary, 8, RECTANGULAR + UNLABELLED),
    "ragged lists": Reader(Output.ragged_lists, 8, ("unequal",)),
    "DataFrame": Reader(Output.data_frame, 4, LABELLED + UNLABELLED),
    "DataTree": Reader(Output.data_tree, 5, RECTANGULAR),
    "az.extract": Reader(Output.extract, 8, ("subsampled",)),
    "emcee sampler": Reader(Output.emcee_sampler, 40, RECTANGULAR, is_for_ensembles=True),
    "emcee .h5": Reader(Output.emcee_file, 25, RECTANGULAR, is_for_ensembles=True),
    "npz": Reader(Output.npz, 3, RECTANGULAR + UNLABELLED),
    "netCDF": Reader(Output.netcdf, 2, RECTANGULAR),
    "CSV": Reader(Output.csv, 2, LABELLED + UNLABELLED),
    "Parquet": Reader(Output.parquet, 1.5, LABELLED + UNLABELLED),
    "long table": Reader(Output.long_table, 1.5, LABELLED),
    "JSON": Reader(Output.json_chains, 1.2, WHOLE_CHAINS),
    "CmdStan CSV": Reader(Output.cmdstan, 3, WHOLE_CHAINS, has_a_file_for_each_chain=True),
    "CODA": Reader(Output.coda, 3, RECTANGULAR, has_a_file_for_each_chain=True),
}


def random_reader(layout, is_ensemble, rng):
    able = {name: reader for name, reader in READERS.items() if reader.holds(layout, is_ensemble)}
    return pick(rng, {name: reader.weight for name, reader in able.items()})
