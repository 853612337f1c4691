"""A multivariate normal's mean and precision matrix."""

import numpy as np
import pymc as pm

from closedform.models import Tensor


def model(mu0: Tensor, lambda0: Tensor, nu0: Tensor, scale0: Tensor, y: Tensor) -> None:
    # PyMC truncates a plain number to an integer here, but leaves a `pm.Data` container as it is.
    precision = pm.Wishart("precision", nu=nu0, V=scale0)
    mu = pm.MvNormal("mu", mu=mu0, tau=lambda0 * precision)
    pm.MvNormal("observed", mu=mu, tau=precision, observed=y)


def start(mu0: Tensor, nu0: Tensor, scale0: Tensor, y: Tensor, **_: Tensor) -> dict[str, Tensor]:
    if len(y) == 0 or not np.ptp(y, axis=0).all():
        return {"mu": mu0, "precision": nu0 * scale0}
    return {"mu": np.mean(y, axis=0), "precision": np.diag(1 / np.var(y, axis=0))}
