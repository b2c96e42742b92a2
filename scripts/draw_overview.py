"""Draw the README's picture: the default model of the Pima data, and one of its predictions.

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
X, y = pima.X, [("control", "diabetes")[label] for label in pima.y]
model = tb.TallyClassifier().fit(X[1:], y[1:])
effects = [
    replace(panel, title=f"The effect of {panel.title}", size="half")
    for panel in sections_of(model.effects())[0].charts[0].panels[:2]
]

worked = model.explain(X[:1]).worked(0)
why = waterfall_panel(
    f"Why this patient gets {worked.proba.max():.0%} for {worked.predicted}", waterfall(worked)
)

default, naive = (tb.Study(X, y, model).curves() for model in (tb.TallyClassifier(), tb.NaiveBayes()))
both = replace(default, models=[default.models[0], naive.models[0]])
reliability = replace(
    sections_of(both)[0].charts[0].panels[-1],
    title="Do the probabilities come true?",
    size="half",
    legend=2,
    height=why.height,
)
compose([*effects, why, reliability]).savefig(TARGET, dpi=110)
