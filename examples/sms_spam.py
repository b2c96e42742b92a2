"""A spam filter: what cleaning the text is worth, and how much to smooth.

python examples/sms_spam.py [--examples FOLDER]
"""

import argparse
import sys
from pathlib import Path

import tallybayes as tb

sys.stdout.reconfigure(errors="backslashreplace")  # For a console that has no pound sign.
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--examples", help="a folder that holds the data, or is to receive it")
out = Path("sms-lesson")
sms = tb.read_data("example:sms", examples=parser.parse_args().examples)
out.mkdir(exist_ok=True)
study = tb.Study(sms.X, sms.y, tb.NaiveBayes())

# 1. Raw against cleaned words. The two kinds of mistake do not cost the same, so count both.
cleaning = study.cleaning()
for name, result in cleaning.settings.items():
    (_, blocked), (missed, _) = result.confusion
    print(f"{name}: accuracy {result.metrics['accuracy']:.2%}, {blocked} ham blocked, {missed} spam missed")
tb.figure(cleaning).savefig(out / "cleaning.png", dpi=150)

# 2. alpha is added to every word's count, so that a word that one class never had cannot rule it out.
sweep = study.alpha()
for alpha, accuracy, loss in list(zip(sweep.values, sweep.accuracy, sweep.log_loss, strict=True))[1::3]:
    print(f"alpha {alpha:6.3f}: accuracy {accuracy:.2%}, log loss {loss:.3f}")
tb.figure(sweep).savefig(out / "alpha.png", dpi=150)

# 3. What the filter has learned.
top = study.top_words()
(by_class,) = top.words.values()
for label, words in zip(top.classes, by_class, strict=True):
    print(f"{label}: {' '.join(word for word, _ in words)}")
tb.figure(top).savefig(out / "words.png", dpi=150)
