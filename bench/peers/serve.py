"""Answers one JSON line for each {"target": "module.function", "parameters": {...}} on stdin."""

import importlib
import json
import sys
import traceback


def answer(target, parameters):
    module, function = target.split(".")
    try:
        return getattr(importlib.import_module(module), function)(**parameters)
    except ImportError as error:
        return {"absent": f"absent: no {error.name or error}"}
    except Exception as error:
        traceback.print_exc()
        return {"absent": f"failed: {type(error).__name__}"}


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        print(json.dumps(answer(**json.loads(line))), file=answers, flush=True)
