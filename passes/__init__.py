"""The passes, the derivative rules, and the pipeline that runs them."""
