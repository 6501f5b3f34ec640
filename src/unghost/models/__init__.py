"""The only code that calls a model: samplers and encoders."""
