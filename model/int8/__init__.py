"""A recipe for each kind of network, as two steps: `prepare` changes its weights, and `quantize` its ONNX file."""
