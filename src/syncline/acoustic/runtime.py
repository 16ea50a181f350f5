"""Opening a graph in ONNX Runtime."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

LOG_FATAL_ONLY = 4


def open_session(graph: Path, *, optimise: bool = True) -> Any:
    # Read at import. A model that is present must need no network.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # A window on each core is quicker than all cores on one window.
    options.intra_op_num_threads = 1
    # A memory plan is kept for every length seen, and clips all differ.
    options.enable_mem_pattern = False
    options.log_severity_level = LOG_FATAL_ONLY
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
