"""scikit-learn's CountVectorizer with MultinomialNB, on a file that pyarrow reads."""

import resource

from pyarrow import csv
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB


def train(path):
    table = csv.read_csv(path, parse_options=csv.ParseOptions(delimiter="\t"))
    counter = CountVectorizer()
    counts = counter.fit_transform(table["text"].to_pylist())
    model = MultinomialNB().fit(counts, table["label"].to_numpy())
    return {
        "words": len(counter.vocabulary_),
        "byClass": [int(count) for count in model.feature_count_.sum(1)],
        "peakBytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    }
