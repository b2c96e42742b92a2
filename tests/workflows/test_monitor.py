from pathlib import Path

import pytest

import tallybayes as tb
from tallybayes.messages import speaking
from tallybayes.studies.splitting import Splitting
from tallybayes.workflows.evaluate import evaluate
from tallybayes.workflows.monitor import Monitor, Notice, Progress, Step, Stopped
from tallybayes.workflows.predict import predict
from tallybayes.workflows.reading import Files
from tallybayes.workflows.study import report
from tallybayes.workflows.train import train

IRIS = Files(["example:iris"])


def test_a_workflow_prints_nothing_and_its_notices_are_worded_later(capsys):
    events = []
    result = evaluate(IRIS, tb.NaiveBayes().spec(), Monitor(events.append), Splitting(3))
    assert result.evaluation.confusion.sum() == 150
    assert capsys.readouterr() == ("", "")
    (read,) = [event.text for event in events if isinstance(event, Notice) and "150" in event.text]
    assert str(read) == "Read 150 rows from example:iris."
    with speaking("zh"):
        assert str(read) == "已从 example:iris 读取 150 个样本。"


def test_a_report_stops_at_the_next_step():
    steps = []

    def listen(event):
        if isinstance(event, Step):
            steps.append(event.text)
            monitor.stop()

    monitor = Monitor(listen)
    with pytest.raises(Stopped):
        report(IRIS, tb.NaiveBayes().spec(), monitor, Splitting(3))
    assert steps == ["Inspecting the data"]


def test_a_stopped_prediction_leaves_no_file(tmp_path):
    model, progress = train(IRIS, tb.NaiveBayes().spec(), Monitor()), []

    def listen(event):
        if isinstance(event, Progress):
            progress.append((event.done, event.total))
            monitor.stop()

    monitor = Monitor(listen, n_jobs=1)
    with pytest.raises(Stopped):
        predict(model, Files(["example:iris"] * 3), monitor, Path(tmp_path, "out.csv"))
    assert (progress, list(tmp_path.iterdir())) == ([(1, 3)], [])
