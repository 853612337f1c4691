"""The first stage: reduces uniforms to the sums and extremes that the tests need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from closedform.analytic.arrays import Array
from closedform.validation.core.labels import Series
from closedform.validation.statistics import features
from closedform.validation.statistics.chains import (
    ChainSums,
    Parts,
    Thirds,
    summarise_chains,
    summarise_thirds,
)
from closedform.validation.statistics.ecdf import Ecdf, summarise_ecdf
from closedform.validation.statistics.features import Feature
from closedform.validation.statistics.joint import JointSums, summarise_joint
from closedform.validation.statistics.layout import Dependence, Layout
from closedform.validation.statistics.sums import Sums, sum_up


@dataclass(frozen=True)
class Summary:
    """Everything that is kept of some uniforms."""

    layout: Layout
    sums: Mapping[tuple[Series, Feature], Sums]
    ecdfs: Mapping[Series, Ecdf]
    joint: JointSums
    parts: Parts
    chains: Mapping[Series, ChainSums]
    """Empty unless there are several Markov chains."""
    thirds: Mapping[Series, Thirds]
    """Empty unless the chains are separate fits."""


def summarise(uniforms: Mapping[Series, Array], joint: Sequence[Series], layout: Layout) -> Summary:
    """Summarise every series in `uniforms`. Those in `joint` should be independent."""
    sums, ecdfs, chains, thirds = {}, {}, {}, {}
    parts = Parts(layout)
    joint_rows = {series: row for row, series in enumerate(joint)}
    joint_scores = np.empty((len(joint), layout.draws), dtype=np.float32)
    for series, column in uniforms.items():
        scores = features.normal_scores(column)
        for feature, values in features.values_of(column, scores):
            sums[series, feature] = sum_up(values, feature.variance, layout)
        ecdfs[series] = summarise_ecdf(column)
        if layout.dependence is Dependence.CHAINS and len(parts.chains) > 1:
            chains[series] = summarise_chains(scores, parts)
        if layout.dependence is Dependence.FITS:
            thirds[series] = summarise_thirds(scores, len(layout.lengths))
        if series in joint_rows:
            joint_scores[joint_rows[series]] = scores
    joint_sums = summarise_joint(joint, joint_scores, layout)
    return Summary(layout, sums, ecdfs, joint_sums, parts, chains, thirds)
