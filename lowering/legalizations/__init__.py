"""The definition of each of TensorFlow's ops in terms of simpler ones, a file per family."""
