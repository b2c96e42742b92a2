"""From options and a source to a model."""

from dataclasses import replace

from tallybayes.data.source import Source
from tallybayes.training.executor import Executor
from tallybayes.training.model import Model, Spec
from tallybayes.training.passes import read_once


def fit(spec: Spec, source: Source, executor: Executor) -> Model:
    """Learn a model, and calibrate it if the options say so."""
    if spec.calibration is None:
        return spec.fit(source, executor)
    from tallybayes.training.calibrating import calibrate

    source = read_once(source, executor)
    return replace(spec.fit(source, executor), calibration=calibrate(spec, source, executor))
