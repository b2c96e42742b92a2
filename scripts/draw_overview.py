"""Draw the README's picture from two panels of a report on the Pima data.

python scripts/draw_overview.py
"""

from dataclasses import replace
from pathlib import Path

import tallybayes as tb
from tallybayes.report.drawing import compose
from tallybayes.report.sections import sections_of
from tallybayes.report.views.arithmetic import waterfall_panel
from tallybayes.studies.explanation.waterfall import waterfall

TARGET = Path(__file__).parents[1] / "docs/images/overview.png"

pima = tb.read_data(
    "example:pima", missing=dict.fromkeys(["Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI"], 0)
)
X, y = pima.X, [("healthy", "diabetes")[label] for label in pima.y]
worked = tb.TallyClassifier(max_order=1).fit(X[1:], y[1:]).explain(X[:1]).worked(0)
why = waterfall_panel(
    f"Why this patient gets {worked.proba.max():.0%} for {worked.predicted}", waterfall(worked)
)

default, naive = (tb.Study(X, y, model).curves() for model in (tb.TallyClassifier(), tb.NaiveBayes()))
both = replace(default, models=[default.models[0], naive.models[0]])
reliability = sections_of(both)[0].charts[0].panels[-1]
honest = replace(
    reliability, title="Do the probabilities come true?", size="half", legend=2, height=why.height
)
TARGET.parent.mkdir(exist_ok=True)
compose([why, honest]).savefig(TARGET, dpi=110)
