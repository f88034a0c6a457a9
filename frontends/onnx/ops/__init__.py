"""The converters of ONNX's ops, a file for each family."""
