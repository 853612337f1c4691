"""A normal precision with the mean known."""

import numpy as np
import pymc as pm

from closedform.models import Tensor
from closedform.models.families import sd_of


def model(a0: Tensor, b0: Tensor, y: Tensor, mu: Tensor) -> None:
    tau = pm.Gamma("tau", alpha=a0, beta=b0)
    pm.Normal("observed", mu=mu, sigma=sd_of(tau), observed=y)


def start(a0: Tensor, b0: Tensor, y: Tensor, mu: Tensor) -> dict[str, Tensor]:
    return {"tau": 1 / np.mean((y - mu) ** 2) if np.any(y != mu) else a0 / b0}
