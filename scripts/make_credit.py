"""Write the synthetic loan applicants of `example:credit` and `example:credit-next`. No row is a real person's.

python scripts/make_credit.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

PURPOSES = {"car": -0.3, "furniture": -0.3, "repairs": 0.0, "education": 0.0, "business": 0.6, "holiday": 0.6}
HOUSING = {"own": -0.4, "mortgage": -0.3, "rent": 0.4}


def applicants(n_rows, seed, debt=1.0):
    """The branch has no effect. Where the years in the job are missing, the risk is higher."""
    rng = np.random.default_rng(seed)
    age = (20 + rng.gamma(3, 6, n_rows)).clip(max=75).astype(int)
    years = np.where(rng.random(n_rows) < 0.08, np.nan, (rng.beta(1.2, 3, n_rows) * (age - 18)).round())
    X = pd.DataFrame(
        {
            "age": age,
            "income": rng.lognormal(10.3 + 0.008 * age, 0.45).round(-2).astype(int),
            "debt_ratio": (debt * rng.beta(2.5, 6, n_rows)).round(2),
            "years_in_job": pd.array(years, "Int64"),
            "late_payments": rng.negative_binomial(0.6, 0.55, n_rows),
            "housing": rng.choice(list(HOUSING), n_rows, p=[0.2, 0.4, 0.4]),
            "purpose": rng.choice(list(PURPOSES), n_rows, p=[0.3, 0.2, 0.15, 0.1, 0.15, 0.1]),
            "branch": rng.choice(["north", "south", "east", "west"], n_rows),
        }
    )
    log_odds = (
        -3.6
        - 0.9 * np.log(X["income"] / 40_000)
        + 4 * X["debt_ratio"]
        + np.where(np.isnan(years), 0.6, -0.35 * np.log1p(years))
        + 0.6 * X["late_payments"].clip(upper=3)
        + X["housing"].map(HOUSING)
        + X["purpose"].map(PURPOSES)
    )
    return X.assign(outcome=np.where(rng.random(n_rows) < 1 / (1 + np.exp(-log_odds)), "bad", "good"))


if __name__ == "__main__":
    folder = Path(__file__).parent.parent / "src" / "tallybayes" / "data" / "examples"
    applicants(4000, seed=0).to_csv(folder / "credit.csv", index=False, lineterminator="\n")
    applicants(1000, seed=1, debt=1.35).to_csv(folder / "credit-next.csv", index=False, lineterminator="\n")
